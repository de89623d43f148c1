package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// turn is something that a claim could take: a queued run, or else the next slot.
type turn struct {
	urgency urgency
	// from is when it may start.
	from time.Time
	// run is nil for a slot.
	run *Run
}

// nextTurn gives the most urgent turn that is due, or else the one that falls due first.
func (q *Queue) nextTurn() (next turn, found bool) {
	for _, candidate := range q.turns() {
		if !candidate.from.After(q.Now) {
			return candidate, true
		}
		if !found || candidate.from.Before(next.from) {
			next = candidate
			found = true
		}
	}
	return next, found
}

// turns lists what may start now or later, the most urgent first.
func (q *Queue) turns() []turn {
	open := q.openRuns()
	blocker := slices.IndexFunc(open, Run.BlocksLaterSlots)
	var turns []turn
	for i, run := range open {
		blocked := blocker >= 0 && i != blocker && run.movesState()
		if run.Status == api.Queued && !blocked && q.mayStart(run.Trigger) {
			turns = append(turns, turn{urgency: run.urgency(), from: run.AvailableAt, run: &open[i]})
		}
	}
	slot := q.nextSlot()
	if _, waits := q.awaited(slot); !slot.IsZero() && !waits && blocker < 0 && q.mayStart(api.BySchedule) {
		turns = append(turns, turn{urgency: newSlot, from: slot})
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.urgency, b.urgency) })
	return turns
}

// mayStart reports whether a pause or a hold lets a run start. A paused system
// still runs the probes and discoveries that a person asks for, so that it can be
// repaired and tested before it is resumed.
func (q *Queue) mayStart(trigger api.Trigger) bool {
	if q.Kind != api.KindExport {
		return !q.System.Paused || trigger == api.ByHand
	}
	return !q.isPaused() && !q.Export.Hold.Active()
}

func (q *Queue) isPaused() bool { return q.System.Paused || q.Export.Paused }

// nextSlot gives the oldest slot that has not become a run, or zero.
func (q *Queue) nextSlot() time.Time {
	switch {
	case q.Export.Exists():
		return q.exportSlot()
	case q.Kind == api.KindDiscover && q.System.Refresh > 0:
		return schedule.Later(q.SlotsAfter, model.Beginning).Add(q.System.Refresh)
	default:
		return time.Time{}
	}
}

func (q *Queue) dueAt() time.Time {
	if live, found := q.live(); found {
		return q.attemptEnd(live)
	}
	next, found := q.nextTurn()
	dueNow := found && !next.from.After(q.Now)
	if !dueNow && q.mayHaveUnseenTurn() {
		return q.Now // too early is harmless: the next claim loads more runs, and looks again
	}
	return next.from
}

// mayHaveUnseenTurn reports whether the few backfill runs in the snapshot have been
// used, so that one which is not in it may be the next.
func (q *Queue) mayHaveUnseenTurn() bool {
	used := q.RunsChanged || len(q.changed) > 0
	return used && q.OpenRuns > len(q.openRuns()) && q.mayStart(api.ByBackfill)
}

func (q *Queue) needs() model.Features {
	if q.Export.Exists() {
		return q.Export.Plan.Needs() | q.System.Needs
	}
	return model.FeaturesNamed(string(q.Kind)) | q.System.Needs
}

// tidy ends the attempts whose time is up, and closes runs that can no longer be of use.
func (q *Queue) tidy() {
	for _, run := range q.Runs {
		if run.Status == api.Running && !q.isLeased(run) {
			run = q.endUnreported(run)
		}
		if !q.Export.Exists() || !run.Open() || run.Status == api.Running {
			continue
		}
		switch {
		case len(run.Attempts) > 0 && q.isOvertaken(run):
			q.close(run, api.Cancelled, "A later run has read this one's data.")
		case run.Trigger == api.ByBackfill && q.rereadFault(run) != "":
			q.close(run, api.Cancelled, q.rereadFault(run))
		case run.BlocksLaterSlots() && !q.Export.Plan.CatchesUpAll():
			run.Holds = false
			q.put(run)
		}
	}
}

// isOvertaken reports whether a run would read from a state that has moved past it.
func (q *Queue) isOvertaken(run Run) bool {
	if !q.Export.Exists() || !q.Export.Plan.ReadsState() {
		return false
	}
	if !run.movesState() || run.Trigger == api.ByFullLoad {
		return false // these do not start from the state
	}
	return !q.Export.LastExecution.Before(run.ScheduledTime)
}
