package export

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Action is a kind of move, as history and the audit log name it.
type Action string

// The kinds of move.
const (
	Seeded   Action = "watermark.seeded"
	Advanced Action = "watermark.advanced"
	WasSet   Action = "watermark.set"
	WasReset Action = "watermark.reset"
)

// Move is one change of an export's state. It is stored as JSON, so the names
// of its fields are a stored format.
type Move struct {
	// Number is its place among the export's moves, from 1.
	Number   int64         `json:"number"`
	Action   Action        `json:"action"`
	Actor    string        `json:"actor"`
	Previous api.Watermark `json:"previous"`
	After    api.Watermark `json:"after"`
	Reason   string        `json:"reason,omitzero"`
}

// Routine reports whether the move is an agent's ordinary progress. Only those are ever pruned.
func (m Move) Routine() bool { return m.Action == Advanced }

// Detail gives what the move did, without who made it.
func (m Move) Detail() api.WatermarkMove {
	return api.WatermarkMove{Watermark: m.After, Previous: m.Previous, Reason: m.Reason}
}

// endOfTime lets an editor set a LASTEXECUTION that an agent may not.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// Advance takes the report of an agent with its own clock. It gives the position
// that was reported, and the move, which is nil if the state was already there.
func (e *Export) Advance(actor string, report api.WatermarkAdvance, now time.Time) (Position, *Move, error) {
	position, err := e.readRequired(report.LastFilterValue, report.LastExecution, now)
	if err != nil {
		return position, nil, err
	}
	if err := e.checkVersion(report.StateVersion, e.Guarded); err != nil {
		return position, nil, err
	}
	if err := e.checkForward(position); err != nil {
		return position, nil, err
	}
	e.Guarded = false
	return position, e.advanceTo(actor, position), nil
}

// Delivery is what a leased run has read.
type Delivery struct {
	// Value is the highest filter value that it saw, or "".
	Value     string
	Scheduled time.Time
	// Full is set for a run that read from the start, and so may end before the watermark.
	Full bool
}

// Deliver advances the state to where a leased run got. It gives the value in
// its stored spelling, and the move, which is nil if the state was already there.
func (e *Export) Deliver(actor string, delivery Delivery) (string, *Move, error) {
	if !e.Plan.KeepsWatermark() {
		delivery.Value = "" // the data has landed, which a stray value is no reason to deny
	}
	var report model.Report
	position := Position{Value: readValue(e.Plan, delivery.Value, &report)}
	if err := report.Err(); err != nil {
		return "", nil, err
	}
	if !delivery.Full {
		if err := e.checkForward(position); err != nil {
			return "", nil, err
		}
	}
	position.LastExecution = delivery.Scheduled
	return position.Value, e.advanceTo(actor, position), nil
}

// Set moves the state anywhere, for an editor.
func (e *Export) Set(actor string, override api.WatermarkOverride) (*Move, error) {
	position, err := e.readRequired(override.LastFilterValue, override.LastExecution, endOfTime)
	if err != nil {
		return nil, err
	}
	if err := e.checkVersion(override.StateVersion, false); err != nil {
		return nil, err
	}
	previous := e.Served()
	e.setPosition(position)
	e.voidWorkUnderWay()
	return e.moved(WasSet, actor, previous, override.Reason), nil
}

// Reset makes the next run a first run.
func (e *Export) Reset(actor, reason string) *Move {
	previous := e.Served()
	e.Watermark = ""
	e.LastExecution = time.Time{}
	e.voidWorkUnderWay()
	return e.moved(WasReset, actor, previous, reason)
}

// DropPointer has the next run read everything, because the source's change log
// no longer reaches back to the pointer.
func (e *Export) DropPointer(actor string) *Move {
	previous := e.Served()
	e.Watermark = ""
	return e.moved(WasReset, actor, previous, "the change pointer has expired")
}

// ReportExpiredPointer is DropPointer for an agent with its own clock.
func (e *Export) ReportExpiredPointer(actor string, version *int64) (*Move, error) {
	if !e.Plan.Mode().FollowsChanges() {
		return nil, model.ErrorAt(model.Invalid, "/pointerExpired", api.CodeConflict, "Only an export that syncs by ct or cdc has a change pointer.")
	}
	if err := e.checkVersion(version, e.Guarded); err != nil {
		return nil, err
	}
	return e.DropPointer(actor), nil
}

func (e *Export) readRequired(value, lastExecution string, now time.Time) (Position, error) {
	var report model.Report
	if value == "" && lastExecution == "" {
		report.Fail("/lastFilterValue", api.CodeRequired, "Give lastFilterValue, lastExecution or both.")
	}
	position := ReadPosition(e.Plan, value, lastExecution, now, &report)
	return position, report.Err()
}

// checkVersion keeps a run that began before an editor's move from undoing it.
func (e *Export) checkVersion(given *int64, required bool) error {
	if given == nil && !required {
		return nil
	}
	if given != nil && *given == e.Version {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/stateVersion", api.CodeStateMoved,
		"Someone has moved this export's state, so work that began before that does not count. Read the watermark, run from there, and report with its stateVersion.")
}

func (e *Export) checkForward(position Position) error {
	const onlyForward = "An agent only moves it forward; an editor can rewind it with PUT."
	var report model.Report
	// A run with an overlap starts before the watermark, so it may also end there.
	if position.Value != "" && !e.Plan.Overlaps() && e.compareToWatermark(position.Value) < 0 {
		report.Fail("/lastFilterValue", api.CodeBackwards, "The watermark is already at %s. "+onlyForward, e.Watermark)
	}
	if !position.LastExecution.IsZero() && position.LastExecution.Before(e.LastExecution) {
		report.Fail("/lastExecution", api.CodeBackwards, "lastExecution is already %s. "+onlyForward, e.LastExecution.Format(time.RFC3339))
	}
	return report.ErrOf(model.Conflict)
}

// compareToWatermark is positive for a value that lies ahead, as any does before the first run.
func (e *Export) compareToWatermark(value string) int {
	if e.Watermark == "" {
		return 1
	}
	return e.Plan.WatermarkType().Compare(value, e.Watermark, e.Plan.Zone)
}

// advanceTo takes the parts of a position that lie ahead.
func (e *Export) advanceTo(actor string, position Position) *Move {
	if position.Value != "" && e.compareToWatermark(position.Value) <= 0 {
		position.Value = ""
	}
	if !position.LastExecution.After(e.LastExecution) {
		position.LastExecution = time.Time{}
	}
	before := e.State
	previous := e.Served()
	e.setPosition(position)
	if e.State == before {
		return nil
	}
	return e.moved(Advanced, actor, previous, "")
}

func (e *Export) setPosition(position Position) {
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

func (e *Export) voidWorkUnderWay() {
	e.Version++
	e.Guarded = true
}

func (e *Export) moved(action Action, actor string, previous api.Watermark, reason string) *Move {
	e.Moves++
	return &Move{Number: e.Moves, Action: action, Actor: actor, Previous: previous, After: e.Served(), Reason: reason}
}
