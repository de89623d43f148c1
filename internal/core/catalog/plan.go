package catalog

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/sqltext"
)

// Cause is what has set a plan off.
type Cause int

// The causes.
const (
	// Routine is an agent's catalog, or a selection that is as it was. Nobody is there to be asked.
	Routine Cause = iota
	// SelectionEdited has a person behind it, who can be told of mistakes.
	SelectionEdited
	// SelectionDeleted ends every export that the selection kept.
	SelectionDeleted
	// DriftResolved follows a person's decision on one drift.
	DriftResolved
)

// mostSuggestions bounds the searches for a nearest name, each of which reads every name.
const mostSuggestions = 20

// Planner brings a system's exports in line with its tables and its selection.
type Planner struct {
	System    model.Name
	Dialect   *sqltext.Dialect
	Selection *Selection
	// Tables are changed in place.
	Tables []*Table
	// Exports are those that exist, by the key of their alias.
	Exports map[string]*Summary
	Cause   Cause
	// Choice is for a watermark whose column changes.
	Choice export.Choice
	Report *model.Report

	// superseded are exports that a decision on a drift has ended.
	superseded []Step
	// maskedTableMissing is set if a table with masks has gone, so that a new one may be it under another name.
	maskedTableMissing bool
	// maskedByHand are the tables that a posted definition reads with masks.
	maskedByHand map[*Table]bool
	// arrivals name the tables that a missing one may have been renamed to.
	arrivals []string
}

// Steps gives the plan, and can be ranged over once. Each step is made only
// when it is asked for, so that the definitions and drifts are never all in memory.
func (p *Planner) Steps() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		entries := p.matchEntries()
		first := append(p.superseded, p.followPosted()...)
		p.checkEntries(entries)
		p.surveyTables(entries)
		for _, step := range first {
			if !yield(step) {
				return
			}
		}
		for i, t := range p.Tables {
			step := p.planTable(t, entries[i])
			t.forgetSettledReview(entries[i])
			if !t.isForgettable() {
				step.Table = t
			}
			if !yield(step) {
				return
			}
		}
		for _, step := range p.endUnselected() {
			if !yield(step) {
				return
			}
		}
	}
}

// exportOf gives the export with a table's alias, or nil.
func (p *Planner) exportOf(t *Table) *Summary { return p.Exports[model.NameKey(t.Alias)] }

// matchEntries gives each table's entry, and an alias to each table that is newly selected.
func (p *Planner) matchEntries() []*Entry {
	p.Selection.Index(p.Tables)
	// Of names that differ only in case, the lower one gets the plain alias, whatever their order in the report.
	slices.SortFunc(p.Tables, func(a, b *Table) int { return strings.Compare(Key(b.Table), Key(a.Table)) })
	taken := map[string]bool{}
	for _, t := range p.Tables {
		taken[model.NameKey(t.Alias)] = true
	}
	entries := make([]*Entry, len(p.Tables))
	for i, t := range p.Tables {
		entries[i] = p.Selection.Match(t)
		if entries[i] != nil && !t.Gone() && t.Alias == "" {
			t.giveAlias(p.System.Text, taken)
		}
	}
	return entries
}

// checkEntries tells of entries that name no table.
func (p *Planner) checkEntries(entries []*Entry) {
	if len(p.Tables) == 0 {
		return
	}
	matched := map[string]bool{}
	names := make([]string, len(p.Tables))
	for i, t := range p.Tables {
		names[i] = t.FullName()
		if entries[i] != nil {
			matched[entries[i].Pointer] = true
		}
	}
	told := 0
	for _, entry := range p.Selection.Entries {
		excluded := !entry.Wild && p.Selection.Excludes(entry.Text)
		if matched[entry.Pointer] || excluded || entry.Wild && slices.ContainsFunc(names, entry.Covers) {
			continue
		}
		tell := p.Report.Warn
		if !entry.Wild && entry.hasMasks() {
			p.maskedTableMissing = true
			if p.Cause == SelectionEdited {
				tell = p.Report.Fail // a wildcard would let the table that is meant out unmasked
			}
		}
		var question string
		if told < mostSuggestions {
			question = field.DidYouMean(entry.Text, names)
		}
		told++
		tell(entry.Pointer+"/name", api.CodeNotInCatalog, "%s selects nothing in the catalog. %sIf it is new, discover again.", entry.Pattern, question)
	}
}

// surveyTables finds the selected tables that have gone with masks, and those that have just come.
func (p *Planner) surveyTables(entries []*Entry) {
	for i, t := range p.Tables {
		if entries[i] == nil {
			continue
		}
		if t.Presence == Missing && entries[i].hasMasks() {
			p.maskedTableMissing = true
		}
		present := p.exportOf(t)
		isNew := present == nil || t.Suspect || !present.HasRead
		if isNew && !t.Gone() && t.Former == "" && len(p.arrivals) < mostCandidates {
			p.arrivals = append(p.arrivals, t.FullName())
		}
	}
}

// planTable decides what becomes of one table's export, if the selection has a say in it.
func (p *Planner) planTable(t *Table, entry *Entry) Step {
	present := p.exportOf(t)
	maskWasLost := slices.ContainsFunc(t.Drift, func(d api.Drift) bool { return d.Kind == api.MaskLost })
	t.Drift = nil
	t.Selected = false
	takenOver := present != nil && !present.isSelected()
	switch {
	case entry == nil:
		return Step{Action: Pass}
	case takenOver || t.Gone() && present == nil:
		if t.Gone() && t.Alias != "" {
			t.dismiss() // no export of the selection's waits for it
		}
		return Step{Action: Pass}
	case t.Presence == Dismissed:
		return p.deleteExport(present)
	case t.Presence == Missing:
		t.Selected = true
		t.flag(p.System.Key, api.TableRemoved, "", p.arrivals,
			"The table %s is missing. Map it to its new name, or accept that it is gone, which deletes the export and its watermark.", t.FullName())
		return Step{Action: Keep, Alias: t.Alias, Hold: t.hold()}
	default:
		t.Selected = true
		return p.planPresentTable(t, entry, present, maskWasLost)
	}
}

// planPresentTable reviews a selected table that the source has. present is its export, or nil.
func (p *Planner) planPresentTable(t *Table, entry *Entry, present *Summary, maskWasLost bool) Step {
	if present == nil {
		t.Reviewed = nil
		t.Suspect = p.maskedTableMissing
	}
	p.reviewSuspicion(t)
	generated := Generate(p.Dialect, entry, t)
	if p.Cause == SelectionEdited && !entry.Wild && t.Reviewed == nil {
		for _, name := range generated.Missing {
			t.reportNoColumn(entry.Pointer, name, p.Report)
		}
	}
	var key []string
	if present != nil {
		key = present.PrimaryKey
		// An editor who takes a mask out of the selection means it, unless its loss was already under review.
		if p.Cause != SelectionEdited || maskWasLost {
			t.reviewMasks(p.System.Key, present.Masks, generated)
		}
	}
	flowed := t.reviewColumns(p.System.Key, p.Dialect, entry, generated, key)
	if present != nil && t.hold().Active() {
		return Step{Action: Keep, Alias: t.Alias, Hold: t.hold()} // with the definition that it last ran with
	}
	step := Step{Action: Save, Alias: t.Alias, Hold: t.hold(), Flowed: flowed, Generated: &generated, Choice: p.Choice, entry: entry}
	if present != nil && t.continues(present, generated, p.Dialect) {
		step.Choice = export.Keep
	}
	return step
}

// reviewSuspicion holds a table that may be a masked one renamed. Only a person
// ends the suspicion, since the old name may come back as another table.
func (p *Planner) reviewSuspicion(t *Table) {
	if p.Cause != Routine && !p.maskedTableMissing && !p.maskedByHand[t] {
		t.Suspect = false
	}
	if t.Suspect {
		t.flag(p.System.Key, api.TableAdded, "", nil,
			"%s came while a table with masks was missing, and may be that table. Resolve that one, or accept this one.", t.FullName())
	}
}

// hold gives the hold that the table's open drifts call for.
func (t *Table) hold() export.Hold {
	if len(t.Drift) == 0 {
		return export.Hold{}
	}
	return export.Hold{Reason: export.Drifted, Detail: t.Drift[0].Message}
}

// forgetSettledReview drops the columns that were last reviewed, once nothing is left to compare with them.
func (t *Table) forgetSettledReview(entry *Entry) {
	passed := entry != nil && len(t.Drift) == 0
	if passed || t.Alias == "" || slices.Equal(t.Reviewed, t.Columns) {
		t.Reviewed = nil
	}
}

// endUnselected ends the selection's exports that no table has any more. One that
// has read something is only held, so that a slip in a pattern costs no watermark.
func (p *Planner) endUnselected() (steps []Step) {
	kept := map[string]bool{}
	for _, t := range p.Tables {
		if t.Selected {
			kept[model.NameKey(t.Alias)] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Exports)) {
		present := p.Exports[key]
		switch {
		case kept[key] || !present.isSelected():
		case p.Cause == SelectionDeleted || !present.HasRead:
			steps = append(steps, p.deleteExport(present))
		default:
			if present.Hold != export.Unselected {
				p.Report.Warn("", api.CodeUnselected, "%s is no longer selected. It is held with its watermark, until you select it again or delete it.", present.Alias)
			}
			steps = append(steps, Step{Action: Keep, Alias: present.Alias, Hold: export.Hold{Reason: export.Unselected}})
		}
	}
	return steps
}

func (p *Planner) deleteExport(present *Summary) Step {
	delete(p.Exports, model.NameKey(present.Alias))
	return Step{Action: Delete, Alias: present.Alias}
}
