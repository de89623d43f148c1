package store

import (
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
)

// RevisionsFrom gives a few versions of a document from a number up, at the cost of a round trip.
func (tx *Tx) RevisionsFrom(systemKey, subject string, from int64, limit int) ([]Revision, error) {
	return fetch(tx, scanRevision, `
		SELECT `+revisionColumns+` FROM revisions
		WHERE system_key = $1 AND subject = $2 AND revision >= $3 ORDER BY revision LIMIT $4`,
		systemKey, subject, from, limit)
}

// PurgeRevision blanks the document of a stored revision.
func (tx *Tx) PurgeRevision(revision Revision) {
	tx.exec(`UPDATE revisions SET document = NULL, purged = true WHERE system_key = $1 AND subject = $2 AND revision = $3`,
		revision.SystemKey, revision.Subject, revision.Number)
}

// RunsBetween gives the ids of an export's runs that were under way at some time
// in a period, and the digests of the forms that the instructions of those that have ended are stored with.
func (tx *Tx) RunsBetween(key dispatch.Key, from, to time.Time) (ids, forms []string, err error) {
	queue, err := tx.Queue(key)
	if err != nil {
		return nil, nil, err
	}
	const finished = ` FROM finished_runs WHERE export_id = $1 AND finished_at >= $2 AND coalesce(started_at, created_at, $3) <= $3`
	var open []string
	err = tx.send(func(batch *pgx.Batch) {
		collect(batch.Queue(`SELECT id::text`+finished, queue.id, from, to), pgx.RowTo[string], &ids)
		collect(batch.Queue(`SELECT DISTINCT form::text`+finished+` AND form IS NOT NULL`, queue.id, from, to), pgx.RowTo[string], &forms)
		// One that waits for a retry has the instruction of its last attempt.
		collect(batch.Queue(`SELECT id::text FROM open_runs WHERE system_key = $1 AND alias_key = $2`, key.SystemKey, key.AliasKey), pgx.RowTo[string], &open)
	})
	return append(ids, open...), forms, err
}

// DropUnusedForms deletes those of some forms that none of an export's runs has any more. No other export's
// run can have one, since a form has the alias.
func (tx *Tx) DropUnusedForms(key dispatch.Key, forms []string) error {
	queue, err := tx.Queue(key)
	tx.exec(`DELETE FROM instruction_forms f WHERE digest = ANY ($1::text[]::uuid[])
		AND NOT EXISTS (SELECT FROM finished_runs WHERE export_id = $2 AND form = f.digest)`, forms, queue.id)
	return err
}
