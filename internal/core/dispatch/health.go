package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/schedule"
)

const (
	// Grace is how long after its slot a run may start and still be on time.
	Grace = 15 * time.Minute
	// missedAfter is when an unstarted slot is missed, if the next has not come first.
	missedAfter = 6 * time.Hour
)

// Stopped says what keeps the export's slots from running until a person acts, or gives "".
func (q *Queue) Stopped() api.Health {
	blocksForGood := func(run Run) bool { return run.Status == api.Failed && run.BlocksLaterSlots() }
	switch {
	case q.isPaused():
		return api.HealthPaused
	case q.Export.Hold.Active():
		return api.HealthHeld
	case slices.ContainsFunc(q.Runs, blocksForGood):
		return api.HealthFailed
	default:
		return ""
	}
}

func (q *Queue) health() api.Health {
	switch {
	case !q.Export.Exists():
		return ""
	case q.line.HasGaps() && q.Outcome != api.HealthFailed:
		return cmp.Or(q.Stopped(), api.HealthGap)
	case q.NextSlot.IsZero():
		return cmp.Or(q.Stopped(), q.Outcome, api.HealthUnscheduled)
	default:
		return cmp.Or(q.Stopped(), q.Outcome, api.HealthOnTime)
	}
}

// recordOutcome keeps how the export's last run went. A backfill, a fill or a cancelled run says nothing of that.
func (q *Queue) recordOutcome(ended Run) {
	switch {
	case !q.Export.Exists(), !ended.movesState(), ended.Status == api.Cancelled:
	case ended.Status == api.Failed:
		q.Outcome = api.HealthFailed
	case ended.Late:
		q.Outcome = api.HealthLate
	default:
		q.Outcome = api.HealthOnTime
	}
}

func (q *Queue) isLate(slot time.Time) bool {
	if slot.IsZero() {
		return false
	}
	lateFrom := schedule.Earlier(slot.Add(Grace), missedAt(q.Export.Plan, slot))
	return !q.Now.Before(lateFrom)
}

// missedAt gives the time from which a slot that has not started counts as missed.
func missedAt(plan *instruction.Export, slot time.Time) time.Time {
	latest := slot.Add(missedAfter)
	return schedule.Earlier(cmp.Or(plan.Schedule.After(slot).UTC(), latest), latest)
}

// CompleteTally adds the slots in [from, to) that have no run to a tally of those that have one.
func (p Progress) CompleteTally(plan *instruction.Export, tally api.Tally, from, to, now time.Time) api.Tally {
	withRun := tally.OnTime + tally.Late + tally.Failed + tally.Cancelled + tally.Pending
	tally.Expected = max(plan.Schedule.Count(from, to), withRun)
	withoutRun := tally.Expected - withRun
	waiting := min(p.waitingSlots(plan, from, to, now), withoutRun)
	tally.Pending += waiting
	tally.Missed = withoutRun - waiting
	return tally
}

// waitingSlots counts the slots in [from, to) that have no run yet and are not missed.
func (p Progress) waitingSlots(plan *instruction.Export, from, to, now time.Time) int64 {
	if p.NextSlot.IsZero() {
		return 0
	}
	firstUnstarted := schedule.Later(from, p.NextSlot)
	if p.Health == api.HealthPaused {
		return plan.Schedule.Count(firstUnstarted, to)
	}
	newest := plan.Schedule.AtOrBefore(now)
	inPeriod := !newest.Before(firstUnstarted) && newest.Before(to)
	if inPeriod && now.Before(missedAt(plan, newest)) {
		return 1
	}
	return 0
}
