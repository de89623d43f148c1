// Package schedule computes the slots of an export from its cycle and zone.
package schedule

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that zones work on a machine that has none
)

var (
	zones sync.Map // name → *time.Location

	zoneName = regexp.MustCompile(`^[A-Z][A-Za-z0-9_+-]*(/[A-Za-z0-9_+-]+){0,2}$`)
	letters  = regexp.MustCompile(`[A-Za-z]+`)
)

// Zone finds an IANA time zone. The name's letter case need not be exact.
func Zone(name string) (zone *time.Location, ok bool) {
	if cached, ok := zones.Load(name); ok {
		return cached.(*time.Location), true
	}
	titled := letters.ReplaceAllStringFunc(name, func(word string) string {
		return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
	})
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		// "Local" would mean something else on each replica.
		if !zoneName.MatchString(spelling) || spelling == "Local" {
			continue
		}
		spelling = strings.Clone(spelling) // it is kept, and may be part of a large document
		if zone, err := time.LoadLocation(spelling); err == nil {
			zones.Store(spelling, zone)
			return zone, true
		}
	}
	return nil, false
}

// Wall gives the first instant at which the clocks of zone show, or have
// jumped past, the reading that clock has in UTC. time.Date leaves both the
// missing and the repeated hour undefined.
func Wall(clock time.Time, zone *time.Location) time.Time {
	// No zone is a day away from UTC, so the answer lies after this.
	period := clock.Add(-24 * time.Hour).In(zone)
	for {
		_, offset := period.Zone()
		_, end := period.ZoneBounds()
		instant := clock.Add(-time.Duration(offset) * time.Second)
		switch {
		case instant.Before(period):
			return period
		case end.IsZero() || instant.Before(end) || !end.After(period):
			return instant.In(zone)
		}
		period = end
	}
}

// Clock gives the reading of t's clock as a time in UTC, for calendar arithmetic.
func Clock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

var timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?([Zz]|[+-]\d\d(?::?\d\d)?)?)?$`)

// ParseTime reads an ISO 8601 date or time. One with no offset is in zone.
func ParseTime(text string, zone *time.Location) (t time.Time, ok bool) {
	parts := timePattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return time.Time{}, false
	}
	clock := parts[2] + parts[3]
	if len(clock) < len("00:00:00") {
		clock += "00:00:00"[len(clock):]
	}
	offset := strings.ToUpper(strings.ReplaceAll(parts[4], ":", ""))
	if len(offset) == len("+01") {
		offset += "00"
	}
	layout := "2006-01-02 15:04:05"
	if offset != "" {
		layout += "Z0700"
	}
	t, err := time.Parse(layout, parts[1]+" "+clock+offset)
	if err != nil {
		return time.Time{}, false
	}
	if offset == "" {
		t = Wall(t, zone)
	}
	// Later arithmetic must stay within the years that JSON and PostgreSQL carry.
	return t, t.Year() >= 1000 && t.Year() <= 9000
}

// Readings gives the first and the last instant that a reader in zone could take a
// clock's reading for. They differ in the hour that a clock change repeats or skips.
func Readings(clock time.Time, zone *time.Location) (first, last time.Time) {
	first = Wall(clock, zone)
	if !Clock(first).Equal(clock) {
		_, before := first.Add(-time.Second).Zone()
		return first, clock.Add(-time.Duration(before) * time.Second).In(zone)
	}
	if _, change := first.ZoneBounds(); !change.IsZero() {
		_, after := change.Zone()
		if again := clock.Add(-time.Duration(after) * time.Second); !again.Before(change) {
			return first, again.In(zone)
		}
	}
	return first, first
}

// Unmistakable gives the latest time up to t whose reading no reader can take for one after t.
func Unmistakable(t time.Time, zone *time.Location) time.Time {
	first, last := Readings(Clock(t.In(zone)), zone)
	if !last.After(t) {
		return t.In(zone)
	}
	_, change := first.ZoneBounds()
	repeated := last.Sub(first)
	return change.Add(-repeated - time.Second)
}
