package store

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/ame/internal/model"
)

// Tx is the locked state that a write decides on. Puts stay in memory until
// every write of the transaction has decided.
type Tx struct {
	// Now is the database's clock: read after the locks were taken, or in a presuming write up to clockSlack behind.
	Now time.Time

	// ctx and conn are nil where nothing is locked. Then neededMore is set if a write tried to load.
	ctx        context.Context
	conn       *pgxpool.Conn
	neededMore bool
	// stamp is the new one of each system that changes.
	stamp int64

	undo       []func()
	liveTokens []string

	systems    rowSet[string, System]
	exports    rowSet[ExportKey, Export]
	putAliases map[string][]ExportKey
	revisions  []Revision
	audit      []Audit
	events     []string
	statements []*pgx.QueuedQuery
	// revoked are the ids of tokens whose waiting requests must end.
	revoked []string
	spent   [][32]byte

	runs         rowSet[string, Run]
	runsOf       map[ExportKey][]string
	indexedRuns  map[string]bool
	due          map[string][]ExportKey
	nextDue      map[dueKey]time.Time
	reservations []reservation
}

func newTx(size int) *Tx {
	return &Tx{
		stamp: rand.Int64() | 1, systems: newRowSet[string, System](size), exports: newRowSet[ExportKey, Export](size), runs: newRowSet[string, Run](0),
		audit: make([]Audit, 0, size), undo: make([]func(), 0, 4*size), putAliases: map[string][]ExportKey{},
		runsOf: map[ExportKey][]string{}, indexedRuns: map[string]bool{}, due: map[string][]ExportKey{}, nextDue: map[dueKey]time.Time{},
	}
}

// Try runs step, and takes back what it put if it fails.
func (tx *Tx) Try(step func(*Tx) error) (err error) {
	mark := len(tx.undo)
	defer func() {
		// This is not the request's goroutine, so a panic would end the process.
		if reason := recover(); reason != nil {
			err = model.Panicked(reason)
		}
		for err != nil && len(tx.undo) > mark {
			tx.undo[len(tx.undo)-1]()
			tx.undo = tx.undo[:len(tx.undo)-1]
		}
	}()
	return step(tx)
}

func (tx *Tx) queueLoad(batch *pgx.Batch, scope Scope, clockShift time.Duration) {
	if len(scope.Systems) > 0 {
		tx.loadSystems(batch.Queue(selectSystemsByKey, scope.Systems))
	}
	if len(scope.Exports) > 0 {
		systemKeys, aliasKeys := splitKeys(scope.Exports)
		tx.loadExports(batch.Queue(selectExportsByKey, systemKeys, aliasKeys), func(Export) {})
	}
	if len(scope.Runs) > 0 {
		// A running one has come with its export. Prune passes over locked rows.
		tx.loadRuns(batch.Queue(`SELECT record FROM runs WHERE id = ANY ($1) AND status <> 'running' FOR KEY SHARE`, scope.Runs))
	}
	if len(scope.Due) > 0 {
		tx.queueDue(batch, scope.Due, clockShift)
	}
}

// loadMore costs a round trip, so it is for writes that run alone.
func (tx *Tx) loadMore(queue func(*pgx.Batch)) error {
	if tx.conn == nil {
		tx.neededMore = true
		return errNotKnown
	}
	var batch pgx.Batch
	queue(&batch)
	return classify(tx.conn.SendBatch(tx.ctx, &batch).Close())
}

// flush writes what was put and commits, in one round trip.
func (tx *Tx) flush() error {
	if err := tx.reserveFileNames(); err != nil {
		return err
	}
	var batch pgx.Batch
	touched, err := tx.queueWrites(&batch)
	if err != nil {
		return err
	}
	if len(touched) > 0 {
		batch.Queue(updateStamps, touched, tx.stamp)
	}
	batch.QueuedQueries = append(batch.QueuedQueries, tx.statements...)
	batch.Queue("COMMIT")
	return tx.conn.SendBatch(tx.ctx, &batch).Close()
}

// queueWrites queues the rows that were put, and gives the systems that need only their new stamp.
func (tx *Tx) queueWrites(batch *pgx.Batch) (touched []string, err error) {
	tx.flushExports(batch)
	tx.flushHealthCounts(batch)
	revisionsTable.add(batch, tx.revisions)
	auditTable.add(batch, tx.audit)
	outboxTable.add(batch, tx.events)
	return tx.flushSystems(batch), tx.flushRuns(batch)
}

// topics names what waiting requests may want to hear of after the commit.
func (tx *Tx) topics() []string {
	topics := slices.Collect(maps.Keys(tx.systems.changed))
	for _, id := range tx.revoked {
		topics = append(topics, tokenTopic(id))
	}
	return topics
}

// exec has a statement run just before the commit.
func (tx *Tx) exec(sql string, args ...any) {
	appendRow(tx, &tx.statements, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

// rowSet is the rows of one table as they were loaded, and as they were put.
type rowSet[K comparable, V any] struct{ loaded, changed map[K]V }

func newRowSet[K comparable, V any](size int) rowSet[K, V] {
	return rowSet[K, V]{make(map[K]V, size), make(map[K]V, size)}
}

func (r rowSet[K, V]) get(key K) V {
	if row, changed := r.changed[key]; changed {
		return row
	}
	return r.loaded[key]
}

func (r rowSet[K, V]) put(tx *Tx, key K, row V) {
	before, had := r.changed[key]
	r.changed[key] = row
	tx.undo = append(tx.undo, func() {
		if r.changed[key] = before; !had {
			delete(r.changed, key)
		}
	})
}

func appendRow[V any](tx *Tx, rows *[]V, row V) {
	*rows = append(*rows, row)
	tx.undo = append(tx.undo, func() { *rows = (*rows)[:len(*rows)-1] })
}
