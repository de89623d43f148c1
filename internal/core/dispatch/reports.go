package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/coverage"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Report takes what an agent with its own clock says of its work: how far it has read, that
// it failed, or that its change pointer has expired. report.Error is stored as it is,
// so it must hold no secret.
func (q *Queue) Report(agent string, report api.WatermarkAdvance) error {
	if run, found := q.live(); found {
		return model.Errorf(model.Conflict, api.CodeRunLive,
			"Run %s of this export is leased, and its completion moves the watermark. Report there, or wait until it ends.", run.ID)
	}
	switch {
	case report.PointerExpired:
		move, err := q.Export.ReportExpiredPointer(agent, report.StateVersion)
		q.recordMove(move)
		return err
	case report.Error != "" || report.ScheduledTime != "":
		return q.reportFailure(agent, report)
	default:
		return q.reportProgress(agent, report)
	}
}

func (q *Queue) reportProgress(agent string, report api.WatermarkAdvance) error {
	q.beginLedger(q.Export.Plan)
	before := q.Export.State
	position, move, err := q.Export.Advance(agent, report, q.Now)
	if err != nil {
		return err
	}
	// Only a later LASTEXECUTION tells of a whole run.
	if !q.Export.LastExecution.After(before.LastExecution) {
		q.recordMove(move)
		return checkRows(report.Landed, nil)
	}
	run := q.newRun(api.ByReport, q.Export.LastExecution)
	if err := q.recordLanded(&run, report.Landed); err != nil {
		return err
	}
	run.FirstRun = before.Watermark == "" && (before.LastExecution.IsZero() || q.Export.Plan.Mode().FollowsChanges())
	run.FromFilterValue = before.Watermark
	run.LastFilterValue = position.Value
	run.Move = move
	run.Range = q.accountReport(before.LastExecution)
	q.takeInCheckpoints(&run)
	q.Export.Carried = export.Carried{}
	q.judgeDelivery(run, run.FromFilterValue)
	q.recordReported(run, agent, api.Succeeded, "")
	return nil
}

// accountReport records the period of the run that has just moved LASTEXECUTION on from a time.
func (q *Queue) accountReport(from time.Time) api.Range {
	scheduled := q.Export.LastExecution
	period := q.Export.Plan.Period(instruction.Run{Scheduled: scheduled, Execution: scheduled, LastExecution: from, AsWritten: true})
	q.account(period, from)
	q.line.OwnClock = q.Export.Plan.Windowed()
	q.line.GiveUp(coverage.Always, causeOwnClock)
	return period
}

func (q *Queue) reportFailure(agent string, failure api.WatermarkAdvance) error {
	const usage = "Report a failed run with scheduledTime and error alone, and one that succeeded with lastExecution."
	var report model.Report
	var scheduled time.Time
	switch {
	case failure.Error == "":
		report.Fail("/error", api.CodeRequired, usage)
	case failure.ScheduledTime == "":
		report.Fail("/scheduledTime", api.CodeRequired, usage)
	case failure.LastFilterValue != "" || failure.LastExecution != "":
		report.Fail("/error", api.CodeConflict, usage)
	default:
		scheduled = export.ReadPast(failure.ScheduledTime, "/scheduledTime", q.Export.Plan.Zone, q.Now, &report)
	}
	if err := report.Err(); err != nil {
		return err
	}
	q.recordReported(q.newRun(api.ByReport, scheduled), agent, api.Failed, failure.Error)
	return nil
}

// recordReported takes a run that has already happened through its one attempt.
func (q *Queue) recordReported(run Run, agent string, status api.RunStatus, message string) {
	run.Slot = q.Export.Plan.Schedule.AtOrBefore(run.ScheduledTime).UTC()
	run.Late = q.isLate(run.Slot)
	q.SlotsAfter = schedule.Later(q.SlotsAfter, run.ScheduledTime)

	run.Attempts = []api.Attempt{{Attempt: 1, Agent: agent, Status: api.Running, StartedAt: q.Now}}
	q.announce(run)
	run = q.endAttempt(run, status, message)
	q.close(run, status, "")
}
