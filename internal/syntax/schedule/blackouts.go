package schedule

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
)

const week = 7 * day

// Weekdays are the names of the days, from Monday on.
var Weekdays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}

// Blackouts are the times of the week at which no run starts. The zero value has none.
type Blackouts struct {
	// spans are in order, and neither meet nor overlap.
	spans []weekSpan
	zone  *time.Location
}

// weekSpan counts clock time from the start of Monday.
type weekSpan struct{ from, to time.Duration }

// BlackoutsOf reads a connection's checked blackouts.
func BlackoutsOf(windows []api.Blackout, zone *time.Location) Blackouts {
	var spans []weekSpan
	for _, window := range windows {
		from, to := timeOfDay(window.From), timeOfDay(window.To)
		if to >= day-time.Minute {
			to = day // people write 23:59 for the end of the day
		}
		if to <= from {
			to += day
		}
		for i, name := range Weekdays {
			if len(window.Days) > 0 && !slices.Contains(window.Days, name) {
				continue
			}
			midnight := time.Duration(i) * day
			spans = append(spans, weekSpan{midnight + from, min(midnight+to, week)})
			if midnight+to > week {
				spans = append(spans, weekSpan{0, midnight + to - week})
			}
		}
	}
	return Blackouts{spans: merged(spans), zone: zone}
}

// timeOfDay reads HH:MM. It gives 0 for "" and for 24:00, which as an end is the next midnight.
func timeOfDay(text string) time.Duration {
	clock, _ := time.Parse("15:04", text)
	return clock.Sub(date(clock))
}

func merged(spans []weekSpan) (apart []weekSpan) {
	slices.SortFunc(spans, func(a, b weekSpan) int { return int((a.from - b.from) / time.Minute) })
	for _, span := range spans {
		if last := len(apart) - 1; last >= 0 && span.from <= apart[last].to {
			apart[last].to = max(apart[last].to, span.to)
		} else {
			apart = append(apart, span)
		}
	}
	return apart
}

// Any reports whether there is a blackout at all.
func (b Blackouts) Any() bool { return len(b.spans) > 0 }

// CoverTheWeek reports whether no time is left in which a run could start.
func (b Blackouts) CoverTheWeek() bool { return slices.Equal(b.spans, []weekSpan{{0, week}}) }

// next gives the first span that ends after t, in true time. It must have spans.
func (b Blackouts) next(t time.Time) api.Range {
	reading := highestReading(t, b.zone)
	monday := date(reading).AddDate(0, 0, -(int(reading.Weekday())+6)%7)
	i := slices.IndexFunc(b.spans, func(span weekSpan) bool { return monday.Add(span.to).After(reading) })
	if i < 0 {
		i = 0
		monday = monday.Add(week)
	}
	return api.Range{From: Wall(monday.Add(b.spans[i].from), b.zone).UTC(), To: Wall(monday.Add(b.spans[i].to), b.zone).UTC()}
}

// Next gives the first blackout that ends after t. It starts no earlier than t, and is zero if there are none.
func (b Blackouts) Next(t time.Time) api.Range {
	if !b.Any() || b.CoverTheWeek() {
		return api.Range{}
	}
	blackout := b.next(t)
	blackout.From = Later(blackout.From, t)
	// Two spans meet over Sunday night, or where the clocks jump over the time between them.
	for following := b.next(blackout.To); !following.From.After(blackout.To); following = b.next(blackout.To) {
		blackout.To = following.To
	}
	return blackout
}

// OpenFrom gives the first time from t on at which a run may start.
func (b Blackouts) OpenFrom(t time.Time) time.Time {
	if blackout := b.Next(t); blackout.From.Equal(t) {
		return blackout.To
	}
	return t
}

// AddOpenTime gives when runs have been able to start for some time since t.
func (b Blackouts) AddOpenTime(t time.Time, open time.Duration) time.Time {
	for {
		blackout := b.Next(t)
		if blackout.To.IsZero() || blackout.From.Sub(t) >= open {
			return t.Add(open)
		}
		open -= blackout.From.Sub(t)
		t = blackout.To
	}
}

// Local writes a time as the clocks of the blackouts' zone show it.
func (b Blackouts) Local(t time.Time) string { return t.In(b.zone).Format("Mon 2 Jan 15:04 MST") }

// ReadWeekdays reads a day, a range such as mon-fri, or several with commas between.
func ReadWeekdays(text string) (days []string, ok bool) {
	for part := range strings.SplitSeq(strings.ToLower(plainDashes.Replace(text)), ",") {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		from, to := weekdayNamed(first), weekdayNamed(last)
		if from < 0 || to < 0 {
			return nil, false
		}
		for i := range (to-from+7)%7 + 1 {
			days = append(days, Weekdays[(from+i)%7])
		}
	}
	return days, true
}

// weekdayNamed gives the place in Weekdays of a name of at least three letters, or -1.
func weekdayNamed(text string) int {
	text = strings.TrimSpace(text)
	for i := range Weekdays {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday((i+1)%7).String()), text) {
			return i
		}
	}
	return -1
}
