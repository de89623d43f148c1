package store

import (
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

// seenPrecision is the share of the retention by which seen_at may lag, so that most listings do not write it.
const seenPrecision = 4

func fileDigest(scope string, file api.File) string {
	instant := file.ModifiedAt.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
	return digestOf(scope, strconv.FormatInt(file.Size, 10), instant, file.Path)
}

// A file that is delivered stays so. One that is not now waits for this lease.
const noteFiles = `
	INSERT INTO delivered_files AS known (export_id, digest, seen_at, lease)
	SELECT $1, digest::uuid, $3, $4 FROM unnest($2::text[]) listed (digest)
	ON CONFLICT (export_id, digest) DO UPDATE SET seen_at = EXCLUDED.seen_at, lease = CASE WHEN known.lease IS NOT NULL THEN EXCLUDED.lease END`

// ListFiles reports of each file whether an export that is loaded has delivered it, and has the others
// count as delivered once the attempt with a lease completes. It costs a round trip.
func (tx *Tx) ListFiles(key dispatch.Key, scope, lease string, files []api.File, retention time.Duration) (delivered []bool, err error) {
	queue, _ := tx.queues.get(key)
	digests := make([]string, len(files))
	for i, file := range files {
		digests[i] = fileDigest(scope, file)
	}
	seenAt := map[string]time.Time{}
	err = tx.send(func(batch *pgx.Batch) {
		batch.Queue(`SELECT listed.digest, seen_at FROM unnest($2::text[]) listed (digest),
			LATERAL (SELECT seen_at FROM delivered_files WHERE export_id = $1 AND digest = listed.digest::uuid AND lease IS NULL LIMIT 1) known`,
			queue.id, digests).Query(func(rows pgx.Rows) error {
			var digest string
			var at time.Time
			_, err := pgx.ForEachRow(rows, []any{&digest, &at}, func() error {
				seenAt[digest] = at
				return nil
			})
			return err
		})
	})
	var toWrite []string
	noted := map[string]bool{}
	delivered = make([]bool, len(files))
	for i, digest := range digests {
		at, known := seenAt[digest]
		delivered[i] = known
		if !noted[digest] && tx.Now.Sub(at) > retention/seenPrecision {
			toWrite = append(toWrite, digest)
			noted[digest] = true
		}
	}
	if len(toWrite) > 0 {
		tx.exec(noteFiles, queue.id, toWrite, tx.Now, lease)
	}
	return delivered, err
}

// AcceptFiles has the files that an attempt has listed count as delivered.
func (tx *Tx) AcceptFiles(key dispatch.Key, lease string) {
	queue, _ := tx.queues.get(key)
	tx.exec(`UPDATE delivered_files SET lease = NULL WHERE export_id = $1 AND lease = $2`, queue.id, lease)
}

// ForgetFiles deletes the record of an export's files that no run has listed since a time.
func (tx *Tx) ForgetFiles(key dispatch.Key, since time.Time) {
	queue, _ := tx.queues.get(key)
	tx.exec(`DELETE FROM delivered_files WHERE export_id = $1 AND seen_at < $2`, queue.id, since)
}
