package conform

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"example.com/ame/api"
)

// source is what an agent reads. Each check has a table of its own there, under its name.
type source interface {
	// connection gives one that has some text in place of the source's secret. For files that is no part of it.
	connection(secret string) api.Connection
	// unreachable gives one with which a probe must fail.
	unreachable() api.Connection
	// create makes a table, and gives an export of it that reads only what is new.
	create(ctx context.Context, table string) (api.Definition, error)
	add(ctx context.Context, table string, rows []row) error
	// hold keeps a run of a table from getting any row, until release is called.
	hold(ctx context.Context, table string) (release func(), err error)
	// spoil has each run of an export fail with a text that quotes a secret.
	spoil(ctx context.Context, table, secret string, definition *api.Definition) error
	close()
}

// row is one of a table. Its numbers are text, so that the grader itself rounds none. An empty field is null.
type row struct {
	id, name, amount, email, code string
	changed                       time.Time
}

// emptyText stands in a row for text with no characters, which is not null.
const emptyText = "(empty text)"

// columnNames are those of every table.
var columnNames = []string{"id", "name", "amount", "email", "code", "changed"}

func (r row) texts() []string {
	return []string{r.id, r.name, r.amount, r.email, r.code, r.changed.UTC().Format(time.RFC3339Nano)}
}

// longAgo is when rows have changed that no overlap is to read again.
func longAgo() time.Time { return time.Now().Add(-48 * time.Hour).Truncate(time.Second) }

// justNow gives a time that lies after every run so far, and before the next.
func justNow() time.Time {
	const gap = 3 * time.Millisecond
	time.Sleep(gap)
	defer time.Sleep(gap)
	return time.Now().Truncate(time.Microsecond)
}

// rowsOf makes the rows of a table with some ids. Each name starts with the table's, so that its files can be told.
func rowsOf(table string, changed time.Time, ids ...int64) []row {
	rows := make([]row, len(ids))
	for i, id := range ids {
		text := strconv.FormatInt(id, 10)
		rows[i] = row{
			id:      text,
			name:    marker(table) + text,
			amount:  text + ".25",
			email:   "person" + text + "@mail.example.test",
			code:    fmt.Sprintf("%07d", id),
			changed: changed,
		}
	}
	return rows
}

func marker(table string) string { return "row-of-" + table + "-" }

// baseDefinition has what every export of a check has.
func baseDefinition() api.Definition {
	return api.Definition{Suffix: "[__EXECUTIONTIME_AS_EPOCHMS__]", ScheduleCycle: "never", RetryDelaySeconds: new(0)}
}
