package sqltext

import (
	"slices"
	"sort"
	"strings"
)

// Span is a piece of SQL, as byte offsets.
type Span struct{ Start, End int }

// In gives the span's text.
func (s Span) In(sql string) string { return sql[s.Start:s.End] }

// Comparison is a condition that sets an operand against a value.
type Comparison struct {
	// Operator reads with the operand on its left: "5 < id" has ">". An end of a BETWEEN has ">=" or "<=".
	Operator string
	// Whole is the condition, and Value is the side that was asked about.
	Whole, Operand, Value Span
	Between               bool
	// Computed is set if Value does more than give a literal its type.
	Computed bool
}

var (
	// separators end a condition at the depth of their own parentheses.
	separators = wordSet(`select from where and or xor not on having when then else end case between order group limit offset fetch
		union intersect except minus for option window qualify join inner left right full cross set declare in`)
	// conditionStarts are the separators after which a comparison picks rows.
	conditionStarts = wordSet("where and or on having")
	// conversions give a literal its type and leave its value alone.
	conversions = wordSet(`cast convert try_convert to_date to_timestamp to_timestamp_tz to_number str_to_date from_unixtime
		timestamp timestamptz datetime datetime2 datetimeoffset date numeric decimal number varchar char`)
	mirrored = map[string]string{">": "<", ">=": "<=", "<": ">", "<=": ">=", "=": "="}
)

// Code gives lexemes without their comments.
func Code(lexemes []Lexeme) []Lexeme { return slices.DeleteFunc(slices.Clone(lexemes), Lexeme.Comment) }

// longestCondition bounds the lexemes that one search reads, so that many searches of a large text stay quick.
const longestCondition = 400

// ComparisonOf finds the comparison in which the text of a span is the value, or part of it.
// code has no comments.
func ComparisonOf(code []Lexeme, value Span) (Comparison, bool) {
	first := sort.Search(len(code), func(i int) bool { return code[i].End() > value.Start })
	last := sort.Search(len(code), func(i int) bool { return code[i].End() >= value.End })
	if last == len(code) {
		return Comparison{}, false
	}
	start := max(0, first-longestCondition)
	search := comparisonSearch{code: code[start:min(len(code), last+longestCondition)], first: first - start, last: last - start}
	for depth := code[first].Depth; depth >= 0; depth-- {
		from, to := search.widen(search.first, search.last, depth)
		if comparison, found := search.read(from, to, depth); found {
			return comparison, true
		}
		if from == 0 || !search.code[from-1].Is("(") && !search.code[from-1].Is(",") {
			break // the value is in a clause of its own, and no argument of something that is compared
		}
	}
	return Comparison{}, false
}

// comparisonSearch looks around the lexemes from first to last.
type comparisonSearch struct {
	code        []Lexeme
	first, last int
}

// widen gives the ends of the condition or list item at a depth that has some lexemes.
func (s comparisonSearch) widen(from, to, depth int) (int, int) {
	for from > 0 && !s.separates(from-1, depth) {
		from--
	}
	for to+1 < len(s.code) && !s.separates(to+1, depth) {
		to++
	}
	return from, to
}

func (s comparisonSearch) separates(i, depth int) bool {
	lexeme := s.code[i]
	if lexeme.Depth != depth {
		return lexeme.Depth < depth
	}
	qualified := i > 0 && s.code[i-1].Is(".")
	called := (lexeme.Is("left") || lexeme.Is("right")) && i+1 < len(s.code) && s.code[i+1].Is("(")
	return lexeme.Is(",") || lexeme.Is(";") || lexeme.Kind == Word && !qualified && !called && separators[strings.ToLower(lexeme.Text)]
}

func (s comparisonSearch) span(from, to int) Span { return Span{s.code[from].Start, s.code[to].End()} }

// read examines the lexemes between two separators.
func (s comparisonSearch) read(from, to, depth int) (Comparison, bool) {
	at, length := s.operatorIn(from, to, depth)
	if length == 0 {
		return s.readBetween(from, to, depth)
	}
	operator := s.code[at].Text
	if length == 2 {
		operator += s.code[at+1].Text
	}
	if mirrored[operator] == "" || at == from || at+length > to || !s.picksRows(from) {
		return Comparison{}, false
	}
	comparison := Comparison{Operator: operator, Whole: s.span(from, to), Operand: s.span(from, at-1), Value: s.span(at+length, to)}
	comparison.Computed = s.computes(at+length, to)
	if s.first < at {
		comparison.Operator = mirrored[operator]
		comparison.Operand, comparison.Value = comparison.Value, comparison.Operand
		comparison.Computed = s.computes(from, at-1)
	}
	return comparison, true
}

// operatorIn finds a comparison's symbols, and gives how many they are.
func (s comparisonSearch) operatorIn(from, to, depth int) (at, length int) {
	isSymbol := func(i int, among string) bool {
		return i >= from && i <= to && s.code[i].Kind == Symbol && s.code[i].Depth == depth && strings.Contains(among, s.code[i].Text)
	}
	for i := from; i <= to; i++ {
		switch {
		case !isSymbol(i, "<>=!"):
		case s.code[i].Is(">") && isSymbol(i-1, "->#") && s.code[i-1].End() == s.code[i].Start: // a path into JSON
		case isSymbol(i+1, ">="):
			return i, 2
		default:
			return i, 1
		}
	}
	return 0, 0
}

func (s comparisonSearch) readBetween(from, to, depth int) (Comparison, bool) {
	comparison := Comparison{Operator: ">=", Value: s.span(from, to), Between: true, Computed: s.computes(from, to)}
	keyword := from - 1
	if keyword > 0 && s.code[keyword].Is("and") {
		comparison.Operator = "<="
		lowFrom, _ := s.widen(keyword, keyword, depth)
		keyword = lowFrom - 1
	}
	if keyword < 1 || !s.code[keyword].Is("between") {
		return Comparison{}, false
	}
	operandFrom, _ := s.widen(keyword, keyword, depth)
	if operandFrom == keyword || !s.picksRows(operandFrom) {
		return Comparison{}, false
	}
	comparison.Operand = s.span(operandFrom, keyword-1)
	comparison.Whole = s.span(operandFrom, to)
	return comparison, true
}

// picksRows reports whether the condition that starts at a lexeme stands in a filter, and is not negated.
func (s comparisonSearch) picksRows(from int) bool {
	before := from - 1
	for before >= 0 && s.code[before].Is("(") {
		before--
	}
	return before >= 0 && s.code[before].Kind == Word && conditionStarts[strings.ToLower(s.code[before].Text)]
}

// computes reports whether the lexemes around the value do arithmetic, or call a function that may.
func (s comparisonSearch) computes(from, to int) bool {
	for i := from; i <= to; i++ {
		lexeme := s.code[i]
		switch {
		case i >= s.first && i <= s.last:
		case lexeme.Kind == Symbol && strings.Contains("+-*/|", lexeme.Text):
			return true
		case lexeme.Kind == Word && i < to && s.code[i+1].Is("(") && !conversions[strings.ToLower(lexeme.Text)]:
			return true
		}
	}
	return false
}
