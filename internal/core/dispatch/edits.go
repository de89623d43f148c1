package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/coverage"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

// Save applies an edit to the export, and brings its runs and slots in line with it.
func (q *Queue) Save(edit export.Edit, report *model.Report) (export.Effects, error) {
	before, since := q.Export.Plan, q.Export.ScheduledSince
	q.beginLedger(before)
	effects, err := q.Export.Apply(edit, report)
	if err != nil {
		return effects, err
	}
	switch {
	case effects.Restored:
		q.Generation-- // its runs and moves are its own again
	case before == nil:
		q.line = timeline{Ledger: coverage.Ledger{Numbered: q.line.Numbered}}
	}
	q.follow(effects)
	q.followZone()
	if effects.NewSlots {
		q.restartSlots(before, since)
	}
	return effects, nil
}

// follow does to the runs what a change to the export asks for.
func (q *Queue) follow(effects export.Effects) {
	q.warnings = append(q.warnings, effects.Warnings...)
	if effects.Interruption != "" {
		q.interrupt(effects.Interruption)
	}
	if effects.OutdatesFiles {
		q.endCheckpoints()
	}
	if effects.Move != nil {
		q.overrule(effects.Move)
	}
}

// Rezone starts the slots afresh, for an export whose connection has given it another zone than its plan had before.
func (q *Queue) Rezone(before *instruction.Export) {
	q.beginLedger(before)
	q.followZone()
	q.restartSlots(before, q.Export.ScheduledSince)
}

// Relocate keeps or resets the state, for an export whose connection leads to other data by the field at pointer.
func (q *Queue) Relocate(actor, pointer string, choice export.Choice) (export.Effects, error) {
	effects, err := q.Export.Relocate(actor, pointer, choice)
	if err == nil && effects.Choice == export.Reset {
		err = q.Export.CheckRestartable()
	}
	q.follow(effects)
	return effects, err
}

// Rename gives the export and its open runs another alias. The snapshot must have all open runs.
func (q *Queue) Rename(alias string) {
	q.Export.Alias = alias
	q.Export.Plan.Alias = alias
	for _, run := range q.openRuns() {
		run.Alias = alias
		q.put(run)
	}
}

// SetWatermark moves the state anywhere in the past, for an editor.
func (q *Queue) SetWatermark(actor string, override api.WatermarkOverride) error {
	move, err := q.Export.Set(actor, override, q.Now)
	if err != nil {
		return err
	}
	q.overrule(move)
	return nil
}

// ResetWatermark makes the next run a first run.
func (q *Queue) ResetWatermark(actor, reason string) { q.overrule(q.Export.Reset(actor, reason)) }

// Resync takes what a catalog has decided. A position means nothing in another mode or type, so it is then reset.
func (q *Queue) Resync(actor string, resolution api.Resolution) {
	plan := q.Export.Plan
	mode, kind := plan.Mode(), plan.WatermarkType()
	q.Export.Resolve(resolution)
	switch {
	case q.Export.Watermark == "" && q.OpenRuns == 0:
	case plan.Mode() != mode:
		q.ResetWatermark(actor, "the sync mode became "+string(resolution.SyncMode))
	case plan.WatermarkType() != kind:
		q.ResetWatermark(actor, "the filter's type became "+string(plan.WatermarkType()))
	}
}

// SetHold holds the export, or with the zero Hold releases it.
func (q *Queue) SetHold(hold export.Hold) {
	if hold.Active() && !q.Export.Hold.Active() {
		q.interrupt(hold.Sentence())
	}
	q.Export.Hold = hold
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
	q.line.Former = nil
	q.Upstreams = nil
}

// overrule records a move that the live run must not undo. The account of periods goes on from the new state.
func (q *Queue) overrule(move *export.Move) {
	if !move.After.LastExecution.Equal(move.Previous.LastExecution) {
		q.line.Frontier = time.Time{}
		q.line.Trail = nil
	}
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
