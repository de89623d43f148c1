package export

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/watermark"
)

// A checkpoint moves the watermark, so that any later attempt or run goes on from there. Its files
// wait for the next run that succeeds, so that a loader gets them once, in order, and as one delivery.

// Carried is set while checkpoints have delivered files that no event has told of.
// It is stored as JSON, so the names of its fields are a stored format.
type Carried struct {
	Active bool `json:"active"`
	// From and Began are the state's from before the first of those checkpoints.
	From  string    `json:"from,omitzero"`
	Began time.Time `json:"began,omitzero"`
	// First is set if that one was of a first run, so that the delivery is all there is.
	First bool `json:"first,omitzero"`
}

// FullLoad is how far a full run has got. The watermark stays, so that scheduled
// runs go on as before if that run is cancelled. It is stored as Carried is.
type FullLoad struct {
	Run     string    `json:"run"`
	Reached string    `json:"reached,omitzero"`
	Began   time.Time `json:"began,omitzero"`
}

// Checkpoint takes a value up to which an attempt that began at some time has landed every row.
// isFirst is set if it started from no state. The move is nil if the watermark was already there.
func (e *Export) Checkpoint(actor string, delivery Delivery, isFirst bool) (*Move, error) {
	value, err := e.checkpointValue(delivery)
	if err != nil {
		return nil, err
	}
	if err := e.checkForward(Position{Value: value}, e.Plan.MayEndLower()); err != nil {
		return nil, err
	}
	if !e.Carried.Active {
		e.Carried = Carried{Active: true, From: e.Watermark, Began: e.Began, First: isFirst}
	}
	from := e.Watermark
	move := e.advanceTo(actor, Position{Value: value})
	// Below the watermark it has not yet come to all of the late rows, so the next attempt must start as this one did.
	if move == nil {
		return nil, nil
	}
	if e.Carried.First {
		from = ""
		e.unsettle()
	}
	e.noteRun(from, delivery.Began, delivery.Now)
	return move, nil
}

// CheckpointFull is Checkpoint for a full run. It reports whether that has got further.
func (e *Export) CheckpointFull(run string, delivery Delivery) (bool, error) {
	value, err := e.checkpointValue(delivery)
	if err != nil {
		return false, err
	}
	if e.Full.Run != run {
		e.Full = FullLoad{Run: run}
	}
	if value == "" || e.Full.Reached != "" && e.Plan.WatermarkType().Compare(value, e.Full.Reached, e.Plan.Zone) <= 0 {
		return false, nil
	}
	e.Full.Reached = value
	e.Full.Began = delivery.Began
	return true, nil
}

func (e *Export) checkpointValue(delivery Delivery) (string, error) {
	var report model.Report
	usable, _ := e.usable(delivery.Value, delivery.Began, delivery.Now)
	value := readValue(e.Plan, usable, &report)
	return value, report.Err()
}

// FullRun gives what the full run with an id is resolved against: the start, or its last checkpoint.
func (e *Export) FullRun(id string) instruction.Run {
	if e.Full.Run != id || e.Full.Reached == "" {
		return instruction.Run{Began: e.Began}
	}
	run := instruction.Run{Watermark: e.Full.Reached, Began: e.Full.Began}
	if e.Plan.NeedsSettling() && e.Plan.WatermarkType() == watermark.Number {
		run.Settled = watermark.Before(run.Watermark, firstStepBack)
	}
	return run
}

// outdatesFiles reports whether files that landed under one definition may not be delivered with those of
// the next: they have another format or sync mode, other columns or other masks.
func outdatesFiles(before, after *instruction.Export) bool {
	sameMask := func(a, b api.Mask) bool {
		return a.Column == b.Column && a.Algorithm == b.Algorithm && a.Param == b.Param && a.IsKeyed() == b.IsKeyed()
	}
	sameColumns := slices.Equal(before.InclColumns, after.InclColumns) && slices.Equal(before.ExclColumns, after.ExclColumns)
	sameValues := slices.EqualFunc(before.Masks, after.Masks, sameMask) && slices.Equal(before.Substitutions, after.Substitutions)
	return before.WrittenFormat() != after.WrittenFormat() || before.Mode() != after.Mode() || !sameColumns || !sameValues
}

// undoCheckpoints goes back to before them, for a save after which their files must not be delivered.
func (e *Export) undoCheckpoints(actor string, effects *Effects) {
	effects.OutdatesFiles = true
	if !e.Carried.Active && e.Full == (FullLoad{}) {
		return
	}
	const reason = "the files of its checkpoints no longer have the export's format, sync mode, masks or columns"
	effects.Interruption = cmp.Or(effects.Interruption, "The next run starts over, because "+reason+".")
	effects.Warnings = append(effects.Warnings, "The load of "+e.Alias+" starts over, because "+reason+". A run that was under way is cancelled: ask for it again, or wait for the next slot.")
	e.Full = FullLoad{}
	if !e.Carried.Active {
		return
	}
	previous := e.Served()
	e.Watermark = e.Carried.From
	e.Began = e.Carried.Began
	e.Carried = Carried{}
	e.unsettle()
	if e.Watermark != "" && e.Plan.NeedsSettling() {
		e.Settled = watermark.Before(e.Watermark, firstStepBack)
	}
	if e.Served() != previous {
		e.Version++
		effects.Move = e.moved(WasSet, actor, previous, reason)
	}
}
