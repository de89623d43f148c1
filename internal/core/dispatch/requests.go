package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/syntax/watermark"
)

// Limits on what can be queued for one export.
const (
	maxBackfill   = 10_000
	maxManualRuns = 100
)

// Request queues what a person asks for: a run now, a full load, a backfill or a range
// of rows. It gives the id of the run, or of the whole backfill.
func (q *Queue) Request(request api.RunRequest) (id string, runs []Run, err error) {
	var run Run
	switch {
	case request.FromFilterValue != "" || request.ToFilterValue != "":
		run, err = q.reread(request)
	case request.From != "" || request.To != "":
		return q.requestBackfill(request)
	case !request.Full:
		run, err = q.runNow(api.ByHand)
	default:
		if err := q.Export.CheckRestartable(); err != nil {
			return "", nil, err
		}
		run, err = q.runNow(api.ByFullLoad)
	}
	return run.ID, []Run{run}, err
}

// Join is Request for an agent, which asks for a run now at each change that it sees. It gives the one that is queued, if there is one.
func (q *Queue) Join(request api.RunRequest) (id string, runs []Run, err error) {
	for _, run := range q.openRuns() {
		if run.Status == api.Queued && run.urgency() == askedFor {
			run.ScheduledTime = q.Now // its window must have what this request is about
			q.put(run)
			return run.ID, []Run{run}, nil
		}
	}
	return q.Request(request)
}

// reread queues a run for the rows above one value, up to and with another.
func (q *Queue) reread(request api.RunRequest) (Run, error) {
	if request.FromFilterValue == "" || request.ToFilterValue == "" || request.From != "" || request.To != "" || request.Full {
		return Run{}, model.Errorf(model.Invalid, api.CodeConflict, "A range of rows takes both fromFilterValue and toFilterValue, and no other field.")
	}
	if fault := q.rangeFault(); fault != "" {
		return Run{}, model.ErrorAt(model.Invalid, "/fromFilterValue", api.CodeNoBackfill, "%s", fault)
	}
	plan := q.Export.Plan
	var report model.Report
	run := q.newRun(api.ByBackfill, q.Now)
	run.FromFilterValue = q.readRangeValue(request.FromFilterValue, "fromFilterValue", &report)
	run.ToFilterValue = q.readRangeValue(request.ToFilterValue, "toFilterValue", &report)
	if err := report.Err(); err != nil {
		return Run{}, err
	}
	if plan.WatermarkType().Compare(run.ToFilterValue, run.FromFilterValue, plan.Zone) <= 0 {
		return Run{}, model.ErrorAt(model.Invalid, "/toFilterValue", api.CodeInvalid, "The range starts above fromFilterValue, so toFilterValue must be higher.")
	}
	run.Backfill = run.ID
	return q.enqueue(run, 0), nil
}

// readRangeValue reads one end of a range. The watermark shows whether the column has offsets: one without would pass over them.
func (q *Queue) readRangeValue(text, field string, report *model.Report) string {
	plan, mark := q.Export.Plan, q.Export.Watermark
	value := export.ReadFilterValue(plan, text, field, report)
	if plan.WatermarkType() == watermark.Timestamp && mark != "" && watermark.HasOffset(value) && !watermark.HasOffset(mark) {
		report.Fail("/"+field, api.CodeInvalid, "%s has a UTC offset, and the column's times have none. Write it as they are written: in %s that is %s.",
			field, plan.Zone, watermark.WithoutOffset(value, plan.Zone))
	}
	return value
}

// rangeFault says why a range of the export's rows cannot be read again, or gives "".
func (q *Queue) rangeFault() string {
	switch plan := q.Export.Plan; {
	case plan.HasCursor():
		return "A request has no place for the end of a range. Set the watermark back instead."
	case plan.Mode() != api.SyncIncremental:
		return "Only an export that reads by a filterColumn has a range of rows. Ask for a backfill or a full load."
	case plan.SQLOverride != "" && !plan.ComparesWatermark():
		return "sqlOverride has no condition such as id > [__LASTFILTERVALUE__] to give a range. Set the watermark back instead."
	case plan.RowCap().Present:
		return "The limit in sqlOverride would cut a range short. Set the watermark back instead."
	default:
		return ""
	}
}

// rereadFault says why a run of a backfill, or of a range, can no longer be written, or gives "".
func (q *Queue) rereadFault(run Run) string {
	if run.ToFilterValue == "" {
		return q.backfillFault()
	}
	for _, value := range []string{run.FromFilterValue, run.ToFilterValue} {
		if tidied, _ := q.Export.Plan.WatermarkType().Tidy(value); tidied != value {
			return "The filter's type has changed since this range was asked for."
		}
	}
	return q.rangeFault()
}

func (q *Queue) requestBackfill(request api.RunRequest) (id string, runs []Run, err error) {
	if request.From == "" || request.To == "" || request.Full {
		return "", nil, model.Errorf(model.Invalid, api.CodeConflict, "A backfill takes both from and to, and a full load neither.")
	}
	from, to, err := schedule.ReadPeriod(request.From, request.To, q.Export.Plan.Zone)
	if err != nil {
		return "", nil, err
	}
	// A slot reads the time before it, so the slots of a gap's period may not cover the gap.
	// For a period that is all gap, fills do alone.
	period := api.Range{From: from, To: to}
	hasGaps := q.Export.Plan.ReadsPeriods() && q.line.Reopen(period)
	if hole, _ := q.line.ToFill(period); !hasGaps || hole.From.After(from) || hole.To.Before(to) {
		id, runs, err = q.backfill(from, schedule.Earlier(to, q.Now))
		if err == nil || !hasGaps {
			return id, runs, err
		}
	}
	q.planFills()
	for _, run := range q.openRuns() {
		if run.Trigger == api.ByFill {
			return run.ID, []Run{run}, nil
		}
	}
	return "", nil, err
}

func (q *Queue) runNow(trigger api.Trigger) (Run, error) {
	waiting := 0
	for _, run := range q.openRuns() {
		// A second probe or discovery would only repeat one that is about to start.
		if q.Kind != api.KindExport && run.Status == api.Queued && q.mayStart(run.Trigger) {
			if run.awaitsRetry() {
				return q.Retry(run) // whoever asks may have mended what it failed on
			}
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
	case !plan.SelectsBy(timetoken.ScheduledTime, timetoken.LastExecution) && !plan.ReadsPeriods():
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
	if run.Trigger == api.ByFill && !q.line.Reopen(run.Fill) {
		return run, model.Errorf(model.Conflict, api.CodeNoRetry, "This fill's period has been read or dismissed since. To read it again, backfill.")
	}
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
		return q.rereadFault(run)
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
			q.giveUpPeriod(run, "Its run was cancelled by "+actor+".")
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
