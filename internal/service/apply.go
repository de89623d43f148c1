package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// undecided marks, in a dry run, a watermark that needs keep or reset.
const undecided = "undecided"

// Apply saves many documents in one transaction: all of them, or none. A dry
// run goes the same way and then takes it back, so its plan cannot differ.
func (s *Service) Apply(ctx context.Context, caller *Caller, body []byte, options WriteOptions) (plan api.Plan, err error) {
	if err := caller.May(access.Edit); err != nil {
		return plan, err
	}
	bundle, systems, err := validate.Bundle(body)
	if err != nil {
		return plan, err
	}
	scope := store.Scope{Alone: true}
	for _, system := range systems {
		if err := caller.MayIn(system.Name, access.Edit); err != nil {
			return plan, err
		}
		scope.Systems = append(scope.Systems, system.Name.Key)
		for _, d := range system.Documents {
			if d.Kind == api.DefinitionDocument {
				scope.Exports = append(scope.Exports, target{system.Name, d.Alias}.key())
			}
		}
	}
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		a := &applier{Service: s, tx: tx, caller: caller, bundle: bundle, dryRun: options.DryRun, digest: sha256.New()}
		for _, system := range systems {
			a.system(system)
		}
		plan = a.plan
		plan.ID, plan.DryRun, plan.Warnings = hex.EncodeToString(a.digest.Sum(nil)[:8]), options.DryRun, a.faults.Warnings
		if err := a.faults.err(); err != nil || bundle.Plan == "" || bundle.Plan == plan.ID {
			return err
		}
		return model.ErrorAt(model.StaleRevision, "/plan", api.CodeStale, "The server or the documents have changed since plan %s was made, so nothing was applied. Review the new plan.", bundle.Plan)
	})
	return plan, err
}

type applier struct {
	*Service
	tx     *store.Tx
	caller *Caller
	bundle api.Bundle
	dryRun bool

	plan   api.Plan
	faults faults
	// digest covers each document's revision, its new text without the secrets, and which of those change.
	digest hash.Hash
}

func (a *applier) system(system validate.BundledSystem) {
	before := a.tx.System(system.Name.Key)
	for _, d := range system.Documents {
		pointer := document.BundlePointer(system.Name.Text, d.Kind, d.Alias.Text)
		sound := a.faults.add(pointer, a.tx.Try(func(*store.Tx) error { return a.document(target{system.Name, d.Alias}, d, pointer) }))
		if !sound && d.Kind == api.ConnectionDocument && before.Connection == "" {
			return // its exports have no contract to be checked against
		}
	}
	if a.bundle.Prune {
		a.faults.add("", a.prune(system))
	}
	if a.faults.err() == nil {
		var followed model.Report
		pointer := document.BundlePointer(system.Name.Text, api.ConnectionDocument, "")
		a.faults.add(pointer, a.followConnection(a.tx, before, &followed.Warnings))
		a.faults.Include(pointer, followed)
	}
}

func (a *applier) document(t target, d validate.Bundled, pointer string) error {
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
		stored = validate.System(typed, t.system, &report)
		result, err = putSystem(a.tx, a.caller, t.system, stored), report.Err()
	case api.ConnectionDocument:
		result, err = a.putConnection(a.tx, a.caller, t.system, typed, WriteOptions{})
		stored = a.tx.System(t.system.Key).Connection
	case api.SelectionDocument:
		result, stored, err = a.selection(t, typed)
	default:
		result, err = a.definition(t, typed, &step)
		stored = a.tx.Export(t.key()).Document
	}
	if err == nil {
		a.faults.Include(pointer, model.Report{Warnings: result.Warnings})
		step.Result, step.Revision, step.Changes = result.Result, result.Revision, result.Changes
		a.record(step, stored)
	}
	return err
}

func (a *applier) definition(t target, typed *document.Node, step *api.Step) (api.SaveResult, error) {
	before := a.tx.Export(t.key())
	export, result, err := a.putDefinition(a.tx, a.caller, t, typed, WriteOptions{Watermark: a.choice()})
	if err != nil {
		return result, err
	}
	if result.Result == api.Created && a.bundle.Paused {
		export.setPaused(a.caller, true)
		export.queue.Settle()
	}
	switch {
	case result.Result == api.Created && position(export.Export) != "":
		step.Watermark, step.Position = "seeded", position(export.Export)
	case result.Result == api.Updated && position(before) != "":
		step.Watermark, step.Position = cmp.Or(result.Watermark, "kept"), position(before)
	}
	return result, nil
}

func (a *applier) selection(t target, typed *document.Node) (result api.SaveResult, stored string, err error) {
	x, err := a.expansionIn(a.tx, a.caller, t.system)
	if err != nil {
		return result, "", err
	}
	if result, err = x.putSelection(typed, WriteOptions{Watermark: a.choice()}); err != nil {
		return result, "", err
	}
	for _, step := range x.steps {
		if step.Result != api.Unchanged {
			a.record(step, "")
		}
		if step.Result == api.Created && a.bundle.Paused {
			export := x.exports[model.NameKey(step.Alias)]
			export.setPaused(a.caller, true)
			export.queue.Settle()
		}
	}
	return result, x.stored.Selection, nil
}

func (a *applier) choice() string {
	if a.bundle.Watermark == "" && a.dryRun {
		return undecided
	}
	return a.bundle.Watermark
}

// position says how far an export has read, or gives "".
func position(export store.Export) string {
	if export.Watermark == "" && !export.LastExecution.IsZero() {
		return export.LastExecution.Format(time.RFC3339)
	}
	return export.Watermark
}

func (a *applier) prune(system validate.BundledSystem) error {
	wanted := map[string]bool{}
	for _, d := range system.Documents {
		wanted[d.Alias.Key] = true
	}
	exports, err := a.tx.AllExports(system.Name.Key)
	for _, stored := range exports {
		if wanted[stored.AliasKey] || err != nil || a.selected(stored) {
			continue
		}
		step := api.Step{Kind: api.DefinitionDocument, System: system.Name.Text, Alias: stored.Alias, Result: api.Deleted, Revision: stored.Revision + 1}
		if step.Position = position(stored); step.Position != "" {
			step.Watermark = "deleted"
		}
		a.record(step, "")
		err = a.onQueue(a.tx, stored.ExportKey, func(export *liveExport) error { return export.remove(a.caller) })
	}
	return err
}

func (a *applier) selected(stored store.Export) bool {
	export, err := a.read(a.tx.System(stored.SystemKey), stored)
	return a.faults.add("", err) && export.selected()
}

func (a *applier) record(step api.Step, stored string) {
	fmt.Fprintf(a.digest, "%s %s/%s %s %d\n", step.Kind, step.System, step.Alias, step.Result, step.Revision)
	if step.Result == api.Unchanged {
		a.plan.Unchanged++
		return
	}
	if strings.Contains(stored, model.EnvelopePrefix) {
		stored = envelopePattern.ReplaceAllLiteralString(stored, model.Mask)
	}
	fmt.Fprintln(a.digest, stored)
	for _, change := range step.Changes {
		fmt.Fprintln(a.digest, change.Pointer, change.Note)
	}
	a.plan.Steps = append(a.plan.Steps, step)
}
