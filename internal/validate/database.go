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
	c.filterColumn()
	c.columns()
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

func (c definitionCheck) filterColumn() {
	if c.FilterColumn == "" {
		return
	}
	column, fix := c.Operator.Dialect.ReadColumn(c.FilterColumn)
	if fix == "" {
		fix = fragmentFix(c.Operator.Dialect, column.SQL)
	}
	lexemes, _ := c.Operator.Dialect.Scan(c.FilterColumn)
	isList := slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool { return l.Depth == 0 && l.Is(",") })
	switch {
	case fix != "":
	case column.Star || isList:
		fix = "must be one column, or an expression such as COALESCE(changed, made), whose values only increase."
	case len(lexemes) == 2 && slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool { return l.Is(".") }), strings.Contains(column.Source.Name, ".."):
		fix = "has a dot with no name beside it. Remove the dot, or put the name in quotes if that is how it is spelled."
	case column.SQL != column.Value:
		fix = "cannot be given a name with AS. Do that in inclColumns, and put only the name here."
	case len(timetoken.Find(c.FilterColumn)) > 0 && strings.Contains(c.FilterColumn, "[__"):
		fix = "cannot hold a time value. Put a window in whereClause."
	}
	if fix != "" {
		c.report.Fail("/filterColumn", api.CodeInvalid, "filterColumn %s", fix)
	}
}

func (c definitionCheck) columns() {
	for i, text := range c.InclColumns {
		if text == "" {
			continue
		}
		column, fix := c.Operator.Dialect.ReadColumn(text)
		if fix != "" {
			c.report.Fail(document.Index("/inclColumns", i), api.CodeInvalid, "The column %s", fix)
		}
		c.ambiguousColumn(i, strings.TrimSpace(text), column)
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
	case !where.HasWhere && where.HasJoin && (incremental || !where.StartsWithClause):
		fail("needs a WHERE after its joins. If it has no condition, end it with WHERE 1 = 1.")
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
