package instruction

import (
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// mostCountedComparisons bounds the copies of sqlOverride that one query holds.
const mostCountedComparisons = 4

// override writes sqlOverride. Each "x > watermark" in it becomes the condition that a generated query has.
func (q *query) override() string {
	t := q.templateAt("/sqlOverride")
	if q.filter.SQL == "" || !q.SelectsBy(timetoken.LastFilterValue) {
		return q.resolve(t, nil)
	}
	inPlace := q.comparesFilterAlone()
	sql := q.resolve(t, func(o operand) string { return q.joined(q.conditions(o, inPlace)) })
	output := q.dialect.QuoteExact(q.filter.Output)
	bound := q.settledBound(output)
	if inPlace || len(bound) == 0 || q.run.UpTo != "" {
		return sql
	}
	nested, _ := q.dialect.Nested(sql) // or there would be no bound
	return "SELECT * FROM (" + nested + ") ame_rows WHERE " + strings.Join(bound, " AND ") + " OR " + output + " IS NULL"
}

// comparesFilterAlone reports whether each watermark in sqlOverride is the least value of the filter's own column.
func (q *query) comparesFilterAlone() bool {
	t := q.templateAt("/sqlOverride")
	for _, token := range t.Tokens {
		if !isCursor(token) {
			continue
		}
		comparison, found := lowerBound(t, token)
		column, _ := q.dialect.ReadColumn(comparison.Operand.In(t.Text))
		if !found || column.Source.Name == "" || !strings.EqualFold(column.Source.Name, q.filter.Source) {
			return false
		}
	}
	return true
}

// canCountOverride reports whether sqlOverride can be asked how many rows have the watermark's value.
func (q *query) canCountOverride() bool {
	t := q.templateAt("/sqlOverride")
	if len(t.Tokens) > mostCountedComparisons || sqltext.Aggregates(t.code) || !q.comparesFilterAlone() {
		return false
	}
	for _, lexeme := range t.code {
		if q.dialect != sqltext.PostgreSQL && q.dialect != sqltext.MySQL && (lexeme.Is("with") || lexeme.Is("order") || lexeme.Is("option")) {
			return false // SQL Server takes none of these in parentheses
		}
	}
	return q.IsOneQuery()
}

// IsOneQuery reports whether the export's SQL is one SELECT, which can stand inside another.
func (e *Export) IsOneQuery() bool {
	if e.SQLOverride == "" {
		return true
	}
	_, ok := e.Operator.Dialect.Nested(e.SQLOverride)
	return ok
}

// ComparesWatermark reports whether sqlOverride has the watermark, and only as the least value of something.
func (e *Export) ComparesWatermark() bool {
	t := e.templateAt("/sqlOverride")
	for _, token := range t.Tokens {
		if _, found := lowerBound(t, token); isCursor(token) && !found {
			return false
		}
	}
	return e.SelectsBy(timetoken.LastFilterValue)
}

// SelectsFilter reports whether the result of sqlOverride could have the filter.
func (e *Export) SelectsFilter() bool {
	output := e.Filter().Output
	return output != "" && (!e.IsOneQuery() || sqltext.MaySelect(e.templateAt("/sqlOverride").code, output))
}

// StrayComparison gives the column that sqlOverride compares with the watermark, if it does so only with
// ones that have nothing to do with the filter. Otherwise it gives "".
func (e *Export) StrayComparison() (stray string) {
	t, filter := e.templateAt("/sqlOverride"), e.Filter()
	tried := map[string]bool{}
	for _, token := range t.Tokens {
		if !isCursor(token) {
			continue
		}
		comparison, found := lowerBound(t, token)
		column, _ := e.Operator.Dialect.ReadColumn(comparison.Operand.In(t.Text))
		stray = column.Source.Name
		if tried[stray] {
			continue
		}
		tried[stray] = true
		known := found && stray != "" && len(tried) <= mostCountedComparisons
		if !known || strings.EqualFold(stray, filter.Source) || sqltext.Derives(t.code, filter.Output, stray) || sqltext.Derives(t.code, stray, filter.Source) {
			return ""
		}
	}
	return stray
}
