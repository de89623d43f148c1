package store

import (
	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
)

const dropSeries = `DELETE FROM checkpoint_outputs WHERE export_id = $1 AND of_full = $2`

// A file that is listed again keeps its place.
const addCheckpointOutputs = `
	INSERT INTO checkpoint_outputs (export_id, of_full, name, rows, bytes, sha256, began)
	SELECT $1, $2, *, $7 FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::text[])
	ON CONFLICT (export_id, of_full, name) DO UPDATE SET (rows, bytes, sha256) = (EXCLUDED.rows, EXCLUDED.bytes, EXCLUDED.sha256)`

// AddCheckpoint keeps the files of a checkpoint of an export that is loaded. The write
// needs its own transaction, since Checkpointed sees only what has been flushed.
func (tx *Tx) AddCheckpoint(key dispatch.Key, listed dispatch.Listed) {
	queue, _ := tx.queues.get(key)
	if listed.Begins {
		tx.exec(dropSeries, queue.id, listed.OfFull)
	}
	var names, digests []string
	var rows, bytes []*int64
	for _, output := range listed.Outputs {
		names = append(names, output.Name)
		rows = append(rows, output.Rows)
		bytes = append(bytes, output.Bytes)
		digests = append(digests, output.SHA256)
	}
	tx.exec(addCheckpointOutputs, queue.id, listed.OfFull, names, rows, bytes, digests, listed.Began)
}

// Checkpointed gives the files of a series in the order in which they were listed. It costs a round trip.
func (tx *Tx) Checkpointed(key dispatch.Key, series dispatch.Series) ([]dispatch.Checkpointed, error) {
	queue, _ := tx.queues.get(key)
	read := func(row pgx.CollectableRow) (file dispatch.Checkpointed, err error) {
		err = row.Scan(&file.Name, &file.Rows, &file.Bytes, &file.SHA256, &file.Began)
		return file, err
	}
	return fetch(tx, read, `SELECT name, rows, bytes, sha256, began FROM checkpoint_outputs WHERE export_id = $1 AND of_full = $2 ORDER BY place`, queue.id, series.OfFull)
}

// dropEndedSeries deletes the files of each series that a queue had before, and has no more.
func (tx *Tx) dropEndedSeries(before, after Queue) {
	if before.Carried.Active && !after.Carried.Active {
		tx.exec(dropSeries, after.id, false)
	}
	if before.Full.Run != "" && after.Full.Run == "" {
		tx.exec(dropSeries, after.id, true)
	}
}
