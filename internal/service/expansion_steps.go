package service

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

func (x *expansion) keyOf(step catalog.Step) dispatch.Key {
	return dispatch.ExportKey(x.planner.System.Key, model.NameKey(step.Alias))
}

// takeAll loads the steps' exports, changes them, and stores the steps' tables.
func (x *expansion) takeAll(steps []catalog.Step) error {
	var keys []dispatch.Key
	var tables []*catalog.Table
	for _, step := range steps {
		if step.Action != catalog.Pass {
			keys = append(keys, x.keyOf(step))
		}
		if step.Table != nil {
			tables = append(tables, step.Table)
		}
	}
	if err := x.tx.Preload(keys); err != nil {
		return err
	}
	for _, step := range steps {
		if err := x.take(step); err != nil {
			return err
		}
	}
	err := x.tx.PutTables(x.stored, tables)
	for _, table := range tables {
		table.Shed()
	}
	return err
}

func (x *expansion) take(step catalog.Step) error {
	switch step.Action {
	case catalog.Pass:
		return nil
	case catalog.Delete:
		return x.onWholeQueue(x.keyOf(step), x.deleteGenerated)
	}
	q, err := x.openQueue(x.keyOf(step))
	if err != nil {
		return err
	}
	switch step.Action {
	case catalog.Save:
		if err := x.saveGenerated(q, step); err != nil {
			return x.takeInstead(step, err)
		}
	case catalog.Resync:
		q.Resync(x.caller.Name, step.Resolution)
	}
	if len(step.Flowed) > 0 {
		audit(x.writer, "schema.changed", queueTarget(q), Reason{strings.Join(step.Flowed, ", ")})
	}
	q.NoteSchemaChange(step.Changes)
	q.SetHold(step.Hold)
	if step.Action == catalog.Save && x.planner.Attended {
		x.noteSaved(q.Key)
	}
	err = x.storeQueue(q)
	if q.Export.Hold.Active() {
		x.counts.Held++
	}
	if model.KindOf(err) == model.Conflict && step.Action == catalog.Save {
		x.exposures.addAt(step.Pointer(), err)
		return nil // so that the editor is told of every column at once
	}
	return err
}

func (x *expansion) onChange(step api.Step) {
	if x.onGenerated != nil {
		x.onGenerated(step)
	}
}

// takeInstead does what the planner makes of a definition that was refused.
func (x *expansion) takeInstead(refused catalog.Step, refusal error) error {
	step, err := x.planner.Refused(refused, refusal)
	if step == nil {
		return err
	}
	return x.take(*step)
}

// saveGenerated puts the definition through the same checks as one that a person posts.
func (x *expansion) saveGenerated(q *dispatch.Queue, step catalog.Step) error {
	alias, aliasErr := model.AliasName(step.Alias)
	encoded, encodeErr := json.Marshal(step.Generated.Definition)
	typed, err := document.Parse(encoded)
	if err := cmp.Or(aliasErr, encodeErr, err); err != nil {
		return err
	}
	change := api.Step{Kind: api.DefinitionDocument, System: x.planner.System.Text, Alias: alias.Text, Position: q.Export.Reached()}
	save := &definitionSave{alias: alias, typed: typed, options: WriteOptions{Watermark: step.Choice}, generated: step.ResolutionFor}
	result, err := x.putDefinition(x.planner.System, q, save)
	if err != nil || result.Result == api.Unchanged {
		return err
	}
	if result.Result == api.Updated {
		x.counts.Updated++
	} else {
		x.counts.Created++
		x.setPaused(q, x.startPaused)
	}
	if change.Position != "" {
		change.Watermark = cmp.Or(result.Watermark, "kept")
	}
	x.onChange(withResult(change, result))
	return nil
}

func (x *expansion) deleteGenerated(q *dispatch.Queue) error {
	x.deleteExport(q)
	x.counts.Deleted++
	x.onChange(api.Step{Kind: api.DefinitionDocument, System: x.planner.System.Text, Alias: q.Export.Alias, Result: api.Deleted, Revision: q.Export.Revision})
	return nil
}
