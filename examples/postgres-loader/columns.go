package main

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// addedFilter is a column that AME adds to a query for the agent's sake.
const addedFilter = "ame_filter"

// shape gives a table the columns of a delivery, and gives those that the staged rows fill, each with the type that it now has.
// A field that the schema lacks is text until a catalog has it.
func shape(ctx context.Context, tx pgx.Tx, table string, schema *api.Schema) (filled []api.TargetColumn, err error) {
	rows, _ := tx.Query(ctx, `SELECT DISTINCT jsonb_object_keys(fields) FROM staged ORDER BY 1`) // the rows carry the error
	fields, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, err
	}
	var columns []api.TargetColumn
	if schema != nil {
		columns = schema.Columns
	}
	for _, field := range fields {
		if field != addedFilter && !slices.ContainsFunc(columns, func(c api.TargetColumn) bool { return c.Source == field }) {
			columns = append(columns, api.TargetColumn{Name: field, Source: field})
		}
	}
	for _, column := range columns {
		if column.Type, err = ensureColumn(ctx, tx, table, column); err != nil {
			return nil, err
		}
		if column.Source != "" {
			filled = append(filled, column)
		}
	}
	return filled, nil
}

// ensureColumn gives a table a column, and gives its type. That is PostgreSQL's own spelling, so no source's text reaches a statement.
func ensureColumn(ctx context.Context, tx pgx.Tx, table string, column api.TargetColumn) (wanted string, err error) {
	if column.Type, err = knownType(ctx, tx, column.Type); err != nil {
		return "", err
	}
	var present string
	err = tx.QueryRow(ctx, `
		SELECT coalesce(present, ''), coalesce(nullif($3, ''), present, 'text')
		FROM (SELECT max(format_type(atttypid, -1)) FROM pg_attribute WHERE attrelid = $1::text::regclass AND attname = $2::name) found (present)`,
		table, column.Name, column.Type).Scan(&present, &wanted)
	name := quoted(column.Name)
	switch {
	case err != nil || present == wanted:
	case present == "":
		_, err = tx.Exec(ctx, `ALTER TABLE `+table+` ADD `+name+` `+wanted)
	default:
		_, err = tx.Exec(ctx, `ALTER TABLE `+table+` ALTER `+name+` TYPE `+wanted+` USING `+name+`::text::`+wanted)
	}
	return wanted, err
}

// knownType gives PostgreSQL's spelling of a type, or "" if it has none. Some, such as MySQL's int(11), it cannot even read.
func knownType(ctx context.Context, tx pgx.Tx, written string) (known string, err error) {
	savepoint, err := tx.Begin(ctx)
	if err != nil {
		return "", err
	}
	if savepoint.QueryRow(ctx, `SELECT format_type($1::text::regtype, -1)`, written).Scan(&known) != nil {
		return "", savepoint.Rollback(ctx)
	}
	return known, savepoint.Commit(ctx)
}

func quoted(names ...string) string { return pgx.Identifier(names).Sanitize() }
