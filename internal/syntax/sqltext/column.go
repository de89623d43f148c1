package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// Column is one item of a select list.
type Column struct {
	SQL string
	// Value is SQL without its label.
	Value string
	// Source is the column that the item reads, if it is a plain name.
	Source Part
	// Output is what the item is called in the result, if that is known.
	Output string
	// Star is set for * and t.*.
	Star bool
}

// operatorWords make "a AND b AS both" an expression, where
// "Unit Price AS price" renames a column.
var operatorWords = wordSet("case distinct top not and or is in like between interval at collate div mod")

// ReadColumn reads an item of inclColumns, and quotes it if it is a name that
// cannot stand bare. An expression passes as it is.
func (d *Dialect) ReadColumn(text string) (column Column, fix string) {
	if d.bare(text) {
		return Column{SQL: text, Value: text, Source: Part{Name: text, SQL: text}, Output: text}, ""
	}
	lexemes, fix := d.Scan(text)
	if fix != "" || len(lexemes) == 0 {
		return Column{}, strings.TrimSpace(fix + " If it is a column's name, write it like " + d.quote("Owner's Name") + ".")
	}
	last := lexemes[len(lexemes)-1]
	switch {
	case last.Kind == LineComment && last.End() == len(text):
		return Column{}, "ends in a comment that would swallow the rest of the query. Remove it, or quote the name."
	case last.Is(",") || last.Is(";"):
		return Column{}, "ends in " + last.Text + ". Remove it: each column is an item of its own."
	case last.Is("*") && (len(lexemes) == 1 || lexemes[len(lexemes)-2].Is(".")):
		return Column{SQL: text, Star: true}, ""
	}
	as := len(lexemes) - 1
	for as > 0 && (lexemes[as].Depth > 0 || !lexemes[as].Is("as")) {
		as--
	}
	if as == 0 || as == len(lexemes)-1 {
		column, fix = d.readValue(text, lexemes, false)
		column.Value = column.SQL
		return column, fix
	}
	value := text[:lexemes[as-1].End()]
	if column, fix = d.readValue(value, lexemes[:as], true); fix != "" {
		return column, fix
	}
	label := text[lexemes[as+1].Start:]
	column.Value = column.SQL
	column.SQL += text[len(value):lexemes[as+1].Start]
	column.Output = strings.Trim(label, "\"[]`' ")
	if looksLikeName(lexemes[as+1:], false) && lexemes[as+1].Kind == Word {
		label = d.Quote(strings.TrimSpace(label))
	}
	column.SQL += label
	return column, ""
}

func (d *Dialect) readValue(text string, lexemes []Lexeme, labelled bool) (Column, string) {
	if first := lexemes[0]; first.Is("[") || first.Is("`") || d == MySQL && len(lexemes) == 1 && first.Text[0] == '"' && !labelled {
		return Column{}, d.wrongQuotes()
	}
	if !looksLikeName(lexemes, labelled) {
		return Column{SQL: text}, ""
	}
	path, fix := d.ReadPath(text)
	if fix != "" {
		// "Order No." is one name.
		name := strings.TrimSpace(text)
		path = Path{Parts: []Part{{Name: name, SQL: d.Quote(name)}}}
	}
	if path.Rest != "" {
		return Column{SQL: text}, ""
	}
	return Column{SQL: path.SQL(), Source: path.Last(), Output: path.Last().Name}, ""
}

// looksLikeName tells a name, perhaps with spaces or hyphens, from an
// expression. One with a label is more likely an expression: a-b AS gap.
func looksLikeName(lexemes []Lexeme, labelled bool) bool {
	first := strings.ToLower(lexemes[0].Text)
	words := slices.DeleteFunc(slices.Clone(lexemes), func(l Lexeme) bool { return l.Is(".") })
	numeric := !slices.ContainsFunc(words, func(l Lexeme) bool { return strings.Trim(l.Text, "0123456789") != "" })
	switch {
	case numeric, len(lexemes) == 1 && valueWords[first], strings.HasPrefix(first, "@"):
		return false
	case len(lexemes) > 1 && (first == "distinct" || first == "case" && slices.ContainsFunc(lexemes, func(l Lexeme) bool { return l.Is("when") })):
		return false
	}
	for i, lexeme := range lexemes {
		joins := i > 0 && i+1 < len(lexemes) && lexemes[i-1].End() == lexeme.Start && lexeme.End() == lexemes[i+1].Start
		switch {
		case lexeme.Kind == Word && labelled && len(words) > 1 && operatorWords[strings.ToLower(lexeme.Text)]:
			return false
		case lexeme.Kind == QuotedName && i > 0 && !lexemes[i-1].Is("."):
			return false
		case lexeme.Kind == Word, lexeme.Kind == QuotedName, lexeme.Is("."), lexeme.Is("-") && joins && !labelled:
		case lexeme.Kind == Symbol && i > 0 && i == len(lexemes)-1 && strings.Contains("%#?", lexeme.Text):
		default:
			return false
		}
	}
	return true
}

// labelAtEnd matches the name that AS gives an item.
var labelAtEnd = regexp.MustCompile(`(?i)\s+as\s+\S.*$`)

// QuoteKnown quotes an item of a select list that spells one of a table's columns, with or without a label, and
// that ReadColumn would take for something else. It gives that column too. Any other item stays as it is.
func (d *Dialect) QuoteKnown(text string, columns []string) (item, quoted string) {
	if d.bare(text) {
		return text, ""
	}
	whole := strings.TrimSpace(text)
	label := labelAtEnd.FindString(whole)
	for _, label := range []string{"", label} {
		typed := strings.TrimSuffix(whole, label)
		i := FindAmong(columns, typed)
		if i < 0 {
			continue
		}
		if read, _ := d.ReadColumn(typed); read.Star || read.Source.Name == typed {
			return text, ""
		}
		return d.quote(columns[i]) + label, columns[i]
	}
	return text, ""
}
