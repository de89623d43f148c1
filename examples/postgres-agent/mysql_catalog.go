package main

import (
	"context"

	"example.com/ame/api"
)

// mySQLColumns gives each column of the connection's database that the user can read, table by table.
// A table with grants on single columns may have others, which the user cannot even see.
const mySQLColumns = `
	SELECT c.table_schema, c.table_name, t.table_type LIKE '%VIEW', c.column_name, c.column_type, c.is_nullable = 'YES', c.column_key = 'PRI',
		c.table_name IN (SELECT table_name FROM information_schema.column_privileges WHERE table_schema = DATABASE())
	FROM information_schema.columns c
	JOIN information_schema.tables t ON t.table_schema = DATABASE() AND BINARY t.table_name = c.table_name
	WHERE c.table_schema = DATABASE() AND c.privileges LIKE '%select%'
	ORDER BY BINARY c.table_name, c.ordinal_position`

func (m mySQL) tables(ctx context.Context) (tables []api.Table, err error) {
	rows, err := m.conn.QueryContext(ctx, mySQLColumns)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var table api.Table
		var column api.Column
		var isView, isKey bool
		if err := rows.Scan(&table.Schema, &table.Name, &isView, &column.Name, &column.Type, &column.Nullable, &isKey, &table.Partial); err != nil {
			return nil, err
		}
		if isView {
			table.Kind = api.ViewKind
		}
		if len(tables) == 0 || tables[len(tables)-1].Name != table.Name {
			tables = append(tables, table)
		}
		last := &tables[len(tables)-1]
		last.Columns = append(last.Columns, column)
		if isKey && !table.Partial { // or the rest of the key may be hidden
			last.PrimaryKey = append(last.PrimaryKey, column.Name)
		}
	}
	return withViewsOverAll(tables), rows.Err()
}

// withViewsOverAll takes each view to read every table, since a user with only SELECT cannot see which it does.
// AME then holds a view until it is reviewed, if any table has a mask.
func withViewsOverAll(tables []api.Table) []api.Table {
	var bases []api.TableName
	for _, table := range tables {
		if table.Kind != api.ViewKind {
			bases = append(bases, api.TableName{Schema: table.Schema, Name: table.Name})
		}
	}
	for i := range tables {
		if tables[i].Kind == api.ViewKind {
			tables[i].DependsOn = bases
		}
	}
	return tables
}
