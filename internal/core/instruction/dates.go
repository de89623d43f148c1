package instruction

import (
	"slices"
	"strings"

	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// In a column of dates, a row that is written at noon has the stamp of midnight. A window
// that starts at a time of day can then leave out the rest of that day for good.

// TimeOnDates is what a save or a run is told for that. MySQL cuts a message at a comma.
const TimeOnDates = "The window starts at a time of day but its column holds dates. The rest of that day would be skipped. Write each time value with _AS_DATE."

// leavesOutOwnDate reports whether a start at some time of day would let in no row that has only that date.
func (e *Export) leavesOutOwnDate(b bound) bool {
	if b.column == "" || b.grain >= timetoken.Day || b.FormatOr(e.Format()).Numeric() || !e.WaitsForWriters() {
		return false
	}
	// PostgreSQL and SQL Server cut a bare literal to the column's type. Otherwise the date is taken for midnight.
	value := b.comparison.Value.In(e.templateAt(b.pointer).Text)
	isCut := e.Operator.Dialect != sqltext.MySQL && strings.HasPrefix(value, "'") && strings.HasSuffix(value, "'")
	return b.strict || !isCut
}

// SkipsRestOfDay reports whether the window would lose rows after each run by day, if some columns hold dates.
func (e *Export) SkipsRestOfDay(holdsDates func(column string) bool) (pointer string, skips bool) {
	for _, b := range e.timeWindow().starts {
		if b.Moment == timetoken.LastExecution && b.LookBack() < timetoken.Day.Length() && e.leavesOutOwnDate(b) && holdsDates(b.column) {
			return b.pointer, true
		}
	}
	return "", false
}

// mustHoldTimes lists the columns of the table with which this run would skip rows if they held dates.
func (q *query) mustHoldTimes() (columns []string) {
	starts := q.timeWindow().starts
	if len(starts) == 0 || q.run.Began.IsZero() || q.run.Past || !q.waits() || q.table().Rest != "" {
		return nil
	}
	lastRun := schedule.Clock(q.run.Began.In(q.Zone))
	for _, b := range starts {
		if !q.leavesOutOwnDate(b) {
			continue
		}
		start := schedule.Clock(q.boundAt(b, b.Token))
		firstDate := timetoken.Day.Next(start)
		if !b.strict && start.Equal(timetoken.Day.Floor(start)) {
			firstDate = start
		}
		if lastRun.Before(firstDate) { // the day before was not over when it was read
			columns = append(columns, b.column)
		}
	}
	return slices.Compact(columns)
}
