package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

var errNoDrift = model.Errorf(model.NotFound, api.CodeNotFound, "No such drift is open. It may have been resolved, or the source has changed again: list them anew.")

// Drift lists the changes that wait for a review. A page has those of at most Limit tables.
func (s *Service) Drift(ctx context.Context, caller *Caller, system string, paging Paging) (page api.Page[api.Drift], err error) {
	tables, err := s.tables(ctx, caller, system, paging, store.TableFilter{Drifted: true})
	for _, t := range tables.Items {
		page.Items = append(page.Items, t.Drift...)
	}
	page.Next = tables.Next
	return page, err
}

// ResolveDrift accepts a change, or maps a missing table or column to its new name.
func (s *Service) ResolveDrift(ctx context.Context, caller *Caller, id string, body []byte) (counts api.Expansion, err error) {
	system, known := catalog.SystemOf(id)
	if err := caller.May(access.Edit); err != nil || !known {
		return counts, cmp.Or(err, error(errNoDrift))
	}
	if err := caller.MayIn(system, access.Edit); err != nil {
		return counts, err
	}
	decision, err := validate.Decision(body)
	if err != nil {
		return counts, err
	}
	err = s.onCatalog(ctx, caller, target{system: system}, WriteOptions{}, func(x *expansion) error {
		for _, t := range x.stored.Tables {
			if i := slices.IndexFunc(t.Drift, func(d api.Drift) bool { return d.ID == id }); i >= 0 {
				alias, _ := model.AliasName(t.Alias) // checked when it was given
				audit(x.tx, caller, "drift.resolved", target{x.system, alias}, resolvedDrift{t.Drift[i].Message, decision.To})
				if err := x.decide(t, t.Drift[i], decision.To); err != nil {
					return err
				}
				x.choice, x.cause = validate.ResetWatermark, driftResolved
				_, err := x.run()
				counts = x.counts
				return err
			}
		}
		return errNoDrift
	})
	return counts, err
}

type resolvedDrift struct {
	Drift    string `json:"drift"`
	MappedTo string `json:"mappedTo,omitzero"`
}

func (x *expansion) decide(t *catalog.Table, drift api.Drift, to string) error {
	switch {
	case to == "":
		t.Accept(drift)
		return nil
	case drift.Kind == api.ColumnRemoved:
		return t.MapColumn(drift.Column, to)
	case drift.Kind != api.TableRemoved:
		return model.ErrorAt(model.Invalid, "/to", api.CodeConflict, "Only a missing table or column can be mapped. Map the drift that has the old name, or accept this one.")
	}
	var successor *catalog.Table
	var names []string
	for _, other := range x.stored.Tables {
		if other.Gone {
			continue
		}
		names = append(names, other.FullName())
		if other.FullName() == to || successor == nil && (strings.EqualFold(other.FullName(), to) || other.Schema == t.Schema && other.Name == to) {
			successor = other
		}
	}
	if successor == nil {
		return model.ErrorAt(model.Invalid, "/to", api.CodeUnknown, "The catalog has no such table. %sWrite it as schema.table.", field.DidYouMean(to, names))
	}
	// The export that it got as a new table gives way to the one with the history.
	if export := x.exports[model.NameKey(successor.Alias)]; export != nil && export.selected() {
		if old := x.exports[model.NameKey(t.Alias)]; position(export.Export) != "" && old != nil && old.LastExecution.After(export.CreatedAt) {
			return model.ErrorAt(model.Conflict, "/to", api.CodeConflict, "%s was read beside the missing table, and has a watermark of its own. Check the name, or accept that the other is gone.", successor.FullName())
		}
		if err := x.remove(export); err != nil {
			return err
		}
	}
	x.selection.Index(x.stored.Tables)
	if entry := x.selection.Match(t); entry != nil && !entry.Wild && entry.Covers(t.FullName()) {
		t.Former = "" // the selection has caught up with its last rename
	}
	successor.Succeed(t)
	return nil
}
