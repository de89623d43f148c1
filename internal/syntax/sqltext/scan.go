package sqltext

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Kind is the class of a Lexeme.
type Kind uint8

// The kinds of lexeme.
const (
	Word Kind = iota // a keyword, a bare name or a number
	Symbol
	QuotedName
	String
	// OddString is a literal in which doubling a quote is not how to escape one.
	OddString
	LineComment
	BlockComment
)

// Lexeme is one piece of SQL.
type Lexeme struct {
	Kind  Kind
	Text  string
	Start int
	// Depth counts the parentheses around it; a parenthesis is outside itself.
	Depth int
}

// End is the offset just past the lexeme.
func (l Lexeme) End() int { return l.Start + len(l.Text) }

// Comment reports whether the database skips the lexeme.
func (l Lexeme) Comment() bool { return l.Kind == LineComment || l.Kind == BlockComment }

// Is reports whether the lexeme is the given keyword or symbol.
func (l Lexeme) Is(text string) bool { return l.Kind <= Symbol && strings.EqualFold(l.Text, text) }

var dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\d_]{0,62})?\$`)

// Scan splits SQL into lexemes. fix is set if something is left open.
func (d *Dialect) Scan(sql string) (lexemes []Lexeme, fix string) {
	depth := 0
	lexemes = make([]Lexeme, 0, min(len(sql)/4, 32))
	for at := 0; at < len(sql); {
		if sql[at] <= ' ' {
			at++
			continue
		}
		kind, length := d.next(sql[at:])
		if length < 0 {
			return append(lexemes, Lexeme{kind, sql[at:], at, depth}), unclosed(kind)
		}
		lexeme := Lexeme{kind, sql[at : at+length], at, depth}
		switch {
		case kind == Word && strings.ContainsFunc(lexeme.Text, pasted):
			fix = "has a non-breaking space or a curly quote, as pasted text often does. Type a plain space or a straight quote in its place."
		case lexeme.Is("("):
			depth++
		case lexeme.Is(")") && depth == 0:
			fix = "has a ) that closes nothing. Remove it or add its (."
		case lexeme.Is(")"):
			depth--
			lexeme.Depth--
		}
		lexemes = append(lexemes, lexeme)
		at += length
	}
	if depth > 0 {
		fix = "has a ( that is never closed. Add its )."
	}
	return lexemes, fix
}

func pasted(r rune) bool {
	return r >= utf8.RuneSelf && strings.ContainsRune("\u00a0\u200b\u202f\ufeff‘’“”", r)
}

func unclosed(kind Kind) string {
	switch kind {
	case BlockComment:
		return "has a /* comment that is never closed. Add */."
	case QuotedName:
		return "has a quoted name that is never closed. Add its closing quote."
	default:
		return "has a string that is never closed. Add its closing quote; a quote inside a string is written twice."
	}
}

// next measures the lexeme that sql starts with; -1 means that it never ends.
func (d *Dialect) next(sql string) (Kind, int) {
	first := sql[0]
	switch {
	case d.startsLineComment(sql):
		if end := strings.IndexAny(sql, "\r\n"); end >= 0 {
			return LineComment, end
		}
		return LineComment, len(sql)
	case strings.HasPrefix(sql, "/*"):
		return BlockComment, d.blockComment(sql)
	case first == '\'':
		return String, quoted(sql, 0, d.backslashEscapes)
	case strings.IndexByte(d.nameQuotes, first) >= 0:
		return QuotedName, quoted(sql, 0, false)
	}
	if length := d.oddString(sql); length != 0 {
		return OddString, length
	}
	length := 0
	for length < len(sql) && (isWordByte(sql[length]) || strings.IndexByte(d.nameSymbols, sql[length]) >= 0) {
		length++
	}
	if length == 0 {
		return Symbol, 1
	}
	return Word, length
}

func (d *Dialect) startsLineComment(sql string) bool {
	if d == MySQL {
		// There 5--3 is 8.
		return sql[0] == '#' || strings.HasPrefix(sql, "--") && (len(sql) == 2 || sql[2] <= ' ')
	}
	return strings.HasPrefix(sql, "--")
}

func (d *Dialect) blockComment(sql string) int {
	depth := 1
	for at := 2; at+1 < len(sql); at++ {
		switch pair := sql[at : at+2]; {
		case pair == "/*" && d.nestedComments:
			depth++
			at++
		case pair == "*/":
			depth--
			at++
		}
		if depth == 0 {
			return at + 1
		}
	}
	return -1
}

// oddString measures a literal of the dialect's own, or gives 0.
func (d *Dialect) oddString(sql string) int {
	startsWith := func(prefix string) bool {
		return len(sql) > len(prefix) && strings.EqualFold(sql[:len(prefix)], prefix)
	}
	switch {
	case d == MySQL && sql[0] == '"':
		return quoted(sql, 0, true)
	case d == PostgreSQL && startsWith("e'"):
		return quoted(sql, 1, true)
	case d == PostgreSQL && sql[0] == '$':
		if tag := dollarQuote.FindString(sql); tag != "" {
			return through(sql, len(tag), tag)
		}
	case d == Oracle && (startsWith("q'") || startsWith("nq'")):
		opener := strings.IndexByte(sql, '\'') + 1
		return through(sql, opener+1, string([]byte{closerOf(sql[opener]), '\''}))
	}
	return 0
}

func through(sql string, from int, closer string) int {
	at := strings.Index(sql[from:], closer)
	if at < 0 {
		return -1
	}
	return from + at + len(closer)
}

// quoted measures up to the quote that closes the one at sql[opener].
func quoted(sql string, opener int, backslashEscapes bool) int {
	closer := closerOf(sql[opener])
	for at := opener + 1; at < len(sql); at++ {
		switch {
		case sql[at] == '\\' && backslashEscapes, sql[at] == closer && at+1 < len(sql) && sql[at+1] == closer:
			at++
		case sql[at] == closer:
			return at + 1
		}
	}
	return -1
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b >= utf8.RuneSelf
}
