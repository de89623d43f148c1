package validate

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// maxQuotedSQL is the most of a user's SQL that a message repeats.
const maxQuotedSQL = 300

func (c definitionCheck) database() {
	c.table("/fromClause", "fromClause", c.FromClause)
	for i, table := range c.InclTables {
		c.table(document.Index("/inclTables", i), "The table", table)
	}
	if c.FilterType != "" && c.FilterColumn == "" && !c.report.Failed("/filterColumn") {
		c.report.Warn("/filterType", api.CodeIgnored, "filterType is kept, but has no effect without a filterColumn.")
	}
	c.columns(c.filterColumn())
	for _, template := range c.Templates {
		switch template.Pointer {
		case "/whereClause":
			c.whereClause(template)
		case "/sqlOverride":
			c.sqlOverride(template)
		}
	}
}

func (c definitionCheck) table(pointer, label, text string) {
	if text == "" {
		return
	}
	dialect := c.Operator.Dialect
	path, fix := dialect.ReadPath(text)
	if fix == "" {
		fix = fragmentFix(dialect, path.Rest)
	}
	lower := strings.ToLower(strings.TrimLeft(text, "( \t\r\n"))
	switch {
	case strings.HasPrefix(lower, "select ") || strings.HasPrefix(lower, "from "):
		fix = "must name a table, view or function. Put a whole query in sqlOverride."
	case fix != "":
	case len(path.Parts) < 2:
		fix = "needs its schema, as in dbo.Customers or public.orders: agents split it at the dot to look up column types."
	case slices.ContainsFunc(path.Parts, holdsSQL):
		fix = "must be one name. Put a join or a filter in whereClause or sqlOverride, or quote the name if this is how it is spelled."
	}
	if fix != "" {
		c.report.Fail(pointer, api.CodeInvalid, "%s %s", label, fix)
	} else if words := strings.Fields(path.Last().Name); !path.Last().Quoted && len(words) == 2 && strings.Contains(c.WhereClause, words[1]+".") {
		c.report.Fail(pointer, api.CodeInvalid, "%s would be read as the one name %s. Drop the table's short name here and in whereClause, or use sqlOverride.", label, path.Last().SQL)
	}
}

// holdsSQL reports whether an unquoted name is more likely SQL than a name.
func holdsSQL(part sqltext.Part) bool {
	if part.Quoted {
		return false
	}
	words := strings.Fields(strings.ToLower(part.Name))
	return strings.ContainsAny(part.Name, ";=,\r\n") || strings.Contains(part.Name, "[__") ||
		len(words) > 2 && (slices.Contains(words, "join") || slices.Contains(words, "where") || slices.Contains(words, "as"))
}

// fragmentFix checks SQL that is placed in the middle of a query.
func fragmentFix(dialect *sqltext.Dialect, sql string) string {
	lexemes, fix := dialect.Scan(sql)
	if fix == "" && slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool { return l.Is(";") || l.Kind == sqltext.LineComment }) {
		fix = "holds a ; or a line comment, which would cut off the rest of the query. Remove it."
	}
	return fix
}

func (c definitionCheck) filterColumn() sqltext.Column {
	if c.FilterColumn == "" {
		return sqltext.Column{}
	}
	column, fix := c.Operator.Dialect.ReadColumn(c.FilterColumn)
	if fix == "" {
		fix = fragmentFix(c.Operator.Dialect, column.SQL)
	}
	if fix == "" && (column.Star || strings.Contains(c.FilterColumn, ",") && column.Source.Name == "" && !strings.Contains(c.FilterColumn, "(")) {
		fix = "must be one column, whose values only increase."
	}
	if fix != "" {
		c.report.Fail("/filterColumn", api.CodeInvalid, "filterColumn %s", fix)
		return sqltext.Column{}
	}
	return column
}

func (c definitionCheck) columns(filter sqltext.Column) {
	selected := filter.Source.Name == "" || c.SQLOverride != ""
	for i, text := range c.InclColumns {
		if text == "" {
			continue
		}
		column, fix := c.Operator.Dialect.ReadColumn(text)
		if fix != "" {
			c.report.Fail(document.Index("/inclColumns", i), api.CodeInvalid, "The column %s", fix)
		}
		c.ambiguousColumn(i, strings.TrimSpace(text), column)
		selected = selected || column.Star || strings.EqualFold(column.Output, filter.Source.Name)
	}
	if !selected {
		c.report.Warn("/filterColumn", api.CodeNotSelected, "%s is not among inclColumns under that name, so the agent cannot see how far it has read. Add it.", c.FilterColumn)
	}
}

var (
	// nameOrExpression matches Amount (LCY) and Qty/Unit.
	nameOrExpression = regexp.MustCompile(`^\pL[\pL\d_. ]*(?: \([\pL\d%. ]+\)|/[\pL_. ]+)$`)
	startsWithTop    = regexp.MustCompile(`(?i)^(?:distinct\s+)?top(?:\s+\d+\s|\s*\()`)
)

// ambiguousColumn says how an item is read where its author may have meant something else.
func (c definitionCheck) ambiguousColumn(i int, text string, column sqltext.Column) {
	dialect, pointer := c.Operator.Dialect, func() string { return document.Index("/inclColumns", i) }
	switch top := i == 0 && startsWithTop.MatchString(text); {
	case top && column.Source.Name != "":
		c.report.Warn(pointer(), api.CodeName, "This is read as the one name %s. If it is one, write that; to limit the rows, use sqlOverride.", column.SQL)
	case top:
		lexemes, _ := dialect.Scan(text) // ReadColumn has given its fix
		c.rowCap(pointer(), lexemes)
	case strings.Trim(text, "0123456789") == "":
		c.report.Warn(pointer(), api.CodeConstant, "This selects the number itself. If it is a column's name, write %s.", dialect.Quote(text))
	case column.Output == "" && nameOrExpression.MatchString(text):
		c.report.Warn(pointer(), api.CodeExpression, "This is read as an expression. If it is a column's name, write %s; if not, name its result with AS.", dialect.Quote(text))
	}
}

func (c definitionCheck) whereClause(template instruction.Template) {
	fail := func(format string, args ...any) {
		c.report.Fail("/whereClause", api.CodeSQL, "whereClause "+format, args...)
	}
	lexemes, fix := c.Operator.Dialect.Scan(template.Text)
	if fix != "" {
		fail("%s", fix)
		return
	}
	where := c.Operator.Dialect.ReadWhere(template.Text, lexemes)
	incremental := c.FilterColumn != ""
	switch {
	case len(lexemes) == 0:
		return
	case !where.HasWhere && (incremental || !where.StartsWithClause):
		fail("is placed in the query as it is, so it must start with WHERE: WHERE %s", document.Shorten(strings.TrimSpace(template.Text), maxQuotedSQL))
		if first := lexemes[0]; !where.StartsWithClause && !first.Comment() && !first.Is("select") && !first.Is("and") && !first.Is("or") {
			c.report.Repair("/whereClause", "WHERE "+strings.TrimSpace(template.Text))
		}
	case lexemes[0].Is("select"):
		fail("holds a whole query. Put it in sqlOverride.")
	case where.Dangling:
		fail("ends before its condition does. Complete it, or leave whereClause empty.")
	case where.MoreStatements:
		fail("holds a second statement after a ;. Remove it.")
	case incremental && where.Semicolon:
		fail("ends in ;, and the incremental filter is appended after it. Remove the ;.")
		if trimmed := strings.TrimRight(template.Text, "; \t\r\n"); trimmed != template.Text {
			c.report.Repair("/whereClause", trimmed)
		}
	}
	if !incremental {
		c.rowCap(template.Pointer, lexemes)
		return
	}
	const appended = "The incremental filter is appended with AND"
	switch {
	case where.Tail != "":
		fail("has %s after its condition. "+appended+", so the condition must come last. Remove it, or use sqlOverride.", where.Tail)
	case where.LooseOr != "":
		fail("has %s outside parentheses. "+appended+", and would bind to the last part only. Write: WHERE (%s)",
			where.LooseOr, document.Shorten(strings.TrimRight(where.Condition, "; "), maxQuotedSQL))
		if !where.Semicolon && !where.Dangling {
			c.report.Repair("/whereClause", strings.Replace(template.Text, where.Condition, "("+where.Condition+")", 1))
		}
	}
	if where.EndsInLineComment {
		fail("ends in a line comment. " + appended + ", and would become part of it. Use /* */.")
	}
}

// rowCap refuses a limit on the rows where the state would move past those that it leaves behind.
func (c definitionCheck) rowCap(pointer string, lexemes []sqltext.Lexeme) {
	top := slices.DeleteFunc(slices.Clone(lexemes), func(l sqltext.Lexeme) bool { return l.Depth > 0 || l.Comment() })
	capped, ordered := false, false
	for i := 0; i+1 < len(top); i++ {
		count := top[i+1].Is("(") || strings.Trim(top[i+1].Text, "0123456789") == ""
		capped = capped || (top[i].Is("limit") || top[i].Is("top")) && count || top[i].Is("fetch") && (top[i+1].Is("first") || top[i+1].Is("next")) ||
			top[i].Is("rownum") && top[i+1].Is("<")
		ordered = ordered || top[i].Is("order") && top[i+1].Is("by")
	}
	switch {
	case !capped || !c.ReadsState():
	case ordered && !c.SelectsBy(timetoken.LastExecution):
		c.report.Warn(pointer, api.CodeRowCap, "With a limit, no row is skipped only if the query is in ascending order of a filterColumn that is unique.")
	default:
		c.report.Fail(pointer, api.CodeConflict, "The state moves on after each run, so the rows that this limit leaves behind would be skipped for good. Remove the limit.")
	}
}

func (c definitionCheck) sqlOverride(template instruction.Template) {
	lexemes, fix := c.Operator.Dialect.Scan(template.Text)
	c.rowCap(template.Pointer, lexemes)
	switch {
	case fix != "":
		c.report.Fail("/sqlOverride", api.CodeSQL, "sqlOverride %s", fix)
	case !slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool { return !l.Comment() }):
		c.report.Fail("/sqlOverride", api.CodeSQL, `sqlOverride holds no query. Write one, or set it to "".`)
	case lexemes[0].Is("where"):
		c.report.Fail("/sqlOverride", api.CodeSQL, "sqlOverride replaces the whole query. Put a filter in whereClause.")
	}
	if strings.TrimSpace(c.WhereClause) != "" {
		c.report.Warn("/whereClause", api.CodeIgnored, "whereClause is kept, but sqlOverride replaces the whole query. Move the filter into it.")
	}
	if c.FilterColumn != "" && !c.SelectsBy(timetoken.LastFilterValue) {
		c.report.Warn("/sqlOverride", api.CodeNotIncremental,
			"No incremental filter is added to sqlOverride, so each run reads everything again. Add: %s > [__LASTFILTERVALUE__]", c.FilterColumn)
	}
}
