package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/events"
)

// isLineage has no parameter, so that every plan can use the index of types.
const isLineage = `type = '` + lineageType + `'`

// turnLength is how long one replica delivers events before it commits.
const turnLength = 5 * time.Second

// DeliverLineage hands the oldest OpenLineage events to deliver, in order, and gives how
// many it dealt with. One replica does so at a time. An event is deleted only
// after its delivery, so a crash may repeat it but cannot lose it.
func (s *Store) DeliverLineage(ctx context.Context, deliver func(event string) events.Delivery) (done int, err error) {
	type event struct {
		ID   int64
		Text string
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var myTurn bool
		err := tx.QueryRow(ctx, `
			SELECT NOT pg_is_in_recovery() AND pg_try_advisory_xact_lock($1, $2)
			FROM set_config('idle_in_transaction_session_timeout', '30s', true)`, lockClass, lineageLock).Scan(&myTurn)
		if err != nil || !myTurn {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT position, event FROM outbox WHERE `+isLineage+` AND (retry_at IS NULL OR retry_at < now()) ORDER BY position LIMIT 200`) // the rows carry the error
		oldest, err := pgx.CollectRows(rows, pgx.RowToStructByPos[event])
		if err != nil || len(oldest) == 0 {
			return err
		}
		ids := map[events.Delivery][]int64{}
		for began := time.Now(); done < len(oldest) && time.Since(began) < turnLength; done++ {
			outcome := deliver(oldest[done].Text)
			if outcome == events.Postponed {
				break
			}
			ids[outcome] = append(ids[outcome], oldest[done].ID)
		}
		_, err = tx.Exec(ctx, `
			WITH delivered AS (DELETE FROM outbox WHERE position = ANY ($1))
			UPDATE outbox SET retry_at = now() + interval '1 hour' WHERE position = ANY ($2)`, ids[events.Delivered], ids[events.Rejected])
		return err
	})
	return done, classify(err)
}

// UndeliveredLineage counts the OpenLineage events in the outbox.
func (s *Store) UndeliveredLineage(ctx context.Context) (int64, error) {
	count, _, err := lookUp(ctx, s, pgx.RowTo[int64], `SELECT count(*) FROM outbox WHERE `+isLineage)
	return count, err
}
