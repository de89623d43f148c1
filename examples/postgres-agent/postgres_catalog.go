package main

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// catalogQuery gives each table with its columns in their order, its parent, and for a view all that it reads.
// AME needs these to follow a protected column through renames, partitions and views. It has
// only what the user can read, which for one table may be some of its columns.
const catalogQuery = `
	WITH RECURSIVE direct (view, base) AS (
		SELECT r.ev_class, d.refobjid FROM pg_rewrite r
		JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
		WHERE r.ev_type = '1' AND d.refobjid <> r.ev_class
	), reads (view, base) AS (
		TABLE direct UNION SELECT reads.view, direct.base FROM reads JOIN direct ON direct.view = reads.base
	), names (oid, name) AS NOT MATERIALIZED (
		SELECT c.oid, json_build_object('schema', nspname, 'name', relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	), bases (view, names) AS (
		SELECT view, json_agg(name ORDER BY base) FROM reads JOIN names ON oid = base GROUP BY view
	)
	SELECT json_build_object(
		'schema', n.nspname, 'name', c.relname, 'kind', CASE WHEN c.relkind IN ('v', 'm') THEN 'view' ELSE 'table' END,
		'primaryKey', ARRAY(SELECT a.attname FROM pg_constraint k, unnest(k.conkey) WITH ORDINALITY key (number, place), pg_attribute a
			WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attrelid = c.oid AND a.attnum = key.number
			AND k.conkey <@ described.numbers ORDER BY key.place),
		'columns', described.columns, 'partial', described.partial,
		'parent', (SELECT name FROM pg_inherits JOIN names ON oid = inhparent WHERE inhrelid = c.oid AND inhseqno = 1),
		'dependsOn', bases.names)
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN bases ON bases.view = c.oid, LATERAL (
		SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'nullable', NOT attnotnull) ORDER BY attnum) FILTER (WHERE readable),
			array_agg(attnum) FILTER (WHERE readable), bool_or(NOT readable)
		FROM pg_attribute, has_column_privilege(attrelid, attnum, 'SELECT') readable
		WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) described (columns, numbers, partial)
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relispopulated AND described.columns IS NOT NULL
		AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND has_schema_privilege(n.oid, 'USAGE')`

func (p postgres) tables(ctx context.Context) ([]api.Table, error) {
	rows, _ := p.conn.Query(ctx, catalogQuery) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowTo[api.Table])
}
