package watermark

import (
	"regexp"
	"strings"
	"time"

	"example.com/ame/internal/syntax/schedule"
)

const (
	// westmost is how far behind UTC a clock can be, and eastmost how far ahead.
	westmost = 12 * time.Hour
	eastmost = 14 * time.Hour
	// skew is how far ahead of AME's clock a source's may be before its stamps count as future ones.
	skew = 5 * time.Minute
)

var (
	offsetPattern = regexp.MustCompile(`:\d\d(?:\.\d+)? ?(?:[Zz]|[+-]\d\d(?::?\d\d)?)$`)
	// Databases write these for times that lie beyond the years that AME reads.
	farFuture = regexp.MustCompile(`^(?i:\+?infinity|\+?(?:9\d{3}|\d{5,6})-\d\d-\d\d(?:[T ][\d:. +Z-]*)?)$`)
	farPast   = regexp.MustCompile(`^(?i:-infinity|0\d{3}-\d\d-\d\d(?:[T ][\d:. +Z-]*)?|\d{4}-\d\d-\d\d[\d:. +-]* BC)$`)
)

// stamp is a stored timestamp.
type stamp struct {
	text string
	// at is an instant if hasOffset is set, and otherwise the reading of a clock whose zone is not known for sure.
	at        time.Time
	hasOffset bool
}

func readStamp(text string) stamp {
	at, _ := schedule.ParseTime(text, time.UTC) // checked when it was stored
	return stamp{text: text, at: at, hasOffset: offsetPattern.MatchString(text)}
}

// isDate reports whether the stamp may be that of a column with no time of day.
func (s stamp) isDate() bool { return !s.hasOffset && s.at.Equal(s.at.Truncate(24*time.Hour)) }

func (s stamp) hasTimeOfDay() bool { return len(s.text) > len(time.DateOnly) }

// spell writes another time, cut to the second, in the way that the stamp is written.
func (s stamp) spell(t time.Time) string {
	if !s.hasTimeOfDay() {
		return t.Format(time.DateOnly)
	}
	layout := time.DateOnly + s.text[len(time.DateOnly):][:1] + time.TimeOnly
	if s.hasOffset {
		return t.In(s.at.Location()).Format(layout + "Z07:00")
	}
	return t.Format(layout)
}

// Resume is what decides where a run starts that goes on from a timestamp.
type Resume struct {
	Mark string
	// Overlap is the definition's filterOverlap.
	Overlap string
	// Began is when the last run began, or zero if no run has left Mark.
	Began time.Time
	Zone  *time.Location
}

// From gives the earliest stamp that a row can have which the last run has not read. It is Mark unless it is earlier.
func (r Resume) From() string {
	mark := readStamp(r.Mark)
	overlap, chosen := Span(r.Overlap)
	if !chosen {
		overlap = DefaultOverlap
	}
	from := mark.at
	// A column with no offset may be in any zone, so any mark of the last hours may have been new.
	mayHaveBeenNew := !mark.hasOffset && mark.hasTimeOfDay() && !r.Began.IsZero() && mark.at.After(r.Began.Add(-westmost-overlap))
	if chosen || mayHaveBeenNew {
		from = from.Add(-overlap)
	}
	switch {
	case r.Began.IsZero():
	case mark.hasOffset:
		from = schedule.Earlier(from, r.Began.Add(-overlap))
	default:
		from = schedule.Earlier(from, lowestReadingAfter(r.Began.Add(-overlap), r.Zone))
	}
	if mark.isDate() {
		from = from.Truncate(24 * time.Hour)
	}
	if from.Equal(mark.at) {
		return r.Mark
	}
	return mark.spell(from)
}

// lowestReadingAfter gives the lowest reading that a zone's clocks show from t on.
func lowestReadingAfter(t time.Time, zone *time.Location) time.Time {
	lowest := schedule.Clock(t.In(zone))
	if _, change := t.In(zone).ZoneBounds(); !change.IsZero() {
		lowest = schedule.Earlier(lowest, schedule.Clock(change))
	}
	return lowest
}

// WithoutOffset gives a timestamp that has an offset as the clocks of a zone show it.
func WithoutOffset(mark string, zone *time.Location) string {
	return readStamp(mark).at.In(zone).Format(time.DateTime + ".999999999")
}

// HasOffset reports whether a timestamp names its offset from UTC.
func HasOffset(mark string) bool { return readStamp(mark).hasOffset }

// HasFraction reports whether a timestamp is finer than a second, so that few rows can share it by chance.
func HasFraction(mark string) bool { return strings.Trim(fractionPattern.FindString(mark), ".0") != "" }

// Report is the highest filter value that an agent has seen.
type Report struct {
	Value string
	// Mark is the watermark so far, or "". It shows how the source writes its times.
	Mark string
	// Future is a value that an earlier report has shown to be a future one, or "".
	Future string
	// Began is when its run began, and Now when it ended.
	Began, Now time.Time
	Zone       *time.Location
}

// Usable gives the value to keep of a report, and whether that is another one. It keeps none of a stamp
// below all others. One in the future would hide the rows that come before it, so it gives
// a time that no later row can be stamped before.
func (t Type) Usable(report Report) (value string, replaced bool) {
	text := strings.TrimSpace(report.Value)
	switch {
	case t == Timestamp && farPast.MatchString(text):
		return "", true
	case t != Timestamp || text == "":
		return report.Value, false
	case farFuture.MatchString(text):
		return likeStamp(text, report.Mark).before(report.Began), true
	}
	if _, fix := t.Tidy(text); fix != "" {
		return report.Value, false
	}
	at, _ := instant(text, report.Zone)
	reported := readStamp(text)
	// The time of a row that was dated ahead may have come in the export's zone, and not yet in the column's.
	mayStillBeAhead := text == report.Future && !reported.hasOffset && reported.at.After(report.Began.Add(-westmost))
	if at.After(report.Now.Add(skew)) || mayStillBeAhead {
		return reported.before(report.Began), true
	}
	return report.Value, false
}

// before writes, as the stamp is written, a time that no row can get which is stamped after t, in any zone.
func (s stamp) before(t time.Time) string {
	if s.hasOffset {
		return s.spell(t)
	}
	reading := t.UTC().Add(-westmost)
	if s.isDate() {
		reading = reading.Truncate(24 * time.Hour)
	}
	return s.spell(reading)
}

// likeStamp gives a stamp of the kind that a column has, from a value of it that cannot be read and from
// its watermark. Where neither tells, that is a date with no zone, which is safe for every kind.
func likeStamp(beyond, mark string) stamp {
	switch {
	case offsetPattern.MatchString(beyond):
		return readStamp("2000-01-01 00:00:00Z")
	case mark != "":
		return readStamp(mark)
	default:
		return readStamp("2000-01-01 00:00:00")
	}
}

// IsFuture reports whether a stored timestamp lies after now, whichever zone it is in.
func IsFuture(mark string, now time.Time) bool {
	stored := readStamp(mark)
	if stored.hasOffset {
		return stored.at.After(now.Add(skew))
	}
	return stored.at.After(now.Add(eastmost + skew))
}

// AsOf gives a stored timestamp, or an earlier one if a row that is stamped after t could lie below it. For a zero t it gives "".
func AsOf(mark string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	if safe := readStamp(mark).before(t); Timestamp.Compare(safe, mark, time.UTC) < 0 {
		return safe
	}
	return mark
}
