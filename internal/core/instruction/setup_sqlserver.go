package instruction

import (
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

const sqlServerTimeout = "SET LOCK_TIMEOUT " + longestWait + "000"

// tableHint has SQL Server wait for a row that is not yet committed, also where the database would
// otherwise read a snapshot. It gives each lock back as it goes on. A function takes no hint, and a
// join has tables that it would not reach.
func (q *query) tableHint() string {
	if q.dialect != sqltext.SQLServer || q.SQLOverride != "" || !q.waits() || q.table().Rest != "" || q.Joins() {
		return ""
	}
	return " WITH (READCOMMITTEDLOCK)"
}

// sqlServerSetup is one batch.
func (q *query) sqlServerSetup() string {
	var batch []string
	if uses := q.timeFormats(); uses[timetoken.DateTime] || uses[timetoken.Date] {
		// Under a day-first language, datetime reads 2026-08-12 as 8 December.
		batch = append(batch, "SET DATEFORMAT ymd")
	}
	if q.readsByFilter() || q.waits() {
		batch = append(batch, sqlServerTimeout)
	}
	if q.reliesOnWait() {
		batch = append(batch, failIf("DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_ONLY'", writersUnseen))
	}
	ownHint := strings.Contains(strings.ToUpper(q.SQLOverride+q.FromClause+q.WhereClause), "READCOMMITTEDLOCK")
	if q.reliesOnWait() && q.tableHint() == "" && !ownHint {
		batch = append(batch, failIf("EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND is_read_committed_snapshot_on = 1)",
			"This database reads snapshots, so a row that commits late would be skipped. Give the table WITH (READCOMMITTEDLOCK), or set filterOverlap."))
	}
	for _, column := range q.mustHoldTimes() {
		batch = append(batch, failIf(q.columnIsOf(column, "= 'date'"), TimeOnDates))
	}
	if q.ordersNumbers() {
		source, filter := q.candidates(func(filter string) []string { return []string{filter + " IS NOT NULL"} })
		batch = append(batch, failIf("SQL_VARIANT_PROPERTY((SELECT TOP 1 "+filter+source+"), 'BaseType') IN ('char', 'varchar', 'nchar', 'nvarchar')", textAsNumber))
	}
	if q.respellsTime() {
		batch = append(batch, failIf(q.columnIsOf(q.filter.Source, "LIKE '%char'"),
			"The filter holds times as text, which would be compared with another spelling. Make filterColumn CAST(column AS datetime2)."))
	}
	return strings.Join(append(batch, q.offsetChecks()...), "; ")
}

// respellsTime reports whether a column of the table is compared with a time that has a T where the watermark has none.
func (q *query) respellsTime() bool {
	isTableColumn := q.SQLOverride == "" && q.filter.Source != ""
	return isTableColumn && q.WatermarkType() == watermark.Timestamp && q.from != "" && !strings.Contains(q.from, "T")
}

// offsetChecks fail a run that compares a datetimeoffset with a local time, which SQL Server would take
// for UTC. They are for columns that no catalog has told of.
func (q *query) offsetChecks() (checks []string) {
	if q.SQLOverride != "" || q.Zone.String() == "UTC" || !q.hasLocalTimes() {
		return nil
	}
	for _, column := range q.ComparedColumns() {
		if q.hasOffset(column) {
			continue
		}
		checks = append(checks, failIf(q.columnIsOf(column, "= 'datetimeoffset'"),
			"A datetimeoffset column would take a local time for UTC. Write the time values with _AS_RFC3339, or have an agent report the catalog."))
	}
	return checks
}

// columnIsOf gives a condition that tests the name of a column's type.
func (q *query) columnIsOf(column, test string) string {
	return "EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID(N" + q.dialect.Literal(q.table().SQL()) +
		") AND name = N" + q.dialect.Literal(column) + " AND TYPE_NAME(system_type_id) " + test + ")"
}

func failIf(condition, message string) string {
	return "IF " + condition + " RAISERROR('" + message + "', 16, 1)"
}
