package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// longestName is where PostgreSQL cuts a name short, which could make two exports one table.
const longestName = 63

// fitted ends a name that is too long with a hash of all of it.
func fitted(name string) string {
	if len(name) <= longestName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	tail := fmt.Sprintf("_%x", sum[:6])
	return strings.ToValidUTF8(name[:longestName-len(tail)], "") + tail
}

// load writes one delivery to its export's table, as its load says.
func (l *loader) load(ctx context.Context, tx pgx.Tx, event api.Event) error {
	delivery := event.Data
	switch {
	case slices.Contains(l.except, event.Alias):
		return nil
	case delivery.Outputs == nil:
		return errors.New("its agent has not listed its outputs")
	case delivery.Format != "json":
		return errors.New("this example loads only JSON")
	case delivery.Load.Deletes != "":
		return errors.New("this example loads no change log")
	}
	schema := fitted(event.System)
	table := quoted(schema, fitted(event.Alias))
	if _, err := tx.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS `+quoted(schema)+`; CREATE TABLE IF NOT EXISTS `+table+` ()`); err != nil {
		return err
	}
	// First, so that rows which are about to go need not fit a column's new type.
	if delivery.Load.Strategy == api.LoadReplace {
		if _, err := tx.Exec(ctx, `DELETE FROM `+table); err != nil {
			return err
		}
	}
	if err := l.stage(ctx, tx, delivery); err != nil {
		return err
	}
	columns, err := shape(ctx, tx, table, delivery.Schema)
	if err != nil || len(columns) == 0 {
		return err
	}
	if err := convert(ctx, tx, columns); err != nil {
		return err
	}
	for _, statement := range statementsFor(delivery, table, columns) {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// convert fills the temporary table delivered with the staged rows, in the target's types.
func convert(ctx context.Context, tx pgx.Tx, columns []api.TargetColumn) error {
	values := []string{"line AS ame_line", "attempt AS ame_attempt"}
	arguments := []any{pgx.QueryExecModeExec} // the table differs each time, so the statement must not be kept
	for i, column := range columns {
		value := fmt.Sprintf(`(fields ->> $%d::text)::%s`, i+1, column.Type)
		if column.Type == "jsonb" {
			value = fmt.Sprintf(`nullif(fields -> $%d::text, 'null')`, i+1)
		}
		values = append(values, value+" AS "+quoted(column.Name))
		arguments = append(arguments, column.Source)
	}
	_, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE delivered ON COMMIT DROP AS SELECT `+strings.Join(values, ", ")+` FROM staged`, arguments...)
	return err
}

// statementsFor gives those that move the delivered rows into a table.
func statementsFor(delivery api.EventData, table string, columns []api.TargetColumn) (statements []string) {
	load := delivery.Load
	var names []string
	for _, column := range columns {
		names = append(names, quoted(column.Name))
	}
	key := quotedIn(columns, load.Key)
	nameList, keyList := strings.Join(names, ", "), strings.Join(key, ", ")
	rows := `SELECT ` + nameList + ` FROM delivered`
	if len(delivery.LatestBy) > 0 {
		statements = append(statements, fmt.Sprintf(`DELETE FROM delivered WHERE ame_line IN (SELECT ame_line FROM
			(SELECT ame_line, ame_attempt < max(ame_attempt) OVER (PARTITION BY %s) FROM delivered) rows (ame_line, is_earlier) WHERE is_earlier)`,
			strings.Join(quotedIn(columns, delivery.LatestBy), ", ")))
	}
	if load.Strategy == api.LoadDeleteInsert {
		window := quoted(nameIn(columns, load.Window))
		statements = append(statements,
			fmt.Sprintf(`DELETE FROM %s WHERE %s IN (SELECT %[2]s FROM delivered)`, table, window),
			fmt.Sprintf(`DELETE FROM %s WHERE %s IS NULL AND EXISTS (SELECT FROM delivered WHERE %[2]s IS NULL)`, table, window))
	}
	if len(key) > 0 && (load.Strategy == api.LoadMerge || load.Strategy == api.LoadDeleteInsert) {
		statements = append(statements, fmt.Sprintf(`DELETE FROM %s WHERE (%s) IN (SELECT %[2]s FROM delivered)`, table, keyList))
		rows = fmt.Sprintf(`SELECT DISTINCT ON (%s) %s FROM delivered ORDER BY %[1]s, ame_line DESC`, keyList, nameList)
	}
	return append(statements, `INSERT INTO `+table+` (`+nameList+`) `+rows)
}

func quotedIn(columns []api.TargetColumn, fields []string) (names []string) {
	for _, field := range fields {
		names = append(names, quoted(nameIn(columns, field)))
	}
	return names
}

// nameIn gives the column that a field fills. An editor may have written it in another letter case.
func nameIn(columns []api.TargetColumn, field string) string {
	name := field
	for _, column := range columns {
		if column.Source == field {
			return column.Name
		}
		if strings.EqualFold(column.Source, field) {
			name = column.Name
		}
	}
	return name
}
