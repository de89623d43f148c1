package service

import (
	"context"
	"fmt"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// Masks lists a system's protected columns, each with the exports that read it.
func (s *Service) Masks(ctx context.Context, caller *access.Caller, name string) (masks api.Masks, err error) {
	t, err := authoriseSystem(caller, name, access.View)
	if err != nil {
		return masks, err
	}
	system, text, exports, err := s.store.ViewProtections(ctx, t.system.Key)
	if err != nil {
		return masks, err
	}
	if !system.Exists() {
		return masks, t.notFound()
	}
	registry, err := s.registryOf(system, func() (string, error) { return text, nil })
	if err != nil {
		return masks, err
	}
	plans := func(yield func(*instruction.Export) bool) {
		for _, stored := range exports {
			e, readErr := s.readExport(system, stored)
			if err = readErr; err != nil || !yield(e.Plan) {
				return
			}
		}
	}
	masks = registry.List(plans, system.CatalogRevision > 0)
	return masks, err
}

// Unmask ends the protection of columns that no document masks any more.
func (s *Service) Unmask(ctx context.Context, caller *access.Caller, name string, options WriteOptions) (answer api.Unmasked, err error) {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return answer, err
	}
	if options.unmask().IsEmpty() {
		return answer, model.ErrorAt(model.Invalid, "/unmask", api.CodeRequired, "Name the columns, as in ?unmask=schema.table.column.")
	}
	answer.Warnings, err = s.edit(ctx, caller, t.longScope(), options, func(w *writer) error {
		if !w.tx.System(t.system.Key).Exists() {
			return t.notFound()
		}
		g, err := w.guardOf(t.system.Key)
		if err != nil {
			return err
		}
		if err := w.settleGuard(g, stopAtRefusal); err != nil {
			return err
		}
		answer.Columns = nil
		for _, unmasked := range g.Unmasked {
			answer.Columns = append(answer.Columns, unmasked.Column)
		}
		return g.CheckAllLifted()
	})
	return answer, err
}

// protect adds the columns in a system's own document to its protected ones, and gives the changes.
func (w *writer) protect(systemKey string, masks []api.Protection) (changes []api.Change, err error) {
	if len(masks) == 0 {
		return nil, nil
	}
	g, err := w.guardOf(systemKey)
	if err != nil {
		return nil, err
	}
	for _, wanted := range masks {
		columns, added := g.Protect(wanted)
		g.NoteDeclared(columns)
		for _, column := range added {
			changes = append(changes, api.Change{Pointer: "/masks", Note: column.FullName() + " is protected"})
			audit(w, "column.protected", systemTarget(w.tx.System(systemKey)), unmaskDetail{column.FullName()})
			if err := w.warnIfUnknown(g, column); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// warnIfUnknown is no refusal, since a column can be protected before the source has it.
func (w *writer) warnIfUnknown(g *guard, column protection.Column) error {
	if !g.HasCatalog {
		return nil
	}
	t, err := w.tableNamed(g.systemKey, column.Table)
	const unknown = "The catalog has no %s, so that mask protects nothing yet. %s"
	switch {
	case t == nil:
		w.notices.Warn("/masks", api.CodeNotInCatalog, unknown, column.Table, "Check the table's name.")
	case !t.Has(column.Name):
		w.notices.Warn("/masks", api.CodeNotInCatalog, unknown, column.FullName(), field.Suggest(column.Name, t.ColumnNames()))
	}
	return err
}

// ProtectStoredMasks finishes an upgrade. It has the masks that an earlier release stored
// protect their columns, and holds the exports that expose one. It can be run again.
func (s *Service) ProtectStoredMasks(ctx context.Context) error {
	systemKeys, err := s.store.AwaitingProtections(ctx)
	if err != nil {
		return err
	}
	for _, key := range systemKeys {
		t := target{system: model.Name{Key: key}}
		if err := s.write(ctx, access.LocalAdmin("upgrade"), t.longScope(), func(w *writer) error { return w.protectStoredMasks(key) }); err != nil {
			return fmt.Errorf("protect the masked columns of %s: %w", key, err)
		}
	}
	return nil
}

func (w *writer) protectStoredMasks(systemKey string) error {
	// Another replica may have started at the same time.
	if awaits, err := w.tx.AwaitsProtections(systemKey); !awaits {
		return err
	}
	w.tx.PutProtections(systemKey, "")
	// Only a database could have masks, but a note in any definition can look like them.
	if o := operator.ByID(w.tx.System(systemKey).Operator); o == nil || o.Type != api.TypeDB {
		return nil
	}
	g, err := w.guardOf(systemKey)
	if err != nil {
		return err
	}
	err = w.onEveryExport(systemKey, func(q *dispatch.Queue) error { return w.declareMasks(g, q.Export.Plan) })
	if err != nil {
		return err
	}
	x, err := w.openExpansion(systemTarget(w.tx.System(systemKey)).system, storedTables())
	if err != nil {
		return err
	}
	if decisions := x.planner.Inherited(); x.stored.Selection != "" {
		if err := x.keepDecisions(decisions); err != nil {
			return err
		}
	}
	x.planner.Survey()
	g.NeedsPlan = false // the definitions stay as they are until the next catalog
	return nil
}
