package timetoken

import (
	"strings"
	"time"

	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Times are the moments of one run.
type Times struct {
	Zone                 *time.Location
	Execution, Scheduled time.Time
	// ScheduledClock is the clock reading that the slot stands for. It differs
	// from Scheduled's when the clocks jumped over it, and counting days back
	// from the later reading would leave a gap after the window before.
	ScheduledClock time.Time
	// LastExecution is zero on a first run.
	LastExecution time.Time
}

// Of gives the moment that a token counts back from.
func (times Times) Of(moment Moment) time.Time {
	switch {
	case moment == ScheduledTime:
		return times.Scheduled.In(times.Zone)
	case moment == LastExecution && times.LastExecution.IsZero():
		return model.Beginning
	case moment == LastExecution:
		return times.LastExecution.In(times.Zone)
	default:
		return times.Execution.In(times.Zone)
	}
}

// At gives the time that a token stands for, in the zone of the run.
func (times Times) At(token Token) time.Time {
	t := times.Of(token.Moment)
	if token.Amount == 0 || unitLengths[token.Unit] < day {
		return t.Add(-token.LookBack())
	}
	clock := schedule.Clock(t)
	if token.Moment == ScheduledTime && !times.ScheduledClock.IsZero() {
		clock = times.ScheduledClock
	}
	return showing(clock.Add(-token.LookBack()), t.Location())
}

// showing gives a time whose clock reads as clock does. A reading that the
// zone skipped gets the offset from before the jump.
func showing(clock time.Time, zone *time.Location) time.Time {
	t := schedule.Wall(clock, zone)
	if schedule.Clock(t).Equal(clock) {
		return t
	}
	_, offset := t.Add(-time.Second).Zone()
	return clock.Add(-time.Duration(offset) * time.Second).In(time.FixedZone("", offset))
}

// Replace gives text with each of its tokens replaced by what render returns.
func Replace(text string, tokens []Token, render func(Token) string) string {
	if len(tokens) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, token := range tokens {
		out.WriteString(text[done:token.Start])
		out.WriteString(render(token))
		done = token.End
	}
	return out.String() + text[done:]
}
