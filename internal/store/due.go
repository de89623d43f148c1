package store

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// Due asks a write to load the queues of a system that have work for an agent.
type Due struct {
	SystemKey string
	Supports  model.Features
	Limit     int
	// Waits also asks when the next queue falls due.
	Waits bool
}

// The system's lock is held, so no other claim looks at these rows.
const (
	dueRequests = `unnest($1::text[], $2::int[], $3::int[]) wanted (system, supports, most)`
	selectDue   = `
		SELECT queue.* FROM ` + dueRequests + `, LATERAL (` + selectQueuesAndRuns + `
			WHERE system_key = wanted.system AND due_at <= now() + $4 AND needs & ~wanted.supports = 0
			ORDER BY due_at LIMIT wanted.most) queue`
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

func (tx *Tx) queueDue(batch *pgx.Batch, requests []Due) {
	// Claims that share a commit also share the candidates, so load enough for all.
	wanted := map[string]int{}
	for _, due := range requests {
		wanted[due.SystemKey] += due.Limit
	}
	var systems []string
	var supports, limits []int32
	for _, due := range requests {
		key := dueKey{due.SystemKey, due.Supports}
		if _, asked := tx.nextDue[key]; asked {
			continue
		}
		tx.nextDue[key] = time.Time{}
		systems = append(systems, due.SystemKey)
		supports = append(supports, int32(due.Supports))
		limits = append(limits, int32(wanted[due.SystemKey]))
	}
	tx.loadQueues(batch.Queue(selectDue, systems, supports, limits, tx.clockShift), func(key dispatch.Key) {
		tx.due[key.SystemKey] = append(tx.due[key.SystemKey], key)
	})
	if !slices.ContainsFunc(requests, func(due Due) bool { return due.Waits }) {
		return
	}
	batch.Queue(selectNextDue, systems, supports, limits, tx.clockShift).Query(func(rows pgx.Rows) error {
		var key dueKey
		var at time.Time
		_, err := pgx.ForEachRow(rows, []any{&key.systemKey, &key.supports, nullTime(&at)}, func() error {
			tx.nextDue[key] = at
			return nil
		})
		return err
	})
}

// Due gives the queues that were due when the transaction began, longest due
// first, and when the next of the others falls due.
func (tx *Tx) Due(due Due) (keys []dispatch.Key, next time.Time) {
	return tx.due[due.SystemKey], tx.nextDue[dueKey{due.SystemKey, due.Supports}]
}
