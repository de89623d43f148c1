package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// Grace is how long after its slot a run may start and still be on time.
const Grace = 15 * time.Minute

// health is an export's state at the time $1. A slot that was never started
// outweighs how the last run went.
var health = `CASE
	WHEN stopped IS NULL AND missed_at <= $1 THEN 'missed'
	WHEN stopped IS NULL AND next_slot <= $1::timestamptz - interval '` + Grace.String() + `' THEN 'late'
	ELSE ` + settledHealth + ` END`

// due holds for each export whose health the clock can have changed by the time $1.
const due = `stopped IS NULL AND next_slot <= $1`

// StatusFilter picks exports by their place and their health at Now.
type StatusFilter struct {
	Now        time.Time
	SystemKeys []string
	AliasKey   string
	// Search and Healths narrow a list, and not a count.
	Search  string
	Healths []api.Health
	After   ExportKey
	Limit   int
}

func (f StatusFilter) query() query {
	q := query{values: []any{f.Now}}
	q.whereExport(f.SystemKeys, f.AliasKey)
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
	q, group := filter.query(), "''::text"
	if bySystem {
		group = "system_key"
	}
	counts := `
		SELECT system_key, health, exports FROM health_counts` + q.clause() + `
		UNION ALL
		SELECT system_key, moved.* FROM (SELECT * FROM export_states` + q.clause() + `) chosen,
			LATERAL (VALUES (` + health + `, 1), (` + settledHealth + `, -1)) moved WHERE ` + due
	if filter.AliasKey != "" {
		counts = `SELECT system_key, ` + health + ` AS health, 1 AS exports FROM export_states` + q.clause()
	}
	return list(ctx, s, pgx.RowToStructByPos[HealthCount], `
		SELECT coalesce(name, ''), health, exports::bigint
		FROM (SELECT `+group+` AS key, health, sum(exports) AS exports FROM (`+counts+`) counts WHERE health <> 'gone' GROUP BY 1, 2) sums
		LEFT JOIN LATERAL (SELECT name FROM systems WHERE key = sums.key) named ON true WHERE exports > 0`, q.arguments()...)
}

// ExportHealth is an export with its health.
type ExportHealth struct {
	Export
	Health api.Health
}

// ExportsByHealth lists a page of exports, by system and alias.
func (s *Store) ExportsByHealth(ctx context.Context, filter StatusFilter) ([]ExportHealth, error) {
	q := filter.query()
	q.where("stopped IS DISTINCT FROM 'gone' AND (system_key, alias_key) > (?, ?)", filter.After.SystemKey, filter.After.AliasKey)
	q.whereIf(filter.Search != "", "strpos(alias_key, ?) > 0", filter.Search)
	if len(filter.Healths) > 0 {
		q.where(health+" = ANY (?)", filter.Healths)
		q.where(`system_key = ANY (ARRAY(
			SELECT system_key FROM health_counts WHERE health = ANY (?) AND exports > 0
			UNION SELECT system_key FROM export_states WHERE `+due+` AND `+health+` = ANY (?)))`, filter.Healths, filter.Healths)
	}
	page := q.sql(`SELECT *, `+health+` AS health FROM export_states`, "system_key, alias_key", filter.Limit)
	return list(ctx, s, func(row pgx.CollectableRow) (e ExportHealth, err error) {
		err = row.Scan(append(e.columns(), &e.Health)...)
		return e, err
	}, `SELECT `+exportColumns+`, health FROM (`+page+`) page JOIN definitions USING (system_key, alias_key) ORDER BY 1, 2`, q.arguments()...)
}

// SlotRange is the slots of one export from From on.
type SlotRange struct {
	ExportKey
	From time.Time
}

// TallySlots counts, for each range, the slots before to that have a run, each
// by the best of its runs.
func (s *Store) TallySlots(ctx context.Context, ranges []SlotRange, to time.Time) ([]api.Tally, error) {
	var systemKeys, aliasKeys []string
	var starts []time.Time
	for _, r := range ranges {
		systemKeys, aliasKeys, starts = append(systemKeys, r.SystemKey), append(aliasKeys, r.AliasKey), append(starts, r.From)
	}
	return list(ctx, s, func(row pgx.CollectableRow) (t api.Tally, err error) {
		err = row.Scan(&t.OnTime, &t.Late, &t.Pending, &t.Failed, &t.Cancelled)
		return t, err
	}, `
		SELECT tally.* FROM unnest($1::text[], $2::text[], $3::timestamptz[]) WITH ORDINALITY wanted (system, alias, start, place),
		LATERAL (
			SELECT count(*) FILTER (WHERE rank = 1), count(*) FILTER (WHERE rank = 2), count(*) FILTER (WHERE rank = 3),
				count(*) FILTER (WHERE rank = 4), count(*) FILTER (WHERE rank = 5)
			FROM (
				SELECT min(CASE status WHEN 'succeeded' THEN 1 + late::int WHEN 'failed' THEN 4 WHEN 'cancelled' THEN 5 ELSE 3 END) AS rank
				FROM runs
				WHERE system_key = wanted.system AND alias_key = wanted.alias AND slot >= wanted.start AND slot < $4
					-- A reported run may be timed after its slot. These bounds let the index help.
					AND scheduled_time >= wanted.start AND scheduled_time < $4::timestamptz + interval '1 day'
				GROUP BY slot) slots) tally
		ORDER BY place`, systemKeys, aliasKeys, starts, to)
}
