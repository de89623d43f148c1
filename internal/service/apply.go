package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// Apply saves many documents in one transaction: all of them, or none. A dry
// run goes the same way and then takes it back, so its plan cannot differ.
func (s *Service) Apply(ctx context.Context, caller *access.Caller, body []byte, options WriteOptions) (plan api.Plan, err error) {
	if err := caller.May(access.Edit); err != nil {
		return plan, err
	}
	bundle, systems, err := validate.Bundle(body)
	if err != nil {
		return plan, err
	}
	scope := store.Scope{OwnTransaction: true}
	var exports []dispatch.Key
	firstExports := make([]int, len(systems))
	for i, system := range systems {
		if err := caller.MayIn(system.Name, access.Edit); err != nil {
			return plan, err
		}
		scope.Systems = append(scope.Systems, system.Name.Key)
		firstExports[i] = len(exports)
		exports = append(exports, bundledExports(system)...)
	}
	choice := export.Choice(bundle.Watermark)
	if choice == "" && options.DryRun {
		choice = export.Undecided
	}
	options.Unmask = strings.Trim(strings.Join(append(bundle.Unmask, options.Unmask), ","), ",")
	notices, err := s.edit(ctx, caller, scope, options, func(w *writer) (err error) {
		a := &applier{writer: w, bundle: bundle, choice: choice, digest: sha256.New()}
		w.onGenerated = func(step api.Step) { a.record(step, "") }
		for i, system := range systems {
			a.applySystem(system, exports[firstExports[i]:])
		}
		if a.faults.err() == nil {
			a.faults.add("", a.settleLinks(a.linkRefuser(systems)))
		}
		plan, err = a.finish()
		return err
	})
	plan.DryRun = options.DryRun
	plan.Warnings = append(plan.Warnings, notices...)
	return plan, err
}

func bundledExports(system validate.BundledSystem) (keys []dispatch.Key) {
	for _, d := range system.Documents {
		if d.Kind == api.DefinitionDocument {
			keys = append(keys, dispatch.ExportKey(system.Name.Key, d.Alias.Key))
		}
	}
	return keys
}

// applier goes on after a document is refused, so that all faults are told at once.
type applier struct {
	*writer
	bundle api.Bundle
	choice export.Choice

	// bundled has the aliases that the bundle has for the system at hand, by their keys.
	bundled map[string]string

	plan   api.Plan
	faults faults
	// digest covers each document's revision, its new text without the secrets, and their fingerprint.
	digest hash.Hash
	// used are those of the bundle's options that have made a difference.
	used planOptions
}

// planOptions change what a plan does, but none of its documents.
type planOptions struct {
	watermark string
	paused    bool
}

func (a *applier) planID(options planOptions) string {
	sum := sha256.Sum256(fmt.Append(a.digest.Sum(nil), options.watermark, options.paused))
	return hex.EncodeToString(sum[:8])
}

// isPlan reports whether id is this plan's. One that was made without an option fits too,
// since it is a dry run that shows where an option is needed.
func (a *applier) isPlan(id string) bool {
	fitting := []planOptions{a.used, {watermark: a.used.watermark}, {paused: a.used.paused}, {}}
	return slices.ContainsFunc(fitting, func(options planOptions) bool { return a.planID(options) == id })
}

func (a *applier) finish() (api.Plan, error) {
	a.plan.ID = a.planID(a.used)
	a.plan.Warnings = a.faults.Warnings
	if err := a.faults.err(); err != nil {
		return a.plan, err
	}
	if a.bundle.Plan != "" && !a.isPlan(a.bundle.Plan) {
		return a.plan, model.ErrorAt(model.StaleRevision, "/plan", api.CodeStale,
			"The server, the documents or the options have changed since plan %s was made, so nothing was applied. Review the new plan.", a.bundle.Plan)
	}
	return a.plan, nil
}

var errUnchecked = model.Errorf(model.Invalid, api.CodeNoConnection,
	"The system's exports were not checked, because their contract comes from this connection. Mend it, and try again.")

// applySystem saves one system's documents. upcoming are the bundle's exports from this system on.
func (a *applier) applySystem(system validate.BundledSystem, upcoming []dispatch.Key) {
	before := a.tx.System(system.Name.Key)
	if !a.faults.add(document.BundlePointer(system.Name.Text, api.ConnectionDocument, ""), a.checkEnvironment(before)) {
		return
	}
	a.bundled = map[string]string{}
	for _, d := range system.Documents {
		a.bundled[d.Alias.Key] = d.Alias.Text
	}
	for i, d := range system.Documents {
		if d.Kind == api.DefinitionDocument {
			a.faults.add("", a.loadAhead(upcoming))
			upcoming = upcoming[1:]
		}
		pointer := document.BundlePointer(system.Name.Text, d.Kind, d.Alias.Text)
		accepted := a.faults.add(pointer, a.applyDocument(target{system.Name, d.Alias}, d, pointer))
		if !accepted && d.Kind == api.ConnectionDocument && before.Connection == "" {
			if i < len(system.Documents)-1 {
				a.faults.add(pointer, errUnchecked)
			}
			return
		}
	}
	if a.bundle.Prune {
		a.faults.add("", a.prune(system))
	}
	if a.faults.err() == nil {
		pointer := document.BundlePointer(system.Name.Text, api.ConnectionDocument, "")
		a.faults.add(pointer, a.followConnection(before, a.choice, a.recordChoice))
		a.rememberEnvironment(system.Name)
		a.faults.add("", a.settleMasks(system.Name))
	}
}

// settleMasks ends the review of a system early, so that the plan has what it comes to and each fault its document.
func (a *applier) settleMasks(system model.Name) error {
	g, err := a.guardOf(system.Key)
	if err != nil {
		return err
	}
	err = a.settleGuard(g, func(key dispatch.Key, refusal error) error {
		if alias := a.bundled[key.AliasKey]; alias != "" {
			a.faults.add(document.BundlePointer(system.Text, api.DefinitionDocument, alias), refusal)
		} else {
			a.faults.addAt(document.BundlePointer(system.Text, api.SelectionDocument, ""), refusal)
		}
		return nil
	})
	step := api.Step{Kind: api.SystemDocument, System: system.Text, Result: api.Updated, Revision: a.tx.System(system.Key).Revision}
	for _, unmasked := range g.Unmasked {
		note := unmasked.Column + " is no longer protected"
		if unmasked.Alias != "" {
			note = unmasked.Column + " may land in clear from " + unmasked.Alias
		}
		step.Changes = append(step.Changes, api.Change{Pointer: "/unmask", Note: note})
	}
	if len(step.Changes) > 0 {
		a.record(step, "")
	}
	return err
}

// linkRefuser gives each fault in an after its document, and goes on to the next.
func (a *applier) linkRefuser(systems []validate.BundledSystem) refuser {
	return func(export model.ExportName, refusal error) error {
		i := slices.IndexFunc(systems, func(system validate.BundledSystem) bool { return system.Name.Key == export.System.Key })
		if i < 0 {
			return refusal
		}
		system := systems[i]
		pointer := document.BundlePointer(system.Name.Text, api.SelectionDocument, "")
		for _, d := range system.Documents {
			if d.Alias.Key == export.Alias.Key {
				pointer = document.BundlePointer(system.Name.Text, d.Kind, d.Alias.Text)
			}
		}
		a.faults.add(pointer, a.refuseLink(export, refusal))
		return nil
	}
}

// recordChoice tells of a watermark that a change to its connection has needed a choice for.
func (a *applier) recordChoice(q *dispatch.Queue, choice export.Choice, reached string) {
	if choice == export.Choice(a.bundle.Watermark) {
		a.used.watermark = a.bundle.Watermark
	}
	step := api.Step{Kind: api.DefinitionDocument, System: q.System.Name, Alias: q.Export.Alias, Result: api.Unchanged, Revision: q.Export.Revision}
	step.Watermark = string(choice)
	step.Position = reached
	a.plan.Steps = append(a.plan.Steps, step)
}

// checkEnvironment keeps one environment's documents from reaching another's system by an oversight.
func (a *applier) checkEnvironment(system store.System) error {
	if system.Environment == "" || a.bundle.SwitchEnvironment || strings.EqualFold(system.Environment, a.bundle.Environment) {
		return nil
	}
	return model.Errorf(model.Conflict, api.CodeEnvironment,
		"%s was applied with --env %s, and these documents are for %s. Add --env %[2]s, or --switch-env if the system is to change over.",
		system.Name, system.Environment, cmp.Or(a.bundle.Environment, "no environment"))
}

func (a *applier) rememberEnvironment(name model.Name) {
	system := a.tx.System(name.Key)
	if !system.Exists() || strings.EqualFold(system.Environment, a.bundle.Environment) {
		return
	}
	change := api.Change{Pointer: "/env", From: document.AppendString(nil, system.Environment), To: document.AppendString(nil, a.bundle.Environment)}
	if system.Environment != "" {
		a.record(api.Step{Kind: api.SystemDocument, System: system.Name, Result: api.Updated, Revision: system.Revision, Changes: []api.Change{change}}, a.bundle.Environment)
	}
	system.Environment = a.bundle.Environment
	a.tx.PutSystem(system)
	audit(a.writer, "system.environment", systemTarget(system), change)
}

func (a *applier) applyDocument(t target, d validate.Bundled, pointer string) error {
	typed, err := document.ParsePart(d.Text)
	if err != nil {
		return err
	}
	step := api.Step{Kind: d.Kind, System: t.system.Text, Alias: t.alias.Text}
	var result api.SaveResult
	var stored string
	switch d.Kind {
	case api.SystemDocument:
		var report model.Report
		wanted := validate.System(typed, t.system, &report)
		stored = wanted.Description
		if err = report.Err(); err == nil {
			result, err = a.putSystemDocument(t.system, wanted)
		}
	case api.ConnectionDocument:
		result, err = a.putConnection(t.system, typed, WriteOptions{})
		stored = a.tx.System(t.system.Key).Connection
	case api.SelectionDocument:
		result, stored, err = a.applySelection(t, typed)
	default:
		result, stored, err = a.applyDefinition(t, typed, &step)
	}
	if err != nil {
		return err
	}
	a.faults.Include(pointer, model.Report{Warnings: result.Warnings})
	a.record(withResult(step, result), stored)
	return nil
}

func withResult(step api.Step, result api.SaveResult) api.Step {
	step.Result = result.Result
	step.Revision = result.Revision
	step.Changes = result.Changes
	return step
}

// applyDefinition also tells step what becomes of the watermark.
func (a *applier) applyDefinition(t target, typed *document.Node, step *api.Step) (result api.SaveResult, stored string, err error) {
	if former, named := formerAliasOf(typed); named && former.Key != t.alias.Key && a.bundled[former.Key] != "" {
		return result, "", model.ErrorAt(model.Invalid, "/formerAlias", api.CodeConflict,
			"%s is still among the documents, so it cannot be renamed to this one. Remove its file, or formerAlias.", former.Text)
	}
	renamed, err := a.takeOverFormer(t, typed)
	if err != nil {
		return result, "", err
	}
	err = a.onQueue(t.key(), func(q *dispatch.Queue) (err error) {
		reached := q.Export.Reached()
		result, err = a.putDefinition(t.system, q, &definitionSave{alias: t.alias, typed: typed, options: WriteOptions{Watermark: a.choice}})
		if err != nil {
			return err
		}
		result = withRename(result, typed, renamed)
		stored = q.Export.Document
		if result.Result == api.Created && a.bundle.Paused {
			a.setPaused(q, true)
		}
		switch {
		case result.Result == api.Created && q.Export.Reached() != "":
			step.Watermark = "seeded"
			step.Position = q.Export.Reached()
		case result.Result == api.Updated && reached != "":
			step.Watermark = cmp.Or(result.Watermark, "kept")
			step.Position = reached
		}
		return nil
	})
	return result, stored, err
}

func (a *applier) applySelection(t target, typed *document.Node) (result api.SaveResult, stored string, err error) {
	x, err := a.openExpansion(t.system, storedTables())
	if err != nil {
		return result, "", err
	}
	x.startPaused = a.bundle.Paused
	result, err = x.putSelection(typed, WriteOptions{Watermark: a.choice})
	return result, x.stored.Selection, err
}

// prune deletes the posted exports of a system that the bundle lacks.
func (a *applier) prune(system validate.BundledSystem) error {
	keys, err := a.tx.ExportKeys(system.Name.Key)
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key dispatch.Key) bool { return a.bundled[key.AliasKey] != "" })
	return a.eachLoaded(keys, func(key dispatch.Key) error {
		return a.onWholeQueue(key, func(q *dispatch.Queue) error {
			if q.Export.Selected() {
				return nil
			}
			step := api.Step{Kind: api.DefinitionDocument, System: system.Name.Text, Alias: q.Export.Alias, Result: api.Deleted, Position: q.Export.Reached()}
			if step.Position != "" {
				step.Watermark = "deleted"
			}
			a.deleteExport(q)
			step.Revision = q.Export.Revision
			a.record(step, "")
			return nil
		})
	})
}

func (a *applier) record(step api.Step, stored string) {
	fmt.Fprintf(a.digest, "%s %s/%s %s %d\n", step.Kind, step.System, step.Alias, step.Result, step.Revision)
	if step.Result == api.Unchanged {
		a.plan.Unchanged++
		return
	}
	fmt.Fprintln(a.digest, sealing.Mask(stored), a.sealer(model.NameKey(step.System)).Fingerprint(stored))
	for _, change := range step.Changes {
		fmt.Fprintln(a.digest, change.Pointer, change.Note)
	}
	if step.Watermark == a.bundle.Watermark {
		a.used.watermark = a.bundle.Watermark
	}
	if step.Kind == api.DefinitionDocument && step.Result == api.Created {
		a.used.paused = a.bundle.Paused
	}
	a.plan.Steps = append(a.plan.Steps, step)
}
