package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Save applies an edit to the export, and brings its runs and slots in line with it.
func (q *Queue) Save(edit export.Edit, report *model.Report) (export.Effects, error) {
	before := q.Export.Plan
	effects, err := q.Export.Apply(edit, report)
	if err != nil {
		return effects, err
	}
	if effects.Interruption != "" {
		q.interrupt(effects.Interruption)
	}
	if effects.Move != nil {
		q.overrule(effects.Move)
	}
	if effects.NewSlots && before != nil {
		q.warnOfDroppedSlots(before, q.slotAfterProgress(before.Schedule), "/scheduleCycle", report)
	}
	if effects.NewSlots {
		q.restartSlots()
	}
	return effects, nil
}

// Rezone starts the slots afresh, for an export whose connection has given it another zone.
func (q *Queue) Rezone(report *model.Report) {
	q.warnOfDroppedSlots(q.Export.Plan, q.NextSlot, "/timezone", report)
	q.restartSlots()
}

func (q *Queue) warnOfDroppedSlots(plan *instruction.Export, pending time.Time, pointer string, report *model.Report) {
	if plan.CatchesUpAll() && !pending.IsZero() && pending.Before(q.Now) {
		report.Warn(pointer, api.CodeSlotsDropped, "The old slots of %s from %s on never ran, and now never will. Backfill that period to read their data.",
			q.Export.Alias, pending.UTC().Format(time.RFC3339))
	}
}

// restartSlots drops the slots of an earlier schedule that never ran.
func (q *Queue) restartSlots() {
	q.SlotsAfter = schedule.Later(q.SlotsAfter, q.Now)
	q.ExpectedSince = q.Now
}

// SetWatermark moves the state anywhere, for an editor.
func (q *Queue) SetWatermark(actor string, override api.WatermarkOverride) error {
	move, err := q.Export.Set(actor, override)
	if err != nil {
		return err
	}
	q.overrule(move)
	return nil
}

// ResetWatermark makes the next run a first run.
func (q *Queue) ResetWatermark(actor, reason string) { q.overrule(q.Export.Reset(actor, reason)) }

// Resync takes the sync mode that a catalog has decided. A position means nothing in another mode, so it is reset.
func (q *Queue) Resync(actor string, resolution api.Resolution) {
	before := q.Export.Plan.Mode()
	q.Export.Resolve(resolution)
	hasBegun := q.Export.Watermark != "" || q.OpenRuns > 0
	if q.Export.Plan.Mode() != before && hasBegun {
		q.ResetWatermark(actor, "the sync mode became "+string(resolution.SyncMode))
	}
}

// SetHold holds the export, or with the zero Hold releases it. It reports whether a hold has begun.
func (q *Queue) SetHold(hold export.Hold) (began bool) {
	began = hold.Active() && !q.Export.Hold.Active()
	if began {
		q.interrupt(hold.Sentence())
	}
	q.Export.Hold = hold
	return began
}

// Delete deletes the export, or abandons a system's own work along with its
// connection. The snapshot must have all open runs.
func (q *Queue) Delete(actor string) {
	subject := "connection"
	if q.Kind == api.KindExport {
		subject = "export"
	}
	for _, run := range q.openRuns() {
		q.cancel(run, "The "+subject+" was deleted by "+actor+".")
	}
	if q.Export.Exists() {
		q.Export.Delete()
	}
	q.Progress = Progress{Generation: q.Generation + 1}
}

// overrule records a move that the live run must not undo.
func (q *Queue) overrule(move *export.Move) {
	q.interrupt("The watermark was moved by " + move.Actor + ".")
	q.recordMove(move)
}

// interrupt cancels a live run that started from the state. A slot that may not
// be skipped is offered again, as a new run.
func (q *Queue) interrupt(note string) {
	run, found := q.live()
	if !found || run.Trigger == api.ByBackfill {
		return
	}
	if run.BlocksLaterSlots() {
		q.SlotsAfter = run.Slot.Add(-time.Microsecond)
	}
	q.cancel(run, note)
}
