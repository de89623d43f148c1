package service

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

func (e *liveExport) readPosition(value, lastExecution string, now time.Time) (validate.Position, error) {
	var report model.Report
	if value == "" && lastExecution == "" {
		report.Fail("/lastFilterValue", api.CodeRequired, "Give lastFilterValue, lastExecution or both.")
	}
	position := validate.ReadPosition(e.plan, value, lastExecution, now, &report)
	return position, report.Err()
}

// checkVersion keeps a run that began before an editor's move from undoing it.
func (e *liveExport) checkVersion(given *int64, required bool) error {
	if given == nil && !required || given != nil && *given == e.Version {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/stateVersion", api.CodeStateMoved,
		"Someone has moved this export's state, so work that began before that does not count. Read the watermark, run from there, and report with its stateVersion.")
}

func (e *liveExport) valueOrder(value string) int {
	if e.Watermark == "" {
		return 1
	}
	return e.plan.WatermarkType().Compare(value, e.Watermark, e.plan.Zone)
}

func (e *liveExport) checkForward(position validate.Position) error {
	const onlyForward = "An agent only moves it forward; an editor can rewind it with PUT."
	var report model.Report
	if position.Value != "" && !e.plan.Overlaps() && e.valueOrder(position.Value) < 0 {
		report.Fail("/lastFilterValue", api.CodeBackwards, "The watermark is already at %s. "+onlyForward, e.Watermark)
	}
	if !position.LastExecution.IsZero() && position.LastExecution.Before(e.LastExecution) {
		report.Fail("/lastExecution", api.CodeBackwards, "lastExecution is already %s. "+onlyForward, e.LastExecution.Format(time.RFC3339))
	}
	return report.ErrOf(model.Conflict)
}

func (e *liveExport) setPosition(position validate.Position) {
	if position.Value != "" {
		e.Watermark = position.Value
	}
	switch {
	case position.LastExecution.Equal(model.Beginning):
		e.LastExecution = time.Time{}
	case !position.LastExecution.IsZero():
		e.LastExecution = position.LastExecution
	}
}

// advance takes the parts of an agent's position that lie ahead.
func (e *liveExport) advance(caller *Caller, position validate.Position) {
	if position.Value != "" && e.valueOrder(position.Value) <= 0 {
		position.Value = ""
	}
	if !position.LastExecution.After(e.LastExecution) {
		position.LastExecution = time.Time{}
	}
	before, previous := e.State, e.watermark()
	if e.setPosition(position); e.State != before {
		e.recordMove(caller, watermarkAdvanced, previous, "")
	}
}

func (e *liveExport) set(caller *Caller, request api.WatermarkOverride) error {
	position, err := e.readPosition(request.LastFilterValue, request.LastExecution, endOfTime)
	if err != nil {
		return err
	}
	if err := e.checkVersion(request.StateVersion, false); err != nil {
		return err
	}
	previous := e.watermark()
	e.setPosition(position)
	e.overrule(caller, watermarkSet, previous, request.Reason)
	return nil
}

func (e *liveExport) reset(caller *Caller, reason string) {
	previous := e.watermark()
	e.Watermark, e.LastExecution = "", time.Time{}
	e.overrule(caller, watermarkReset, previous, reason)
}

// dropPointer has the next run read everything, because the source's change log no longer reaches back to it.
func (e *liveExport) dropPointer(caller *Caller) {
	previous := e.watermark()
	e.Watermark = ""
	e.recordMove(caller, watermarkReset, previous, "the change pointer has expired")
}

// overrule finishes an editor's move: whatever is under way no longer counts.
func (e *liveExport) overrule(caller *Caller, action string, previous api.Watermark, reason string) {
	e.Version++
	e.Guarded = true
	e.queue.Interrupt("The watermark was moved by " + caller.Name + ".")
	e.recordMove(caller, action, previous, reason)
}

func (e *liveExport) recordMove(caller *Caller, action string, previous api.Watermark, reason string) {
	audit(e.queue.Tx, caller, action, e.target, api.WatermarkMove{Watermark: e.watermark(), Previous: previous, Reason: reason})
}
