package sqltext

import (
	"slices"
	"strings"
)

// Reading says what of which tables can reach a query's result. It errs towards too much:
// a value counts wherever it is selected, even if an outer query leaves it out.
// What stands only in a condition, a grouping or an order does not count.
type Reading struct {
	Tables []TableRef
	Flows  []Flow

	// handles are the names, in lower case, by which the query can qualify a column.
	handles map[string]bool
}

// TableRef is one use of a table, a view or a function after FROM or JOIN.
type TableRef struct {
	// Schema is "" if the query leaves it out. Name is "" for a subquery.
	Schema, Name, Alias string
	// Query numbers the SELECT that reads it.
	Query int
	// IsElsewhere is set for what no catalog of tables has: a function, or a table of another database.
	IsElsewhere bool
}

// FlowKind says how much of a row a Flow has.
type FlowKind uint8

// The kinds of flow.
const (
	OneColumn FlowKind = iota
	// AllColumns is * or t.*.
	AllColumns
	// WholeRow is a row as one value, or with its columns under other names.
	WholeRow
)

// Flow is one place where a query takes values from its tables.
type Flow struct {
	Kind              FlowKind
	Qualifier, Column string
	Query             int
	// Start is its offset in the query's text.
	Start int
}

// Draws reports whether a flow can have a table's values.
func (r Reading) Draws(flow Flow, table TableRef) bool {
	switch {
	case flow.Qualifier == "":
		return flow.Kind == OneColumn || flow.Query == table.Query
	case strings.EqualFold(flow.Qualifier, table.Alias), strings.EqualFold(flow.Qualifier, table.Name):
		return true
	default:
		return !r.handles[strings.ToLower(flow.Qualifier)] // an alias that was not understood can be any table's
	}
}

// ReadFlows examines a query. known are flows of its first SELECT that are left out of the text, to spare reading them.
func (d *Dialect) ReadFlows(sql string, known ...Flow) Reading {
	r := flowReader{dialect: d}
	r.Flows = known
	r.read(sql)
	r.handles = make(map[string]bool, len(r.Tables))
	for _, table := range r.Tables {
		r.handles[strings.ToLower(table.handle())] = true
	}
	if d == MySQL || d == SQLServer {
		return r.Reading // there a table's name is no value
	}
	for _, flow := range r.Flows {
		if flow.Kind == OneColumn && flow.Qualifier == "" && r.handles[strings.ToLower(flow.Column)] {
			r.Flows = append(r.Flows, Flow{Kind: WholeRow, Qualifier: flow.Column, Start: flow.Start})
		}
	}
	return r.Reading
}

func (t TableRef) handle() string {
	if t.Alias != "" {
		return t.Alias
	}
	return t.Name
}

// clause is the part of a query that a flowReader is in.
type clause uint8

const (
	inValues clause = iota
	beforeTable
	afterTable
	inJoinCondition
	inCondition
)

// level is the state within one pair of parentheses.
type level struct {
	clause clause
	query  int
	// hasClauses is set where FROM or ORDER BY start a clause, and are no part of a call as in EXTRACT(year FROM born).
	hasClauses bool
	// muted is set within a condition.
	muted bool
	// isTable is set for parentheses that stand for a table, and selects once they hold a query.
	isTable, selects bool
}

type flowReader struct {
	Reading
	dialect *Dialect
	queries int

	code   []Lexeme
	at     int
	levels []level
	// runsText is set after a function that takes a query or a table as a string.
	runsText bool
}

var (
	runsTextWords = wordSet(`exec execute sp_executesql openquery openrowset dblink crosstab getxml getxmltype
		query_to_xml query_to_xml_and_xmlschema table_to_xml table_to_xml_and_xmlschema`)
	// PostgreSQL reads t.to_json as to_json(t).
	rowFunctions = wordSet("to_json to_jsonb row_to_json hstore concat record_out quote_literal")
	// noAliases follow a table and are not reserved in every dialect.
	noAliases = wordSet("apply using straight_join returning pivot unpivot tablesample partition use force ignore")
)

func (r *flowReader) read(sql string) {
	lexemes, _ := r.dialect.Scan(sql) // validation reports what is left open
	r.code = slices.DeleteFunc(lexemes, Lexeme.Comment)
	r.Flows = slices.Grow(r.Flows, len(r.code)/2)
	r.levels = []level{{}}
	for r.at < len(r.code) {
		lexeme := r.code[r.at]
		switch {
		case lexeme.Is("("):
			r.open()
		case lexeme.Is(")"):
			r.close()
		case r.level().muted:
			r.at++
		case r.startsClause():
		case r.level().clause >= inJoinCondition:
			r.at++
		case r.level().clause == beforeTable && isName(lexeme):
			r.readTable()
		case isName(lexeme):
			r.readValue()
		default:
			r.readOther()
		}
	}
}

func (r *flowReader) level() *level { return &r.levels[len(r.levels)-1] }

// peek gives the lexeme at a distance from the present one. Beyond either end that is a semicolon.
func (r *flowReader) peek(distance int) Lexeme {
	if i := r.at + distance; i >= 0 && i < len(r.code) {
		return r.code[i]
	}
	return Lexeme{Kind: Symbol, Text: ";"}
}

func isName(l Lexeme) bool { return l.Kind == Word || l.Kind == QuotedName }

func (r *flowReader) open() {
	outer := r.level()
	inner := level{query: outer.query, muted: outer.muted || outer.clause >= inJoinCondition}
	if outer.clause == beforeTable {
		outer.clause = afterTable
		inner.clause = beforeTable
		inner.hasClauses = true
		inner.isTable = true
	}
	r.levels = append(r.levels, inner)
	r.at++
}

func (r *flowReader) close() {
	r.at++
	if len(r.levels) == 1 {
		return
	}
	inner := *r.level()
	r.levels = r.levels[:len(r.levels)-1]
	if !inner.isTable || inner.muted {
		return
	}
	start := r.peek(0).Start
	switch alias := r.readAlias(); {
	case alias == "":
	case inner.selects:
		r.Tables = append(r.Tables, TableRef{Alias: alias, Query: inner.query})
	default:
		// Joins in parentheses have one name for all of their rows.
		r.Flows = append(r.Flows, Flow{Kind: WholeRow, Query: inner.query, Start: start})
	}
}

// startsClause takes a keyword or a sign that starts another part of the query, and reports whether there was one.
func (r *flowReader) startsClause() bool {
	lexeme, at := r.peek(0), r.level()
	if lexeme.Kind > Symbol || r.peek(-1).Is(".") {
		return false
	}
	inFrom := at.clause == afterTable || at.clause == inJoinCondition
	switch word := strings.ToLower(lexeme.Text); {
	case word == "select":
		r.startQuery(inValues)
	case word == "table" && isName(r.peek(1)) && at.clause != afterTable:
		r.startQuery(beforeTable)
		r.Flows = append(r.Flows, Flow{Kind: AllColumns, Query: at.query, Start: lexeme.Start})
	case !at.hasClauses:
		return false
	case word == "from" && at.clause == inValues && !r.peek(-1).Is("distinct"):
		at.clause = beforeTable
	case inFrom && (word == "," || word == "join" || word == "apply" || word == "straight_join"):
		at.clause = beforeTable
	case at.clause == beforeTable && (word == "only" || word == "lateral"):
	case inFrom && (word == "on" || word == "using"):
		at.clause = inJoinCondition
	case word == "where", word == "having", (word == "group" || word == "order") && r.peek(1).Is("by"):
		at.clause = inCondition
	case word == ";", word == "union", word == "intersect", word == "except":
		at.clause = inValues
	default:
		return false
	}
	r.at++
	return true
}

func (r *flowReader) startQuery(first clause) {
	r.queries++
	at := r.level()
	at.clause = first
	at.query = r.queries
	at.hasClauses = true
	at.selects = true
}

// readPath takes a dotted name. A part is "" between two dots, and a * at its end is left.
func (r *flowReader) readPath(parts []string) []string {
	for {
		part := ""
		if lexeme := r.peek(0); isName(lexeme) {
			part = unquoted(lexeme)
			r.at++
		}
		parts = append(parts, part)
		if !r.peek(0).Is(".") || r.peek(1).Is("*") {
			return parts
		}
		r.at++
	}
}

func unquoted(l Lexeme) string {
	if l.Kind != QuotedName || len(l.Text) < 2 {
		return l.Text
	}
	closer := l.Text[len(l.Text)-1:]
	return strings.ReplaceAll(l.Text[1:len(l.Text)-1], closer+closer, closer)
}

func (r *flowReader) readTable() {
	start := r.peek(0).Start
	parts := r.readPath(nil)
	table := TableRef{Name: parts[len(parts)-1], Query: r.level().query}
	if len(parts) > 1 {
		table.Schema = parts[len(parts)-2]
	}
	table.IsElsewhere = len(parts) > 2 || r.peek(0).Is("(") || strings.Contains(table.Name, "@")
	r.level().clause = afterTable
	if r.dialect == Oracle {
		table.Name, _, _ = strings.Cut(table.Name, "@") // a database link
	}
	if r.peek(0).Is("*") {
		r.at++ // PostgreSQL's way to ask for the children too
	}
	r.noteCall(table.Name)
	table.Alias = r.readAlias()
	if table.Alias != "" && r.peek(0).Is("(") && r.dialect != SQLServer {
		r.Flows = append(r.Flows, Flow{Kind: WholeRow, Qualifier: table.Alias, Start: start}) // new names for its columns
	}
	r.Tables = append(r.Tables, table)
}

func (r *flowReader) readAlias() string {
	if r.peek(0).Is("as") {
		r.at++
	}
	next := r.peek(0)
	word := strings.ToLower(next.Text)
	if !isName(next) || r.dialect.reserved[word] || clauseWords[word] || joinWords[word] || noAliases[word] {
		return ""
	}
	r.at++
	return unquoted(next)
}

func (r *flowReader) noteCall(name string) {
	r.runsText = r.runsText || runsTextWords[strings.ToLower(name)]
}

func (r *flowReader) readValue() {
	flow := Flow{Query: r.level().query, Start: r.peek(0).Start}
	isLabel := r.peek(-1).Is("as")
	isField := r.peek(-1).Is(".") // as in (c).email
	var room [4]string
	parts := r.readPath(room[:0])
	last := parts[len(parts)-1]
	r.noteCall(last)
	switch {
	case isLabel:
		return
	case r.peek(0).Is("."):
		r.at += len(".*")
		flow.Kind = AllColumns
		flow.Qualifier = last
		r.Flows = append(r.Flows, flow)
		return
	case strings.EqualFold(last, "row_to_json") && r.peek(0).Is("(") && isName(r.peek(1)) && r.peek(2).Is(")"):
		// It takes nothing but a row, even if no table is known by that name.
		r.Flows = append(r.Flows, Flow{Kind: WholeRow, Qualifier: unquoted(r.peek(1)), Start: flow.Start})
		return
	case r.peek(0).Is("(") && !isField:
		parts = parts[:len(parts)-1] // a function, or a method of the column before it
	case len(parts) > 1 && rowFunctions[strings.ToLower(last)]:
		r.Flows = append(r.Flows, Flow{Kind: WholeRow, Qualifier: parts[len(parts)-2], Start: flow.Start})
	}
	// Any part can be the column, since a column can have fields of its own.
	for i, part := range parts {
		flow.Column = part
		if i > 0 {
			flow.Qualifier = parts[i-1]
		} else if len(parts) > 1 {
			flow.Qualifier = "." // no table has this name, so the part is no row
		}
		r.Flows = append(r.Flows, flow)
	}
}

func (r *flowReader) readOther() {
	lexeme, next := r.peek(0), r.peek(1)
	endsValue := next.Is(",") || next.Is(")") || next.Is("from") || next.Is("into")
	counts := r.peek(-2).Is("count") || r.peek(-2).Is("count_big")
	switch {
	case lexeme.Is("*") && endsValue && !counts:
		r.Flows = append(r.Flows, Flow{Kind: AllColumns, Query: r.level().query, Start: lexeme.Start})
	case r.runsText && (lexeme.Kind == String || lexeme.Kind == OddString):
		r.readText(lexeme)
	}
	r.at++
}

// readText reads a string that the database takes for a query, or for the name of a table.
func (r *flowReader) readText(literal Lexeme) {
	text := strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(literal.Text, "'"), "'"), "''", "'")
	if start := strings.Index(strings.ToLower(text), "select"); start >= 0 && start < len(text) {
		text = text[start:]
	} else {
		text = "TABLE " + text
	}
	if literal.Kind == OddString {
		text = strings.ReplaceAll(text, "$", " ") // so that each level of quotes is shorter than the last
	}
	inner := flowReader{dialect: r.dialect, queries: r.queries}
	inner.read(text)
	r.queries = inner.queries
	r.Tables = append(r.Tables, inner.Tables...)
	for _, flow := range inner.Flows {
		flow.Start = literal.Start
		r.Flows = append(r.Flows, flow)
	}
}
