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
var (
	selectDue = `
		SELECT queue.* FROM ` + dueRequests + `,
		LATERAL (` + firstOfEachPriority("due_at <= now() + $4", "wanted.most") + `
			ORDER BY due_at - priority * interval '` + dispatch.PriorityStep.String() + `' LIMIT wanted.most) picked,
		LATERAL (` + selectQueuesAndRuns + `WHERE s.ctid = picked.place LIMIT 1) queue`
	selectNextDue = `
		SELECT system, supports, (SELECT min(due_at) FROM (` + firstOfEachPriority("due_at > now() + $4", "1") + `) coming)
		FROM ` + dueRequests
)

const dueRequests = `unnest($1::text[], $2::int[], $3::int[]) wanted (system, supports, most)`

// firstOfEachPriority gives the few queues of each priority that are due first. It steps from one
// priority to the next in the index, so its cost does not depend on how many queues there are.
func firstOfEachPriority(condition, limit string) string {
	const lowest = `SELECT priority FROM export_states WHERE system_key = wanted.system AND due_at IS NOT NULL`
	return `WITH RECURSIVE levels (priority) AS (
			(` + lowest + ` ORDER BY priority LIMIT 1)
			UNION ALL
			SELECT higher.priority FROM levels, LATERAL (` + lowest + ` AND priority > levels.priority ORDER BY priority LIMIT 1) higher)
		SELECT place, due_at FROM levels, LATERAL (
			SELECT ctid AS place, due_at FROM export_states
			WHERE system_key = wanted.system AND priority = levels.priority AND ` + condition + ` AND needs & ~wanted.supports = 0
			ORDER BY due_at LIMIT ` + limit + `) first`
}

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

// Due gives the queues that were due when the transaction began, in their
// order, and when the next of the others falls due.
func (tx *Tx) Due(due Due) (keys []dispatch.Key, next time.Time) {
	keys = tx.due[due.SystemKey]
	slices.SortStableFunc(keys, func(a, b dispatch.Key) int { return tx.queues.loaded[a].Rank().Compare(tx.queues.loaded[b].Rank()) })
	return keys, tx.nextDue[dueKey{due.SystemKey, due.Supports}]
}
