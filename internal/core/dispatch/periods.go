package dispatch

import (
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/coverage"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// mostFills is how many runs AME queues by itself for one hole.
const mostFills = 10_000

// Why a hole became a gap.
const (
	causeOwnClock  = "An agent with its own clock went past it, and AME cannot hand that agent a run."
	causeFailed    = "The run that was to fill it failed."
	causeRedefined = "The definition has changed, and no longer shows how to read it."
	causeTooLong   = "Filling it would take more than 10,000 runs."
)

// beginLedger starts the account of an export that has a LASTEXECUTION and none yet. It
// takes the export to have read, with some plan, what a run at that time would have.
func (q *Queue) beginLedger(plan *instruction.Export) {
	if plan == nil || !plan.Windowed() {
		return
	}
	if last := q.Export.LastExecution; q.line.Frontier.IsZero() && !last.IsZero() {
		q.line.Frontier = plan.Period(instruction.Run{Scheduled: last, Execution: last, AsWritten: true}).To
	}
	if q.line.Zone == "" && !q.Export.LastExecution.IsZero() {
		q.line.Zone = plan.Zone.String()
	}
}

// account records the period of a run that moves the state on from a LASTEXECUTION.
func (q *Queue) account(period api.Range, lastExecution time.Time) {
	plan := q.Export.Plan
	if !plan.DependsOnClock() {
		return
	}
	q.markTrail(period, lastExecution)
	if !plan.AllowsGaps() {
		q.line.Reach(period.From)
	}
	q.line.Add(period)
	q.line.PassOver(period.To)
}

// markTrail notes what to go back to, should the clock turn out to have been ahead for the run that has read a period.
func (q *Queue) markTrail(period api.Range, lastExecution time.Time) {
	before := q.line.Frontier
	// The frontier may have been moved ahead of a hole that this period lies in.
	if before.IsZero() || !period.Empty() && period.From.Before(before) && !q.Export.Plan.Stretches() {
		before = period.From
	}
	q.line.Zone = q.Export.Plan.Zone.String()
	q.line.Trail = q.line.Trail.With(q.Now, lastExecution, before)
}

// accountAside records what a backfill or a fill has read. What a fill should have read and did not, no other would.
func (q *Queue) accountAside(run Run) {
	if !run.Range.Empty() {
		q.markTrail(run.Range, q.Export.LastExecution)
		// A fill's overlap must not close a hole before it, which needs an overlap of its own.
		q.line.Add(api.Range{From: schedule.Later(run.Range.From, run.Fill.From), To: run.Range.To})
	}
	hasReadItsStart := !run.Range.From.After(run.Fill.From) && run.Range.To.After(run.Fill.From)
	if run.Trigger == api.ByFill && !hasReadItsStart {
		q.line.GiveUp(run.Fill, causeRedefined)
	}
}

// giveUpPeriod makes a gap of what only a run that a person has cancelled would have read.
func (q *Queue) giveUpPeriod(run Run, cause string) {
	if hole, found := q.line.ToFill(run.Fill); found {
		q.line.GiveUp(hole, cause)
	}
	plan := q.Export.Plan
	if plan == nil || run.Trigger != api.BySchedule {
		return
	}
	period := plan.Period(q.nominalRun(run))
	if period.Empty() || plan.Stretches() || plan.AllowsGaps() {
		return
	}
	q.beginLedger(plan)
	q.line.Zone = plan.Zone.String()
	q.line.Reach(period.From)
	q.line.Reach(period.To)
	q.line.GiveUp(period, cause)
}

// nominalRun is what a run would be resolved against if it started on time.
func (q *Queue) nominalRun(run Run) instruction.Run {
	return instruction.Run{Scheduled: run.ScheduledTime, Execution: run.ScheduledTime, LastExecution: q.Export.LastExecution, Frontier: q.line.Frontier}
}

// planFills finds the periods that no slot will read, and keeps a run queued for the oldest.
func (q *Queue) planFills() {
	plan := q.Export.Plan
	q.beginLedger(plan)
	switch {
	case !plan.ReadsPeriods():
		q.line.GiveUp(coverage.Always, causeRedefined)
		q.line.Frontier = time.Time{}
	case plan.AllowsGaps():
		q.line.StopFilling()
	default:
		q.lookAhead()
	}
	waiting := false
	for _, run := range q.Runs {
		if run.Trigger != api.ByFill || !run.Open() {
			continue
		}
		if _, needed := q.line.ToFill(run.Fill); needed || run.Status == api.Running {
			waiting = true
		} else {
			q.close(run, api.Cancelled, "Its period no longer needs to be read.")
		}
	}
	if !waiting {
		q.queueFill()
	}
}

// lookAhead finds a hole before the next slot's period, so that its fill need not wait for that slot.
func (q *Queue) lookAhead() {
	if q.line.Frontier.IsZero() || q.line.OwnClock || q.Export.Plan.Stretches() {
		return
	}
	slot := q.nextSlot()
	if slot.IsZero() || slices.ContainsFunc(q.Runs, func(run Run) bool { return run.Open() && run.movesState() }) {
		return
	}
	q.line.Reach(q.Export.Plan.Period(q.nominalRun(Run{Run: api.Run{ScheduledTime: slot}})).From)
}

func (q *Queue) queueFill() {
	hole, found := q.line.ToFill(coverage.Always)
	for found && q.Export.Plan.FillsFor(hole) > mostFills {
		q.line.GiveUp(hole, causeTooLong)
		hole, found = q.line.ToFill(coverage.Always)
	}
	if !found {
		return
	}
	part, ready := q.Export.Plan.FirstFill(hole)
	run := q.newRun(api.ByFill, ready)
	run.Fill = part
	run.Range = part
	q.enqueue(run, max(0, ready.Sub(q.Now)))
}

// fillNow gives the period that a fill is to read, now that it starts. Other runs may have read some of it.
func (q *Queue) fillNow(run Run) api.Range {
	hole, found := q.line.ToFill(run.Fill)
	if !found {
		return run.Fill
	}
	part, _ := q.Export.Plan.FirstFill(coverage.Overlap(hole, run.Fill))
	return part
}

// DismissGap forgets the gap with a number, and gives its period.
func (q *Queue) DismissGap(number int64) (api.Gap, error) {
	hole, found := q.line.Dismiss(number)
	if !found || !q.Export.Exists() {
		return api.Gap{}, ErrNoGap
	}
	return api.Gap{Range: hole.Range, Cause: hole.Cause}, nil
}

// ErrNoGap is for an id that no gap has.
var ErrNoGap = model.Errorf(model.NotFound, api.CodeNotFound, "There is no gap with this id. It may have been read or dismissed; the export's coverage lists those that are left.")
