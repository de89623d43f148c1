package store

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// lineageType marks the OpenLineage events, which the feed passes over.
const lineageType = "lineage"

type eventRow struct {
	kind, systemKey, groupSystems string
	exportID, schemaVersion       int64
	text                          []byte
	at                            time.Time
}

var outboxTable = newTable("outbox", 0,
	instant("at", func(r *eventRow) time.Time { return r.at }),
	optionalNumber("export_id", func(r *eventRow) int64 { return r.exportID }),
	optionalNumber("schema_version", func(r *eventRow) int64 { return r.schemaVersion }),
	text("type", func(r *eventRow) string { return r.kind }),
	optional("system_key", func(r *eventRow) string { return r.systemKey }),
	optional("group_systems", func(r *eventRow) string { return r.groupSystems }),
	text("event", func(r *eventRow) string { return string(r.text) }),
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
func (tx *Tx) AddEvent(event api.Event, scope EventScope) error {
	encoded, err := json.Marshal(event)
	appendRow(tx, &tx.events, eventRow{
		kind:          string(event.Type),
		systemKey:     scope.SystemKey,
		groupSystems:  strings.Join(scope.GroupSystems, " "),
		exportID:      scope.ExportID,
		schemaVersion: scope.SchemaVersion,
		text:          encoded,
		at:            tx.Now,
	})
	return err
}

// AddLineage is AddEvent for an OpenLineage event.
func (tx *Tx) AddLineage(event []byte) {
	appendRow(tx, &tx.events, eventRow{kind: lineageType, text: event, at: tx.Now})
}

// flushEvents comes just before the commit, since the feed waits for whoever has drawn positions.
func (tx *Tx) flushEvents(batch *pgx.Batch) {
	if len(tx.events) > 0 {
		batch.Queue(markPositions)
		outboxTable.add(batch, tx.events)
	}
}
