package simulation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/sqltext"
)

// session evaluates the WHERE clause of a query, as far as AME's own SQL goes.
type session struct {
	*source
	// zone is the one in which a time with no offset is read against a column of instants.
	zone *time.Location
	// noted is the row whose value setupSql has kept, or nil.
	noted *item
	// keyed is set if setupSql has found the filter to have a sequence.
	keyed bool
	// snapshot is what the query sees.
	snapshot []*item

	code []sqltext.Lexeme
}

type condition func(*item) bool

func (s *session) query(sql string) (rows []*item) {
	s.code, _ = sqltext.PostgreSQL.Scan(sql)
	matches := s.where()
	for _, it := range s.snapshot {
		if matches(it) {
			rows = append(rows, it)
		}
	}
	return rows
}

func (s *session) where() condition {
	i := slices.IndexFunc(s.code, func(l sqltext.Lexeme) bool { return l.Is("where") })
	if i < 0 {
		return func(*item) bool { return true }
	}
	s.code = s.code[i+1:]
	return s.either()
}

func (s *session) take(word string) bool {
	found := len(s.code) > 0 && s.code[0].Is(word)
	if found {
		s.code = s.code[1:]
	}
	return found
}

func (s *session) next() string {
	text := s.code[0].Text
	s.code = s.code[1:]
	return text
}

func (s *session) either() condition {
	left := s.both()
	if !s.take("or") {
		return left
	}
	right := s.either()
	return func(it *item) bool { return left(it) || right(it) }
}

func (s *session) both() condition {
	left := s.single()
	if !s.take("and") {
		return left
	}
	right := s.both()
	return func(it *item) bool { return left(it) && right(it) }
}

func (s *session) single() condition {
	switch {
	case s.code[0].Is("1"):
		s.code = s.code[len("1=1"):]
		return func(*item) bool { return true }
	case s.take("current_setting"): // ('…_keyed') = 'false'
		s.code = s.code[len("(n)=f"):]
		return func(*item) bool { return !s.keyed }
	case s.code[0].Is("(") && s.code[1].Is("select"):
		return s.count()
	case s.code[0].Is("(") && s.code[2].Is(")"): // (column)::type
		column := s.code[1].Text
		s.code = s.code[len("(c)::t"):]
		return s.comparison(column)
	case s.take("("):
		inner := s.either()
		s.take(")")
		return inner
	default:
		return s.comparison(s.next())
	}
}

// close goes past the parenthesis that closes one at a depth.
func (s *session) close(depth int) {
	s.code = s.code[1+slices.IndexFunc(s.code, func(l sqltext.Lexeme) bool { return l.Is(")") && l.Depth == depth }):]
}

// count reads (SELECT COUNT(*) FROM … WHERE …) > 1.
func (s *session) count() condition {
	depth := s.code[0].Depth
	matches, count := s.where(), 0
	s.close(depth)
	s.code = s.code[len(">1"):]
	for _, it := range s.snapshot {
		if matches(it) {
			count++
		}
	}
	return func(*item) bool { return count > 1 }
}

func (s *session) comparison(column string) condition {
	if s.take("is") {
		s.take("null")
		return func(it *item) bool { return it.null }
	}
	operator := s.next()
	if s.take("=") {
		operator += "="
	}
	value, known := s.operand(column)
	return func(it *item) bool {
		order := cmp.Compare(s.value(it, column), value)
		return known && !it.null && strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])
	}
}

func (s *session) operand(column string) (value int64, known bool) {
	if s.code[0].Is("(") { // the setting that setupSql has left
		s.close(s.code[0].Depth)
		if s.noted == nil {
			return 0, false
		}
		return s.value(s.noted, column), true
	}
	s.take("timestamp")
	text := s.next()
	if text == "-" {
		text += s.next()
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number, true
	}
	return s.readTime(strings.Trim(text, "'")).UnixMicro(), true
}

// readTime reads a literal as PostgreSQL does: a column with no zone drops the offset, and a repeated hour is the later one.
func (s *session) readTime(text string) time.Time {
	t, ok := schedule.ParseTime(text, time.UTC)
	if !ok {
		panic("the source cannot read the time " + text)
	}
	hasOffset := strings.ContainsAny(text[len(time.DateOnly):], "+-Z")
	if s.kind != instantColumn {
		return schedule.Clock(t)
	}
	if hasOffset {
		return t
	}
	_, later := schedule.Readings(t, s.zone)
	return later
}
