package export

import (
	"cmp"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/watermark"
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

// ownActor is the actor of a move that AME makes by itself.
const ownActor = "ame"

// Advance takes the report of an agent with its own clock. It gives the position
// that was reported, and the move, which is nil if the state was already there.
func (e *Export) Advance(actor string, report api.WatermarkAdvance, now time.Time) (Position, *Move, error) {
	var faults model.Report
	requirePosition(report.LastFilterValue, report.LastExecution, &faults)
	position := ReadPosition(e.Plan, "", report.LastExecution, now, &faults)
	began := cmp.Or(position.LastExecution, now)
	// With no lastExecution, all that is known of the run is that it began after the one before.
	value, replaced := e.usable(report.LastFilterValue, cmp.Or(position.LastExecution, e.Began, model.Beginning), now)
	position.Value = readValue(e.Plan, value, &faults)
	if err := cmp.Or(faults.Err(), e.checkVersion(report.StateVersion, e.Guarded)); err != nil {
		return position, nil, err
	}
	if err := e.checkForward(position, replaced || e.Plan.Overlaps() || e.isWithinOverlap(position.Value)); err != nil {
		return position, nil, err
	}
	e.Guarded = false
	from := e.Watermark
	move := e.advanceTo(actor, position)
	if move != nil {
		e.noteRun(from, began, now)
		e.FilesRecorded = false
	}
	return position, move, nil
}

// isWithinOverlap reports whether a value is one that the next run is to read again.
func (e *Export) isWithinOverlap(value string) bool {
	from := e.startsAt()
	return value != "" && from != "" && e.Plan.WatermarkType().Compare(value, from, e.Plan.Zone) >= 0
}

// usable gives what can be kept of the highest value that a run has seen, and whether that is another value.
func (e *Export) usable(value string, began, now time.Time) (string, bool) {
	if !e.Plan.KeepsWatermark() {
		return value, false
	}
	kept, replaced := e.Plan.WatermarkType().Usable(watermark.Report{Value: value, Mark: e.Watermark, Future: e.Future, Began: began, Now: now, Zone: e.Plan.Zone})
	e.Future = ""
	if replaced {
		e.Future = strings.TrimSpace(value)
	}
	return kept, replaced
}

// Delivery is what a leased run has read.
type Delivery struct {
	// Value is the highest filter value that it saw, or "".
	Value                 string
	Scheduled, Began, Now time.Time
	// Full is set for a run that read from the start, so that what it saw is all there is.
	Full bool
}

// Deliver moves the state to where a leased run got. It gives the value in its
// stored spelling, and the move, which is nil if the state was already there.
func (e *Export) Deliver(actor string, delivery Delivery) (string, *Move, error) {
	if !e.Plan.KeepsWatermark() {
		delivery.Value = "" // the data has landed, which a stray value is no reason to deny
	}
	var report model.Report
	value, replaced := e.usable(delivery.Value, delivery.Began, delivery.Now)
	position := Position{Value: readValue(e.Plan, value, &report)}
	// A run that starts before the watermark may also end there.
	startedEarlier := replaced || e.Plan.MayEndLower()
	if err := cmp.Or(report.Err(), e.checkForward(position, delivery.Full || startedEarlier)); err != nil {
		return "", nil, err
	}
	position.LastExecution = delivery.Scheduled
	from := e.Watermark
	var move *Move
	if delivery.Full && e.isBelowWatermark(position.Value) {
		from = ""
		move = e.lowerTo(actor, position)
	} else {
		move = e.advanceTo(actor, position)
	}
	e.noteRun(from, delivery.Began, delivery.Now)
	e.Carried = Carried{}
	if delivery.Full {
		e.Full = FullLoad{}
	}
	return position.Value, move, nil
}

// isBelowWatermark reports whether the highest value of a whole source, or "" for none, is below the watermark.
func (e *Export) isBelowWatermark(highest string) bool {
	return e.Watermark != "" && e.Plan.Mode() == api.SyncIncremental && (highest == "" || e.compareToWatermark(highest) < 0)
}

// lowerTo goes back to where a source now ends, as after its ids have started again.
func (e *Export) lowerTo(actor string, position Position) *Move {
	previous := e.Served()
	e.Watermark = position.Value
	e.LastExecution = schedule.Later(e.LastExecution, position.LastExecution)
	e.Memory = e.forget()
	e.Version++
	return e.moved(WasSet, actor, previous, "a full run found nothing as high as the watermark")
}

// Rewind takes the state back to where a run at some time left it, or with zero to before the first.
// It gives nil if that changes nothing that is read.
func (e *Export) Rewind(lastExecution time.Time, reason string) *Move {
	previous := e.Served()
	e.LastExecution = schedule.Earlier(e.LastExecution, lastExecution)
	e.Began = schedule.Earlier(e.Began, lastExecution)
	e.Carried.Began = schedule.Earlier(e.Carried.Began, lastExecution)
	e.Full = FullLoad{}
	switch kind := e.Plan.WatermarkType(); {
	case e.Watermark == "":
	case lastExecution.IsZero() && e.Plan.EndsByOtherColumn():
		e.Watermark = "" // nothing tells any more which rows below it were kept out
	case kind == watermark.Timestamp:
		e.Watermark = watermark.AsOf(e.Watermark, lastExecution) // it may stand in for a future stamp
	case kind == watermark.Number && e.Settled != "":
		e.Settled = watermark.Before(e.Settled, firstStepBack) // it may have been taken for settled too soon
		e.Settling = ""
	}
	// Without a time value, LASTEXECUTION only tells which slots have run.
	if after := e.Served(); after == previous || after.LastFilterValue == previous.LastFilterValue && !e.Plan.Windowed() {
		return nil
	}
	e.Version++
	return e.moved(WasSet, ownActor, previous, reason)
}

// DropFutureWatermark has the next run read everything if the watermark lies in the future, since there
// is no telling how long it has hidden new rows. It gives nil for any other.
func (e *Export) DropFutureWatermark(now time.Time) *Move {
	if !isFuture(e.Plan, e.Watermark, now) {
		return nil
	}
	previous := e.Served()
	e.Watermark = ""
	e.voidWorkUnderWay()
	return e.moved(WasReset, ownActor, previous, "the watermark lay in the future, and hid the rows before it")
}

// Set moves the state anywhere, for an editor.
func (e *Export) Set(actor string, override api.WatermarkOverride, now time.Time) (*Move, error) {
	var faults model.Report
	requirePosition(override.LastFilterValue, override.LastExecution, &faults)
	position := ReadPosition(e.Plan, override.LastFilterValue, override.LastExecution, now, &faults)
	if err := cmp.Or(faults.Err(), e.checkVersion(override.StateVersion, false)); err != nil {
		return nil, err
	}
	previous := e.Served()
	e.setPosition(position)
	if position.Value != "" || !e.Plan.KeepsWatermark() {
		carried := e.Carried // no later run need read those rows again
		e.Began = time.Time{}
		e.Memory = e.forget()
		e.Carried = carried
	}
	e.voidWorkUnderWay()
	return e.moved(WasSet, actor, previous, override.Reason), nil
}

// Reset makes the next run a first run.
func (e *Export) Reset(actor, reason string) *Move {
	previous := e.Served()
	e.Watermark = ""
	e.LastExecution = time.Time{}
	e.Began = time.Time{}
	e.Memory = e.forget()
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

func requirePosition(value, lastExecution string, report *model.Report) {
	if value == "" && lastExecution == "" {
		report.Fail("/lastFilterValue", api.CodeRequired, "Give lastFilterValue, lastExecution or both.")
	}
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

func (e *Export) checkForward(position Position, mayBeLower bool) error {
	const onlyForward = "An agent only moves it forward; an editor can rewind it with PUT."
	var report model.Report
	if position.Value != "" && !mayBeLower && e.compareToWatermark(position.Value) < 0 {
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
