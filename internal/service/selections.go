package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

func noSelection(t target) error {
	return model.Errorf(model.NotFound, api.CodeNotFound, "%s has no selection. POST one to have AME keep a definition for each table.", t.system.Text)
}

// Selection gives a system's selection.
func (s *Service) Selection(ctx context.Context, caller *access.Caller, name string) (*Answer, error) {
	t, err := authoriseSystem(caller, name, access.View)
	if err != nil {
		return nil, err
	}
	selection, system, err := s.store.Selection(ctx, t.system.Key)
	if err == nil && selection == "" {
		err = noSelection(t)
	}
	return newAnswer([]byte(selection), system.SelectionRevision), err
}

// SaveSelection replaces a selection, and answers once the definitions are up to date.
func (s *Service) SaveSelection(ctx context.Context, caller *access.Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseSystem(caller, system, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	notices, err := s.onCatalog(ctx, caller, t, options, storedTables, func(x *expansion) (err error) {
		result, err = x.putSelection(typed, options)
		return err
	})
	result.Warnings = append(result.Warnings, notices...)
	return result, err
}

func (x *expansion) putSelection(typed *document.Node, options WriteOptions) (result api.SaveResult, err error) {
	system := x.tx.System(x.planner.System.Key)
	existed := x.stored.Selection != ""
	if err := options.checkRevision(existed, system.SelectionRevision); err != nil {
		return result, err
	}
	typed, err = x.withStoredDecisions(typed)
	if err != nil {
		return result, err
	}
	checked, selection := validate.Selection(typed, x.source, x.tx.Now, &x.report)
	if err := x.report.Err(); err != nil {
		return result, err
	}
	if !x.caller.MayWriteCode(system.Key) {
		if err := export.RefuseNewCode(x.planner.Selection.Substitutions(), selection.Substitutions()); err != nil {
			return result, err
		}
	}
	if err := x.checkSelectedLinks(selection, x.source.System); err != nil {
		return result, err
	}
	if err := x.takeNewDecisions(selection); err != nil {
		return result, err
	}
	sealed, err := x.sealer(system.Key).Seal(checked, nil, x.stored.Selection)
	if err != nil {
		return result, err
	}
	result = x.recordSave(api.SelectionDocument, systemTarget(system), existed, system.SelectionRevision, sealed)
	system.SelectionRevision = result.Revision
	x.planner.Choice = options.Watermark
	x.planner.Attended = true
	if result.Result != api.Unchanged {
		x.planner.Cause = catalog.SelectionEdited
	}
	if err := x.replaceSelection(system, selection, sealed.Stored); err != nil {
		return result, err
	}
	return x.describe(result, options), cmp.Or(x.report.Err(), x.exposures.err())
}

// withStoredDecisions lets a selection that says nothing of decisions keep those that were taken.
func (x *expansion) withStoredDecisions(typed *document.Node) (*document.Node, error) {
	if typed.Kind != document.Object || typed.Get("decisions") != nil || len(x.planner.Selection.Decisions) == 0 {
		return typed, nil
	}
	stored, err := sealing.ParseStored(x.stored.Selection)
	if err != nil {
		return nil, err
	}
	whole := *typed
	whole.Items = append(slices.Clip(typed.Items), stored.Get("decisions"))
	x.report.Warn("", api.CodeStateKept, "The stored selection has decisions on drifts, which are kept. To have them in your files too, run `ame export`.")
	return &whole, nil
}

// takeNewDecisions resolves the open drifts that a selection has come to decide on.
func (x *expansion) takeNewDecisions(selection *catalog.Selection) error {
	var refusals faults
	for _, i := range selection.NewDecisions(x.planner.Selection) {
		refusals.addAt(document.Index("/decisions", i), x.planner.Take(selection.Decisions[i]))
	}
	return refusals.err()
}

// replaceSelection stores a selection and its text, expands it, and schedules its discoveries.
func (x *expansion) replaceSelection(system store.System, selection *catalog.Selection, text string) error {
	system.RefreshSeconds = int64(selection.Refresh / time.Second)
	x.tx.PutSystem(system)
	if text != x.stored.Selection {
		x.tx.PutSelection(system.Key, text)
	}
	x.stored.Selection = text
	x.planner.Selection = selection
	if err := x.carryOut(); err != nil {
		return err
	}
	return x.onQueue(dispatch.Key{SystemKey: system.Key, Kind: api.KindDiscover}, settleOnly)
}

// DeleteSelection deletes a selection and the exports that it keeps.
func (s *Service) DeleteSelection(ctx context.Context, caller *access.Caller, name string, options WriteOptions) error {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return err
	}
	_, err = s.onCatalog(ctx, caller, t, options, storedTables, func(x *expansion) error {
		system := x.tx.System(t.system.Key)
		if x.stored.Selection == "" {
			return noSelection(t)
		}
		if err := options.checkRevision(true, system.SelectionRevision); err != nil {
			return err
		}
		system.SelectionRevision++
		x.recordDeletion(api.SelectionDocument, systemTarget(system), revisionDetail{Revision: system.SelectionRevision})
		x.planner.Cause = catalog.SelectionDeleted
		return x.replaceSelection(system, new(catalog.Selection), "")
	})
	return err
}
