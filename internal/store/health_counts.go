package store

import (
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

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

var changeHealthCounts = healthCountsTable.insert + `
	ON CONFLICT (system_key, health) DO UPDATE SET exports = health_counts.exports + EXCLUDED.exports`

// flushHealthCounts keeps each system's count of exports in each state, so that status need not read them all.
func (tx *Tx) flushHealthCounts(batch *pgx.Batch) {
	moved := map[healthKey]int64{}
	for key, after := range tx.queues.changed {
		if before := tx.queues.loaded[key]; before.Health != after.Health {
			moved[healthKey{key.SystemKey, before.Health}]--
			moved[healthKey{key.SystemKey, after.Health}]++
		}
	}
	var rows []healthChange
	for key, exports := range moved {
		if key.health != "" && exports != 0 {
			rows = append(rows, healthChange{key, exports})
		}
	}
	healthCountsTable.queue(batch, changeHealthCounts, rows)
}
