// Package coverage keeps account of the periods that an export has read, and of
// those between them that it has not. It does no I/O.
package coverage

import (
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/schedule"
)

// These bound a ledger, which is written with every run.
const (
	// mostRanges are kept, the newest. There are many only where gaps are allowed or dismissed.
	mostRanges = 100
	// Beyond mostHoles, the oldest two become one.
	mostHoles = 200
)

// Ledger is stored as JSON, so the names of its fields are a stored format. Up to Frontier,
// every moment since the first period is in a range, in a hole, or was passed over on purpose.
type Ledger struct {
	// Ranges and Holes are in order, and no two of them overlap.
	Ranges   []api.Range `json:"ranges,omitempty"`
	Holes    []Hole      `json:"holes,omitempty"`
	Frontier time.Time   `json:"frontier,omitzero"`
	// Numbered counts the holes so far, so that no number is given twice.
	Numbered int64 `json:"numbered,omitzero"`
}

// Hole is a period that has not been read.
type Hole struct {
	api.Range
	Number int64 `json:"number"`
	// Cause is set for a gap: a hole that AME could not fill.
	Cause string `json:"cause,omitzero"`
	// Filling is set while AME is to read it. A gap that a person has asked for again has both.
	Filling bool `json:"filling,omitzero"`
}

// Overlap gives the time that two periods have in common, which may be empty.
func Overlap(a, b api.Range) api.Range {
	return api.Range{From: schedule.Later(a.From, b.From), To: schedule.Earlier(a.To, b.To)}
}

// without gives the parts of a period that lie before and after another.
func without(period, other api.Range) (parts []api.Range) {
	if Overlap(period, other).Empty() {
		return []api.Range{period}
	}
	for _, part := range []api.Range{{From: period.From, To: other.From}, {From: other.To, To: period.To}} {
		if !part.Empty() {
			parts = append(parts, part)
		}
	}
	return parts
}

// Add records a period that was read.
func (l *Ledger) Add(read api.Range) {
	if read.Empty() {
		return
	}
	l.dropHoles(read)
	merged := read
	l.Ranges = slices.DeleteFunc(l.Ranges, func(other api.Range) bool {
		meets := !other.From.After(read.To) && !other.To.Before(read.From)
		if meets {
			merged = api.Range{From: schedule.Earlier(merged.From, other.From), To: schedule.Later(merged.To, other.To)}
		}
		return meets
	})
	l.Ranges = append(l.Ranges, merged)
	slices.SortFunc(l.Ranges, func(a, b api.Range) int { return a.From.Compare(b.From) })
	l.Ranges = l.Ranges[max(0, len(l.Ranges)-mostRanges):]
}

// Reach moves the frontier up to a time. What it passes that was not read is to be filled.
func (l *Ledger) Reach(t time.Time) {
	if !l.Frontier.IsZero() {
		for _, part := range l.unaccounted(api.Range{From: l.Frontier, To: t}) {
			l.insert(Hole{Range: part, Filling: true})
		}
	}
	l.PassOver(t)
}

// PassOver moves the frontier up to a time, and keeps no account of what it passes.
func (l *Ledger) PassOver(t time.Time) { l.Frontier = schedule.Later(l.Frontier, t) }

// unaccounted gives the parts of a period that are in no range and no hole.
func (l *Ledger) unaccounted(period api.Range) []api.Range {
	if period.Empty() {
		return nil
	}
	known := slices.Clone(l.Ranges)
	for _, hole := range l.Holes {
		known = append(known, hole.Range)
	}
	parts := []api.Range{period}
	for _, other := range known {
		var left []api.Range
		for _, part := range parts {
			left = append(left, without(part, other)...)
		}
		parts = left
	}
	return parts
}

// insert adds a hole, and joins it to a like one that it meets. One with no number gets the next.
func (l *Ledger) insert(hole Hole) {
	l.Holes = slices.DeleteFunc(l.Holes, func(other Hole) bool {
		joins := other.Cause == hole.Cause && other.Filling == hole.Filling && (other.To.Equal(hole.From) || other.From.Equal(hole.To))
		if joins {
			hole.Range = api.Range{From: schedule.Earlier(hole.From, other.From), To: schedule.Later(hole.To, other.To)}
			hole.Number = other.Number
		}
		return joins
	})
	if hole.Number == 0 {
		l.Numbered++
		hole.Number = l.Numbered
	}
	l.Holes = append(l.Holes, hole)
	slices.SortFunc(l.Holes, func(a, b Hole) int { return a.From.Compare(b.From) })
	if len(l.Holes) > mostHoles {
		l.joinOldest()
	}
}

// joinOldest makes one gap of the two oldest holes and of what was read between them.
func (l *Ledger) joinOldest() {
	l.Holes[1].From = l.Holes[0].From
	l.Holes[1].Cause = "This stands for several gaps, with some time between them that was read."
	l.Holes = l.Holes[1:]
	l.dropRanges(l.Holes[0].Range)
}

// dropHoles takes a period out of the holes, and gives the parts that it took.
func (l *Ledger) dropHoles(period api.Range) (taken []Hole) {
	var left []Hole
	for _, hole := range l.Holes {
		number := hole.Number
		for _, part := range without(hole.Range, period) {
			if number == 0 {
				l.Numbered++
				number = l.Numbered
			}
			left = append(left, Hole{Range: part, Number: number, Cause: hole.Cause, Filling: hole.Filling})
			number = 0
		}
		if common := Overlap(hole.Range, period); !common.Empty() {
			taken = append(taken, Hole{Range: common, Number: number, Cause: hole.Cause, Filling: hole.Filling})
		}
	}
	l.Holes = left
	return taken
}

func (l *Ledger) dropRanges(period api.Range) {
	var left []api.Range
	for _, read := range l.Ranges {
		left = append(left, without(read, period)...)
	}
	l.Ranges = left
}

// Always is all of time.
var Always = api.Range{To: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)}

// GiveUp makes a gap of what is to be filled within a period.
func (l *Ledger) GiveUp(period api.Range, cause string) {
	for _, part := range l.dropHoles(period) {
		if part.Filling {
			part.Filling = false
			part.Cause = cause
		}
		l.insert(part)
	}
}

// Reopen has the gaps within a period filled after all, and reports whether there are any.
func (l *Ledger) Reopen(period api.Range) bool {
	parts := l.dropHoles(period)
	for _, part := range parts {
		part.Filling = true
		l.insert(part)
	}
	return len(parts) > 0
}

// Widen gives each hole a period that holds its present one.
func (l *Ledger) Widen(wider func(api.Range) api.Range) {
	for _, hole := range slices.Clone(l.Holes) {
		for _, added := range without(wider(hole.Range), hole.Range) {
			l.dropRanges(added)
			for _, part := range l.unaccounted(added) {
				l.insert(Hole{Range: part, Cause: hole.Cause, Filling: hole.Filling})
			}
		}
	}
}

// StopFilling forgets the holes that are no gaps.
func (l *Ledger) StopFilling() {
	l.Holes = slices.DeleteFunc(l.Holes, func(hole Hole) bool { return hole.Cause == "" })
}

// Dismiss forgets the gap with a number.
func (l *Ledger) Dismiss(number int64) (gap Hole, found bool) {
	i := slices.IndexFunc(l.Holes, func(hole Hole) bool { return hole.Number == number && hole.Cause != "" })
	if i < 0 {
		return gap, false
	}
	gap = l.Holes[i]
	l.Holes = slices.Delete(l.Holes, i, i+1)
	return gap, true
}

// Rewind takes back all that was recorded after a time.
func (l *Ledger) Rewind(t time.Time) {
	after := api.Range{From: t, To: Always.To}
	l.dropHoles(after)
	l.dropRanges(after)
	l.Frontier = schedule.Earlier(l.Frontier, t)
}

// ToFill gives the oldest hole that is to be filled and has some time within a period.
func (l *Ledger) ToFill(within api.Range) (api.Range, bool) {
	for _, hole := range l.Holes {
		if hole.Filling && !Overlap(hole.Range, within).Empty() {
			return hole.Range, true
		}
	}
	return api.Range{}, false
}

// HasGaps reports whether some hole is a gap.
func (l *Ledger) HasGaps() bool {
	return slices.ContainsFunc(l.Holes, func(hole Hole) bool { return hole.Cause != "" })
}
