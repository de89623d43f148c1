package sqltext

import (
	"slices"
	"strings"
)

// Essence gives SQL without what cannot change its meaning: white space, comments,
// a final semicolon, and the letter case of words where the database folds it.
func (d *Dialect) Essence(sql string) string {
	lexemes, _ := d.Scan(sql) // what is left open is one last lexeme
	var words []string
	for _, lexeme := range Code(lexemes) {
		lower := strings.ToLower(lexeme.Text)
		switch {
		case lexeme.Is(";"):
		case lexeme.Kind == Word && (d != MySQL || d.reserved[lower]):
			words = append(words, lower)
		default:
			words = append(words, lexeme.Text)
		}
	}
	return strings.Join(words, " ")
}

// Nested gives a query as it can stand in parentheses, without the comments and the semicolon
// at its end. ok is false for anything but one SELECT.
func (d *Dialect) Nested(sql string) (nested string, ok bool) {
	lexemes, _ := d.Scan(sql) // checked when it was saved
	code := Code(lexemes)
	for len(code) > 0 && code[len(code)-1].Is(";") {
		code = code[:len(code)-1]
	}
	if len(code) == 0 || slices.ContainsFunc(code, func(l Lexeme) bool { return l.Is(";") }) {
		return sql, false
	}
	return sql[:code[len(code)-1].End()], code[0].Is("select") || code[0].Is("with") || code[0].Is("(")
}

// RowCap is a limit on the rows of a whole query.
type RowCap struct {
	Present bool
	// AscendsBy is the name that the query is first ordered by, if that order is ascending.
	AscendsBy string
}

// ReadRowCap finds LIMIT, TOP, FETCH FIRST or ROWNUM outside all parentheses.
func ReadRowCap(lexemes []Lexeme) (limit RowCap) {
	top := slices.DeleteFunc(Code(lexemes), func(l Lexeme) bool { return l.Depth > 0 })
	for i := 0; i+1 < len(top); i++ {
		word, next := top[i], top[i+1]
		count := next.Is("(") || strings.Trim(next.Text, "0123456789") == ""
		switch {
		case (word.Is("limit") || word.Is("top")) && count, word.Is("fetch") && (next.Is("first") || next.Is("next")), word.Is("rownum") && next.Is("<"):
			limit.Present = true
		case word.Is("order") && next.Is("by"):
			limit.AscendsBy = ascendingName(top[i+2:])
		}
	}
	return limit
}

func ascendingName(order []Lexeme) string {
	for len(order) > 2 && order[1].Is(".") {
		order = order[2:]
	}
	if len(order) == 0 || len(order) > 1 && order[1].Is("desc") {
		return ""
	}
	return strings.Trim(order[0].Text, "\"[]`")
}

var aggregates = wordSet("count sum avg min max")

// Aggregates reports whether a query sums its rows up, so that a wider window changes its figures.
func Aggregates(code []Lexeme) bool {
	for i := 0; i+1 < len(code); i++ {
		if code[i].Is("group") && code[i+1].Is("by") || code[i].Kind == Word && aggregates[strings.ToLower(code[i].Text)] && code[i+1].Is("(") {
			return true
		}
	}
	return false
}
