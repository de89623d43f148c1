package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Grace is how long after its slot a run may start and still be on time.
const Grace = 15 * time.Minute

// health is an export's state at the time $1. A slot that was never started
// outweighs how the last run went.
var health = `CASE
	WHEN stopped IS NOT NULL THEN stopped
	WHEN missed_at <= $1 THEN 'missed'
	WHEN next_slot <= $1::timestamptz - interval '` + Grace.String() + `' THEN 'late'
	WHEN outcome IS NOT NULL THEN outcome
	WHEN next_slot IS NULL THEN 'unscheduled'
	ELSE 'onTime' END`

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
	q.where("stopped IS DISTINCT FROM 'gone'")
	q.whereAny("system_key", f.SystemKeys)
	q.whereIf(f.AliasKey != "", "alias_key = ?", f.AliasKey)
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
	return list(ctx, s, pgx.RowToStructByPos[HealthCount], `
		SELECT coalesce(name, ''), health, count
		FROM (SELECT `+group+` AS key, `+health+` AS health, count(*) FROM export_states`+q.clause()+` GROUP BY 1, 2) counts
		LEFT JOIN systems USING (key)`, q.arguments()...)
}

// ExportHealth is an export with its health.
type ExportHealth struct {
	Export
	Health api.Health
}

// ExportsByHealth lists a page of exports, by system and alias.
func (s *Store) ExportsByHealth(ctx context.Context, filter StatusFilter) ([]ExportHealth, error) {
	q := filter.query()
	q.where("(system_key, alias_key) > (?, ?)", filter.After.SystemKey, filter.After.AliasKey)
	q.whereIf(filter.Search != "", "strpos(alias_key, ?) > 0", filter.Search)
	q.whereIf(len(filter.Healths) > 0, health+" = ANY (?)", filter.Healths)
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

// Sighting is an agent's latest request.
type Sighting struct {
	SystemKey string
	Name      string
	LastSeen  time.Time
	// Supports is nil for a request that does not say, which keeps what is stored.
	Supports *model.Features
	// System is filled in when sightings are listed.
	System string
}

var agentsTable = newTable("agents", 2,
	text("system_key", func(r *Sighting) string { return r.SystemKey }),
	text("name", func(r *Sighting) string { return r.Name }),
	instant("last_seen", func(r *Sighting) time.Time { return r.LastSeen }),
	typed("supports", "integer", func(r *Sighting) *int32 { return (*int32)(r.Supports) }),
)

var upsertSightings = agentsTable.insert + `
	ON CONFLICT (system_key, name) DO UPDATE
	SET last_seen = greatest(agents.last_seen, EXCLUDED.last_seen), supports = coalesce(EXCLUDED.supports, agents.supports)`

// RecordSightings stores sightings. They must be in the order of their keys,
// so that two replicas cannot deadlock.
func (s *Store) RecordSightings(ctx context.Context, sightings []Sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	var batch pgx.Batch
	agentsTable.queue(&batch, upsertSightings, sightings)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return classify(s.pool.SendBatch(ctx, &batch).Close())
}

// Sightings lists agents, the most lately seen first.
func (s *Store) Sightings(ctx context.Context, systemKeys []string, limit int) ([]Sighting, error) {
	var q query
	q.where("NOT deleted")
	q.whereAny("system_key", systemKeys)
	return list(ctx, s, pgx.RowToStructByPos[Sighting],
		q.sql(`SELECT system_key, agents.name, last_seen, coalesce(supports, 0), systems.name FROM agents JOIN systems ON key = system_key`, "last_seen DESC", limit), q.arguments()...)
}

// HasAgents reports whether a system has a stored sighting, at the cost of a round trip.
func (tx *Tx) HasAgents(systemKey string) (bool, error) {
	var found []bool
	err := tx.loadMore(func(batch *pgx.Batch) {
		collect(batch.Queue(`SELECT true FROM agents WHERE system_key = $1 LIMIT 1`, systemKey), pgx.RowTo[bool], &found)
	})
	return len(found) > 0, err
}
