package dispatch

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/timetoken"
)

// Limits on what can be queued for one export.
const (
	MaxBackfill   = 10_000
	maxManualRuns = 100
)

// newID makes a version 7 UUID on the database's clock, which pruning relies on.
func newID(now time.Time) string {
	id := uuid.New()
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16|0x7000|uint64(now.Nanosecond()%1e6/250))
	return id.String()
}

func (q Queue) newRun(trigger api.Trigger, scheduled time.Time) store.Run {
	return store.Run{Key: q.Export.ExportKey, Run: api.Run{
		ID: newID(q.Tx.Now), Kind: q.Kind(), Trigger: trigger, System: q.Tx.System(q.Export.SystemKey).Name, Alias: q.Export.Alias,
		ScheduledTime: scheduled, CreatedAt: q.Tx.Now,
	}}
}

// RunNow queues a manual run or a full load. A system's own work queues once.
func (q Queue) RunNow(trigger api.Trigger) (store.Run, error) {
	waiting := 0
	for _, run := range q.OpenRuns() {
		if q.Plan == nil && run.Status == api.Queued {
			return run, nil
		}
		if urgency(run) == manualRun {
			waiting++
		}
	}
	if waiting >= maxManualRuns {
		return store.Run{}, model.Errorf(model.Conflict, api.CodeQueueFull, "%d runs of this export are already waiting. Check that its agent is running, or cancel some.", waiting)
	}
	return q.requeue(q.newRun(trigger, q.Tx.Now), 0), nil
}

// BackfillFault says why the export cannot be backfilled, or gives "".
func (q Queue) BackfillFault() string {
	switch {
	case q.Plan.Operator.Queue:
		return "A queue keeps no past to read again, so it cannot be backfilled."
	case q.Plan.EnableCDC == 1:
		return "With enableCDC, a backfill would replace the agent's baseline with old data. Ask for a full load instead."
	case q.Plan.Operator.Type == api.TypeFile && q.Plan.FilterCondition["delete"] == "true":
		return "With delete, a backfill would remove files that it was not meant to take. Turn delete off first."
	case !q.Plan.SelectsBy(timetoken.ScheduledTime, timetoken.LastExecution):
		return "Nothing but the suffix depends on the slot, so every run of a backfill would read the same data. Ask for a full load instead."
	default:
		return ""
	}
}

// Backfill queues one run for each past slot in [from, to).
func (q Queue) Backfill(from, to time.Time) (id string, runs []store.Run, err error) {
	to = earlier(to, q.Tx.Now)
	switch count := q.Plan.Schedule.Count(from, to); {
	case q.BackfillFault() != "":
		return "", nil, model.Errorf(model.Invalid, api.CodeNoBackfill, "%s", q.BackfillFault())
	case count == 0:
		return "", nil, model.ErrorAt(model.Invalid, "/from", api.CodeNoSlots, "The schedule has no past slot in this period. Widen it, or give the export a scheduleCycle.")
	case count > MaxBackfill:
		return "", nil, model.ErrorAt(model.Invalid, "/to", api.CodeTooMany, "The period has %d slots, and a backfill takes at most %d. Split it.", count, MaxBackfill)
	}
	id = newID(q.Tx.Now)
	for slot := q.Plan.Schedule.AtOrAfter(from); slot.Before(to); slot = q.Plan.Schedule.After(slot) {
		run := q.newRun(api.ByBackfill, slot.UTC())
		run.Backfill, run.Slot = id, slot.UTC()
		runs = append(runs, q.requeue(run, 0))
	}
	return id, runs, nil
}

// Cancel ends an open run. Its agent, if it has one, learns so at its next heartbeat.
func (q Queue) Cancel(run store.Run, note string) store.Run {
	if run.Status == api.Running {
		run = q.endAttempt(run, api.Cancelled, "")
	}
	return q.close(run, api.Cancelled, note)
}

// Interrupt cancels a live run whose state an editor has moved. A slot that
// may not be skipped is offered again, as a new run.
func (q Queue) Interrupt(note string) {
	run, found := q.Live()
	if !found || run.Trigger == api.ByBackfill {
		return
	}
	if run.Holds {
		q.Export.SlotsAfter = run.Slot.Add(-time.Microsecond)
	}
	q.Cancel(run, note)
}

// CancelAll cancels the open runs that pick chooses.
func (q Queue) CancelAll(note string, pick func(store.Run) bool) (cancelled []store.Run, err error) {
	if err := q.Tx.LoadOpenRuns(q.Export.ExportKey); err != nil {
		return nil, err
	}
	for _, run := range q.OpenRuns() {
		if pick(run) {
			cancelled = append(cancelled, q.Cancel(run, note))
		}
	}
	return cancelled, nil
}

// Retry gives a run that has not succeeded a fresh set of attempts, starting now.
func (q Queue) Retry(run store.Run) (store.Run, error) {
	var fault string
	switch {
	case run.Status == api.Running || run.Status == api.Succeeded:
		fault = "This run is " + string(run.Status) + ", so there is nothing to retry. To read again, ask for a new run."
	case run.Kind == api.KindExport && (q.Plan == nil || run.CreatedAt.Before(q.Export.CreatedAt)):
		fault = "This run's export has been deleted since."
	case q.Overtaken(run):
		fault = "A later run has moved the state past this one, and has read its data. To read that again, rewind the watermark or backfill."
	case run.Trigger == api.ByBackfill && q.BackfillFault() != "":
		fault = q.BackfillFault()
	case run.Trigger == api.ByReport:
		fault = "An agent with its own clock reported this run, and AME cannot hand it out."
	default:
		run.Forgiven, run.Note = Attempts(run), ""
		return q.requeue(run, 0), nil
	}
	return run, model.Errorf(model.Conflict, api.CodeNoRetry, "%s", fault)
}

// Restart queues the full run that follows an expired change pointer, at no cost in attempts.
func (q Queue) Restart(run store.Run, message string) store.Run {
	run.Forgiven++
	return q.requeue(q.endAttempt(run, api.Failed, message), 0)
}

// Report records a run that an agent with its own clock has done, or failed at.
func (q Queue) Report(agent string, scheduled time.Time, fill func(*store.Run), failure string) {
	run := q.newRun(api.ByReport, scheduled)
	run.Slot = q.Plan.Schedule.AtOrBefore(scheduled).UTC()
	run.Late, q.Export.SlotsAfter = q.isLate(run.Slot), later(q.Export.SlotsAfter, scheduled)
	run.Attempts = []api.Attempt{{Attempt: 1, Agent: agent, Status: api.Running, StartedAt: q.Tx.Now}}
	fill(&run)
	q.observe(run)
	status := api.Succeeded
	if failure != "" {
		status = api.Failed
	}
	q.close(q.endAttempt(run, status, failure), status, "")
}

// Reschedule starts the export's slots afresh: those of an earlier schedule
// that never ran are dropped.
func (q Queue) Reschedule() {
	q.Export.SlotsAfter, q.Export.ExpectedSince = later(q.Export.SlotsAfter, q.Tx.Now), q.Tx.Now
}
