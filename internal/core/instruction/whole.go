package instruction

import "time"

// WholeQuery gives a query for all the rows that a first run would read now, as it can stand in parentheses,
// with the setup that it needs. It waits for no writer. ok is false if the export's SQL cannot be written so.
func (e *Export) WholeQuery(now time.Time) (setup, sql string, ok bool) {
	if e.NeedsSeed() || e.RowCap().Present {
		return "", "", false
	}
	q := e.resolver(Run{Scheduled: now, Execution: now}).newQuery()
	q.movesNothing = true
	sql = q.sql()
	nested, _ := q.dialect.Nested(sql)
	return q.setupSQL(), nested, e.canNest(sql)
}
