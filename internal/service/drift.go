package service

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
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
	Masked   bool   `json:"masked,omitzero"`
}

// ResolveDrift accepts a change, masks what it is about, or maps a missing table or column to its new name.
func (s *Service) ResolveDrift(ctx context.Context, caller *access.Caller, id string, decision api.DriftDecision, options WriteOptions) (resolved api.Resolved, err error) {
	if err := caller.May(access.Edit); err != nil {
		return resolved, err
	}
	system, known := catalog.SystemOf(id)
	if !known {
		return resolved, catalog.ErrNoDrift
	}
	if err := caller.MayIn(system, access.Edit); err != nil {
		return resolved, err
	}
	if decision, err = validate.Decision(decision); err != nil {
		return resolved, err
	}
	decision.ID = id
	return s.resolve(ctx, caller, system, []api.DriftDecision{decision}, options, func(int) string { return "" })
}

// ResolveDrifts decides on many of a system's drifts, in their order. It takes all of the decisions or none.
func (s *Service) ResolveDrifts(ctx context.Context, caller *access.Caller, system string, body []byte, options WriteOptions) (resolved api.Resolved, err error) {
	t, err := authoriseSystem(caller, system, access.Edit)
	if err != nil {
		return resolved, err
	}
	decisions, err := validate.Decisions(body)
	if err != nil {
		return resolved, err
	}
	return s.resolve(ctx, caller, t.system, decisions, options, func(i int) string { return document.Index("/decisions", i) })
}

// resolve takes checked decisions. pointerOf gives the place of each in the request.
func (s *Service) resolve(ctx context.Context, caller *access.Caller, system model.Name, decisions []api.DriftDecision, options WriteOptions,
	pointerOf func(int) string,
) (resolved api.Resolved, err error) {
	ids := map[string]bool{}
	for _, decision := range decisions {
		ids[decision.ID] = true
	}
	intake := func() *catalog.Intake { return &catalog.Intake{DriftIDs: ids} }
	resolved.Warnings, err = s.onCatalog(ctx, caller, target{system: system}, options, intake, func(x *expansion) error {
		var refusals faults
		var kept []api.Decision
		for i, decision := range decisions {
			drift, taken, err := x.planner.Decide(decision)
			if refusals.add(pointerOf(i), err) {
				kept = append(kept, taken...)
				alias, _ := model.AliasName(drift.Alias) // checked when it was given
				audit(x.writer, "drift.resolved", target{x.planner.System, alias}, resolvedDrift{drift.Message, decision.To, decision.Action == api.ActionMask})
			}
		}
		if err := refusals.err(); err != nil {
			return err
		}
		if err := x.keepDecisions(kept); err != nil {
			return err
		}
		x.planner.Cause = catalog.DriftResolved
		x.planner.Choice = export.Reset
		err := x.carryOut()
		resolved.Expansion = x.counts
		return err
	})
	return resolved, err
}

// emptySelection keeps the decisions of a system that has only posted definitions.
const emptySelection = `{"schemaRefresh":"never","defaults":{},"tables":[],"views":[],"exclude":[]}`

// keepDecisions adds some to the selection, as a new revision. The rest of it stays as it is stored.
func (x *expansion) keepDecisions(added []api.Decision) error {
	if len(added) == 0 {
		return nil
	}
	selection := x.planner.Selection
	selection.Decisions = catalog.WithDecisions(selection.Decisions, added)
	encoded, encodeErr := json.Marshal(selection.Decisions)
	tree, err := sealing.ParseStored(cmp.Or(x.stored.Selection, emptySelection))
	if err := cmp.Or(encodeErr, err); err != nil {
		return err
	}
	tree.Remove("decisions")
	if len(tree.JSON())+len(`,"decisions":`)+len(encoded) > document.MaxBytes {
		return model.Errorf(model.TooLarge, api.CodeTooLarge,
			"With these decisions the selection would pass 1 MiB. Write the new names in its entries, and remove the decisions that it then needs no longer.")
	}
	list, err := document.ParseList(encoded)
	if err != nil {
		return err
	}
	tree.Set("/decisions", list)
	system := x.tx.System(x.planner.System.Key)
	sealed, err := x.sealer(system.Key).Seal(tree, nil, x.stored.Selection)
	if err != nil {
		return err
	}
	system.SelectionRevision = x.recordSave(api.SelectionDocument, systemTarget(system), x.stored.Selection != "", system.SelectionRevision, sealed).Revision
	x.tx.PutSystem(system)
	x.tx.PutSelection(system.Key, sealed.Stored)
	x.stored.Selection = sealed.Stored
	return nil
}
