package catalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/protection"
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
	// Protected has the system's protected columns. The plan adds to them.
	Protected *protection.Review
	Cause     Cause
	// Attended is set if an editor is saving the selection, changed or not.
	Attended bool
	// Choice is for a watermark whose column changes.
	Choice export.Choice
	Report *model.Report

	// superseded are exports that a decision on a drift has ended.
	superseded []Step
	// maskedTableMissing is set if a table with masks has gone, so that a new one may be it under another name.
	maskedTableMissing bool
	// unmatched has the pointers of the masks that match no column at all.
	unmatched map[string]bool
	// released has the keys of the columns whose masks an editor is taking out of the selection.
	released map[string]bool
	// viewReaders gives, for a view that waits for a review, a posted definition that reads it.
	viewReaders map[*Table]string
	// byName has the tables by their folded full name, and byDrift by the ids of their drifts.
	byName  map[string][]*Table
	byDrift map[string]*Table
	// arrivals name the tables that a missing one may have been renamed to.
	arrivals []string
}

// Steps gives the plan, and can be ranged over once. Each step is made only
// when it is asked for, so that the definitions and drifts are never all in memory.
func (p *Planner) Steps() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		entries := p.Survey()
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
			if !p.isForgettable(t) {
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

// Survey is the start of Steps. It brings the protected columns in line with the
// tables and the selection, and gives each table's entry.
func (p *Planner) Survey() []*Entry {
	p.followDecisions()
	entries := p.matchEntries()
	p.protect(entries)
	return entries
}

// isForgettable reports whether nothing depends on the record of a table that has gone.
func (p *Planner) isForgettable(t *Table) bool {
	return t.Presence == Missing && t.Alias == "" && !p.isLookedFor(t)
}

// named gives the tables that have a full name in any letter case.
func (p *Planner) named(name string) []*Table {
	if p.byName == nil {
		p.byName = make(map[string][]*Table, len(p.Tables))
		for _, t := range p.Tables {
			p.byName[Folded(t.FullName())] = append(p.byName[Folded(t.FullName())], t)
		}
	}
	return p.byName[Folded(name)]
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
	}
	// A renamed table had its first name before any other that has it now.
	for _, renamed := range []bool{true, false} {
		for i, t := range p.Tables {
			if entries[i] != nil && !t.Gone() && t.Alias == "" && renamed == (t.firstName != "") {
				t.giveAlias(p.System.Text, taken)
			}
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
		if !entry.Wild && len(entry.ownMasks()) > 0 && !p.Selection.acceptsLossOf(entry.Pattern) {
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
		if t.Presence == Missing && p.isLookedFor(t) {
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
	t.Drift = nil
	t.Selected = false
	takenOver := present != nil && !present.isSelected()
	if reader := p.viewReaders[t]; reader != "" && (entry == nil || takenOver) {
		p.reviewView(t, reader)
	}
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
		return p.planPresentTable(t, entry, present)
	}
}

// planPresentTable reviews a selected table that the source has. present is its export, or nil.
func (p *Planner) planPresentTable(t *Table, entry *Entry, present *Summary) Step {
	if present == nil {
		t.Reviewed = nil
		t.Suspect = p.maskedTableMissing
	}
	p.reviewSuspicion(t)
	generated := generate(p.Dialect, entry, t, p.cover(t, entry))
	generated.After = entry.AfterFor(model.ExportName{System: p.System, Alias: model.Name{Key: model.NameKey(t.Alias)}})
	if p.Cause == SelectionEdited && !entry.Wild && t.Reviewed == nil {
		for _, name := range generated.Missing {
			t.reportNoColumn(entry.Pointer, name, p.Report)
		}
	}
	var key []string
	if present != nil {
		key = present.PrimaryKey
	}
	flowed := p.reviewColumns(t, entry, generated, key)
	p.reviewSuspectColumns(t)
	p.reviewView(t, cmp.Or(p.viewReaders[t], t.Alias))
	if t.hold().Active() {
		flowed = nil
	}
	// An export that has landed a column in clear does not begin to mask it with nobody there.
	if present != nil && (t.hold().Active() || present.Hold == export.Exposing && !p.Attended) {
		return Step{Action: Keep, Alias: t.Alias, Hold: t.hold(), Changes: t.changes} // with the definition that it last ran with
	}
	step := Step{Action: Save, Alias: t.Alias, Hold: t.hold(), Flowed: flowed, Generated: &generated, Choice: p.Choice, entry: entry}
	if present != nil {
		step.Changes = t.changes
	}
	if present != nil && t.continues(present, generated, p.Dialect) {
		step.Choice = export.Keep
	}
	return step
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
