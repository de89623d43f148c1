package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// Every statement of a write looks rows up by key. The planner settings leave it
// no other way, so a plan made while the tables were empty stays good as they grow.
// Systems are never waited for; the lock timeout is for the few other rows that can be.
const configureTransaction = `SELECT
	set_config('idle_in_transaction_session_timeout', $1, true),
	set_config('lock_timeout', '1s', true),
	set_config('plan_cache_mode', 'force_generic_plan', true),
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true),
	set_config('enable_material', 'off', true),
	set_config('jit', 'off', true)`

// gatherPatience is how long a write to several systems keeps those that it has
// while it tries for the rest. Without it, a busy replica could starve the write.
const gatherPatience = 100 * time.Millisecond

// commit runs writes in one transaction and answers them. It gives back those
// that must wait for another replica.
func (s *Store) commit(writes []*write) (postponed []*write) {
	err := s.transact(writes)
	if err != nil && !isUnavailable(err) && len(writes) > 1 {
		// A statement has failed, and only its own write may fail for that.
		for _, w := range writes {
			postponed = append(postponed, s.commit([]*write{w})...)
		}
		return postponed
	}
	for _, w := range writes {
		if len(w.lockedElsewhere) > 0 && err == nil {
			postponed = append(postponed, w)
		} else {
			w.done <- classify(cmp.Or(err, w.result))
		}
	}
	return postponed
}

// transact sets each write's result or its lockedElsewhere. An error is the whole transaction's.
func (s *Store) transact(writes []*write) error {
	ctx, cancel := context.WithTimeout(context.Background(), writes[0].limits().length)
	defer cancel()
	tx, err := s.begin(ctx, writes)
	if err != nil {
		return err
	}
	defer tx.end()

	accepted := tx.decideAll(writes)
	err = tx.failure
	if accepted && err == nil {
		err = tx.commit()
	}
	switch {
	case err == nil && accepted:
		s.recent.add(tx.effects, tx.stamp)
		s.hub.announce(tx.topics())
	case lostRace(err):
		for _, w := range writes {
			w.lockedElsewhere = w.systems()
		}
		return nil
	case hasCode(err, diskFull):
		s.diskFull.Store(true)
	case hasCode(err, readOnlyTransaction):
		s.pool.Reset()
	}
	return err
}

// decideAll lets each write decide in turn, and reports whether any was accepted.
func (tx *Tx) decideAll(writes []*write) (accepted bool) {
	for _, w := range writes {
		w.lockedElsewhere = tx.lockedElsewhere(w.scope.Systems)
		switch {
		case tx.failure != nil, len(w.lockedElsewhere) > 0:
			continue
		case w.ctx.Err() != nil:
			w.result = w.ctx.Err()
		case w.scope.TokenID != "" && !slices.Contains(tx.liveTokens, w.scope.TokenID):
			w.result = ErrTokenEnded
		default:
			w.result = tx.attempt(w.decide)
		}
		accepted = accepted || w.result == nil
	}
	return accepted
}

// begin starts a transaction with the locks that are free, and loads what they guard.
func (s *Store) begin(ctx context.Context, writes []*write) (tx *Tx, err error) {
	all := Scope{OwnTransaction: writes[0].scope.OwnTransaction}
	var tokenIDs []string
	for _, w := range writes {
		all.Systems = append(all.Systems, w.scope.Systems...)
		all.Queues = append(all.Queues, w.scope.Queues...)
		all.Due = append(all.Due, w.scope.Due...)
		tokenIDs = append(tokenIDs, w.scope.TokenID)
	}
	// No lock is waited for, so silence means that the database is unavailable.
	quick, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	err = s.retrying(quick, func() error {
		conn, err := s.pool.Acquire(quick)
		if err != nil {
			return err
		}
		tx = newTx(ctx, conn, len(writes), s.clockShift())
		var batch pgx.Batch
		batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		batch.Queue(configureTransaction, writes[0].limits().idle)
		tx.queueLocks(&batch, all.Systems, tokenIDs)
		if !all.OwnTransaction {
			tx.queueLoads(&batch, all)
		}
		if err = conn.SendBatch(quick, &batch).Close(); err != nil {
			tx.end()
		}
		return err
	})
	if err == nil && all.OwnTransaction {
		tx.becomeOwn(all, tokenIDs)
	}
	return tx, err
}

// becomeOwn finishes the start of a write's own transaction, which may have much to lock and to load.
func (tx *Tx) becomeOwn(scope Scope, tokenIDs []string) {
	tx.own = true
	for began := time.Now(); len(tx.lockedElsewhere(scope.Systems)) > 0; {
		if len(tx.systems.loaded) == 0 || time.Since(began) > gatherPatience || tx.failure != nil {
			return
		}
		time.Sleep(shortestRest)
		_ = tx.send(func(batch *pgx.Batch) { tx.queueLocks(batch, scope.Systems, tokenIDs) }) // it sets tx.failure
	}
	_ = tx.send(func(batch *pgx.Batch) { tx.queueLoads(batch, scope) }) // it sets tx.failure
}

// queueLocks locks the systems that are free. The clock is read after that, so
// that a system's writes are timed in their order.
func (tx *Tx) queueLocks(batch *pgx.Batch, systemKeys, tokenIDs []string) {
	tx.loadSystems(batch.Queue(selectSystems+`WHERE key = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED`, systemKeys))
	batch.Queue(`SELECT clock_timestamp(),
		ARRAY(SELECT key FROM systems WHERE key = ANY ($1)),
		ARRAY(SELECT id FROM tokens WHERE id = ANY ($2) AND `+tokenIsLive+`)`, systemKeys, tokenIDs,
	).QueryRow(func(row pgx.Row) error {
		var stored []string
		err := row.Scan(&tx.Now, &stored, &tx.liveTokens)
		tx.Now = tx.Now.Add(tx.clockShift).Truncate(time.Microsecond)
		clear(tx.missedLocks)
		for _, key := range stored {
			if !tx.isLocked(key) {
				tx.missedLocks[key] = true
			}
		}
		return err
	})
}

func (tx *Tx) queueLoads(batch *pgx.Batch, scope Scope) {
	if len(scope.Queues) > 0 {
		tx.queueByKey(batch, scope.Queues)
	}
	if len(scope.Due) > 0 {
		tx.queueDue(batch, scope.Due)
	}
}

func (tx *Tx) lockedElsewhere(systemKeys []string) (missed []string) {
	for _, key := range systemKeys {
		if tx.missedLocks[key] {
			missed = append(missed, key)
		}
	}
	return missed
}

// end rolls back what was not committed, so that the locks are free before the next transaction starts.
func (tx *Tx) end() {
	if tx.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), quickTimeout)
		defer cancel()
		_, _ = tx.conn.Exec(ctx, "ROLLBACK") // if this fails, the pool closes the connection
	}
	tx.conn.Release()
}
