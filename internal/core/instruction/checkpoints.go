package instruction

import (
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// TakesCheckpoints reports whether a run that stops at some filter value has read all that lies below it,
// so that another can go on from there.
func (e *Export) TakesCheckpoints() bool {
	switch {
	case e.Mode() != api.SyncIncremental:
		return false
	case e.HasCursor():
		return true
	case e.EndsByOtherColumn(): // a later run lets in rows below the checkpoint
		return false
	case e.NeedsSettling() && e.WatermarkType() == watermark.Opaque: // nothing tells whether a value lies above the watermark
		return false
	case e.SQLOverride == "":
		return true
	default:
		return e.SelectsBy(timetoken.LastFilterValue) && !e.RowCap().Present && e.canNest(e.SQLOverride)
	}
}

// canNest reports whether a query can stand in parentheses in another.
func (e *Export) canNest(sql string) bool {
	dialect := e.Operator.Dialect
	if _, isOne := dialect.Nested(sql); !isOne || dialect == sqltext.PostgreSQL || dialect == sqltext.MySQL {
		return isOne
	}
	lexemes, _ := dialect.Scan(sql) // checked when it was saved
	code := sqltext.Code(lexemes)
	// SQL Server takes none of these there.
	endsQuery := func(l sqltext.Lexeme) bool { return l.Depth == 0 && (l.Is("order") || l.Is("option")) }
	return !code[0].Is("with") && !slices.ContainsFunc(code, endsQuery)
}

// inFilterOrder has the run's query give its rows from the lowest filter value to the highest.
func (q *query) inFilterOrder(sql string) string {
	order, value := q.dialect.QuoteExact(q.filter.Output), q.filter.SQL
	if q.SQLOverride != "" {
		nested, _ := q.dialect.Nested(sql) // or the run would take no checkpoints
		sql = "SELECT * FROM (" + nested + ") ame_ordered"
		value = order
	}
	// Here no setup can refuse text, which would be ordered as such and compared as numbers. A catalog does refuse it.
	isKnownKey := len(q.Resolution.PrimaryKey) == 1 && q.Resolution.PrimaryKey[0] == q.filter.Source
	if q.ordersNumbers() && !q.WaitsForWriters() && !isKnownKey {
		order = value + " + 0"
	}
	return sql + " ORDER BY " + order
}
