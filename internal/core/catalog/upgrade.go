package catalog

import (
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
)

// Inherited prepares the tables of a release that kept decisions with them and looked for no suspects.
// It gives those decisions, for the selection to keep.
func (p *Planner) Inherited() (decisions []api.Decision) {
	for _, t := range p.Tables {
		if t.Gone() && t.Alias == "" {
			continue
		}
		if t.Former != "" {
			decisions = append(decisions, api.Decision{Table: t.Former, To: t.FullName()})
		}
		for _, old := range slices.Sorted(maps.Keys(t.Renamed)) {
			decision := api.Decision{Table: t.FullName(), Column: old, To: t.Renamed[old]}
			if decision.To == "" {
				decision.Accept = api.ColumnRemoved
			}
			decisions = append(decisions, decision)
		}
		t.arrived = t.Suspect
		t.before = t.Reviewed
	}
	for _, key := range slices.Sorted(maps.Keys(p.Exports)) {
		if present := p.Exports[key]; !present.isSelected() && len(present.Masks) > 0 {
			p.recallSource(present)
		}
	}
	return decisions
}

// recallSource is for a posted definition with masks that has lost its table or a column. Nothing
// was kept of how the source looked before, so that is taken from the columns that the definition names.
func (p *Planner) recallSource(posted *Summary) {
	if posted.Hold != export.TableMissing && posted.Hold != export.ColumnMissing {
		return
	}
	var named []api.Column
	for _, item := range posted.Posted.Read().Items {
		if item.Source.Name != "" {
			named = append(named, api.Column{Name: item.Source.Name})
		}
	}
	name := TableOf(posted.Posted)
	if t := Pick(name, p.named(name)); t != nil {
		t.before = append(t.before, named...)
		return
	}
	for _, t := range p.Tables {
		hasAll := !slices.ContainsFunc(named, func(column api.Column) bool { return !t.Has(column.Name) })
		t.arrived = t.arrived || hasAll && t.Came > 1 && !t.Gone()
	}
	schema, bare, _ := strings.Cut(name, ".")
	p.Tables = append(p.Tables, &Table{Table: api.Table{Schema: schema, Name: bare, Columns: named}, Presence: Missing})
}
