package store

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	sharedTimeout = 30 * time.Second
	aloneTimeout  = 5 * time.Minute

	sharedIdleLimit = "5s"
	aloneIdleLimit  = "60s"
)

// Scope says what a write reads and changes.
type Scope struct {
	// Systems are locked and loaded.
	Systems []string
	// Exports are loaded with their open runs. These and the rest must be in Systems.
	Exports []ExportKey
	// Runs are loaded by id, open or not. Their exports must be in Exports.
	Runs []string
	Due  []Due
	// TokenID, if set, must be that of a live token, or the write fails with ErrTokenEnded.
	TokenID string
	// Alone gives a long write a transaction of its own, in which it may load more.
	Alone bool
	// FreshClock keeps Tx.Now from lying before the call, as a remembered clock can.
	FreshClock bool
}

// ErrTokenEnded means that a write's token is revoked or has expired.
var ErrTokenEnded = errors.New("the token has ended")

type write struct {
	scope Scope
	// A short write has its system's lock, and the time at which it came to the lanes.
	came   time.Time
	lock   int32
	decide func(*Tx) error
	ctx    context.Context
	result error
	done   chan error
}

// Write locks the systems in scope, loads their state, and commits what decide
// puts, unless decide fails. Concurrent writes share one transaction, but see
// each other's effects in order and never each other's failures. decide may be
// called more than once.
func (s *Store) Write(ctx context.Context, scope Scope, decide func(*Tx) error) error {
	w := &write{scope: scope, decide: decide, ctx: ctx, done: make(chan error, 1)}
	if scope.Alone || len(scope.Systems) > 1 {
		if _, err := s.Check("", ""); err != nil { // its own timeout is too long to notice an outage
			return err
		}
		select {
		case s.alone <- struct{}{}:
		case <-ctx.Done():
			return classify(ctx.Err())
		}
		defer func() { <-s.alone }()
		s.commit([]*write{w}, waitForLocks)
	} else {
		if len(scope.Systems) == 1 {
			w.lock = lockOf(scope.Systems[0])
		}
		s.lanes.add(w)
	}
	return <-w.done
}

// commit runs writes in one transaction, and answers each of them.
func (s *Store) commit(writes []*write, lock string) {
	decided, err := s.transact(writes, lock)
	if err != nil && !away(err) && len(decided) > 1 {
		// PostgreSQL refused a row, and only its own write may fail for that.
		for _, w := range decided {
			s.commit([]*write{w}, lock)
		}
		return
	}
	answer(decided, err)
}

// answer gives each write its own result, unless their commit has failed.
func answer(writes []*write, commitErr error) {
	for _, w := range writes {
		w.done <- classify(cmp.Or(commitErr, w.result))
	}
}

// report passes on how a commit went.
func (s *Store) report(tx *Tx, commitErr error) {
	if commitErr == nil {
		s.hub.announce(tx.topics())
	} else if noRoom(commitErr) {
		s.diskFull.Store(true)
	}
}

// commitContended waits for a lock if a connection can be spared, and else tries again shortly.
func (s *Store) commitContended(writes []*write) {
	select {
	case s.blocked <- struct{}{}:
		s.commit(writes, waitForLocks)
		<-s.blocked
	default:
		time.Sleep(time.Duration(1+rand.IntN(8)) * time.Millisecond)
		s.commit(writes, tryLocks)
	}
}

// transact gives the writes that it has dealt with; the others have moved to
// the contended lane.
func (s *Store) transact(writes []*write, lock string) (decided []*write, err error) {
	timeout, idleLimit := sharedTimeout, sharedIdleLimit
	if writes[0].scope.Alone {
		timeout, idleLimit = aloneTimeout, aloneIdleLimit
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	// Where no lock is waited for, silence means that the database is away.
	if lock == tryLocks {
		timeout = quickTimeout
	}
	beginning, begun := context.WithTimeout(ctx, timeout)
	defer begun()
	tx, missed, err := s.begin(beginning, writes, lock, idleLimit)
	if away(err) && beginning.Err() == nil {
		s.pool.Reset() // nothing is written yet, so this is as safe as for a read
		tx, missed, err = s.begin(beginning, writes, lock, idleLimit)
	}
	if err != nil {
		return writes, err
	}
	tx.ctx = ctx
	defer release(ctx, tx.conn)
	for _, w := range writes {
		if len(w.scope.Systems) == 1 && slices.Contains(missed, w.lock) && w.ctx.Err() == nil {
			s.contended[w.lock].add(w)
			continue
		}
		decided = append(decided, w)
		switch {
		case w.ctx.Err() != nil:
			w.result = w.ctx.Err()
		case w.scope.TokenID != "" && !slices.Contains(tx.liveTokens, w.scope.TokenID):
			w.result = ErrTokenEnded
		default:
			w.result = tx.Try(w.decide)
		}
	}
	if err = tx.flush(); err == nil && !writes[0].scope.Alone {
		s.known.learn(tx, missed)
	}
	s.report(tx, err)
	return decided, err
}

// begin takes the locks and then loads what they guard, in one round trip.
func (s *Store) begin(ctx context.Context, writes []*write, lock, idleLimit string) (tx *Tx, missed []int32, err error) {
	var all Scope
	var locks []int32
	var tokenIDs []string
	for _, w := range writes {
		all.Systems = append(all.Systems, w.scope.Systems...)
		all.Exports = append(all.Exports, w.scope.Exports...)
		all.Runs = append(all.Runs, w.scope.Runs...)
		all.Due = append(all.Due, w.scope.Due...)
		tokenIDs = append(tokenIDs, w.scope.TokenID)
	}
	for _, key := range all.Systems {
		locks = append(locks, lockOf(key))
	}
	slices.Sort(locks)

	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, nil, err
	}
	tx = newTx(len(writes))
	tx.ctx, tx.conn = ctx, conn
	var batch pgx.Batch
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(configureTransaction, idleLimit)
	collect(batch.Queue(lock, lockClass, slices.Compact(locks)), pgx.RowTo[int32], &missed)
	batch.Queue(`SELECT clock_timestamp(), ARRAY(SELECT id FROM tokens WHERE id = ANY ($1) AND `+tokenIsLive+`)`, tokenIDs).
		QueryRow(func(row pgx.Row) error { return row.Scan(&tx.Now, &tx.liveTokens) })
	shift := s.clockShift()
	tx.queueLoad(&batch, all, shift)
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		release(ctx, conn)
		return nil, nil, err
	}
	s.known.setClock(tx.Now)
	tx.Now = tx.Now.Add(shift)
	return tx, missed, nil
}

// release ends a transaction that did not commit before the next one needs its locks.
func release(ctx context.Context, conn *pgxpool.Conn) {
	if conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK") // if this fails, the pool closes the connection
	}
	conn.Release()
}
