package store

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/model"
)

// Due asks a write to load the exports of a system that have work for an agent.
type Due struct {
	SystemKey string
	Supports  model.Features
	Limit     int
	// Waits also asks when the next export falls due.
	Waits bool
}

// The system's lock is held, so no other claim looks at these rows.
const (
	dueRequests = `unnest($1::text[], $2::int[], $3::int[]) wanted (system, supports, most)`
	selectDue   = `
		SELECT export.* FROM ` + dueRequests + `, LATERAL (` + selectExportsWithRuns + `
			WHERE system_key = wanted.system AND due_at <= now() + $4 AND needs & ~wanted.supports = 0
			ORDER BY due_at LIMIT wanted.most) export`
	selectNextDue = `
		SELECT system, supports, (
			SELECT due_at FROM export_states
			WHERE system_key = wanted.system AND due_at > now() + $4 AND needs & ~wanted.supports = 0 ORDER BY due_at LIMIT 1)
		FROM ` + dueRequests
)

type dueKey struct {
	systemKey string
	supports  model.Features
}

func (tx *Tx) queueDue(batch *pgx.Batch, requests []Due, clockShift time.Duration) {
	// Claims that share a commit also share the candidates, so load enough for all.
	wanted := map[string]int{}
	for _, due := range requests {
		wanted[due.SystemKey] += due.Limit
	}
	var systems []string
	var supports, limits []int32
	for _, due := range requests {
		key := dueKey{due.SystemKey, due.Supports}
		if _, asked := tx.nextDue[key]; !asked {
			tx.nextDue[key] = time.Time{}
			systems, supports, limits = append(systems, due.SystemKey), append(supports, int32(due.Supports)), append(limits, int32(wanted[due.SystemKey]))
		}
	}
	tx.loadExports(batch.Queue(selectDue, systems, supports, limits, clockShift), func(e Export) {
		tx.due[e.SystemKey] = append(tx.due[e.SystemKey], e.ExportKey)
	})
	if !slices.ContainsFunc(requests, func(due Due) bool { return due.Waits }) {
		return
	}
	batch.Queue(selectNextDue, systems, supports, limits, clockShift).Query(func(rows pgx.Rows) error {
		var key dueKey
		var at time.Time
		_, err := pgx.ForEachRow(rows, []any{&key.systemKey, &key.supports, nullTime(&at)}, func() error {
			tx.nextDue[key] = at
			return nil
		})
		return err
	})
}

// Due gives the exports that were due when the transaction began, longest due
// first, and when the next of the others falls due.
func (tx *Tx) Due(due Due) (keys []ExportKey, next time.Time) {
	return tx.due[due.SystemKey], tx.nextDue[dueKey{due.SystemKey, due.Supports}]
}

type reservation struct {
	digest [16]byte
	taken  func()
}

// ReserveFileName records an output file name. If the system has handed it out
// before, in any letter case, taken is called before the commit.
func (tx *Tx) ReserveFileName(systemKey, name string, taken func()) {
	digest := sha256.Sum256([]byte(systemKey + "/" + model.NameKey(name)))
	appendRow(tx, &tx.reservations, reservation{[16]byte(digest[:]), taken})
}

func (tx *Tx) reserveFileNames() error {
	if len(tx.reservations) == 0 {
		return nil
	}
	var digests, fresh [][16]byte
	for _, r := range tx.reservations {
		digests = append(digests, r.digest)
	}
	var batch pgx.Batch
	collect(batch.Queue(`INSERT INTO file_names SELECT unnest($1::uuid[]) ON CONFLICT DO NOTHING RETURNING digest`, digests), pgx.RowTo[[16]byte], &fresh)
	if err := tx.conn.SendBatch(tx.ctx, &batch).Close(); err != nil {
		return err
	}
	for _, r := range tx.reservations {
		if i := slices.Index(fresh, r.digest); i >= 0 {
			fresh = slices.Delete(fresh, i, i+1)
		} else {
			r.taken()
		}
	}
	return nil
}
