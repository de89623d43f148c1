package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// errNotKnown stops a write that turns out to need more than is known.
var errNotKnown = errors.New("the write needs rows that were not loaded")

// clockSlack is how far behind the database's clock a write's own may be. No
// lease depends on it, since an export with an open run is never presumed.
const clockSlack = 2 * time.Second

// confirm has the rest of the transaction write nothing, unless each system
// still has the stamp that the writes presumed, each token is live and the time
// is right. It takes the lock of each system that will change, and stamps it.
const confirm = `
	WITH allowed AS MATERIALIZED (
		SELECT clock_timestamp() BETWEEN $9 AND $9::timestamptz + $10
			AND (SELECT count(*) FROM tokens WHERE id = ANY ($8) AND ` + tokenIsLive + `) = cardinality($8::text[])
			AND (SELECT count(*) FROM systems WHERE key = ANY ($6) AND stamp = ($7::bigint[])[array_position($6, key)]) = cardinality($6::text[]) AS yes),
	stamped AS (
		UPDATE systems SET stamp = $1 FROM (SELECT unnest($2::text[]) AS key, unnest($3::bigint[]) AS stamp, unnest($4::int[]) AS lock) presumed
		WHERE (SELECT yes FROM allowed) AND systems.key = presumed.key AND systems.stamp = presumed.stamp AND pg_try_advisory_xact_lock($5, lock)
		RETURNING 1)
	SELECT set_config('` + outdatedSetting + `', (NOT yes OR (SELECT count(*) FROM stamped) < cardinality($2))::text, true)::boolean FROM allowed`

// commitPresuming decides writes on what is known, and stores them in one round
// trip. It reports false, having stored and answered nothing, if too little is
// known or some of it is outdated.
func (s *Store) commitPresuming(writes []*write) bool {
	tx := newTx(len(writes))
	if !s.known.fill(tx, writes) {
		return false
	}
	now := tx.Now
	tx.Now = now.Add(s.clockShift())
	tokenIDs := []string{}
	for _, w := range writes {
		if id := w.scope.TokenID; id != "" && !slices.Contains(tokenIDs, id) {
			tokenIDs = append(tokenIDs, id)
		}
		if w.result = w.ctx.Err(); w.result == nil {
			w.result = tx.Try(w.decide)
		}
	}
	if tx.neededMore || len(tx.statements)+len(tx.reservations) > 0 {
		return false
	}
	ctx, cancel := s.whileAnswering()
	defer cancel()
	outdated, err := s.flushPresuming(ctx, tx, tokenIDs, now)
	switch {
	case !away(err) && (outdated || err != nil):
		return false
	case away(err) && !noRoom(err) && ctx.Err() == nil:
		// Pooled connections outlive a restart. Sending it again is safe: had it been stored, the stamps would differ.
		s.pool.Reset()
		if outdated, again := s.flushPresuming(ctx, tx, tokenIDs, now); again == nil && !outdated {
			err = nil
		}
	}
	if err == nil {
		s.known.learn(tx, nil)
	}
	s.report(tx, err)
	answer(writes, err)
	return true
}

// whileAnswering gives a slow commit its time, but ends soon if the database has gone silent.
func (s *Store) whileAnswering() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), sharedTimeout)
	watch := time.AfterFunc(time.Second, func() {
		if _, err := s.Check("", ""); err != nil {
			cancel()
		}
	})
	return ctx, func() {
		watch.Stop()
		cancel()
	}
}

func (s *Store) flushPresuming(ctx context.Context, tx *Tx, tokenIDs []string, now time.Time) (outdated bool, err error) {
	changed, read := presumed{keys: []string{}}, presumed{keys: []string{}}
	for key, system := range tx.systems.loaded {
		if _, changes := tx.systems.changed[key]; changes {
			changed.add(system)
		} else {
			read.add(system)
		}
	}
	// A batch with no BEGIN is one transaction.
	var batch pgx.Batch
	batch.Queue(configureTransaction, sharedIdleLimit)
	batch.Queue(confirm, tx.stamp, changed.keys, changed.stamps, changed.locks, lockClass, read.keys, read.stamps, tokenIDs, now, clockSlack).
		QueryRow(func(row pgx.Row) error { return row.Scan(&outdated) })
	if _, err := tx.queueWrites(&batch); err != nil {
		return false, err
	}
	err = s.pool.SendBatch(ctx, &batch).Close()
	return outdated, err
}

type presumed struct {
	keys   []string
	stamps []int64
	locks  []int32
}

func (p *presumed) add(system System) {
	p.keys, p.stamps, p.locks = append(p.keys, system.Key), append(p.stamps, system.Stamp), append(p.locks, lockOf(system.Key))
}
