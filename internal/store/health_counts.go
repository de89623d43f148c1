package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// Gone marks a row that status does not show: a deleted export, or a system's own work.
const Gone api.Health = "gone"

// settledHealth is an export's state as it was written, whatever the time.
const settledHealth = `coalesce(stopped, outcome, CASE WHEN next_slot IS NULL THEN 'unscheduled' ELSE 'onTime' END)`

// settled is settledHealth, for a row that need not be stored yet.
func (s State) settled() api.Health {
	switch {
	case s == State{}:
		return Gone
	case s.NextSlot.IsZero():
		return cmp.Or(s.Stopped, s.Outcome, api.HealthUnscheduled)
	default:
		return cmp.Or(s.Stopped, s.Outcome, api.HealthOnTime)
	}
}

type healthKey struct {
	systemKey string
	health    api.Health
}

type healthChange struct {
	healthKey
	exports int64
}

var healthCountsTable = newTable("health_counts", 2,
	text("system_key", func(r *healthChange) string { return r.systemKey }),
	text("health", func(r *healthChange) string { return string(r.health) }),
	number("exports", func(r *healthChange) int64 { return r.exports }),
)

const addToCounts = ` ON CONFLICT (system_key, health) DO UPDATE SET exports = health_counts.exports + EXCLUDED.exports`

var changeHealthCounts = healthCountsTable.insert + addToCounts

func (tx *Tx) flushHealthCounts(batch *pgx.Batch) {
	moved := map[healthKey]int64{}
	for key, export := range tx.exports.changed {
		if before, after := tx.exports.loaded[key].settled(), export.settled(); before != after {
			moved[healthKey{key.SystemKey, before}]--
			moved[healthKey{key.SystemKey, after}]++
		}
	}
	var rows []healthChange
	for key, exports := range moved {
		if key.health != Gone && exports != 0 {
			rows = append(rows, healthChange{key, exports})
		}
	}
	// In the order of MendHealthCounts, so that the two cannot deadlock.
	slices.SortFunc(rows, func(a, b healthChange) int {
		return cmp.Or(cmp.Compare(a.systemKey, b.systemKey), cmp.Compare(a.health, b.health))
	})
	healthCountsTable.queue(batch, changeHealthCounts, rows)
}

// MendHealthCounts makes up for writes that kept no count: those of a release
// 0.1.0 replica that ran on beside a newer one, or of someone's own SQL. It
// adds the difference at one moment, so writes under way need not wait.
func (s *Store) MendHealthCounts(ctx context.Context) error {
	var batch pgx.Batch
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, lockClass, countLock)
	batch.Queue(`
		INSERT INTO health_counts SELECT system_key, health, sum(exports) FROM (
			SELECT system_key, ` + settledHealth + ` AS health, 1 AS exports FROM export_states
			UNION ALL SELECT system_key, health, -exports FROM health_counts) both_sides
		WHERE health <> 'gone' GROUP BY 1, 2 HAVING sum(exports) <> 0 ORDER BY 1, 2` + addToCounts)
	batch.Queue("COMMIT")
	return classify(s.pool.SendBatch(ctx, &batch).Close())
}
