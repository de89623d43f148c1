package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// Tx is the locked state that a write decides on. What is put stays in memory
// until every write of the transaction has decided.
type Tx struct {
	// Now is the database's clock, read after the locks were taken.
	Now time.Time

	ctx        context.Context
	conn       *pgxpool.Conn
	clockShift time.Duration
	// own is set if the transaction has only one write, and may take long.
	own         bool
	missedLocks map[string]bool
	liveTokens  []string
	// failure is that of a statement. PostgreSQL takes no other after it.
	failure error
	// undo takes back the puts of a write that fails in a shared commit.
	undo []func()

	systems rowSet[string, System]
	held
	due     map[string][]dispatch.Key
	nextDue map[dueKey]time.Time
	spent   [][32]byte
	// revoked are the ids of tokens whose waiting requests must end.
	revoked []string

	// events stay in memory until the commit, also in a write that flushes as it goes.
	events []eventRow
	// released has, by an export's key as text, those that need no longer wait for it.
	released map[string][]dispatch.Key

	// stamp is the new value of each stamp that changes.
	stamp   int64
	effects map[string]*effect
	// wrote is set once a change has been sent.
	wrote bool
}

// held is what a Tx keeps in memory until it is flushed.
type held struct {
	queues        rowSet[dispatch.Key, Queue]
	documentBytes int
	// created are the exports that each system has gained.
	created map[string][]dispatch.Key
	runs    rowSet[string, dispatch.Run]
	// runsOf lists the ids in runs by their queue, and listed has them all.
	runsOf map[dispatch.Key][]string
	listed map[string]bool

	links rowSet[dispatch.Key, Links]
	// upstreams are exports that others run after, and that are not among queues.
	upstreams map[dispatch.Key]dispatch.Upstream

	revisions    []Revision
	audit        []Audit
	activity     []Activity
	moves        []moveRow
	reservations []reservation
	statements   []*pgx.QueuedQuery
}

func newHeld(size int) held {
	return held{
		queues:    newRowSet[dispatch.Key, Queue](size),
		created:   map[string][]dispatch.Key{},
		runs:      newRowSet[string, dispatch.Run](0),
		runsOf:    map[dispatch.Key][]string{},
		listed:    map[string]bool{},
		links:     newRowSet[dispatch.Key, Links](0),
		upstreams: map[dispatch.Key]dispatch.Upstream{},
	}
}

func newTx(ctx context.Context, conn *pgxpool.Conn, writes int, clockShift time.Duration) *Tx {
	return &Tx{
		ctx:         ctx,
		conn:        conn,
		clockShift:  clockShift,
		missedLocks: map[string]bool{},
		systems:     newRowSet[string, System](writes),
		held:        newHeld(writes),
		due:         map[string][]dispatch.Key{},
		nextDue:     map[dueKey]time.Time{},
		released:    map[string][]dispatch.Key{},
		stamp:       randomID(),
		effects:     make(map[string]*effect, writes),
	}
}

// randomID is never 0, which stands for none.
func randomID() int64 { return rand.Int64() | 1 }

// attempt runs one write, and takes back what it put if it fails.
func (tx *Tx) attempt(decide func(*Tx) error) (err error) {
	tx.undo = tx.undo[:0]
	defer func() {
		// This is not the request's goroutine, so a panic would end the process.
		if reason := recover(); reason != nil {
			err = model.Panicked(reason)
		}
		for i := len(tx.undo) - 1; err != nil && i >= 0; i-- {
			tx.undo[i]()
		}
	}()
	return decide(tx)
}

// onFailure notes how to take a put back. A write with its own transaction needs
// no such notes, because all of that is rolled back.
func (tx *Tx) onFailure(undo func()) {
	if !tx.own {
		tx.undo = append(tx.undo, undo)
	}
}

// longBatch is more statements than a write has, unless it is to many thousands of rows.
const longBatch = 20

// send runs statements in one round trip. The long batch of a write with its own transaction
// goes one by one, because pgx would keep several copies of all of it in memory.
func (tx *Tx) send(queue func(*pgx.Batch)) error {
	var batch pgx.Batch
	queue(&batch)
	together := max(1, batch.Len())
	if tx.own && batch.Len() > longBatch {
		together = 1
	}
	for some := range slices.Chunk(batch.QueuedQueries, together) {
		if tx.failure == nil {
			tx.failure = tx.conn.SendBatch(tx.ctx, &pgx.Batch{QueuedQueries: some}).Close()
		}
	}
	return classify(tx.failure)
}

// fetch runs one query within a write, at the cost of a round trip.
func fetch[T any](tx *Tx, scan pgx.RowToFunc[T], sql string, args ...any) (items []T, err error) {
	err = tx.send(func(batch *pgx.Batch) { collect(batch.Queue(sql, args...), scan, &items) })
	return items, err
}

// exec has a statement run when the transaction is flushed.
func (tx *Tx) exec(sql string, args ...any) {
	appendRow(tx, &tx.statements, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

// rowSet is the rows of one table as they were loaded, and as they were put.
type rowSet[K comparable, V any] struct{ loaded, changed map[K]V }

func newRowSet[K comparable, V any](size int) rowSet[K, V] {
	return rowSet[K, V]{loaded: make(map[K]V, size), changed: make(map[K]V, size)}
}

func (r rowSet[K, V]) get(key K) (row V, found bool) {
	if row, found = r.changed[key]; !found {
		row, found = r.loaded[key]
	}
	return row, found
}

func (r rowSet[K, V]) put(tx *Tx, key K, row V) {
	if before, had := r.changed[key]; had {
		tx.onFailure(func() { r.changed[key] = before })
	} else {
		tx.onFailure(func() { delete(r.changed, key) })
	}
	r.changed[key] = row
}

func appendRow[V any](tx *Tx, rows *[]V, row V) {
	*rows = append(*rows, row)
	tx.onFailure(func() { *rows = (*rows)[:len(*rows)-1] })
}
