package instruction

import (
	"time"

	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// suffix renders a run's suffix. Where a clock change gives a slot the suffix
// of an earlier one, the later gets its UTC offset appended.
func (e *Export) suffix(run Run) string {
	t, times := e.Templates[0], e.times(run)
	suffix := e.render(t, times, verbatim)
	if e.Schedule.Step() == 0 {
		return suffix
	}
	// The change is near the slot, or near the moment that a token looks back to.
	moments := []time.Time{run.Scheduled}
	for _, token := range t.Tokens {
		moments = append(moments, run.Scheduled.Add(-token.LookBack()))
	}
	for _, moment := range moments {
		shift := clockShiftNear(moment, e.Zone)
		twin := run.Scheduled.Add(-shift)
		if shift == 0 || !e.Schedule.Has(twin) {
			continue
		}
		earlier := e.times(Run{Scheduled: twin, Execution: run.Execution.Add(-shift), LastExecution: e.Schedule.Before(twin)})
		if e.render(t, earlier, verbatim) == suffix && !e.repeatsAnyway(run, shift) {
			return suffix + run.Scheduled.In(e.Zone).Format("-0700")
		}
	}
	return suffix
}

// SuffixPattern gives the suffix with the format of each time value in its place.
func (e *Export) SuffixPattern() string {
	t := e.Templates[0]
	return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string { return "<" + string(token.FormatOr(e.Format())) + ">" })
}

// SuffixDate gives the time that a run's suffix spells out, or zero if it has no whole date.
func (e *Export) SuffixDate(run Run) time.Time {
	return timetoken.Dated(e.Templates[0].Tokens, e.Format(), e.times(run))
}

// repeatsAnyway reports a suffix so coarse, such as a date, that it would be
// the same as its twin's without any clock change.
func (e *Export) repeatsAnyway(run Run, shift time.Duration) bool {
	if len(e.Templates[0].Tokens) == 0 {
		return true
	}
	steady := func(back time.Duration) string {
		times := e.times(run)
		clock := schedule.Clock(run.Scheduled.In(e.Zone)).Add(-back)
		times.Zone, times.Scheduled, times.ScheduledClock, times.Execution, times.LastExecution = time.UTC, clock, clock, clock, clock
		return e.render(e.Templates[0], times, verbatim)
	}
	return steady(0) == steady(shift)
}

// clockShiftNear gives the size of a clock change within a day of t, or 0.
func clockShiftNear(t time.Time, zone *time.Location) time.Duration {
	const day = 24 * time.Hour
	_, before := t.Add(-day - time.Hour).In(zone).Zone()
	_, after := t.Add(day).In(zone).Zone()
	return (time.Duration(after-before) * time.Second).Abs()
}
