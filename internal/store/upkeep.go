package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Prune deletes the runs that ended, and the agents last seen, more than
// retention ago. Watermarks and schedules are not kept in either.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	cutoff := s.Now().Add(-retention)
	// A run's id starts with the time that it was made, so the key bounds the search.
	firstKept := fmt.Sprintf("%08x-%04x", cutoff.UnixMilli()>>16, cutoff.UnixMilli()&0xffff)
	for {
		deleted, err := s.pool.Exec(ctx, `
			DELETE FROM runs WHERE id IN (
				SELECT id FROM runs WHERE id < $1 AND finished_at < $2 AND NOT open LIMIT 5000 FOR UPDATE SKIP LOCKED)`, firstKept, cutoff)
		if err != nil {
			return classify(err)
		}
		if deleted.RowsAffected() == 0 {
			_, err = s.pool.Exec(ctx, `DELETE FROM agents WHERE last_seen < $1`, cutoff)
			return classify(err)
		}
	}
}

// AddEvent puts a lineage event in the outbox, to commit with what it tells of.
func (tx *Tx) AddEvent(event []byte) { appendRow(tx, &tx.events, string(event)) }

var outboxTable = newTable("lineage_outbox", 0, text("event", func(event *string) string { return *event }))

// Delivery is what became of an event.
type Delivery int

// The outcomes of a delivery.
const (
	Delivered Delivery = iota
	// Rejected puts the event aside for an hour, and goes on with the next.
	Rejected
	// Postponed leaves it and those after it for later.
	Postponed
)

// DeliverEvents hands the oldest events to deliver, in order, and gives how
// many it dealt with. One replica does so at a time. An event is deleted only
// after its delivery, so a crash may repeat it but cannot lose it.
func (s *Store) DeliverEvents(ctx context.Context, deliver func(event string) Delivery) (done int, err error) {
	const turnLength = 5 * time.Second
	type event struct {
		ID   int64
		Text string
	}
	ctx, cancel := context.WithTimeout(ctx, sharedTimeout)
	defer cancel()
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var mine bool
		if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2) FROM set_config('idle_in_transaction_session_timeout', '30s', true)`,
			lockClass, outboxLock).Scan(&mine); err != nil || !mine {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT id, event FROM lineage_outbox WHERE retry_at IS NULL OR retry_at < now() ORDER BY id LIMIT 200`) // the rows carry the error
		events, err := pgx.CollectRows(rows, pgx.RowToStructByPos[event])
		if err != nil || len(events) == 0 {
			return err
		}
		ids := map[Delivery][]int64{}
		for began := time.Now(); done < len(events) && time.Since(began) < turnLength; done++ {
			outcome := deliver(events[done].Text)
			if outcome == Postponed {
				break
			}
			ids[outcome] = append(ids[outcome], events[done].ID)
		}
		_, err = tx.Exec(ctx, `
			WITH delivered AS (DELETE FROM lineage_outbox WHERE id = ANY ($1))
			UPDATE lineage_outbox SET retry_at = now() + interval '1 hour' WHERE id = ANY ($2)`, ids[Delivered], ids[Rejected])
		return err
	})
	return done, classify(err)
}

// UndeliveredEvents counts the events in the outbox.
func (s *Store) UndeliveredEvents(ctx context.Context) (int64, error) {
	counts, err := list(ctx, s, pgx.RowTo[int64], `SELECT count(*) FROM lineage_outbox`)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
