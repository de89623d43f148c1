package sqltext

import (
	"slices"
	"strings"
)

// names reports whether a lexeme is a name, bare or quoted, in any letter case.
func (l Lexeme) names(name string) bool {
	return strings.EqualFold(strings.Trim(l.Text, "\"[]`"), name)
}

// MaySelect reports whether the result of a query could have a column by some name. code has no comments.
func MaySelect(code []Lexeme, name string) bool {
	start := slices.IndexFunc(code, func(l Lexeme) bool { return l.Depth == 0 && l.Is("select") })
	if start < 0 {
		return true
	}
	for i := start + 1; i < len(code) && (code[i].Depth > 0 || !code[i].Is("from")); i++ {
		if code[i].names(name) || code[i].Depth == 0 && code[i].Is("*") && endsItem(code, i) {
			return true
		}
	}
	return false
}

func endsItem(code []Lexeme, i int) bool {
	return i+1 < len(code) && (code[i+1].Is(",") || code[i+1].Is("from"))
}

// Derives reports whether some select list gives a name to a value that has a column in it. code has no comments.
func Derives(code []Lexeme, name, column string) bool {
	for end, label := range code {
		if !label.names(name) || !endsItem(code, end) {
			continue
		}
		for i := end - 1; i >= max(0, end-longestCondition); i-- {
			if code[i].Depth <= label.Depth && (code[i].Is(",") || code[i].Is("select")) {
				break
			}
			if code[i].names(column) {
				return true
			}
		}
	}
	return false
}
