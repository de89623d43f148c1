package service

import (
	"cmp"
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// largeDocument is the size from which checking a document would hold up the
// writes that share its commit.
const largeDocument = 64 << 10

// SaveDefinition replaces an export's definition. It never moves the state,
// unless options ask for a reset.
func (s *Service) SaveDefinition(ctx context.Context, caller *Caller, ref ExportRef, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	scope := t.scope()
	scope.Alone = len(body) > largeDocument
	var saved *liveExport
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) (err error) {
		saved, result, err = s.putDefinition(tx, caller, t, typed, options)
		return err
	})
	if err != nil || !options.DryRun {
		return result, err
	}
	// The stored form has envelopes where the checked one has masks.
	if saved, err = s.read(saved.queue.Tx.System(t.system.Key), saved.Export); err != nil {
		return result, err
	}
	preview, err := saved.preview(options.PreviewQuery, s.store.Now())
	result.Preview = &preview
	return result, err
}

func (s *Service) sourceIn(tx *store.Tx, name model.Name) (model.Source, error) {
	system := tx.System(name.Key)
	if system.Connection == "" {
		return model.Source{}, noConnection(model.Conflict, name)
	}
	return s.source(system)
}

func (s *Service) putDefinition(tx *store.Tx, caller *Caller, t target, typed *document.Node, options WriteOptions) (_ *liveExport, result api.SaveResult, err error) {
	source, err := s.sourceIn(tx, t.system)
	if err != nil {
		return nil, result, err
	}
	export, err := s.queueIn(tx, t.key())
	if err != nil {
		return nil, result, err
	}
	before := export.plan
	if before == nil {
		export.alias = t.alias
	}
	if err := options.check(before != nil, export.Revision); err != nil {
		return nil, result, err
	}
	var report model.Report
	checked := validate.Definition(typed, export.alias, source, s.opener(t.system.Key), tx.Now, &report)
	resolution := options.selected
	if err = report.Err(); err == nil && resolution == nil {
		resolution = new(api.Resolution)
		*resolution, err = checkCatalog(tx, t.system.Key, checked, &report)
		err = cmp.Or(err, report.Err(), checkCode(caller, before, checked.Export))
		if export.Held = ""; export.selected() {
			report.Warn("", api.CodeTakenOver, "The selection kept this definition, and from now on leaves it alone. Delete it to hand it back.")
		}
	}
	if err != nil {
		return nil, result, err
	}
	sealed, err := s.seal(t.system.Key, checked.Document, checked.Secrets, export.Document)
	if err != nil {
		return nil, result, err
	}
	s.rememberSecrets(tx, t.system.Key, export.Document, sealed.stored)
	export.Document, export.plan, export.queue.Plan = sealed.stored, checked.Export, checked.Export
	export.resolve(*resolution)
	result = recordSave(tx, caller, api.DefinitionDocument, export.target, before != nil, &export.Revision, sealed)
	var otherSource bool
	if version := export.Version; before == nil {
		export.start(caller, checked.Seed)
		otherSource, err = s.replacesOtherSource(export)
	} else {
		result.Watermark, err = export.carryState(caller, before, options.Watermark)
		otherSource = export.Version != version
		export.carrySchedule(before, &report)
		export.warnOfSeed(checked.Seed, &report)
	}
	if err == nil && otherSource && !export.Guarded {
		export.Guarded, err = s.sightings.ever(tx, t.system.Key) // with no agent yet, no run can be under way
	}
	if err != nil {
		return nil, result, err
	}
	export.queue.Settle()
	result.Warnings, result.DryRun = report.Warnings, options.DryRun
	return export, result, nil
}

// checkCode lets only some tokens add or change what agents evaluate.
func checkCode(caller *Caller, before, after *instruction.Export) error {
	if caller.MayWriteCode() {
		return nil
	}
	approved := map[api.Substitution]int{}
	if before != nil {
		for _, substitution := range before.Substitutions {
			approved[substitution]++
		}
	}
	var report model.Report
	for i, substitution := range after.Substitutions {
		if approved[substitution]--; substitution.Type == api.SubstitutionTransform && approved[substitution] < 0 {
			report.Fail(document.Index("/substitutions", i), api.CodeCode,
				"Agents run a transform as code, so adding or changing one needs an admin, or a token made with allowCode.")
		}
	}
	return report.ErrOf(model.Forbidden)
}

// DeleteDefinition deletes an export and its state. Its history stays.
func (s *Service) DeleteDefinition(ctx context.Context, caller *Caller, ref ExportRef, options WriteOptions) error {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return err
	}
	return s.write(ctx, caller, t.scope(), options.DryRun, func(tx *store.Tx) error {
		return s.onExport(tx, t, func(export *liveExport) error {
			if err := options.check(true, export.Revision); err != nil {
				return err
			}
			if export.selected() && export.Held != unselected {
				return model.Errorf(model.Conflict, api.CodeSelected, "The selection keeps this export, and would make it again. Add its table to the selection's exclude, or if the table is gone, accept that drift.")
			}
			return export.remove(caller)
		})
	})
}

func (e *liveExport) remove(caller *Caller) error {
	_, err := e.queue.CancelAll("The export was deleted by "+caller.Name+".", func(store.Run) bool { return true })
	e.Document, e.State, e.plan, e.queue.Plan = "", store.State{Version: e.Version, Guarded: e.Guarded}, nil, nil
	e.Resolution = ""
	e.Revision++
	recordRevision(e.queue.Tx, caller, api.DefinitionDocument, e.target, api.Deleted, e.Revision, sealedDocument{})
	return err
}
