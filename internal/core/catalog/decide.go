package catalog

import (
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
		return t.mapColumn(drift.Column, to)
	case drift.Kind == api.TableRemoved:
		return p.mapTable(t, to)
	default:
		return model.ErrorAt(model.Invalid, "/to", api.CodeConflict,
			"Only a missing table or column can be mapped. Map the drift that has the old name, or accept this one.")
	}
}

// mapTable hands a missing table's export, with its history, to the table that it was renamed to.
func (p *Planner) mapTable(missing *Table, to string) error {
	successor, err := p.findSuccessor(missing, to)
	if err != nil {
		return err
	}
	if newer := p.exportOf(successor); newer.isSelected() {
		older := p.exportOf(missing)
		bothWereRead := newer.HasRead && older != nil && older.LastExecution.After(newer.CreatedAt)
		if bothWereRead {
			return model.ErrorAt(model.Conflict, "/to", api.CodeConflict,
				"%s was read beside the missing table, and has a watermark of its own. Check the name, or accept that the other is gone.", successor.FullName())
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
