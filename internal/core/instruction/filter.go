package instruction

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// addedOutput names the column that AME adds to a query whose result lacks the filter.
const addedOutput = "ame_filter"

// Filter is a filterColumn as it stands in its query.
type Filter struct {
	// SQL is how a condition writes it.
	SQL string
	// Source is the column that it reads, or "" for an expression.
	Source string
	// Output names the result's column that holds it. It is "" if sqlOverride has none.
	Output string
	// Added is set if the select list must be given that column.
	Added bool
}

// Filter reads the filterColumn of a database export. It is zero if there is none.
func (e *Export) Filter() Filter {
	if e.FilterColumn == "" || e.Operator.Dialect == nil {
		return Filter{}
	}
	column, _ := e.Operator.Dialect.ReadColumn(e.FilterColumn) // checked when it was saved
	if e.SQLOverride != "" {
		return filterOf(column, e.outputInOverride(column))
	}
	covered := false
	for _, text := range e.InclColumns {
		item, _ := e.Operator.Dialect.ReadColumn(text)
		switch {
		case item.Star:
			covered = covered || e.starCovers(item, column)
		case item.Output == "":
		case e.isAlias(column, item), e.sameValue(column, item):
			return filterOf(item, e.outputOf(item))
		}
	}
	if covered {
		return filterOf(column, e.outputOf(column))
	}
	filter := filterOf(column, e.outputOf(sqltext.Column{Output: addedOutput}))
	filter.Added = true
	return filter
}

func filterOf(column sqltext.Column, output string) Filter {
	filter := Filter{SQL: strings.TrimSpace(column.Value), Source: column.Source.Name, Output: output}
	if filter.Source == "" {
		filter.SQL = "(" + filter.SQL + ")"
	}
	return filter
}

func isQualified(column sqltext.Column) bool { return column.Value != column.Source.SQL }

// isAlias reports whether a filter is the bare name that an item of the select list has.
func (e *Export) isAlias(filter, item sqltext.Column) bool {
	return filter.Source.Name != "" && !isQualified(filter) && strings.EqualFold(e.outputOf(filter), e.outputOf(item))
}

func (e *Export) sameValue(filter, item sqltext.Column) bool {
	if filter.Source.Name != "" && (!isQualified(filter) || !isQualified(item)) {
		return strings.EqualFold(filter.Source.Name, item.Source.Name)
	}
	return e.Operator.Dialect.Essence(filter.Value) == e.Operator.Dialect.Essence(item.Value)
}

// starCovers reports whether a * gives the filter's column, and none other by its name.
func (e *Export) starCovers(star, filter sqltext.Column) bool {
	qualifier := strings.TrimSuffix(strings.TrimSpace(star.SQL), "*")
	switch {
	case filter.Source.Name == "":
		return false
	case !e.Joins():
		return true
	case isQualified(filter):
		return len(e.InclColumns) == 1 && strings.EqualFold(qualifier+filter.Source.SQL, filter.Value)
	default:
		return qualifier == ""
	}
}

// Joins reports whether whereClause has more than a condition, such as a join or a name for the table.
func (e *Export) Joins() bool {
	lexemes, _ := e.Operator.Dialect.Scan(e.WhereClause) // checked when it was saved
	code := sqltext.Code(lexemes)
	return len(code) > 0 && !code[0].Is("where")
}

// outputInOverride finds the name that sqlOverride gives the filter.
func (e *Export) outputInOverride(filter sqltext.Column) string {
	dialect := e.Operator.Dialect
	lexemes, _ := dialect.Scan(e.SQLOverride) // checked when it was saved
	code := sqltext.Code(lexemes)
	wanted, _ := dialect.Scan(filter.Value)
	same := func(a, b sqltext.Lexeme) bool { return strings.EqualFold(a.Text, b.Text) }
	for i := 1; i+len(wanted)+1 < len(code); i++ {
		as := i + len(wanted)
		startsItem := code[i].Depth == 0 && (code[i-1].Is(",") || code[i-1].Is("select") || code[i-1].Is("distinct"))
		if startsItem && code[as].Is("as") && slices.EqualFunc(code[i:as], wanted, same) {
			label, _ := dialect.ReadColumn(code[as+1].Text)
			return e.outputOf(label)
		}
	}
	return e.outputOf(filter)
}

// FilterIsKey reports whether the filter alone is known to identify a row, so that it has no ties and no NULL.
func (e *Export) FilterIsKey(filter Filter) bool {
	key := e.key()
	if len(key) != 1 || e.Joins() && len(e.PrimaryKey) == 0 {
		return false
	}
	return strings.EqualFold(key[0], cmp.Or(filter.Source, filter.Output))
}

// RowCap gives the limit that sqlOverride sets on its rows, if any.
func (e *Export) RowCap() sqltext.RowCap {
	return sqltext.ReadRowCap(e.templateAt("/sqlOverride").code)
}

// lowerBound gives the comparison in which the watermark is the least value to read.
func lowerBound(t Template, token timetoken.Token) (sqltext.Comparison, bool) {
	comparison, found := t.Comparison(token)
	return comparison, found && comparison.Operator[0] == '>' && !comparison.Between
}

// NeedsSeed reports whether a run with no watermark cannot be written, because its place cannot be left out.
func (e *Export) NeedsSeed() bool {
	if e.HasCursor() {
		return e.cursorInPath()
	}
	if e.FilterColumn == "" || e.WatermarkType() == watermark.Timestamp {
		return false
	}
	for _, t := range e.Templates {
		for _, token := range t.Tokens {
			if !isCursor(token) || strings.HasPrefix(t.Pointer, "/inclColumns") {
				continue
			}
			if _, found := lowerBound(t, token); !found {
				return true
			}
		}
	}
	return false
}

// ResumesAt gives the earliest stamp that a run reads which goes on from a timestamp.
func (e *Export) ResumesAt(run Run) string {
	resume := watermark.Resume{Mark: run.Watermark, Overlap: e.FilterOverlap, Began: run.Began, Zone: e.Zone}
	return resume.From()
}

// WaitsForWriters reports whether a run can wait for the transactions that are open on its source.
func (e *Export) WaitsForWriters() bool {
	dialect := e.Operator.Dialect
	return dialect == sqltext.PostgreSQL || dialect == sqltext.MySQL || dialect == sqltext.SQLServer
}

// NeedsSettling reports whether late rows can only be found by starting from an older watermark:
// the source cannot be waited for, and the values say nothing of time.
func (e *Export) NeedsSettling() bool {
	return e.Operator.Dialect != nil && e.FilterColumn != "" && !e.WaitsForWriters() &&
		e.FilterOverlap == "" && e.WatermarkType() != watermark.Timestamp && !e.RowCap().Present
}

// MayEndLower reports whether a run can read rows below the watermark, and so report a lower value.
func (e *Export) MayEndLower() bool {
	return e.Overlaps() || e.NeedsSettling() || e.WatermarkType() == watermark.Timestamp || len(e.otherEnds()) > 0
}

// DependsOnClock reports whether where a run starts depends on when the one before began.
func (e *Export) DependsOnClock() bool {
	return e.Windowed() || e.KeepsWatermark() && e.WatermarkType() == watermark.Timestamp || e.NeedsSettling()
}
