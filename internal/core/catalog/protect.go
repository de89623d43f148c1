package catalog

import (
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// protect tells the protected columns what the tables and the selection say. entries are those of the tables.
func (p *Planner) protect(entries []*Entry) {
	p.relate()
	p.await()
	wereDeclared := p.Protected.Where(func(c protection.Column) bool { return c.BySelection })
	declared := p.declareAll(entries)
	p.released = map[string]bool{}
	for _, column := range wereDeclared {
		if !declared[column.Key()] {
			p.released[column.Key()] = p.Cause == SelectionEdited
			column.BySelection = false
			p.Protected.Put(column)
		}
	}
	for _, t := range p.Tables {
		p.followLosses(t)
	}
	p.findSuspects()
	p.checkMasks()
}

func (p *Planner) relate() {
	relations := map[protection.Name]protection.Relation{}
	for _, t := range p.Tables {
		if p.hasLeftParent(t) {
			p.Protected.Detach(t.name())
		}
		if t.Gone() || t.Parent == (api.TableName{}) && len(t.DependsOn) == 0 {
			continue
		}
		relation := protection.Relation{Parent: protection.Name{Schema: t.Parent.Schema, Table: t.Parent.Name}}
		for _, base := range t.DependsOn {
			relation.DependsOn = append(relation.DependsOn, protection.Name{Schema: base.Schema, Table: base.Name})
		}
		for _, decision := range t.decisions {
			isNew := func(column api.Column) bool { return !hasName(decision.Columns, column.Name) }
			if decision.Accept == api.ViewOverMasks && !slices.ContainsFunc(t.Columns, isNew) {
				relation.Reviewed = decision.Protected
			}
		}
		relations[t.name()] = relation
	}
	p.Protected.Relate(relations)
}

// hasLeftParent tells a detached partition from one whose parent has only been renamed.
func (p *Planner) hasLeftParent(t *Table) bool {
	former := p.Protected.Parent(t.name())
	if former == (protection.Name{}) || former == (protection.Name{Schema: t.Parent.Schema, Table: t.Parent.Name}) || t.Gone() {
		return false
	}
	return t.Parent == (api.TableName{}) || Pick(former.String(), p.named(former.String())) != nil
}

// await has the masks that may or may not find their column stand guard, until a catalog tells.
func (p *Planner) await() {
	var wildcards []protection.Wildcard
	for _, entry := range p.Selection.Entries {
		for _, m := range entry.Masks {
			if !p.Protected.HasCatalog && m.Scope.Wild {
				wildcards = append(wildcards, protection.Wildcard{Prefix: Folded(entry.Text), Column: m.Column})
			}
		}
	}
	p.Protected.Await(wildcards)
}

// declareAll protects each column that the selection masks, and gives their keys.
// That includes those of a table whose export a person has taken over.
func (p *Planner) declareAll(entries []*Entry) map[string]bool {
	declared := map[string]bool{}
	declare := func(table protection.Name, m api.Mask) {
		if column := protection.ColumnOf(table, m); !declared[column.Key()] {
			declared[column.Key()] = true
			column.BySelection = true
			p.Protected.Declare(column)
		}
	}
	matched := map[string]bool{}
	for i, t := range p.Tables {
		if entries[i] != nil {
			matched[entries[i].Pointer] = true
		}
		if t.Presence == Dismissed {
			continue
		}
		for _, m := range t.masksUnder(entries[i]) {
			columns := t.meantBy(m.Column)
			if column, protected := p.Protected.Find(t.name(), m.Column); protected && !t.Has(m.Column) {
				columns = append(columns, column.Name)
			}
			for _, m.Column = range columns {
				declare(t.name(), m)
			}
		}
	}
	for _, entry := range p.Selection.Entries {
		if entry.Wild || matched[entry.Pointer] || p.Selection.Excludes(entry.Text) || p.Selection.acceptsLossOf(entry.Pattern) {
			continue
		}
		for _, m := range entry.ownMasks() {
			declare(protection.NameOf(entry.Text), m.Mask)
		}
	}
	return declared
}

// masksUnder gives the masks that the selection has for a table. entry may be nil.
func (t *Table) masksUnder(entry *Entry) (masks []api.Mask) {
	if entry != nil {
		for _, m := range entry.Masks {
			masks = append(masks, m.Mask)
		}
		for _, m := range entry.declined {
			masks = append(masks, m.Mask)
		}
	}
	for _, decision := range t.decisions {
		if decision.Mask != nil {
			masks = append(masks, *decision.Mask)
		}
	}
	return masks
}

// declare protects a column that a decision masks.
func (p *Planner) declare(t *Table, m api.Mask) {
	if t.Has(m.Column) {
		column := protection.ColumnOf(t.name(), m)
		column.BySelection = true
		p.Protected.Declare(column)
	}
}

// checkMasks finds the masks for many tables that match no column at all. An editor is told.
// With nobody there the mask counts as required, since the column that was meant would land in clear.
func (p *Planner) checkMasks() {
	p.unmatched = map[string]bool{}
	checked := map[string]bool{}
	for _, entry := range p.Selection.Entries {
		for _, m := range entry.Masks {
			if !m.Scope.Wild || checked[m.Pointer] || len(p.Tables) == 0 {
				continue
			}
			checked[m.Pointer] = true
			if !slices.ContainsFunc(p.Tables, func(t *Table) bool { return p.hasOrHad(t, m.Column) && t.isIn(m.Scope) }) {
				p.reportUnmatched(m)
			}
		}
	}
}

func (t *Table) isIn(scope Pattern) bool {
	return scope.Covers(t.FullName()) || t.Former != "" && scope.Covers(t.Former)
}

func (p *Planner) hasOrHad(t *Table, column string) bool {
	_, isDecided := t.Renamed[Folded(column)]
	_, isProtected := p.Protected.Find(t.name(), column)
	return isDecided || isProtected || t.Has(column)
}

func (p *Planner) reportUnmatched(m EntryMask) {
	if p.Selection.acceptsLossOf(m.Scope) && p.Cause != SelectionEdited {
		return // the table that had it may be the one that has gone
	}
	p.unmatched[m.Pointer] = true
	names := map[string]bool{}
	for _, t := range p.Tables {
		for i := 0; i < len(t.Columns) && len(names) < mostColumnsToSuggest && t.isIn(m.Scope); i++ {
			names[t.Columns[i].Name] = true
		}
	}
	if len(names) == 0 {
		p.maskedTableMissing = true // its tables may be there under another prefix
	}
	tell := p.Report.Warn
	if p.Cause == SelectionEdited {
		tell = p.Report.Fail
	}
	tell(m.Pointer+"/column", api.CodeNotInCatalog, "No table under %s has a column %s, so the one that is meant would land in clear. %sIf it is new, discover again.",
		m.Scope, m.Column, field.DidYouMean(m.Column, slices.Sorted(maps.Keys(names))))
}

const mostColumnsToSuggest = 5000

// cover gives the masks for a table's export: those of its entry, and one for each other protected column.
func (p *Planner) cover(t *Table, entry *Entry) covering {
	guarded := p.Protected.Of(t.name())
	cover := covering{masks: slices.Clone(entry.Masks), isGuarded: len(guarded)+len(entry.Masks) > 0}
	for i, m := range cover.masks {
		cover.masks[i].Required = m.Required || p.unmatched[m.Pointer]
	}
	for _, g := range guarded {
		// Without its mask the export is refused, unless the editor has named the column.
		isLeftOut := entry.leavesUnmasked(g.Name) || p.released[g.Key()] && g.Table == t.name()
		goesOnInClear := p.exportOf(t) != nil && p.exportOf(t).Hold == export.Exposing && p.Protected.Unmask.Names(g.Column)
		if isLeftOut || goesOnInClear || entry.masks(g.Name) || p.Protected.MayLandClear(model.NameKey(t.Alias), g.Column) {
			continue
		}
		m := g.Mask()
		// What has landed goes on to join, whatever becomes of the other export that the mask came from.
		if present, masked := p.exportOf(t).maskOf(g.Name); masked && !g.BySelection {
			m = present
		}
		cover.masks = append(cover.masks, EntryMask{Mask: m})
	}
	return cover
}

// noteViews notes the views that a posted definition waits for the review of.
func (p *Planner) noteViews(posted *Summary) {
	for _, name := range p.Protected.UnreviewedViews(posted.Posted) {
		if p.viewReaders == nil {
			p.viewReaders = map[*Table]string{}
		}
		p.viewReaders[p.find(name.String())] = posted.Alias
	}
}

// reviewView flags a view that reads a protected column, until a person has checked it. reader is an export of it.
func (p *Planner) reviewView(t *Table, reader string) {
	if len(t.DependsOn) == 0 {
		return
	}
	var names []string
	for _, g := range p.Protected.Of(t.name()) {
		if g.Unreviewed && len(names) < mostCandidates && !p.Protected.MayLandClear(model.NameKey(reader), g.Column) {
			names = append(names, g.FullName())
		}
	}
	if len(names) == 0 {
		return
	}
	t.flag(p.System.Key, api.ViewOverMasks, "", nil,
		"The view %s reads a table with the protected %s. A column by the same name is masked. Mask any other that is made from it, and then accept.", t.FullName(), listed(names))
	t.Drift[len(t.Drift)-1].Alias = reader
}

func listed(columns []string) string {
	if len(columns) == 1 {
		return "column " + columns[0]
	}
	return "columns " + strings.Join(columns, ", ")
}
