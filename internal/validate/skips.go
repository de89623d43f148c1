package validate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// These rules refuse a definition under which data would be left behind for good.

const orAllowGaps = `If some data may stay unread, say "allowGaps": true.`

// lookBack refuses a period that does not reach back to the run before.
func (c definitionCheck) lookBack() {
	length, pointer, token, fixed := c.LookBack()
	if !fixed {
		length, pointer, token, fixed = c.longestLookBack()
	}
	if gap := c.Schedule.LongestGap(); fixed && length < gap && !c.AllowsGaps() && !c.report.Failed(pointer) {
		c.report.Fail(pointer, api.CodeShortLookBack,
			"With %s a run reads %s, and %s can lie between two runs, so some data would never be read. Look back further, or use [__LASTEXECUTION__]. "+orAllowGaps,
			token, inWords(max(0, length)), inWords(gap))
	}
}

// clockLookBack refuses a window by the source's own clock that a run which starts late would leave a hole before.
func (c definitionCheck) clockLookBack() {
	gap := c.Schedule.LongestGap()
	for _, template := range c.Templates[1:] {
		if template.Place != instruction.InSQL || gap == 0 || c.AllowsGaps() || !strings.ContainsAny(template.Text, "-,") {
			continue
		}
		if length, found := c.Operator.Dialect.ClockLookBack(template.Text); found && length <= gap {
			c.report.Fail(template.Pointer, api.CodeShortLookBack,
				"This reads %s by the source's clock, and more than %s can lie between two runs, so some data would never be read. Use '[__LASTEXECUTION__]'. "+orAllowGaps,
				inWords(length), inWords(gap))
		}
	}
}

// inWords gives a length of time in the largest unit that it is a whole number of, but a single day in hours.
func inWords(length time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Second, "second"
	switch {
	case length > day && length%day == 0:
		unit, name = day, "day"
	case length%time.Hour == 0:
		unit, name = time.Hour, "hour"
	case length%time.Minute == 0:
		unit, name = time.Minute, "minute"
	}
	if length != unit {
		name += "s"
	}
	return strconv.FormatInt(int64(length/unit), 10) + " " + name
}

// longestLookBack is for time values that show no period. None can reach further than the one that looks back most.
func (c definitionCheck) longestLookBack() (length time.Duration, pointer string, longest timetoken.Token, found bool) {
	if c.ReadsState() || c.EnableCDC == 1 {
		return 0, "", longest, false
	}
	for _, template := range c.Templates[1:] {
		for _, token := range template.Tokens {
			if token.LookBack() > longest.LookBack() && !strings.HasPrefix(template.Pointer, "/inclColumns") {
				longest = token
				pointer = template.Pointer
			}
		}
	}
	return longest.LookBack(), pointer, longest, pointer != ""
}

// rowCap refuses a limit on the rows where later runs would not come back for those that it leaves behind.
func (c definitionCheck) rowCap(pointer string, lexemes []sqltext.Lexeme) {
	limit := sqltext.ReadRowCap(lexemes)
	switch {
	case !limit.Present:
	case c.ReadsPeriods() && !c.ReadsState() && !c.AllowsGaps():
		c.report.Fail(pointer, api.CodeRowCap, "Each run reads its own period, so the rows that this limit leaves behind would be skipped for good. Remove the limit. "+orAllowGaps)
	case !c.ReadsState():
	case limit.AscendsBy == "" || pointer != "/sqlOverride" || c.SelectsBy(timetoken.LastExecution):
		c.report.Fail(pointer, api.CodeRowCap, "The state moves on after each run, so the rows that this limit leaves behind would be skipped for good. Remove the limit.")
	case !c.takesBatchesInOrder(limit):
		c.report.Fail(pointer, api.CodeRowCap,
			"With a limit, rows that share a value or come late would be skipped for good. Remove it; or order by a filterColumn that is unique and no timestamp, name that in primaryKey, and set no filterOverlap.")
	}
}

func (c definitionCheck) takesBatchesInOrder(limit sqltext.RowCap) bool {
	filter := c.Filter()
	byFilter := strings.EqualFold(limit.AscendsBy, filter.Source) || strings.EqualFold(limit.AscendsBy, filter.Output)
	return byFilter && c.FilterIsKey(filter) && !c.Overlaps() && c.WatermarkType() != watermark.Timestamp
}

// dirtyReads are SQL Server's hints that pass over rows which are being written.
var dirtyReads = []string{"nolock", "readuncommitted", "readpast"}

// incrementalSQL refuses SQL by which the watermark would move past rows that it has not let in.
func (c definitionCheck) incrementalSQL() {
	if c.FilterColumn == "" || c.report.Failed("/filterColumn") || c.report.Failed("/sqlOverride") {
		return
	}
	overridden := c.SQLOverride != "" && c.SelectsBy(timetoken.LastFilterValue)
	if overridden && !c.SelectsFilter() {
		c.report.Fail("/filterColumn", api.CodeNotSelected, "The agent reads the filter from the query's result, and sqlOverride does not select it. Add it there; give an expression a name with AS, and that name here.")
		return
	}
	if c.AllowsGaps() || c.SQLOverride != "" && !overridden {
		return
	}
	if stray := c.StrayComparison(); stray != "" {
		c.report.Fail("/sqlOverride", api.CodeSkipsData,
			"The watermark comes from %s and is compared with %s, so rows would be skipped. Use one column for both, or select the one AS the other.", c.FilterColumn, stray)
	}
	if overridden && c.EndsByOtherColumn() {
		c.report.Fail("/sqlOverride", api.CodeSkipsData,
			"A time value keeps rows out until a later run, and by then the watermark may have passed them. Remove that condition or filterColumn, or use whereClause. "+orAllowGaps)
	}
	if c.FilterOverlap != "" || c.WatermarkType() == watermark.Timestamp {
		return
	}
	if !c.IsOneQuery() && c.WaitsForWriters() && c.Operator.Dialect != sqltext.SQLServer {
		c.report.Fail("/sqlOverride", api.CodeSkipsData, "AME can wait for the writers of one SELECT only, so a row that commits late would be skipped. Write it as one, or set filterOverlap.")
	}
	if c.Operator.Dialect == sqltext.SQLServer {
		c.refuseDirtyReads()
	}
}

func (c definitionCheck) refuseDirtyReads() {
	for _, template := range c.Templates[1:] {
		lexemes, _ := c.Operator.Dialect.Scan(template.Text) // other rules report what is left open
		for _, lexeme := range lexemes {
			if slices.ContainsFunc(dirtyReads, lexeme.Is) {
				c.report.Fail(template.Pointer, api.CodeSkipsData, "With %s, rows that are being written can be passed over, and the watermark moves past them. Remove the hint, or set filterOverlap.", lexeme.Text)
			}
		}
	}
}
