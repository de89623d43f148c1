package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// Limits on what can be queued for one export.
const (
	maxBackfill   = 10_000
	maxManualRuns = 100
)

// Request queues what a person asks for: a run now, a full load or a backfill.
// It gives the id of the run, or of the whole backfill.
func (q *Queue) Request(request api.RunRequest) (id string, runs []Run, err error) {
	if request.From == "" && request.To == "" {
		trigger := api.ByHand
		if request.Full {
			trigger = api.ByFullLoad
		}
		run, err := q.runNow(trigger)
		return run.ID, []Run{run}, err
	}
	if request.From == "" || request.To == "" || request.Full {
		return "", nil, model.Errorf(model.Invalid, api.CodeConflict, "A backfill takes both from and to, and a full load neither.")
	}
	from, to, err := schedule.ReadPeriod(request.From, request.To, q.Export.Plan.Zone)
	if err != nil {
		return "", nil, err
	}
	return q.backfill(from, schedule.Earlier(to, q.Now))
}

func (q *Queue) runNow(trigger api.Trigger) (Run, error) {
	waiting := 0
	for _, run := range q.openRuns() {
		// A second probe or discovery would only repeat one that is about to start.
		if q.Kind != api.KindExport && run.Status == api.Queued && q.mayStart(run.Trigger) {
			return run, nil
		}
		if run.urgency() == askedFor {
			waiting++
		}
	}
	if waiting >= maxManualRuns {
		return Run{}, model.Errorf(model.Conflict, api.CodeQueueFull,
			"%d runs of this export are already waiting. Check that its agent is running, or cancel some.", waiting)
	}
	return q.enqueue(q.newRun(trigger, q.Now), 0), nil
}

// backfill queues one run for each slot in [from, to).
func (q *Queue) backfill(from, to time.Time) (id string, runs []Run, err error) {
	if fault := q.backfillFault(); fault != "" {
		return "", nil, model.Errorf(model.Invalid, api.CodeNoBackfill, "%s", fault)
	}
	slots := q.Export.Plan.Schedule
	count := slots.Count(from, to)
	if count == 0 {
		return "", nil, model.ErrorAt(model.Invalid, "/from", api.CodeNoSlots,
			"The schedule has no past slot in this period. Widen it, or give the export a scheduleCycle.")
	}
	if count > maxBackfill {
		return "", nil, model.ErrorAt(model.Invalid, "/to", api.CodeTooMany,
			"The period has %d slots, and a backfill takes at most %d. Split it.", count, maxBackfill)
	}
	id = newID(q.Now)
	for slot := slots.AtOrAfter(from); slot.Before(to); slot = slots.After(slot) {
		run := q.newRun(api.ByBackfill, slot.UTC())
		run.Backfill = id
		run.Slot = slot.UTC()
		runs = append(runs, q.enqueue(run, 0))
	}
	return id, runs, nil
}

// backfillFault says why the export cannot be backfilled, or gives "".
func (q *Queue) backfillFault() string {
	switch plan := q.Export.Plan; {
	case plan.Operator.Queue:
		return "A queue keeps no past to read again, so it cannot be backfilled."
	case plan.EnableCDC == 1:
		return "With enableCDC, a backfill would replace the agent's baseline with old data. Ask for a full load instead."
	case plan.Operator.Type == api.TypeFile && plan.FilterCondition["delete"] == "true":
		return "With delete, a backfill would remove files that it was not meant to take. Turn delete off first."
	case !plan.SelectsBy(timetoken.ScheduledTime, timetoken.LastExecution):
		return "Nothing but the suffix depends on the slot, so every run of a backfill would read the same data. Ask for a full load instead."
	default:
		return ""
	}
}

// Retry gives a run that has not succeeded a fresh set of attempts, starting now.
func (q *Queue) Retry(run Run) (Run, error) {
	if fault := q.retryFault(run); fault != "" {
		return run, model.Errorf(model.Conflict, api.CodeNoRetry, "%s", fault)
	}
	run.Forgiven = run.LastAttempt().Attempt
	run.Note = ""
	return q.enqueue(run, 0), nil
}

// retryFault says why a run cannot be retried, or gives "".
func (q *Queue) retryFault(run Run) string {
	deletedSince := run.Generation != q.Generation
	switch {
	case run.Status == api.Running || run.Status == api.Succeeded:
		return "This run is " + string(run.Status) + ", so there is nothing to retry. To read again, ask for a new run."
	case deletedSince && q.Kind == api.KindExport:
		return "This run's export has been deleted since."
	case deletedSince:
		return "This run's connection has been deleted since."
	case q.isOvertaken(run):
		return "A later run has moved the state past this one, and has read its data. To read that again, rewind the watermark or backfill."
	case run.Trigger == api.ByReport:
		return "An agent with its own clock reported this run, and AME cannot hand it out."
	case run.Trigger == api.ByBackfill:
		return q.backfillFault()
	default:
		return ""
	}
}

// Cancel ends the run with an id, or what is left of the backfill with it, for which
// the snapshot must have all open runs. Cancelling a run again gives none, and no error.
func (q *Queue) Cancel(id, actor string) ([]Run, error) {
	var cancelled []Run
	for _, run := range q.openRuns() {
		if run.ID == id || run.Backfill == id {
			cancelled = append(cancelled, q.cancel(run, "Cancelled by "+actor+"."))
		}
	}
	if run, _ := q.Run(id); len(cancelled) == 0 && run.Status != api.Cancelled {
		return nil, model.Errorf(model.Conflict, api.CodeEnded, "This has already ended, so there is nothing to cancel.")
	}
	return cancelled, nil
}

// cancel ends an open run. Its agent, if it has one, learns so at its next heartbeat.
func (q *Queue) cancel(run Run, note string) Run {
	if run.Status == api.Running {
		run = q.endAttempt(run, api.Cancelled, "")
	}
	return q.close(run, api.Cancelled, note)
}
