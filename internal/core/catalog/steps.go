package catalog

import (
	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

// Action is what a Step does to its export.
type Action int

// The actions. Keep, Save and Resync also give the export the step's Hold.
const (
	// Pass concerns no export. Its step only has a table to store.
	Pass Action = iota
	// Keep leaves the definition as it is.
	Keep
	// Save stores Generated as the definition.
	Save
	// Resync gives a posted definition its Resolution.
	Resync
	// Delete deletes the export.
	Delete
)

// Step is what must happen to one export.
type Step struct {
	Action Action
	Alias  string
	// Hold is the zero one for an export that may run.
	Hold export.Hold
	// Flowed are the changes to the table's columns that needed no review.
	Flowed []string
	// Changes are all that this catalog has made to them.
	Changes []string

	// Generated and Choice are for Save. Choice is for a watermark whose meaning changes.
	Generated *Generated
	Choice    export.Choice
	// Resolution is for Resync.
	Resolution api.Resolution

	// Table, if set, is to be stored once the step is taken. No later step reads its
	// columns or its drifts. A table that no step has is to be deleted.
	Table *Table

	entry *Entry
}

// ResolutionFor gives what the catalog has decided for the definition of a Save step, once that is read.
func (s Step) ResolutionFor(plan *instruction.Export) api.Resolution {
	resolution := s.Generated.Resolution
	s.Table.AddFacts(plan, &resolution)
	resolution.FilterType = "" // the definition has it
	return resolution
}

// Pointer gives the selection's entry that a Save step is for.
func (s Step) Pointer() string { return s.entry.Pointer }

// Refused decides what follows when the definition of a Save step is not accepted.
// It gives the error for an editor who can mend it, or else a step to take instead,
// which is nil if there is no export to hold.
func (p *Planner) Refused(step Step, refusal error) (*Step, error) {
	kind := model.KindOf(refusal)
	if kind != model.Invalid && kind != model.Conflict {
		return nil, refusal
	}
	name := step.Table.FullName()
	needsChoice := kind == model.Conflict && p.Choice != export.Reset
	if p.Cause == SelectionEdited || needsChoice {
		return nil, model.ErrorAt(kind, step.entry.Pointer, api.CodeTable, "For %s: %s", name, refusal)
	}
	p.Report.Warn("", api.CodeNotExported, "%s cannot be exported as the selection says: %s", name, refusal)
	if p.exportOf(step.Table) == nil {
		step.Table.Selected = false
		return nil, nil
	}
	hold := export.Hold{Reason: export.Unfit, Detail: refusal.Error()}
	return &Step{Action: Keep, Alias: step.Alias, Hold: hold, Flowed: step.Flowed, Changes: step.Changes}, nil
}
