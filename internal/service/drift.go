package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// Drift lists the changes that wait for a review. A page has those of at most Limit tables.
func (s *Service) Drift(ctx context.Context, caller *access.Caller, system string, paging Paging) (page api.Page[api.Drift], err error) {
	tables, err := s.tables(ctx, caller, system, paging, store.TableFilter{Drifted: true})
	for _, t := range tables.Items {
		page.Items = append(page.Items, t.Drift...)
	}
	page.Next = tables.Next
	return page, err
}

type resolvedDrift struct {
	Drift    string `json:"drift"`
	MappedTo string `json:"mappedTo,omitzero"`
}

// ResolveDrift accepts a change, or maps a missing table or column to its new name.
func (s *Service) ResolveDrift(ctx context.Context, caller *access.Caller, id string, decision api.DriftDecision) (counts api.Expansion, err error) {
	if err := caller.May(access.Edit); err != nil {
		return counts, err
	}
	system, known := catalog.SystemOf(id)
	if !known {
		return counts, catalog.ErrNoDrift
	}
	if err := caller.MayIn(system, access.Edit); err != nil {
		return counts, err
	}
	if decision, err = validate.Decision(decision); err != nil {
		return counts, err
	}
	intake := func() *catalog.Intake { return &catalog.Intake{DriftID: id} }
	err = s.onCatalog(ctx, caller, target{system: system}, false, intake, func(x *expansion) error {
		drift, err := x.planner.Decide(id, decision.To)
		if err != nil {
			return err
		}
		alias, _ := model.AliasName(drift.Alias) // checked when it was given
		audit(x.writer, "drift.resolved", target{x.planner.System, alias}, resolvedDrift{drift.Message, decision.To})
		x.planner.Cause = catalog.DriftResolved
		x.planner.Choice = export.Reset
		err = x.carryOut()
		counts = x.counts
		return err
	})
	return counts, err
}
