package store

import (
	"github.com/jackc/pgx/v5"
)

// commit writes what was put and ends the transaction, in one round trip.
func (tx *Tx) commit() error {
	return tx.flush(func(batch *pgx.Batch) {
		tx.flushEvents(batch)
		if tx.wrote || len(tx.events) > 0 {
			batch.Queue("COMMIT")
		} else {
			batch.Queue("ROLLBACK") // a commit would wait for the disk, only to record the locks
		}
	})
}

// IsOwn reports whether the transaction has only this write, and so may take long.
func (tx *Tx) IsOwn() bool { return tx.own }

// Flush writes out what was put, and forgets the queues and runs. It is for a write with
// its own transaction, which must not be in the middle of a change to a queue.
func (tx *Tx) Flush() error {
	if err := tx.flush(func(*pgx.Batch) {}); err != nil {
		return classify(err)
	}
	tx.held = newHeld(0)
	return nil
}

// flush writes what was put, and then what last queues.
func (tx *Tx) flush(last func(*pgx.Batch)) error {
	if tx.reserveFileNames() != nil {
		return tx.failure
	}
	runs, err := tx.sortRuns()
	if err != nil {
		tx.failure = err
		return err
	}
	_ = tx.send(func(batch *pgx.Batch) { // it sets tx.failure
		tx.noteEffects()
		// Systems come first, so that a race to create one is lost before anything else is written.
		tx.flushSystems(batch)
		tx.flushQueues(batch, runs.live)
		tx.flushHealthCounts(batch)
		runs.flush(batch)
		movesTable.add(batch, tx.moves)
		revisionsTable.add(batch, tx.revisions)
		auditTable.add(batch, tx.audit)
		tx.flushLinks(batch)
		batch.QueuedQueries = append(batch.QueuedQueries, tx.statements...)
		// This comes last, because other replicas may be waiting to count in the same rows.
		tx.flushActivity(batch)
		tx.wrote = tx.wrote || batch.Len() > 0
		tx.findReleased(batch)
		last(batch)
	})
	return tx.failure
}
