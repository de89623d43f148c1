package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

const steppedBack = "the database's clock has stepped back"

// followClock undoes what was done at times that now lie in the future. A run at such a time
// has read nothing of its period's end, and the slots up to then would never fall due.
func (q *Queue) followClock() {
	latest := q.Now.Add(export.ClockTolerance)
	for _, run := range q.Runs {
		if run.Open() {
			q.retime(run, latest)
		}
	}
	if trail, before, frontier, found := q.line.Trail.Undo(q.Now); found {
		q.interrupt("It was cancelled because " + steppedBack + ".")
		q.line.Trail = trail
		q.line.Rewind(frontier)
		q.recordMove(q.Export.Rewind(before, steppedBack))
	}
	if move := q.Export.DropFutureWatermark(q.Now); move != nil {
		q.overrule(move)
	}
	if q.Export.LastExecution.After(latest) || q.Export.Began.After(latest) {
		q.recordMove(q.Export.Rewind(q.Now, steppedBack))
	}
	if q.SlotsAfter.After(latest) {
		q.SlotsAfter = q.Now
	}
	if q.ExpectedSince.After(latest) {
		q.ExpectedSince = q.Now
		q.line.Former = nil // their periods are filled
	}
}

// retime mends an open run that has a time after the latest there can be.
func (q *Queue) retime(run Run, latest time.Time) {
	startedAhead := run.LastAttempt().StartedAt.After(latest)
	switch {
	case run.Status == api.Running && startedAhead, run.Trigger == api.BySchedule && run.ScheduledTime.After(latest):
		q.cancel(run, "It was cancelled because "+steppedBack+".")
	case run.CreatedAt.After(latest) && !run.movesState():
		q.close(run, api.Cancelled, "It was cancelled because "+steppedBack+".")
	case run.Status == api.Queued && run.CreatedAt.After(latest):
		run.CreatedAt = q.Now
		run.ScheduledTime = schedule.Earlier(run.ScheduledTime, q.Now)
		q.enqueue(run, 0)
	case run.Status == api.Queued && startedAhead && run.AvailableAt.After(schedule.Later(latest, run.ScheduledTime)):
		// Its retry would wait as long as the clock was ahead. A fill still waits for its period to end.
		q.enqueue(run, max(0, run.ScheduledTime.Sub(q.Now)))
	}
}

// followZone goes back to where the source's clocks stood, once the export's times are written in another zone.
func (q *Queue) followZone() {
	plan := q.Export.Plan
	if q.line.Zone == "" || q.line.Zone == plan.Zone.String() {
		return
	}
	former, known := schedule.Zone(q.line.Zone)
	q.line.Zone = plan.Zone.String()
	if !known || !plan.Windowed() {
		return
	}
	q.interrupt("The export's time zone was changed.")
	q.line.Widen(func(unread api.Range) api.Range { return plan.RezonedPeriod(unread, former) })
	if !q.line.Frontier.IsZero() {
		frontier := plan.Rezoned(q.line.Frontier, former)
		q.line.Rewind(frontier)
		q.line.PassOver(frontier)
	}
	if last := q.Export.LastExecution; !last.IsZero() && plan.SelectsBy(timetoken.LastExecution) {
		q.SlotsAfter = schedule.Later(q.SlotsAfter, last)
		q.recordMove(q.Export.Rewind(plan.Rezoned(last, former), "the time zone became "+plan.Zone.String()))
	}
}
