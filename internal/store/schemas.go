package store

import (
	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
)

// SchemaSources gives an export's newest schema, or a zero one, and the tables with some full name in any letter case. It costs a round trip.
func (tx *Tx) SchemaSources(key dispatch.Key, table string) (last api.Schema, candidates []*catalog.Table, err error) {
	queue, _ := tx.queues.get(key)
	var schemas []api.Schema
	err = tx.send(func(batch *pgx.Batch) {
		collect(batch.Queue(selectTablesNamed, key.SystemKey, catalog.Folded(table)), scanTable, &candidates)
		collect(batch.Queue(`SELECT document FROM target_schemas WHERE export_id = $1 ORDER BY version DESC LIMIT 1`, queue.id),
			func(row pgx.CollectableRow) (schema api.Schema, err error) {
				err = json.Unmarshal(row.RawValues()[0], &schema)
				return schema, err
			}, &schemas)
	})
	if len(schemas) > 0 {
		last = schemas[0]
	}
	return last, candidates, err
}

// AddSchema stores a new version of the schema of an export that is loaded.
func (tx *Tx) AddSchema(key dispatch.Key, schema api.Schema) error {
	queue, _ := tx.queues.get(key)
	document, err := json.Marshal(schema)
	// Two deliveries of one commit may both add it, and then the later stands.
	tx.exec(`INSERT INTO target_schemas VALUES ($1, $2, $3) ON CONFLICT (export_id, version) DO UPDATE SET document = EXCLUDED.document`,
		queue.id, schema.Version, string(document))
	return err
}
