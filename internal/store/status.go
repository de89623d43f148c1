package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

// overdue holds for each export whose health the clock can have changed by the time $1.
// An export that is stopped, or stored as missed, has no late_at.
const overdue = `late_at <= $1`

// presentHealth is an export's state at the time $1. A slot that was never started
// outweighs how the last run went.
const presentHealth = `CASE
	WHEN late_at <= $1 AND missed_at <= $1 THEN 'missed'
	WHEN late_at <= $1 AND health NOT IN ('gap', 'stalled', 'retrying') THEN 'late'
	ELSE health END`

// StatusFilter picks exports by their place and their health at Now.
type StatusFilter struct {
	Place
	Now time.Time
	// Search and Healths narrow a list, and not a count.
	Search  string
	Healths []api.Health
	After   dispatch.Key
	Limit   int
}

func (f StatusFilter) query() query {
	q := query{values: []any{f.Now}}
	q.whereKeys(f.Place)
	return q
}

// HealthCount is the number of a system's exports in one state.
type HealthCount struct {
	System string
	Health api.Health
	Count  int64
}

// CountHealth counts exports by their health, and with bySystem by system too.
func (s *Store) CountHealth(ctx context.Context, filter StatusFilter, bySystem bool) ([]HealthCount, error) {
	q := filter.query()
	group := "''::text"
	if bySystem {
		group = "system_key"
	}
	// Each overdue export moves from its stored state to its present one.
	counts := `
		SELECT system_key, health, exports FROM health_counts` + q.clause() + `
		UNION ALL
		SELECT system_key, moved.* FROM (SELECT * FROM export_states` + q.clause() + `) chosen,
			LATERAL (VALUES (` + presentHealth + `, 1), (health, -1)) moved WHERE ` + overdue
	if filter.AliasKey != "" {
		counts = `SELECT system_key, ` + presentHealth + ` AS health, 1 AS exports FROM export_states` + q.clause()
	}
	return list(ctx, s, pgx.RowToStructByPos[HealthCount], `
		SELECT coalesce(name, ''), health, exports::bigint
		FROM (SELECT `+group+` AS key, health, sum(exports) AS exports FROM (`+counts+`) counts WHERE health IS NOT NULL GROUP BY 1, 2) sums
		LEFT JOIN LATERAL (SELECT name FROM systems WHERE key = sums.key) named ON true WHERE exports > 0`, q.values...)
}

// ExportHealth is an export with its health at a filter's Now.
type ExportHealth struct {
	Queue
	PresentHealth api.Health
}

// ExportsByHealth lists a page of exports, by system and alias.
func (s *Store) ExportsByHealth(ctx context.Context, filter StatusFilter) ([]ExportHealth, error) {
	q := filter.query()
	q.where("health IS NOT NULL AND (system_key, alias_key) > (?, ?)", filter.After.SystemKey, filter.After.AliasKey)
	q.whereIf(filter.Search != "", "strpos(alias_key, ?) > 0", filter.Search)
	if len(filter.Healths) > 0 {
		q.where(presentHealth+" = ANY (?)", filter.Healths)
		q.where(`system_key = ANY (ARRAY(
			SELECT system_key FROM health_counts WHERE health = ANY (?) AND exports > 0
			UNION SELECT system_key FROM export_states WHERE `+overdue+` AND `+presentHealth+` = ANY (?)))`, filter.Healths, filter.Healths)
	}
	page := q.sql(`SELECT *, `+presentHealth+` AS present_health FROM export_states`, "system_key, alias_key", filter.Limit)
	return list(ctx, s, func(row pgx.CollectableRow) (e ExportHealth, err error) {
		err = row.Scan(append(e.targets(), &e.PresentHealth)...)
		return e, err
	}, `SELECT `+queueColumns+`, present_health FROM (`+page+`) page JOIN definitions USING (system_key, alias_key) ORDER BY 1, 2`, q.values...)
}

// SlotRange is the slots of one export from From on.
type SlotRange struct {
	Export Queue
	From   time.Time
}

// The ranks, from the best: on time, late, pending, failed, cancelled. A reported run
// may be timed after its slot; the bounds on scheduled_time let the index help.
const tallySlots = `
	SELECT tally.* FROM unnest($1::text[], $2::text[], $3::bigint[], $4::timestamptz[]) WITH ORDINALITY wanted (system, alias, export, start, place),
	LATERAL (
		SELECT count(*) FILTER (WHERE rank = 1), count(*) FILTER (WHERE rank = 2), count(*) FILTER (WHERE rank = 3),
			count(*) FILTER (WHERE rank = 4), count(*) FILTER (WHERE rank = 5)
		FROM (
			SELECT min(CASE status WHEN 'succeeded' THEN 1 + late::int WHEN 'failed' THEN 4 WHEN 'cancelled' THEN 5 ELSE 3 END) AS rank
			FROM (
				SELECT slot, status, late FROM finished_runs
				WHERE export_id = wanted.export AND scheduled_time >= wanted.start AND scheduled_time < $5::timestamptz + interval '1 day'
				UNION ALL
				SELECT slot, status, false FROM ` + unfinishedRuns + ` WHERE system_key = wanted.system AND alias_key = wanted.alias) runs
			WHERE slot >= wanted.start AND slot < $5
			GROUP BY slot) slots) tally
	ORDER BY place`

// TallySlots counts, for each range, the slots before to that have a run, each
// by the best of its runs.
func (s *Store) TallySlots(ctx context.Context, ranges []SlotRange, to time.Time) ([]api.Tally, error) {
	var systemKeys, aliasKeys []string
	var ids []int64
	var starts []time.Time
	for _, r := range ranges {
		systemKeys = append(systemKeys, r.Export.SystemKey)
		aliasKeys = append(aliasKeys, r.Export.AliasKey)
		ids = append(ids, r.Export.id)
		starts = append(starts, r.From)
	}
	return list(ctx, s, func(row pgx.CollectableRow) (t api.Tally, err error) {
		err = row.Scan(&t.OnTime, &t.Late, &t.Pending, &t.Failed, &t.Cancelled)
		return t, err
	}, tallySlots, systemKeys, aliasKeys, ids, starts, to)
}
