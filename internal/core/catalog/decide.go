package catalog

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// ErrNoDrift answers an id that names no open drift.
var ErrNoDrift = model.Errorf(model.NotFound, api.CodeNotFound,
	"No such drift is open. It may have been resolved, or the source has changed again: list them anew.")

// Decide accepts the drift with an id, or with to maps what is missing to its
// new name. It gives that drift. Call it before Steps.
func (p *Planner) Decide(id, to string) (api.Drift, error) {
	for _, t := range p.Tables {
		i := slices.IndexFunc(t.Drift, func(d api.Drift) bool { return d.ID == id })
		if i >= 0 {
			return t.Drift[i], p.decide(t, t.Drift[i], to)
		}
	}
	return api.Drift{}, ErrNoDrift
}

func (p *Planner) decide(t *Table, drift api.Drift, to string) error {
	switch {
	case to == "":
		t.accept(drift)
		return nil
	case drift.Kind == api.ColumnRemoved:
		return p.mapColumn(t, drift, to)
	case drift.Kind == api.TableRemoved:
		return p.mapTable(t, to)
	default:
		return model.ErrorAt(model.Invalid, "/to", api.CodeConflict,
			"Only a missing table or column can be mapped. Map the drift that has the old name, or accept this one.")
	}
}

// mapColumn gives a missing column's mask and roles to the column that it was renamed to.
func (p *Planner) mapColumn(t *Table, drift api.Drift, to string) error {
	column, found := t.Column(to)
	if !found {
		known := drift.Candidates
		if len(known) == 0 {
			known = t.ColumnNames()
		}
		return model.ErrorAt(model.Invalid, "/to", api.CodeUnknown, "%s has no such column. %s", t.FullName(), field.Suggest(to, known))
	}
	// A column may be replaced by one that came earlier. But if others came as it went, one of those may be it.
	cameEarlier := slices.ContainsFunc(t.reviewed(), func(c api.Column) bool { return c.Name == column.Name })
	if cameEarlier && len(drift.Candidates) > 0 && p.exportOf(t).masks(drift.Column) {
		return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
			"%s was there beside %s, and the new columns would leave unmasked: %s. Map to one of those. If %[1]s did replace it, move the mask in the selection.",
			column.Name, drift.Column, strings.Join(drift.Candidates, ", "))
	}
	t.mapColumn(drift.Column, column)
	return nil
}

// mapTable hands a missing table's export, with its history, to the table that it was renamed to.
func (p *Planner) mapTable(missing *Table, to string) error {
	successor, err := p.findSuccessor(missing, to)
	if err != nil {
		return err
	}
	older := p.exportOf(missing)
	if err := cmp.Or(p.checkSuspects(older, successor), p.checkOtherMasks(older, successor)); err != nil {
		return err
	}
	if newer := p.exportOf(successor); newer.isSelected() {
		coexisted := missing.wentAfter(successor) || older.stoodBeside(newer)
		if coexisted && newer.HasRead {
			return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
				"%s was there beside the missing table, and has a watermark of its own. Check the name. If it is right, reset that watermark first.", successor.FullName())
		}
		p.superseded = append(p.superseded, p.deleteExport(newer))
	}
	p.Selection.Index(p.Tables)
	if entry := p.Selection.Match(missing); entry != nil && !entry.Wild && entry.Covers(missing.FullName()) {
		missing.Former = "" // the selection has caught up with its last rename
	}
	successor.succeed(missing)
	return nil
}

// checkSuspects refuses to map a masked table past the tables that came while it was missing.
// One of those may be it, and they would be released unmasked.
func (p *Planner) checkSuspects(older *Summary, successor *Table) error {
	if !older.hasMasks() || successor.Suspect {
		return nil
	}
	var suspects []string
	for _, t := range p.Tables {
		if t.Suspect && t.Selected && !t.Gone() && len(suspects) < mostCandidates {
			suspects = append(suspects, t.FullName())
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
		"These came as the masked table went, and would leave unmasked: %s. Map to one of them, or first accept each as another table.", strings.Join(suspects, ", "))
}

// checkOtherMasks refuses to release, for an export with no masks, a table that may be a masked one renamed.
func (p *Planner) checkOtherMasks(older *Summary, successor *Table) error {
	if older.hasMasks() || !successor.Suspect {
		return nil
	}
	i := slices.IndexFunc(p.Tables, func(t *Table) bool { return t.Presence == Missing && p.exportOf(t).hasMasks() })
	if i < 0 {
		return nil
	}
	return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
		"%s may be %s, which is missing and has masks, and would leave unmasked. Resolve that table first.", successor.FullName(), p.Tables[i].FullName())
}

// findSuccessor finds a table by its exact full name, or else in any letter case or by its name within the schema.
func (p *Planner) findSuccessor(missing *Table, name string) (*Table, error) {
	var nearest *Table
	var names []string
	for _, t := range p.Tables {
		if t.Gone() {
			continue
		}
		if t.FullName() == name {
			return t, nil
		}
		inSameSchema := t.Schema == missing.Schema && t.Name == name
		if nearest == nil && (inSameSchema || strings.EqualFold(t.FullName(), name)) {
			nearest = t
		}
		names = append(names, t.FullName())
	}
	if nearest == nil {
		return nil, model.ErrorAt(model.Invalid, "/to", api.CodeUnknown, "The catalog has no such table. %sWrite it as schema.table.", field.DidYouMean(name, names))
	}
	return nearest, nil
}
