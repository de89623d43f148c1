package timetoken

import (
	"strings"
	"time"
)

// Grain is the shortest span of time that a format tells apart.
type Grain int

// The grains, finest first.
const (
	// NoGrain is that of a format with no date, such as TIME.
	NoGrain Grain = iota
	Second
	Minute
	Hour
	Day
	Month
	Year
)

// Grain gives the grain of f.
func (f Format) Grain() Grain {
	parts := strings.ReplaceAll(f.parts(), "[YY]", "[YYYY]")
	grain := NoGrain
	for i, part := range []string{"[YYYY]", "[MM]", "[DD]", "[HH]", "[MI]", "[SS]"} {
		if !strings.Contains(parts, part) {
			break
		}
		grain = Year - Grain(i)
	}
	return grain
}

// Length is the longest that one span of the grain lasts, with days taken as 24 hours.
func (g Grain) Length() time.Duration {
	return [...]time.Duration{0, time.Second, time.Minute, time.Hour, day, 31 * day, 366 * day}[g]
}

// Floor gives the start of the span that has a clock's reading.
func (g Grain) Floor(clock time.Time) time.Time {
	switch g {
	case Year:
		return time.Date(clock.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(clock.Year(), clock.Month(), 1, 0, 0, 0, 0, time.UTC)
	default:
		return clock.Truncate(g.Length())
	}
}

// Next gives the start of the span after the one that has a clock's reading.
func (g Grain) Next(clock time.Time) time.Time { return g.Floor(g.Floor(clock).Add(g.Length())) }
