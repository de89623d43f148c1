package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// A partition is left out, since its parent has its rows.
const catalogQuery = `
	SELECT n.nspname::text, c.relname::text, CASE WHEN c.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END,
		ARRAY(SELECT a.attname::text FROM pg_constraint k, unnest(k.conkey) WITH ORDINALITY key (number, place), pg_attribute a
			WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attrelid = c.oid AND a.attnum = key.number ORDER BY key.place),
		false, false, described.columns
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
		SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'nullable', NOT attnotnull) ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) described (columns)
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND described.columns IS NOT NULL
		AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND has_table_privilege(c.oid, 'SELECT')`

// discover reports the tables that the agent may read.
func (a agent) discover(ctx context.Context, conn *pgx.Conn) error {
	rows, _ := conn.Query(ctx, catalogQuery) // the rows carry the error
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[api.Table])
	if err == nil {
		_, err = a.ame.ReportCatalog(ctx, a.system, api.Catalog{Tables: tables})
	}
	return err
}
