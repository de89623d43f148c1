package instruction

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// query writes the SQL of one run.
type query struct {
	*resolver
	dialect *sqltext.Dialect
	// filter is zero unless the run reads by one.
	filter Filter
	// windowColumn takes the filter's place in the setup of a MySQL export that has none. It may be "" there too.
	windowColumn string

	// from is the value that the run starts at, or "" if it reads everything.
	from string
	// inclusive is set if the rows with that very value are read whatever their number.
	inclusive bool
	// unique is set if the filter has no ties and no NULL.
	unique bool
	// movesNothing is set for a query whose result no state goes by.
	movesNothing bool
}

func (r *resolver) addQuery(out *api.Instruction) {
	q := r.newQuery()
	out.FilterOutput = q.filter.Output
	out.SQL = q.sql()
	out.SetupSQL = q.setupSQL()
	if out.Checkpoints {
		out.SQL = q.inFilterOrder(out.SQL)
	}
}

func (r *resolver) newQuery() *query {
	q := &query{resolver: r, dialect: r.Operator.Dialect}
	if r.Mode() == api.SyncIncremental {
		q.filter = r.Filter()
		q.findStart()
	}
	if q.dialect == sqltext.MySQL && q.SQLOverride == "" && q.filter.SQL == "" {
		q.windowColumn = q.comparedWithTime()
	}
	return q
}

// findStart decides how far before the watermark the run starts.
func (q *query) findStart() {
	// A query with a limit that read rows again might never get past them.
	capped := q.RowCap().Present
	q.unique = capped || q.FilterIsKey(q.filter) || q.isBinary(q.run.Watermark)
	q.from = q.run.Watermark
	again := q.run.UpTo != ""
	switch {
	case q.from == "" || capped:
	case q.WatermarkType() == watermark.Timestamp:
		if !again {
			q.from = q.ResumesAt(q.run)
		}
		// A row of a date or a whole second can also be changed without getting another stamp.
		q.inclusive = q.from != q.run.Watermark || !watermark.HasFraction(q.from)
	case again:
	case q.Overlaps():
		q.from = watermark.Before(q.from, q.FilterOverlap)
	case q.NeedsSettling():
		q.from = cmp.Or(q.run.Settled, q.from)
	}
}

func (q *query) sql() string {
	if q.SQLOverride != "" {
		return q.override()
	}
	var conditions []string
	if q.filter.SQL != "" {
		conditions = q.conditions(operand{q.filter.SQL, q.watermarkLiteral(q.from)}, true)
	}
	return "SELECT " + q.selectList() + q.source(q.tableHint(), conditions...)
}

func (q *query) selectList() string {
	items := make([]string, len(q.InclColumns))
	for i, text := range q.InclColumns {
		if strings.Contains(text, "[__") {
			text = q.resolve(q.template(document.Index("/inclColumns", i), InSQL, text), nil)
		}
		column, _ := q.dialect.ReadColumn(text) // checked when it was saved
		items[i] = column.SQL
	}
	if !q.filter.Added {
		return strings.Join(items, ", ")
	}
	if q.dialect == sqltext.Oracle && slices.Equal(items, []string{"*"}) && !q.Joins() {
		items[0] = q.table().SQL() + ".*" // there a bare * must stand alone
	}
	return strings.Join(items, ", ") + ", " + q.filter.SQL + " AS " + addedOutput
}

func (q *query) table() sqltext.Path {
	path, _ := q.dialect.ReadPath(q.resolve(q.templateAt("/fromClause"), nil)) // checked when it was saved
	return path
}

// source writes FROM and WHERE, with some more conditions.
func (q *query) source(hint string, conditions ...string) string {
	sql := " FROM " + q.table().SQL() + hint
	joiner := " WHERE "
	// A whereClause that has the watermark itself must not narrow what the appended conditions let in.
	where := q.resolve(q.templateAt("/whereClause"), func(o operand) string { return q.joined(q.wideConditions(o)) })
	if strings.TrimSpace(where) != "" {
		sql += " " + where
		joiner = " AND "
	}
	if len(conditions) == 0 {
		return sql
	}
	return sql + joiner + strings.Join(conditions, " AND ")
}

// operand is something that is compared with the value that the run starts at, as that is written there.
type operand struct{ sql, from string }

// conditions picks the rows of the run. bounded adds the highest value that is safe to read.
func (q *query) conditions(o operand, bounded bool) []string {
	var upTo []string
	switch {
	case q.run.UpTo != "":
		upTo = []string{o.sql + " <= " + q.upperLiteral(q.run.UpTo)}
	case bounded:
		upTo = q.settledBound(o.sql)
	}
	var choices []string
	switch ties := q.tiesCheck(); {
	case q.from == "" && len(upTo) == 0:
		return nil
	case q.from == "":
		choices = []string{strings.Join(upTo, " AND ")}
	case q.inclusive || !q.unique && ties == "":
		choices = []string{strings.Join(append([]string{o.sql + " >= " + o.from}, upTo...), " AND ")}
	default:
		choices = []string{strings.Join(append([]string{o.sql + " > " + o.from}, upTo...), " AND ")}
		if !q.unique {
			choices = append(choices, o.sql+" = "+o.from+" AND "+ties)
		}
	}
	if !q.unique && q.run.UpTo == "" {
		choices = append(choices, q.hasNoValue(o.sql))
	}
	choices = append(choices, q.heldBack(o)...)
	if len(choices) == 1 {
		return choices
	}
	return []string{"(" + strings.Join(choices, " OR ") + ")"}
}

// hasNoValue gives the alternatives that find a row which no watermark has a place for.
func (q *query) hasNoValue(operand string) string {
	condition := operand + " IS NULL"
	if q.dialect == sqltext.MySQL && q.WatermarkType() == watermark.Timestamp && q.from != "" {
		// Many tables there have 0000-00-00 in place of NULL. Strict MySQL refuses that literal, and with < it misses one in a TIMESTAMP's index.
		condition += " OR " + operand + " <= '0000-12-31'"
	}
	return condition
}

// heldBack gives a condition for the rows below the watermark that each end of the last run's window kept out.
func (q *query) heldBack(o operand) (choices []string) {
	last := q.run.LastExecution
	if q.from == "" || last.IsZero() || q.SQLOverride != "" {
		return nil
	}
	where := q.templateAt("/whereClause")
	for _, b := range q.otherEnds() {
		before := &query{resolver: q.Export.resolver(Run{Scheduled: last, Execution: cmp.Or(q.run.Began, last), AsWritten: true}), dialect: q.dialect}
		choices = append(choices, o.sql+" <= "+o.from+" AND "+q.fill(where, b.comparison.Operand)+" >= "+before.fill(where, b.comparison.Value))
	}
	return choices
}

// wideConditions lets in every row that the run could read.
func (q *query) wideConditions(o operand) []string {
	if q.from == "" {
		return nil
	}
	if q.RowCap().Present {
		return []string{o.sql + " > " + o.from}
	}
	return []string{"(" + o.sql + " >= " + o.from + " OR " + q.hasNoValue(o.sql) + ")"}
}

// joined makes one condition of any number.
func (q *query) joined(conditions []string) string {
	if len(conditions) == 0 {
		return "1 = 1"
	}
	return strings.Join(conditions, " AND ")
}

// resolve fills in the tokens of SQL. With condition, each comparison that has the watermark as its
// least value is replaced by what that gives.
func (q *query) resolve(t Template, condition func(operand) string) string {
	var sql strings.Builder
	done := 0
	for _, token := range t.Tokens {
		if condition == nil || !isCursor(token) {
			continue
		}
		if comparison, found := lowerBound(t, token); found && comparison.Whole.Start >= done {
			sql.WriteString(q.fill(t, sqltext.Span{Start: done, End: comparison.Whole.Start}))
			sql.WriteString(condition(operand{q.fill(t, comparison.Operand), q.fill(t, comparison.Value)}))
			done = comparison.Whole.End
		}
	}
	return sql.String() + q.fill(t, sqltext.Span{Start: done, End: len(t.Text)})
}

// fill gives a part of a template with the value of each token in its place.
func (q *query) fill(t Template, part sqltext.Span) string {
	var sql strings.Builder
	done := part.Start
	first, _ := slices.BinarySearchFunc(t.Tokens, part.Start, func(token timetoken.Token, start int) int { return token.Start - start })
	for _, token := range t.Tokens[first:] {
		if token.End > part.End {
			break
		}
		if quote, lacks := q.lacksUnicodeMark(t, token); lacks && quote >= done {
			sql.WriteString(t.Text[done:quote] + "N")
			done = quote
		}
		sql.WriteString(t.Text[done:token.Start])
		if isCursor(token) {
			sql.WriteString(q.watermarkIn(t, token, cmp.Or(q.from, q.WatermarkType().Initial())))
		} else {
			sql.WriteString(q.spell(t, token))
		}
		done = token.End
	}
	return sql.String() + t.Text[done:part.End]
}

// lacksUnicodeMark reports whether a token is the watermark in a string that needs an N before it, and where that string starts.
func (q *query) lacksUnicodeMark(t Template, token timetoken.Token) (quote int, lacks bool) {
	if !isCursor(token) || !q.needsUnicode(q.from) || !t.Quotes(token) {
		return 0, false
	}
	literal := t.Around(token)
	return literal.Start, literal.Text[0] == '\'' && !strings.EqualFold(t.Text[max(0, literal.Start-1):literal.Start], "N")
}
