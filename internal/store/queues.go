package store

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
)

// Queue is an export, or a system's probes, discoveries or profiles. Its definition is stored
// apart from the rest, so that a run does not write the document again.
type Queue struct {
	dispatch.Key
	export.Definition
	export.State
	dispatch.Progress
	Derived Derived

	// id stands for an export in the rows of its runs and moves. It is 0 until there is a definition.
	id int64
	// stored is set if export_states has the row.
	stored bool
}

// Derived is what has been worked out from an export's definition and stored elsewhere, so that this is not done
// at each write. It is stored as JSON, so the names of its fields are a stored format. It is zero for most exports.
type Derived struct {
	// Links stands for what was last given to PutLinks.
	Links string `json:"links,omitzero"`
	// SchemaBasis stands for the catalog and the definition that SchemaVersion and TableKey are of.
	SchemaBasis   string `json:"schemaBasis,omitzero"`
	SchemaVersion int64  `json:"schemaVersion,omitzero"`
	// TableKey has a line for each column of the table's key.
	TableKey string `json:"tableKey,omitzero"`
}

// ID stands for the export under any alias. It is 0 until there is a definition.
func (q *Queue) ID() int64 { return q.id }

const (
	definitionColumns = `id, alias, revision, document, created_at, scheduled_since, resolution`
	queueColumns      = `system_key, alias_key, kind, ` + definitionColumns + `,
		watermark, last_execution, state_version, guarded, moves, paused, hold_reason, hold_detail,
		generation, slots_after, expected_since, outcome, open_runs, needs, due_at, next_slot, missed_at, health,
		began, memory, timeline, priority, live_run_id IS NOT NULL, late_at, stall_at, owed_slot, awaits, alerts, derived`

	// Each LIMIT makes a key one probe of the index, whatever the statistics say.
	fromQueues = ` FROM export_states s LEFT JOIN LATERAL (
		SELECT ` + definitionColumns + ` FROM definitions WHERE system_key = s.system_key AND alias_key = s.alias_key LIMIT 1) d ON true `
	selectQueues = `SELECT ` + queueColumns + fromQueues
)

// targets gives where each of queueColumns is scanned to.
func (q *Queue) targets() []any {
	q.stored = true
	return []any{
		&q.SystemKey, &q.AliasKey, nullText(&q.Kind),
		nullNumber(&q.id), nullText(&q.Alias), nullNumber(&q.Revision), nullText(&q.Document),
		nullTime(&q.CreatedAt), nullTime(&q.ScheduledSince), nullText(&q.Resolution),
		nullText(&q.Watermark), nullTime(&q.LastExecution), &q.Version, &q.Guarded, &q.Moves,
		&q.Paused, nullText(&q.Hold.Reason), nullText(&q.Hold.Detail),
		&q.Generation, nullTime(&q.SlotsAfter), nullTime(&q.ExpectedSince), nullText(&q.Outcome), &q.OpenRuns,
		&q.Needs, nullTime(&q.DueAt), nullTime(&q.NextSlot), nullTime(&q.MissedAt), nullText(&q.Health),
		nullTime(&q.Began), jsonScanner[export.Memory]{&q.Memory}, nullText(&q.Timeline),
		&q.Priority, &q.Live, nullTime(&q.LateAt), nullTime(&q.StallAt), nullTime(&q.OwedSlot), nullText(&q.Awaits),
		jsonScanner[dispatch.Alerts]{&q.Alerts}, jsonScanner[Derived]{&q.Derived},
	}
}

// jsonScanner reads what encodeUnlessZero has written.
type jsonScanner[T comparable] struct{ target *T }

func (s jsonScanner[T]) ScanText(value pgtype.Text) error {
	*s.target = *new(T)
	if !value.Valid {
		return nil
	}
	return json.Unmarshal([]byte(value.String), s.target)
}

func encodeUnlessZero[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	encoded, _ := json.Marshal(value) // it holds only checked text, and times that the database gave
	return string(encoded)
}

// Coverage gives what an export has read of its source's time, and what it has not.
func (q *Queue) Coverage() api.Coverage { return q.Progress.Coverage(q.id) }

func scanQueue(row pgx.CollectableRow) (q Queue, err error) {
	err = row.Scan(q.targets()...)
	return q, err
}

var definitionsTable = newTable("definitions", 2,
	text("system_key", func(r *Queue) string { return r.SystemKey }),
	text("alias_key", func(r *Queue) string { return r.AliasKey }),
	number("id", func(r *Queue) int64 { return r.id }),
	text("alias", func(r *Queue) string { return r.Alias }),
	number("revision", func(r *Queue) int64 { return r.Revision }),
	optional("document", func(r *Queue) string { return r.Document }),
	instant("created_at", func(r *Queue) time.Time { return r.CreatedAt }),
	instant("scheduled_since", func(r *Queue) time.Time { return r.ScheduledSince }),
	optional("resolution", func(r *Queue) string { return r.Resolution }),
)

type stateRow struct {
	*Queue
	live recordedRun
}

var statesTable = newTable("export_states", 3,
	text("system_key", func(r *stateRow) string { return r.SystemKey }),
	text("alias_key", func(r *stateRow) string { return r.AliasKey }),
	text("kind", func(r *stateRow) string { return string(r.Kind) }),
	optional("watermark", func(r *stateRow) string { return r.Watermark }),
	instant("last_execution", func(r *stateRow) time.Time { return r.LastExecution }),
	number("state_version", func(r *stateRow) int64 { return r.Version }),
	flag("guarded", func(r *stateRow) bool { return r.Guarded }),
	number("moves", func(r *stateRow) int64 { return r.Moves }),
	flag("paused", func(r *stateRow) bool { return r.Paused }),
	optional("hold_reason", func(r *stateRow) string { return string(r.Hold.Reason) }),
	optional("hold_detail", func(r *stateRow) string { return r.Hold.Detail }),
	number("generation", func(r *stateRow) int64 { return r.Generation }),
	instant("slots_after", func(r *stateRow) time.Time { return r.SlotsAfter }),
	instant("expected_since", func(r *stateRow) time.Time { return r.ExpectedSince }),
	optional("outcome", func(r *stateRow) string { return string(r.Outcome) }),
	number("open_runs", func(r *stateRow) int64 { return int64(r.OpenRuns) }),
	number("needs", func(r *stateRow) int64 { return int64(r.Needs) }),
	instant("due_at", func(r *stateRow) time.Time { return r.DueAt }),
	instant("next_slot", func(r *stateRow) time.Time { return r.NextSlot }),
	instant("missed_at", func(r *stateRow) time.Time { return r.MissedAt }),
	optional("health", func(r *stateRow) string { return string(r.Health) }),
	instant("began", func(r *stateRow) time.Time { return r.Began }),
	optional("memory", func(r *stateRow) string { return encodeUnlessZero(r.Memory) }),
	optional("timeline", func(r *stateRow) string { return r.Timeline }),
	number("priority", func(r *stateRow) int64 { return int64(r.Priority) }),
	instant("late_at", func(r *stateRow) time.Time { return r.LateAt }),
	instant("stall_at", func(r *stateRow) time.Time { return r.StallAt }),
	instant("owed_slot", func(r *stateRow) time.Time { return r.OwedSlot }),
	optional("awaits", func(r *stateRow) string { return r.Awaits }),
	optional("alerts", func(r *stateRow) string { return encodeUnlessZero(r.Alerts) }),
	optional("derived", func(r *stateRow) string { return encodeUnlessZero(r.Derived) }),
	identifier("live_run_id", func(r *stateRow) string { return r.live.id }),
	instant("live_scheduled_time", func(r *stateRow) time.Time { return r.live.scheduledTime }),
	instant("live_slot", func(r *stateRow) time.Time { return r.live.slot }),
	identifier("live_backfill", func(r *stateRow) string { return r.live.backfill }),
	optional("live_run", func(r *stateRow) string { return r.live.record }),
)

// PutQueue stores a queue that Tx.Queue has given, and keeps its system's counts of exports and live runs.
func (tx *Tx) PutQueue(queue Queue) {
	before, _ := tx.queues.get(queue.Key)
	queue.id = before.id
	queue.stored = before.stored
	if queue.id == 0 && queue.Exists() {
		queue.id = randomID()
	}
	if queue == before {
		return
	}
	tx.queues.put(tx, queue.Key, queue)
	tx.dropEndedSeries(before, queue)
	if queue.Document != before.Document {
		tx.documentBytes += len(queue.Document)
	}
	if queue.Live && !before.Live {
		tx.countLiveRuns(queue.SystemKey, 1)
	} else if before.Live && !queue.Live {
		tx.countLiveRuns(queue.SystemKey, -1)
	}
	switch {
	case queue.Exists() && !before.Exists():
		tx.countExports(queue.SystemKey, 1)
		tx.created[queue.SystemKey] = append(tx.created[queue.SystemKey], queue.Key)
	case !queue.Exists() && before.Exists():
		tx.countExports(queue.SystemKey, -1)
	}
}

// flushQueues writes the definitions that have changed, and the state of each queue in live with that run.
func (tx *Tx) flushQueues(batch *pgx.Batch, live map[dispatch.Key]recordedRun) {
	var definitions changes[Queue]
	var states changes[stateRow]
	for key, queue := range tx.queues.changed {
		if before := tx.queues.loaded[key]; queue.Definition != before.Definition {
			definitions.put(queue, before.id != 0)
		}
	}
	for key, run := range live {
		queue, _ := tx.queues.get(key)
		states.put(stateRow{Queue: &queue, live: run}, queue.stored)
	}
	definitionsTable.write(batch, definitions)
	statesTable.write(batch, states)
}
