package store

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// table writes many rows in one statement, as one array for each column, which
// costs far less than a statement for each row.
type table[R any] struct {
	columns []column[R]
	// rows is a query that gives the arrays as rows.
	rows           string
	insert, update string
}

type column[R any] struct {
	name, sqlType string
	// null is the SQL for the value that stands for NULL, if there is one.
	null string
	// cast, if set, follows the value.
	cast   string
	values func([]R) any
}

func typed[R, V any](name, sqlType string, get func(*R) V) column[R] {
	return column[R]{name: name, sqlType: sqlType, values: func(rows []R) any {
		values := make(pgtype.FlatArray[V], len(rows))
		for i := range rows {
			values[i] = get(&rows[i])
		}
		return values
	}}
}

func text[R any](name string, get func(*R) string) column[R]  { return typed(name, "text", get) }
func number[R any](name string, get func(*R) int64) column[R] { return typed(name, "bigint", get) }
func flag[R any](name string, get func(*R) bool) column[R]    { return typed(name, "boolean", get) }

// optional is text that is NULL when it is empty.
func optional[R any](name string, get func(*R) string) column[R] {
	c := text(name, get)
	c.null = "''"
	return c
}

// optionalNumber is NULL when it is 0.
func optionalNumber[R any](name string, get func(*R) int64) column[R] {
	c := number(name, get)
	c.null = "0"
	return c
}

// identifier is a UUID in text, and NULL when that is empty.
func identifier[R any](name string, get func(*R) string) column[R] {
	c := optional(name, get)
	c.cast = "::uuid"
	return c
}

// instant is a time that is NULL when it is zero.
func instant[R any](name string, get func(*R) time.Time) column[R] {
	c := typed(name, "timestamptz", get)
	c.null = "'0001-01-01 00:00:00+00'"
	return c
}

// These scan NULL as the zero value.
func nullText[T ~string](text *T) pgtype.TextScanner { return textScanner[T]{text} }
func nullNumber(n *int64) *zeronull.Int8             { return (*zeronull.Int8)(n) }
func nullTime(t *time.Time) *zeronull.Timestamptz    { return (*zeronull.Timestamptz)(t) }

type textScanner[T ~string] struct{ target *T }

func (s textScanner[T]) ScanText(value pgtype.Text) error {
	*s.target = T(value.String)
	return nil
}

// newTable describes a table whose first keys columns identify a row.
func newTable[R any](name string, keys int, columns ...column[R]) table[R] {
	var names, arrays, matches, changes []string
	for i, c := range columns {
		array := "unnest($" + strconv.Itoa(i+1) + "::" + c.sqlType + "[])"
		if c.null != "" {
			array = "nullif(" + array + ", " + c.null + ")"
		}
		names = append(names, c.name)
		arrays = append(arrays, array+c.cast+" AS "+c.name)
		if i < keys {
			matches = append(matches, "old."+c.name+" = new."+c.name)
		} else {
			changes = append(changes, c.name+" = new."+c.name)
		}
	}
	rows := "SELECT " + strings.Join(arrays, ", ")
	return table[R]{
		columns: columns,
		rows:    rows,
		insert:  "INSERT INTO " + name + " (" + strings.Join(names, ", ") + ") " + rows,
		update:  "UPDATE " + name + " old SET " + strings.Join(changes, ", ") + " FROM (" + rows + ") new WHERE " + strings.Join(matches, " AND "),
	}
}

// rowsPerStatement bounds the memory that PostgreSQL needs for the arrays.
const rowsPerStatement = 2000

func (t table[R]) arrays(rows []R) []any {
	arrays := make([]any, len(t.columns))
	for i, c := range t.columns {
		arrays[i] = c.values(rows)
	}
	return arrays
}

func (t table[R]) queue(batch *pgx.Batch, sql string, rows []R) {
	for some := range slices.Chunk(rows, rowsPerStatement) {
		batch.Queue(sql, t.arrays(some)...)
	}
}

func (t table[R]) add(batch *pgx.Batch, rows []R) { t.queue(batch, t.insert, rows) }

// changes are the rows to write to a table, apart by whether they exist.
type changes[R any] struct{ added, updated []R }

func (c *changes[R]) put(row R, exists bool) {
	if exists {
		c.updated = append(c.updated, row)
	} else {
		c.added = append(c.added, row)
	}
}

func (t table[R]) write(batch *pgx.Batch, c changes[R]) {
	t.queue(batch, t.update, c.updated)
	t.add(batch, c.added)
}
