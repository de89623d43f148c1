package store

import (
	"context"
	"time"
)

// deleteSome deletes a few thousand rows that meet a condition, and passes over those that a write holds.
func deleteSome(table, condition string) string {
	return `DELETE FROM ` + table + ` WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM ` + table + ` WHERE ` + condition + ` LIMIT 5000 FOR UPDATE SKIP LOCKED))`
}

// pruneStatements cover every table that grows with the runs. Each takes the cutoff,
// and is repeated until it finds nothing.
var pruneStatements = []string{
	deleteSome("finished_runs", "finished_at < $1"),
	deleteSome("instruction_forms", "last_used < $1::timestamptz - interval '"+formPrecision.String()+"'"),
	deleteSome("watermark_moves", "routine AND at < $1"),
	deleteSome("activity", "at < $1 AND coalesce(last_at, at) < $1"),
	pruneOutbox,
	// An old event stays while a younger one comes before it, so its form has some hours to spare.
	deleteSome("event_forms", "last_used < least($1, (SELECT min(at) FROM (SELECT at FROM outbox ORDER BY position LIMIT 5000) oldest)) - interval '6 hours'"),
	// The files of an export that exists are pruned by its own runs, which alone know what the source still has.
	deleteSome("delivered_files", "export_id IN (SELECT id FROM definitions WHERE document IS NULL) AND seen_at < $1"),
	deleteSome("agents", "last_seen < $1"),
	`WITH pruned AS (` + deleteSome("file_names", "handed_at < $1") + ` RETURNING *)
	INSERT INTO pruned_file_names AS known
	SELECT shape, pattern, min(dated), max(dated), min(digits), max(digits) FROM pruned GROUP BY 1, 2 ORDER BY 1, 2
	ON CONFLICT (shape, pattern) DO UPDATE SET
		earliest = least(known.earliest, EXCLUDED.earliest), latest = greatest(known.latest, EXCLUDED.latest),
		lowest = least(known.lowest, EXCLUDED.lowest), highest = greatest(known.highest, EXCLUDED.highest)`,
}

// Prune deletes what was written for runs that ended more than retention ago.
// Watermarks and schedules depend on none of it.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	cutoff := s.Now().Add(-retention)
	for _, statement := range pruneStatements {
		for more := true; more; {
			attempt, cancel := context.WithTimeout(ctx, readTimeout)
			result, err := s.pool.Exec(attempt, statement, cutoff)
			cancel()
			if err != nil {
				return classify(err)
			}
			more = result.RowsAffected() > 0
		}
	}
	return nil
}
