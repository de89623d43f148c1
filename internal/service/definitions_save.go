package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// largeDocument is the size from which storing a document would hold up the writes that share its commit.
const largeDocument = 64 << 10

// definitionSave is a definition on its way to being stored.
type definitionSave struct {
	alias   model.Name
	typed   *document.Node
	options WriteOptions
	// generated is set if it is the selection that saves the definition. It gives what the catalog has decided.
	generated func(*instruction.Export) api.Resolution
	// restores is set if a deleted export is to get its state back.
	restores bool
	// early, if set, is a check that was made before the lock was taken.
	early *earlyCheck
}

// earlyCheck stands if the system turns out to have the connection that it was made against.
type earlyCheck struct {
	connection string
	checked    *validate.CheckedDefinition
	report     model.Report
}

// SaveDefinition replaces an export's definition. It never moves the state,
// unless options ask for a reset.
func (s *Service) SaveDefinition(ctx context.Context, caller *access.Caller, ref ExportRef, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	save := &definitionSave{alias: t.alias, typed: typed, options: options, early: s.checkEarly(t, typed)}
	scope := t.scope()
	_, mayRename := formerAliasOf(typed)
	scope.OwnTransaction = len(body) > largeDocument || mayRename
	var saved export.Export
	result, err = s.save(ctx, caller, scope, options, func(w *writer) (result api.SaveResult, err error) {
		renamed, err := w.takeOverFormer(t, typed)
		if err != nil {
			return result, err
		}
		err = w.onQueue(t.key(), func(q *dispatch.Queue) (err error) {
			result, err = w.putDefinition(t.system, q, save)
			saved = q.Export
			return err
		})
		return withRename(result, typed, renamed), err
	})
	if err != nil || !options.DryRun {
		return result, err
	}
	// The stored form has envelopes where the checked one has masks.
	if saved, err = export.Read(saved.Definition, saved.State, saved.Plan.Source); err != nil {
		return result, err
	}
	preview, err := saved.Preview(options.From, options.Count, s.Now())
	result.Preview = &preview
	return result, err
}

// checkEarly checks a definition against the connection that its system last had, if that is
// known, so that the writes which share its commit need not wait for the check.
func (s *Service) checkEarly(t target, typed *document.Node) *earlyCheck {
	source, known := s.sources.entries.GetIfPresent(t.system.Key)
	if !known {
		return nil
	}
	early := &earlyCheck{connection: source.connection}
	early.checked = validate.Definition(typed, t.alias, source.Source, s.sealer(t.system.Key).Open, s.Now(), &early.report)
	return early
}

// checkDefinition checks a definition against its system's connection.
func (w *writer) checkDefinition(system store.System, alias model.Name, save *definitionSave) (*validate.CheckedDefinition, *model.Report, error) {
	early := save.early
	save.early = nil // sealing changes the checked document, so it serves only once
	if early != nil && early.connection == system.Connection && alias == save.alias {
		return early.checked, &early.report, nil
	}
	source, err := w.sources.of(system)
	if err != nil {
		return nil, nil, err
	}
	report := new(model.Report)
	return validate.Definition(save.typed, alias, source, w.sealer(system.Key).Open, w.tx.Now, report), report, nil
}

// putDefinition makes a document the definition of q's export. If it is refused,
// nothing has been put, and q must not be stored.
func (w *writer) putDefinition(systemName model.Name, q *dispatch.Queue, save *definitionSave) (result api.SaveResult, err error) {
	system := w.tx.System(q.SystemKey)
	if system.Connection == "" {
		return result, noConnection(model.Conflict, systemName)
	}
	before := q.Export
	if err := save.options.checkRevision(before.Exists(), before.Revision); err != nil {
		return result, err
	}
	alias := save.alias
	if before.Exists() {
		alias.Text = before.Alias
	}
	checked, report, err := w.checkDefinition(system, alias, save)
	if err != nil {
		return result, err
	}
	if !report.FailedOnlyAt(validate.JudgedByType...) {
		return result, report.Err()
	}
	edit := export.Edit{Actor: w.caller.Name, Now: w.tx.Now, Plan: checked.Export, Choice: save.options.Watermark}
	if save.generated != nil {
		edit.Resolution = save.generated(checked.Export)
	} else {
		edit.Resolution, err = w.admitPosted(q, checked, report)
	}
	if err := cmp.Or(err, report.Err()); err != nil {
		return result, err
	}
	sealed, err := w.sealer(system.Key).Seal(checked.Document, checked.Secrets, before.Document)
	if err != nil {
		return result, err
	}
	if save.generated == nil {
		w.noteSaved(q.Key)
		if before.Selected() && len(sealed.Changes) == 0 && before.Hold.Reason != export.Unselected {
			// No change is no takeover.
			return api.SaveResult{Result: api.Unchanged, Revision: before.Revision, Warnings: report.Warnings}, nil
		}
		q.Export.TakeOver(report)
	}
	edit.Document = sealed.Stored
	edit.Seed = checked.Seed
	if save.restores && before.Restorable() {
		if edit.Deleted, err = w.lastPlan(q, before.Revision, checked.Export.Source); err != nil {
			return result, err
		}
	}
	effects, err := q.Save(edit, report)
	if err != nil {
		return result, err
	}
	if err := w.guardState(q, before, effects); err != nil {
		return result, err
	}

	w.rememberSecrets(system.Key, before.Document, sealed.Stored)
	result = w.recordSave(api.DefinitionDocument, queueTarget(q), before.Exists(), before.Revision, sealed)
	q.Export.Revision = result.Revision
	result.Watermark = string(effects.Choice)
	result.Warnings = report.Warnings
	return result, nil
}

// admitPosted makes the checks that only a person's definition needs, and resolves its sync mode.
func (w *writer) admitPosted(q *dispatch.Queue, checked *validate.CheckedDefinition, report *model.Report) (api.Resolution, error) {
	resolution, err := w.checkAgainstCatalog(q.SystemKey, checked, report)
	if err := cmp.Or(err, report.Err()); err != nil {
		return resolution, err
	}
	if err := w.warnOfCycle(q.SystemKey, checked.Export, report); err != nil {
		return resolution, err
	}
	if w.caller.MayWriteCode(q.SystemKey) {
		return resolution, nil
	}
	var approved api.Definition
	if q.Export.Exists() {
		approved = *q.Export.Plan.Definition
	}
	isApproved := func(secret validate.Secret) bool {
		return approved.FilterCondition[secret.Node.Key] == secret.Node.Text
	}
	return resolution, cmp.Or(export.RefuseNewCode(approved.Substitutions, checked.Export.Substitutions), validate.RefuseNewReferences(checked.Secrets, isApproved))
}

// warnOfCycle tells of a cycle that an agent with its own clock may not offer. For one that claims, AME keeps the time.
func (w *writer) warnOfCycle(systemKey string, plan *instruction.Export, report *model.Report) error {
	if slices.Contains(plan.Operator.Cycles, plan.ScheduleCycle) {
		return nil
	}
	agent, found, err := w.tx.OwnClockAgentLacking(systemKey, model.Claims, w.tx.Now.Add(-24*time.Hour))
	if found {
		report.Warn("/scheduleCycle", api.CodeUnusualCycle, "The agent %s keeps its own clock, and such agents for %s usually offer only %s. Check that it runs this cycle.",
			agent, plan.Operator.Title, strings.Join(plan.Operator.Cycles, ", "))
	}
	return err
}

// guardState has an agent with its own clock name the state's version in its next
// report, if it may be at work on a source that the export no longer reads.
func (w *writer) guardState(q *dispatch.Queue, before export.Export, effects export.Effects) (err error) {
	if q.Export.Guarded {
		return nil
	}
	otherSource := effects.NewVersion
	if !before.Exists() && !effects.Restored {
		if otherSource, err = w.replacesOtherSource(q, before.Revision); err != nil {
			return err
		}
	}
	if otherSource {
		q.Export.Guarded, err = w.hasAgents(q.SystemKey) // with no agent yet, no run can be under way
	}
	return err
}

// replacesOtherSource reports whether a new export has the alias of one that read something else.
// deletion is the revision that deleted that one, or 0.
func (w *writer) replacesOtherSource(q *dispatch.Queue, deletion int64) (bool, error) {
	plan := q.Export.Plan
	if deletion == 0 || !plan.ReadsState() {
		return false, nil
	}
	predecessor, err := w.lastPlan(q, deletion, plan.Source)
	return predecessor == nil || export.ChangedSource(predecessor, plan) != "", err
}

// lastPlan reads the definition that an export had before the revision that deleted it. It gives nil if that is not known.
func (w *writer) lastPlan(q *dispatch.Queue, deletion int64, source model.Source) (*instruction.Export, error) {
	last, err := w.tx.RevisionDocument(q.SystemKey, q.AliasKey, deletion-1)
	if err != nil {
		return nil, err
	}
	deleted := export.Definition{Document: last, ScheduledSince: q.Export.ScheduledSince, Resolution: q.Export.Resolution}
	predecessor, err := export.Read(deleted, export.State{}, source)
	return predecessor.Plan, err
}

// DeleteDefinition deletes an export and its state. Its history stays.
func (s *Service) DeleteDefinition(ctx context.Context, caller *access.Caller, ref ExportRef, options WriteOptions) error {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return err
	}
	return s.writeOrTry(ctx, caller, t.longScope(), options.DryRun, func(w *writer) error {
		return w.onWholeQueue(t.key(), func(q *dispatch.Queue) error {
			if !q.Export.Exists() {
				return t.notFound()
			}
			if err := cmp.Or(options.checkRevision(true, q.Export.Revision), q.Export.CheckDeletable()); err != nil {
				return err
			}
			w.deleteExport(q)
			return nil
		})
	})
}

// deleteExport needs a queue with all of its open runs.
func (w *writer) deleteExport(q *dispatch.Queue) {
	var detail revisionDetail
	if q.Export.Reached() != "" {
		detail.Reached = new(q.Export.Served())
	}
	q.Delete(w.caller.Name)
	detail.Revision = q.Export.Revision
	w.recordDeletion(api.DefinitionDocument, queueTarget(q), detail)
}
