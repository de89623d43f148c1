package instruction

import (
	"crypto/sha256"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// A row can commit after a higher one has been read. So a run first notes the highest value
// there is, then waits for the transactions that are writing to its tables, and then reads up
// to that value. The files setup_*.go say how each database does this.

// longestWait is how many seconds a run waits for a writer before it fails.
const longestWait = "30"

// What a run that fails in its setup is told. MySQL cuts a message at a comma.
const (
	writerStillOpen = "AME waited " + longestWait + " seconds for a transaction that writes to the table and is still open. Nothing was read or skipped."
	writersUnseen   = "AME cannot see the open transactions behind a replica or a foreign table. Read from the primary or set filterOverlap."
	textAsNumber    = "filterColumn holds text in which 10 comes before 9. Filter on a CAST of it to a number"
)

// StockPhrases are the long parts of setupSql that no run differs in. Stored runs refer to
// them by their place, so this list can only be added to.
var StockPhrases = []string{postgresVariables, postgresWait, mariaDBStart, mariaDBLoop, mariaDBSumStart, mariaDBLock, mariaDBEnd, mariaDBLenient, TimeOnDates}

// setupSQL makes the server read the query's times as they were written, and wait for its writers.
func (q *query) setupSQL() string {
	switch q.dialect {
	case sqltext.PostgreSQL:
		return q.postgresSetup()
	case sqltext.MySQL:
		return q.mySQLSetup()
	case sqltext.SQLServer:
		return q.sqlServerSetup()
	case sqltext.Oracle:
		return q.oracleSetup()
	default:
		return ""
	}
}

// readsByFilter reports whether the run goes on from a watermark, or leaves one for the next to go on from.
func (q *query) readsByFilter() bool {
	return !q.movesNothing && q.filter.Output != "" && (q.SQLOverride == "" || q.SelectsBy(timetoken.LastFilterValue))
}

// waits reports whether the run waits for open transactions.
func (q *query) waits() bool {
	return !q.movesNothing && q.WaitsForWriters() && (q.readsByFilter() || q.Windowed() && !q.Mode().FollowsChanges()) && q.IsOneQuery()
}

// reliesOnWait reports whether nothing but the wait would find a late row.
func (q *query) reliesOnWait() bool {
	return q.readsByFilter() && q.WatermarkType() != watermark.Timestamp && q.FilterOverlap == ""
}

// ordersNumbers reports whether rows would be skipped if a filter that is to hold numbers held text.
func (q *query) ordersNumbers() bool {
	return q.run.Checkpoints && q.WatermarkType() == watermark.Number
}

// notesHighest reports whether the setup leaves the highest settled value for the query.
func (q *query) notesHighest() bool { return q.waits() && q.readsByFilter() && q.run.UpTo == "" }

// settledBound gives the conditions that keep an operand to the values that no open transaction can come below.
func (q *query) settledBound(operand string) []string {
	switch {
	case !q.notesHighest():
		return nil
	case q.dialect == sqltext.PostgreSQL:
		return []string{q.postgresBound(operand)}
	case q.dialect == sqltext.MySQL:
		return q.mySQLBound(operand)
	case q.tableHint() == "":
		return nil
	default:
		return []string{operand + " <= (SELECT MAX(" + operand + ")" + q.source(q.tableHint()) + ")"}
	}
}

// candidates gives the FROM and WHERE of all rows that the run could read, with more conditions, and how its filter is written there.
func (q *query) candidates(more func(filter string) []string) (source, filter string) {
	if q.SQLOverride == "" && q.filter.SQL != "" {
		var conditions []string
		if q.from != "" {
			conditions = append(conditions, q.filter.SQL+" >= "+q.watermarkLiteral(q.from))
		}
		return q.source("", append(conditions, more(q.filter.SQL)...)...), q.filter.SQL
	}
	var sql string
	filter = q.dialect.QuoteExact(q.filter.Output)
	switch {
	case q.SQLOverride != "":
		sql = q.resolve(q.templateAt("/sqlOverride"), func(o operand) string { return q.joined(q.wideConditions(o)) })
	case q.windowColumn != "":
		sql = "SELECT " + q.windowColumn + " AS " + addedOutput + q.source("")
		filter = addedOutput
	default:
		sql = "SELECT 1" + q.source("")
	}
	nested, _ := q.dialect.Nested(sql) // or the run would not wait
	source = " FROM (" + nested + ") ame_rows"
	if conditions := more(filter); len(conditions) > 0 {
		source += " WHERE " + strings.Join(conditions, " AND ")
	}
	return source, filter
}

func noMore(string) []string { return nil }

// boundName names the session's variable for the highest settled value. It differs between sources,
// so that a value which an earlier run has left in a pooled session is only lower, and never another table's.
func (q *query) boundName() string {
	sum := sha256.Sum256([]byte(q.FromClause + "\n" + q.WhereClause + "\n" + q.SQLOverride + "\n" + q.filter.SQL))
	letters := sum[:8]
	for i, b := range letters {
		letters[i] = 'a' + b%26
	}
	return "upto_" + string(letters)
}

// timeFormats gives the formats in which the query has times.
func (q *query) timeFormats() map[timetoken.Format]bool {
	uses := map[timetoken.Format]bool{}
	for _, token := range q.Selecting() {
		if !isCursor(token) {
			uses[token.FormatOr(q.Format())] = true
		}
	}
	return uses
}

// hasLocalTimes reports whether the query has a time that the server reads in its session's zone.
func (q *query) hasLocalTimes() bool {
	for format := range q.timeFormats() {
		if format.Local() && format.Grain() != timetoken.NoGrain {
			return true
		}
	}
	return false
}

func (q *query) oracleSetup() string {
	uses := q.timeFormats()
	if q.WatermarkType() == watermark.Timestamp && q.SelectsBy(timetoken.LastFilterValue) {
		uses[timetoken.DateTime] = true
	}
	var settings string
	if uses[timetoken.DateTime] || uses[timetoken.Date] || uses[timetoken.Timestamp] {
		mask := "YYYY-MM-DD HH24:MI:SS"
		if uses[timetoken.Timestamp] && !uses[timetoken.DateTime] {
			mask = `YYYY-MM-DD"T"HH24:MI:SS`
		}
		settings = " NLS_DATE_FORMAT = '" + mask + "' NLS_TIMESTAMP_FORMAT = '" + mask + ".FF' NLS_TIMESTAMP_TZ_FORMAT = '" + mask + ".FF TZH:TZM'"
	}
	if q.hasLocalTimes() {
		settings += " TIME_ZONE = " + q.dialect.Literal(q.Zone.String())
	}
	if settings == "" {
		return ""
	}
	return "ALTER SESSION SET" + settings
}
