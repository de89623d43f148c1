package store

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// ExportKey identifies an export.
type ExportKey struct {
	SystemKey string `json:"system_key"`
	AliasKey  string `json:"alias_key"`
}

// Export is a definition and its state. They are stored apart, so that moving
// a watermark does not write the document again.
type Export struct {
	ExportKey
	Definition
	State
}

// Definition is the configuration of an export.
type Definition struct {
	Alias    string
	Revision int64
	// Document is empty for an export that was deleted or never made.
	Document  string
	CreatedAt time.Time
	// ScheduledSince is when the present cycle and interval were first saved.
	ScheduledSince time.Time
	// Resolution is an encoded api.Resolution, or "".
	Resolution string
}

// State is what runs and editors move, and no save does.
type State struct {
	// Watermark and LastExecution are zero before the first run.
	Watermark     string
	LastExecution time.Time
	Version       int64
	// Guarded is set from an editor's move until an agent reports with Version.
	Guarded bool

	Paused bool
	// Held says why the export may not run until someone has looked at it.
	Held string
	// SlotsAfter is the time up to which each slot has become a run or been passed over.
	SlotsAfter time.Time
	// ExpectedSince is when the present slots came into force.
	ExpectedSince time.Time
	// Outcome is how the last run went.
	Outcome  api.Health
	OpenRuns int

	// The rest is derived by dispatch.Queue.Settle.
	Needs    model.Features
	DueAt    time.Time
	NextSlot time.Time
	MissedAt time.Time
	Stopped  api.Health
}

// Exists reports whether the export was created and not deleted since.
func (e Export) Exists() bool { return e.Document != "" }

const (
	definitionColumns = `alias, revision, document, created_at, scheduled_since, resolution`
	stateColumns      = `watermark, last_execution, state_version, guarded, paused, held, slots_after, expected_since, outcome, open_runs,
		needs, due_at, next_slot, missed_at, stopped`
	exportColumns = `system_key, alias_key, ` + definitionColumns + `, ` + stateColumns

	// Each LIMIT makes a key one probe of the index, whatever the statistics say.
	fromExports = ` FROM export_states s LEFT JOIN LATERAL (
		SELECT ` + definitionColumns + ` FROM definitions WHERE system_key = s.system_key AND alias_key = s.alias_key LIMIT 1) d ON true `
	selectExports         = `SELECT ` + exportColumns + fromExports
	selectExportsWithRuns = `SELECT ` + exportColumns + `, ` + openRunsOfExport + fromExports
	selectExportsByKey    = `
		SELECT export.* FROM unnest($1::text[], $2::text[]) wanted (system, alias),
		LATERAL (` + selectExportsWithRuns + `WHERE system_key = wanted.system AND alias_key = wanted.alias LIMIT 1) export`
	ofSystem = `WHERE system_key = $1 AND document IS NOT NULL ORDER BY alias_key`
)

var definitionsTable = newTable("definitions", 2,
	text("system_key", func(r *Export) string { return r.SystemKey }),
	text("alias_key", func(r *Export) string { return r.AliasKey }),
	text("alias", func(r *Export) string { return r.Alias }),
	number("revision", func(r *Export) int64 { return r.Revision }),
	optional("document", func(r *Export) string { return r.Document }),
	instant("created_at", func(r *Export) time.Time { return r.CreatedAt }),
	instant("scheduled_since", func(r *Export) time.Time { return r.ScheduledSince }),
	optional("resolution", func(r *Export) string { return r.Resolution }),
)

var statesTable = newTable("export_states", 2,
	text("system_key", func(r *Export) string { return r.SystemKey }),
	text("alias_key", func(r *Export) string { return r.AliasKey }),
	optional("watermark", func(r *Export) string { return r.Watermark }),
	instant("last_execution", func(r *Export) time.Time { return r.LastExecution }),
	number("state_version", func(r *Export) int64 { return r.Version }),
	flag("guarded", func(r *Export) bool { return r.Guarded }),
	flag("paused", func(r *Export) bool { return r.Paused }),
	optional("held", func(r *Export) string { return r.Held }),
	instant("slots_after", func(r *Export) time.Time { return r.SlotsAfter }),
	instant("expected_since", func(r *Export) time.Time { return r.ExpectedSince }),
	optional("outcome", func(r *Export) string { return string(r.Outcome) }),
	number("open_runs", func(r *Export) int64 { return int64(r.OpenRuns) }),
	number("needs", func(r *Export) int64 { return int64(r.Needs) }),
	instant("due_at", func(r *Export) time.Time { return r.DueAt }),
	instant("next_slot", func(r *Export) time.Time { return r.NextSlot }),
	instant("missed_at", func(r *Export) time.Time { return r.MissedAt }),
	optional("stopped", func(r *Export) string { return string(r.Stopped) }),
)

func (e *Export) columns() []any {
	return []any{
		&e.SystemKey, &e.AliasKey,
		(*zeronull.Text)(&e.Alias), (*zeronull.Int8)(&e.Revision), (*zeronull.Text)(&e.Document), nullTime(&e.CreatedAt), nullTime(&e.ScheduledSince), (*zeronull.Text)(&e.Resolution),
		(*zeronull.Text)(&e.Watermark), nullTime(&e.LastExecution), &e.Version, &e.Guarded,
		&e.Paused, (*zeronull.Text)(&e.Held), nullTime(&e.SlotsAfter), nullTime(&e.ExpectedSince), (*zeronull.Text)(&e.Outcome), &e.OpenRuns,
		&e.Needs, nullTime(&e.DueAt), nullTime(&e.NextSlot), nullTime(&e.MissedAt), (*zeronull.Text)(&e.Stopped),
	}
}

func nullTime(t *time.Time) *zeronull.Timestamptz { return (*zeronull.Timestamptz)(t) }

func scanExport(row pgx.CollectableRow) (e Export, err error) {
	err = row.Scan(e.columns()...)
	return e, err
}

func splitKeys(keys []ExportKey) (systemKeys, aliasKeys []string) {
	for _, key := range keys {
		systemKeys, aliasKeys = append(systemKeys, key.SystemKey), append(aliasKeys, key.AliasKey)
	}
	return systemKeys, aliasKeys
}

// loadExports keeps the rows of a query on selectExportsWithRuns, and shows each to seen.
func (tx *Tx) loadExports(query *pgx.QueuedQuery, seen func(Export)) {
	query.Query(func(rows pgx.Rows) error {
		var export Export
		var records []string
		_, err := pgx.ForEachRow(rows, append(export.columns(), &records), func() error {
			tx.exports.loaded[export.ExportKey] = export
			for _, record := range records {
				var run Run
				if err := json.Unmarshal([]byte(record), &run); err != nil {
					return err
				}
				tx.keepRun(run)
			}
			seen(export)
			return nil
		})
		return err
	})
}

// Export gives an export in the write's scope; it may not exist.
func (tx *Tx) Export(key ExportKey) Export {
	export := tx.exports.get(key)
	export.ExportKey = key
	return export
}

// LoadExports adds exports of a system in scope to a write that runs alone.
func (tx *Tx) LoadExports(keys []ExportKey) error {
	return tx.loadMore(func(batch *pgx.Batch) { tx.queueLoad(batch, Scope{Exports: keys}, 0) })
}

// AllExports loads the exports that exist in a system in scope, by alias.
func (tx *Tx) AllExports(systemKey string) ([]Export, error) {
	var exports []Export
	err := tx.loadMore(func(batch *pgx.Batch) {
		tx.loadExports(batch.Queue(selectExportsWithRuns+ofSystem, systemKey), func(export Export) {
			if _, changed := tx.exports.changed[export.ExportKey]; !changed {
				exports = append(exports, export)
			}
		})
	})
	for _, key := range tx.putAliases[systemKey] {
		if export, changed := tx.exports.changed[key]; changed && export.Exists() {
			exports = append(exports, export)
		}
	}
	slices.SortFunc(exports, func(a, b Export) int { return strings.Compare(a.AliasKey, b.AliasKey) })
	return slices.Compact(exports), err
}

// PutExport stores an export, and keeps its system's count of them.
func (tx *Tx) PutExport(export Export) {
	before := tx.Export(export.ExportKey)
	if export == before {
		return
	}
	tx.exports.put(tx, export.ExportKey, export)
	tx.putAliases[export.SystemKey] = append(tx.putAliases[export.SystemKey], export.ExportKey)
	tx.touch(export.SystemKey)
	if export.Exists() != before.Exists() {
		system := tx.System(export.SystemKey)
		if export.Exists() {
			system.Exports++
		} else {
			system.Exports--
		}
		tx.PutSystem(system)
	}
}

func (tx *Tx) flushExports(batch *pgx.Batch) {
	var definitions, states changes[Export]
	for key, export := range tx.exports.changed {
		before, stored := tx.exports.loaded[key]
		if export.Definition != before.Definition {
			definitions.put(export, before.Revision > 0)
		}
		if export.State != before.State {
			states.put(export, stored)
		}
	}
	definitionsTable.write(batch, definitions)
	statesTable.write(batch, states)
}
