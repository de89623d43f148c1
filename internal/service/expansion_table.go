package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// table keeps one table's export, and reports whether it has one.
func (x *expansion) table(t *catalog.Table, entry *catalog.Entry, maskedMissing bool, arrivals []string) (kept bool, err error) {
	export := x.exports[model.NameKey(t.Alias)]
	exists := export != nil && export.Exists()
	maskWasLost := slices.ContainsFunc(t.Drift, func(d api.Drift) bool { return d.Kind == api.MaskLost })
	switch t.Drift = nil; {
	case entry == nil || exists && !export.selected() || t.Gone && !exists:
		t.Dismissed = t.Gone && entry != nil && t.Alias != "" || t.Dismissed
		return false, nil
	case t.Dismissed:
		return false, x.remove(export)
	case t.Gone:
		t.Flag(x.system.Key, api.TableRemoved, "", arrivals[:min(len(arrivals), catalog.MostCandidates)],
			"The table %s is missing. Map it to its new name, or accept that it is gone, which deletes the export and its watermark.", t.FullName())
		x.hold(export, t.Drift[0].Message)
		return true, nil
	case !exists:
		t.Reviewed, t.Suspect = nil, maskedMissing
	}
	// Only a person ends a suspicion: the old name may come back as another table.
	if t.Suspect = t.Suspect && (maskedMissing || x.maskedByHand[t] || x.cause == routine); t.Suspect {
		t.Flag(x.system.Key, api.TableAdded, "", nil, "%s came while a table with masks was missing, and may be that table. Resolve that one, or accept this one.", t.FullName())
	}
	generated, flowed := x.review(t, entry, export, maskWasLost)
	held := ""
	if len(t.Drift) > 0 {
		held = t.Drift[0].Message
	}
	// A held export keeps the definition that it last ran with.
	if !exists || held == "" {
		if export, held, err = x.put(t, entry, generated, held); export == nil {
			return false, err
		}
	}
	if len(flowed) > 0 {
		audit(x.tx, x.caller, "schema.changed", export.target, Reason{strings.Join(flowed, ", ")})
	}
	x.hold(export, held)
	return true, err
}

// review generates a table's definition, and flags the changes that a person must
// look at first. It gives those that may flow. export may be nil.
func (x *expansion) review(t *catalog.Table, entry *catalog.Entry, export *liveExport, maskWasLost bool) (_ catalog.Generated, flowed []string) {
	dialect := operator.ByID(x.source.Operator).Dialect
	generated := catalog.Generate(dialect, entry, t)
	if x.cause == selectionEdited && !entry.Wild && t.Reviewed == nil {
		for _, name := range generated.Missing {
			validate.NoColumn(t, entry.Pointer, name, &x.report)
		}
	}
	var key []string
	if export != nil && export.Exists() {
		if key = export.plan.Resolution.PrimaryKey; x.cause != selectionEdited || maskWasLost {
			t.ReviewMasks(x.system.Key, export.plan.Masks, generated)
		}
	}
	return generated, t.Review(x.system.Key, dialect, entry, generated, key)
}

// put saves a generated definition. One that is refused is an editor's
// mistake, or else holds the export that there is.
func (x *expansion) put(t *catalog.Table, entry *catalog.Entry, generated catalog.Generated, held string) (*liveExport, string, error) {
	alias, aliasErr := model.AliasName(t.Alias)
	encoded, encodeErr := json.Marshal(generated.Definition)
	typed, err := document.Parse(encoded)
	if err := cmp.Or(aliasErr, encodeErr, err); err != nil {
		return nil, "", err
	}
	before, options := x.exports[alias.Key], WriteOptions{Watermark: x.choice, selected: &generated.Resolution}
	step := api.Step{Kind: api.DefinitionDocument, System: x.system.Text, Alias: alias.Text}
	if before != nil && before.Exists() {
		if step.Position = position(before.Export); t.Continues(before.plan.Definition, before.plan.Mode(), generated, before.plan.Operator.Dialect) {
			options.Watermark = validate.KeepWatermark
		}
	}
	var export *liveExport
	var result api.SaveResult
	err = x.tx.Try(func(tx *store.Tx) (err error) {
		export, result, err = x.putDefinition(tx, x.caller, target{x.system, alias}, typed, options)
		return err
	})
	switch kind := model.KindOf(err); {
	case err == nil:
	case kind != model.Invalid && kind != model.Conflict:
		return nil, "", err
	case x.cause == selectionEdited || x.choice != validate.ResetWatermark && kind == model.Conflict:
		return nil, "", model.ErrorAt(kind, entry.Pointer, api.CodeTable, "For %s: %s", t.FullName(), err)
	default:
		x.report.Warn("", api.CodeNotExported, "%s cannot be exported as the selection says: %s", t.FullName(), err)
		return before, "The selection no longer fits this table: " + err.Error(), nil
	}
	if x.exports[alias.Key] = export; result.Result == api.Created {
		x.counts.Created++
	} else if result.Result == api.Updated {
		x.counts.Updated++
	}
	if step.Result, step.Revision, step.Changes = result.Result, result.Revision, result.Changes; step.Position != "" {
		step.Watermark = cmp.Or(result.Watermark, "kept")
	}
	x.steps = append(x.steps, step)
	return export, held, nil
}

// unselect ends an export that no entry matches. A slip in a pattern must not cost a watermark.
func (x *expansion) unselect(export *liveExport) error {
	if x.stored.Selection == "" || position(export.Export) == "" {
		return x.remove(export)
	}
	if export.Held != unselected {
		x.report.Warn("", api.CodeUnselected, "%s is no longer selected. It is held with its watermark, until you select it again or delete it.", export.Alias)
	}
	x.hold(export, unselected)
	return nil
}

const unselected = "The selection no longer has its table. Select it again, or delete this export."

func (x *expansion) remove(export *liveExport) error {
	x.counts.Deleted++
	x.steps = append(x.steps, api.Step{Kind: api.DefinitionDocument, System: x.system.Text, Alias: export.Alias, Result: api.Deleted, Revision: export.Revision + 1})
	err := export.remove(x.caller)
	export.queue.Settle()
	return err
}
