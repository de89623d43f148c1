package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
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

// settleHealth works out the export's state, and when the clock will change that.
func (q *Queue) settleHealth() {
	q.LateAt = time.Time{}
	q.MissedAt = time.Time{}
	q.Health = ""
	if !q.Export.Exists() {
		return
	}
	q.Alerts.Stuck = q.stuckRun()
	q.followExpectation()
	if q.Stopped() == "" && !q.NextSlot.IsZero() {
		q.LateAt = q.lateAt(q.NextSlot)
		q.MissedAt = q.missedAt(q.NextSlot)
	}
	if q.Health = q.health(); q.Health == api.HealthMissed {
		q.LateAt = time.Time{}
	}
	q.noteTroubles()
}

func (q *Queue) health() api.Health {
	switch {
	case q.Stopped() != "":
		return q.Stopped()
	case q.isMissed():
		return api.HealthMissed
	case slices.ContainsFunc(q.Runs, Run.awaitsRetry):
		return api.HealthRetrying
	case q.Outcome == api.HealthFailed:
		return api.HealthFailed
	case q.line.HasGaps():
		return api.HealthGap
	case q.isStalled():
		return api.HealthStalled
	case q.NextSlot.IsZero():
		return cmp.Or(q.Outcome, api.HealthUnscheduled)
	default:
		return cmp.Or(q.Outcome, api.HealthOnTime)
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

func (q *Queue) isLate(slot time.Time) bool { return !slot.IsZero() && !q.Now.Before(q.lateAt(slot)) }

// lateAt gives the time from which a slot that starts is late. Time in a blackout does not count.
func (s *Snapshot) lateAt(slot time.Time) time.Time {
	return s.System.Blackouts.AddOpenTime(slot, min(Grace, s.patience(slot)))
}

// missedAt gives the time from which a slot that has not started counts as missed.
func (s *Snapshot) missedAt(slot time.Time) time.Time {
	return s.System.Blackouts.AddOpenTime(slot, s.patience(slot))
}

// patience is how long a slot may wait before it is missed.
func (s *Snapshot) patience(slot time.Time) time.Duration {
	return earliest(s.Export.Plan.Schedule.After(slot), slot.Add(missedAfter)).Sub(slot)
}
