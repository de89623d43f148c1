// Package export holds the rules for an export's state: how far it has read,
// who may move that, and what saving a definition does to it. It is handed the
// time and does no I/O.
package export

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

// Export is a definition together with its state.
type Export struct {
	Definition
	State
	// Plan is Document read against its connection. It is nil unless the export exists.
	Plan *instruction.Export
}

// Definition is the configuration of an export.
type Definition struct {
	Alias    string
	Revision int64
	// Document is empty for an export that was deleted or never made.
	Document  string
	CreatedAt time.Time
	// ScheduledSince is when the present cycle and interval were first saved.
	ScheduledSince time.Time
	// Resolution is an encoded api.Resolution, or "". A deleted export keeps it, since its state may depend on it.
	Resolution string
}

// State is what agents and editors move.
type State struct {
	// Watermark and LastExecution are zero before the first run.
	Watermark     string
	LastExecution time.Time
	// Began is when the last run began. It is kept only where the next run's start depends on it.
	Began time.Time
	Memory
	// Version changes whenever work that is under way must no longer count.
	Version int64
	// Guarded refuses a report that names no Version, until one has named the present one.
	Guarded bool
	// Moves counts the moves so far. It orders them, which a clock cannot be trusted to do.
	Moves int64

	Paused bool
	Hold   Hold
}

// Exists reports whether the export was created and not deleted since.
func (d Definition) Exists() bool { return d.Document != "" }

// Selected reports whether the system's selection keeps the definition.
func (e *Export) Selected() bool { return e.Plan != nil && e.Plan.Resolution.Selected }

// Reached says how far the export has read, or gives "" before its first run.
func (e *Export) Reached() string {
	switch {
	case !e.Exists():
		return ""
	case e.Watermark == "" && !e.LastExecution.IsZero():
		return e.LastExecution.Format(time.RFC3339)
	default:
		return e.Watermark
	}
}

// Served gives the state as agents see it, with starting values before the first run.
func (e *Export) Served() api.Watermark {
	served := api.Watermark{LastFilterValue: e.Watermark, LastExecution: e.LastExecution, StateVersion: e.Version}
	switch {
	case !e.Plan.KeepsWatermark():
		served.LastFilterValue = ""
	case e.Watermark == "" && !e.Plan.HasCursor():
		served.LastFilterValue = e.Plan.WatermarkType().Initial()
	}
	if served.LastExecution.IsZero() {
		served.LastExecution = model.Beginning
	}
	return served
}

// CheckDeletable refuses to delete an export that the selection would make again.
func (e *Export) CheckDeletable() error {
	if e.Selected() && e.Hold.Reason != Unselected {
		return model.Errorf(model.Conflict, api.CodeSelected,
			"The selection keeps this export, and would make it again. Add its table to the selection's exclude, or if the table is gone, accept that drift.")
	}
	return nil
}

// CheckRenamable refuses an alias that the export cannot get. pointer is the field that asks for it.
func (e *Export) CheckRenamable(pointer string, to model.Name) error {
	if e.Selected() {
		return model.ErrorAt(model.Conflict, pointer, api.CodeSelected, "The selection keeps %s, and names it after its table. Save it with a change to take it over, and then rename it.", e.Alias)
	}
	renamed := *e.Plan.Definition
	renamed.Alias = to.Text
	if instruction.New(&renamed, e.Plan.Source, e.ScheduledSince).NameTooLong() {
		return model.ErrorAt(model.Invalid, pointer, api.CodeTooLong, "With the export's suffix, this alias is too long for a file name. Shorten one.")
	}
	return nil
}

// TakeOver is for a definition that a person posts. It ends a hold, and the selection's say in the export.
func (e *Export) TakeOver(report *model.Report) {
	e.Hold = Hold{}
	if e.Selected() {
		report.Warn("", api.CodeTakenOver, "The selection kept this definition, and from now on leaves it alone. Delete it to hand it back.")
	}
}

// Delete empties the export's definition. Its state stays for a rollback to restore, and its counters
// go on in any case, so that a revision, a version or a move never repeats under one alias.
func (e *Export) Delete() {
	e.DeletedFrom = placeDigest(e.Plan.Source)
	e.Revision++
	e.Document = ""
	e.Plan = nil
	e.Hold = Hold{}
}

// Restorable reports whether the export is deleted, and has kept its state.
func (e *Export) Restorable() bool { return !e.Exists() && e.DeletedFrom != "" }

// CheckRestartable refuses to have an export read from the start where no run could.
func (e *Export) CheckRestartable() error {
	if e.Plan.NeedsSeed() {
		return model.Errorf(model.Conflict, api.CodeSkipsData,
			"This export cannot run without a watermark, since [__LASTFILTERVALUE__] cannot be left out of it. Set the watermark to a value below all others.")
	}
	return nil
}
