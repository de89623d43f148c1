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
	suffix := e.renderSuffix(times)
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
		if e.renderSuffix(earlier) == suffix && !e.repeatsAnyway(run, shift) {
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

// SuffixSince gives a time before which no run can have been given the suffix that a run has.
func (e *Export) SuffixSince(run Run) time.Time {
	if e.SuffixDate(run).IsZero() {
		return time.Time{}
	}
	times := e.times(run)
	var since time.Time
	for _, token := range e.Templates[0].Tokens {
		if grain := token.FormatOr(e.Format()).Grain(); grain != timetoken.NoGrain {
			clock := schedule.Clock(times.At(token))
			since = schedule.Later(since, times.Of(token.Moment).Add(-clock.Sub(grain.Floor(clock))))
		}
	}
	return since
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
		return e.renderSuffix(times)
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

func (e *Export) renderSuffix(times timetoken.Times) string {
	t := e.Templates[0]
	return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string { return token.FormatOr(e.Format()).Render(times.At(token)) })
}

// MaxFileNameStem leaves room, in 255 bytes, for the extension and for what tells two attempts apart.
const MaxFileNameStem = 220

// NameTooLong reports whether the alias and the suffix together exceed MaxFileNameStem.
func (e *Export) NameTooLong() bool {
	t := e.Templates[0]
	example := timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string { return token.FormatOr(e.Format()).Example() })
	return len(e.Alias)+len(example) > MaxFileNameStem
}
