package service

import (
	"cmp"
	"context"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

func noSelection(t target) error {
	return model.Errorf(model.NotFound, api.CodeNotFound, "%s has no selection. POST one to have AME keep a definition for each table.", t.system.Text)
}

// Selection gives a system's selection.
func (s *Service) Selection(ctx context.Context, caller *Caller, system string) (*Answer, error) {
	t, err := caller.system(system, access.View)
	if err != nil {
		return nil, err
	}
	selection, stored, err := s.store.Selection(ctx, t.system.Key)
	if err == nil && selection == "" {
		err = noSelection(t)
	}
	return newAnswer([]byte(selection), stored.SelectionRevision, stored.Stamp), err
}

// SaveSelection replaces a selection, and answers once the definitions are up to date.
func (s *Service) SaveSelection(ctx context.Context, caller *Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.system(system, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	err = s.onCatalog(ctx, caller, t, options, func(x *expansion) (err error) {
		result, err = x.putSelection(typed, options)
		return err
	})
	return result, err
}

func (x *expansion) putSelection(typed *document.Node, options WriteOptions) (result api.SaveResult, err error) {
	system := x.tx.System(x.system.Key)
	if err := options.check(x.stored.Selection != "", system.SelectionRevision); err != nil {
		return result, err
	}
	stored, selection := validate.Selection(typed, x.source, x.tx.Now, &x.report)
	if err := cmp.Or(x.report.Err(), checkCode(x.caller, codeIn(x.selection), codeIn(selection))); err != nil {
		return result, err
	}
	sealed, err := x.seal(system.Key, stored, nil, x.stored.Selection)
	if err != nil {
		return result, err
	}
	result = recordSave(x.tx, x.caller, api.SelectionDocument, x.target, x.stored.Selection != "", &system.SelectionRevision, sealed)
	if x.selection, x.choice = selection, options.Watermark; result.Result != api.Unchanged {
		x.cause = selectionEdited
	}
	if err := x.store(system, sealed.stored); err != nil {
		return result, err
	}
	result.Exports, result.Warnings, result.DryRun = &x.counts, x.report.Warnings, options.DryRun
	return result, x.report.Err()
}

// codeIn gathers a selection's substitutions, as if they were one export's.
func codeIn(selection *catalog.Selection) *instruction.Export {
	all, seen := &instruction.Export{Definition: &api.Definition{}}, map[api.Substitution]bool{}
	for _, entry := range selection.Entries {
		for _, substitution := range entry.Template.Substitutions {
			if !seen[substitution] {
				seen[substitution], all.Substitutions = true, append(all.Substitutions, substitution)
			}
		}
	}
	return all
}

// store writes the selection, schedules its discoveries and expands it.
func (x *expansion) store(system store.System, selection string) error {
	system.RefreshSeconds = int64(x.selection.Refresh / time.Second)
	if x.tx.PutSystem(system); selection != x.stored.Selection {
		x.tx.PutSelection(system.Key, selection)
	}
	x.stored.Selection = selection
	_, err := x.run()
	return cmp.Or(err, x.onQueue(x.tx, dispatch.SystemKey(system.Key, api.KindDiscover), func(*liveExport) error { return nil }))
}

// DeleteSelection deletes a selection and the exports that it keeps.
func (s *Service) DeleteSelection(ctx context.Context, caller *Caller, name string, options WriteOptions) error {
	t, err := caller.system(name, access.Edit)
	if err != nil {
		return err
	}
	return s.onCatalog(ctx, caller, t, options, func(x *expansion) error {
		system := x.tx.System(t.system.Key)
		if x.stored.Selection == "" {
			return noSelection(t)
		}
		if err := options.check(true, system.SelectionRevision); err != nil {
			return err
		}
		system.SelectionRevision++
		recordRevision(x.tx, caller, api.SelectionDocument, x.target, api.Deleted, system.SelectionRevision, sealedDocument{})
		x.selection = new(catalog.Selection)
		return x.store(system, "")
	})
}
