package store

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/events"
)

// lineageType marks the OpenLineage events, which the feed passes over.
const lineageType = "lineage"

type eventRow struct {
	kind, systemKey, groupSystems string
	exportID, schemaVersion       int64
	// text is the JSON of an events.Fact without its run, or else the blanks that make form that.
	text, run string
	form      formRow
	at        time.Time
}

var outboxTable = newTable("outbox", 0,
	instant("at", func(r *eventRow) time.Time { return r.at }),
	optionalNumber("export_id", func(r *eventRow) int64 { return r.exportID }),
	optionalNumber("schema_version", func(r *eventRow) int64 { return r.schemaVersion }),
	identifier("form", func(r *eventRow) string { return r.form.digest }),
	identifier("run", func(r *eventRow) string { return r.run }),
	text("type", func(r *eventRow) string { return r.kind }),
	optional("system_key", func(r *eventRow) string { return r.systemKey }),
	optional("group_systems", func(r *eventRow) string { return r.groupSystems }),
	text("event", func(r *eventRow) string { return r.text }),
)

// EventScope says what an event is about.
type EventScope struct {
	SystemKey string
	// GroupSystems are the keys of the systems of a group's members. Its event has no SystemKey.
	GroupSystems []string
	// SchemaVersion, if set, names the schema of the export with ExportID that readers get with the event.
	ExportID, SchemaVersion int64
}

// AddEvent puts an event of the feed in the outbox, to commit with what it tells of.
func (tx *Tx) AddEvent(fact events.Fact, scope EventScope) error {
	row := eventRow{
		kind:          string(fact.Type),
		systemKey:     scope.SystemKey,
		groupSystems:  strings.Join(scope.GroupSystems, " "),
		exportID:      scope.ExportID,
		schemaVersion: scope.SchemaVersion,
		run:           fact.Data.Run,
		at:            tx.Now,
	}
	fact.Data.Run = ""
	encoded, err := json.Marshal(fact)
	row.text = string(encoded)
	// Most events are deliveries of one file, which differ only in their numbers.
	if outputs := fact.Data.Outputs; fact.Type == api.RunSucceeded && len(outputs) <= 1 {
		var checksums []string
		for _, output := range outputs {
			checksums = append(checksums, output.SHA256)
		}
		row.form.form, row.text = cutForm(row.text, "", checksums...)
		row.form.digest = digestOf(scope.SystemKey, row.form.form)
		row.form.used = tx.Now
	}
	appendRow(tx, &tx.events, row)
	return err
}

// fact undoes AddEvent.
func (r eventRow) fact() (events.Fact, error) {
	fact := events.Fact{Type: api.EventType(r.kind)}
	if r.form.form != "" {
		r.text = fillForm(r.form.form, r.text)
	}
	err := json.Unmarshal([]byte(r.text), &fact)
	fact.Data.Run = r.run
	return fact, err
}

// AddLineage is AddEvent for an OpenLineage event.
func (tx *Tx) AddLineage(event []byte) {
	appendRow(tx, &tx.events, eventRow{kind: lineageType, text: string(event), at: tx.Now})
}

// flushEvents comes just before the commit, since the feed waits for whoever has drawn positions.
func (tx *Tx) flushEvents(batch *pgx.Batch) {
	if len(tx.events) == 0 {
		return
	}
	forms := map[string]formRow{}
	for _, event := range tx.events {
		if event.form.digest != "" {
			forms[event.form.digest] = event.form
		}
	}
	eventForms.flush(batch, forms)
	batch.Queue(markPositions)
	outboxTable.add(batch, tx.events)
}
