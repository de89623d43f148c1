package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// Rename gives an export another alias. It keeps its state, its runs and its history.
func (s *Service) Rename(ctx context.Context, caller *access.Caller, ref ExportRef, request api.Rename, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return result, err
	}
	if request, err = validate.Check(request, validate.RenameFields); err != nil {
		return result, err
	}
	to, err := model.AliasName(request.To)
	if err != nil {
		return result, model.ErrorAt(model.Invalid, "/to", api.CodeInvalidName, "%s", model.Detail(err))
	}
	return s.save(ctx, caller, t.longScope(), options, func(w *writer) (api.SaveResult, error) { return w.rename(t, to, "/to", options) })
}

type renamed struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// rename needs a write with its own transaction. pointer is the field that asked for it.
func (w *writer) rename(from target, to model.Name, pointer string, options WriteOptions) (result api.SaveResult, err error) {
	var former string
	err = w.onExport(from, func(q *dispatch.Queue) error {
		former = q.Export.Alias
		result = api.SaveResult{Result: api.Unchanged, Revision: q.Export.Revision}
		if err := options.checkRevision(true, q.Export.Revision); err != nil {
			return err
		}
		return q.Export.CheckRenamable(pointer, to)
	})
	if err != nil || former == to.Text {
		return result, err
	}
	renamedTo := target{from.system, to}
	if to.Key != from.alias.Key {
		if err := w.moveTo(from, renamedTo, pointer); err != nil {
			return result, err
		}
	}
	result.Result = api.Updated
	result.Changes = []api.Change{{Pointer: "/alias", From: document.AppendString(nil, former), To: document.AppendString(nil, to.Text)}}
	return result, w.onWholeQueue(renamedTo.key(), func(q *dispatch.Queue) error {
		q.Rename(to.Text)
		audit(w, "definition.renamed", queueTarget(q), renamed{former, to.Text})
		audit(w, "definition.renamed", target{queueTarget(q).system, model.Name{Text: former, Key: from.alias.Key}}, renamed{former, to.Text})
		return nil
	})
}

// moveTo puts an export's rows under a free alias. A deleted export that had that alias gets the former one.
func (w *writer) moveTo(from, to target, pointer string) error {
	occupant, err := w.tx.Queue(to.key())
	if err != nil {
		return err
	}
	if occupant.Exists() {
		return model.ErrorAt(model.Conflict, pointer, api.CodeExists, "%s already has an export %s. Delete that one first, or choose another alias.", to.system.Text, occupant.Alias)
	}
	g, err := w.guardOf(from.system.Key)
	if err != nil {
		return err
	}
	g.RenameExport(from.alias.Key, to.alias.Key)
	mark(&w.links.vacated, from.key())
	mark(&w.links.changed, to.key()) // its after may name the new alias
	if err := w.tx.SwapAliases(from.key(), to.key()); err != nil || occupant.Revision == 0 {
		return err
	}
	return w.onQueue(from.key(), func(q *dispatch.Queue) error {
		q.Export.Alias = from.alias.Text
		return nil
	})
}

// formerAliasOf gives the alias that a definition says it has had, if that is a name.
func formerAliasOf(typed *document.Node) (model.Name, bool) {
	text := typed.Get("formerAlias").Value()
	if text == "" {
		return model.Name{}, false
	}
	former, err := model.AliasName(text) // validation reports a bad one
	return former, err == nil
}

// takeOverFormer renames the export that a definition names as its former self, unless that is
// done or there is none. It gives the change. The write needs its own transaction.
func (w *writer) takeOverFormer(t target, typed *document.Node) ([]api.Change, error) {
	former, named := formerAliasOf(typed)
	if !named {
		return nil, nil
	}
	from := target{t.system, former}
	present, err := w.tx.Queue(t.key())
	if err != nil || present.Exists() && former.Key != t.alias.Key {
		return nil, err
	}
	if stored, err := w.tx.Queue(from.key()); err != nil || !stored.Exists() {
		return nil, err
	}
	result, err := w.rename(from, t.alias, "/formerAlias", WriteOptions{})
	return result.Changes, err
}

// withRename makes the result of a save tell of the rename that came before it, or that none did.
func withRename(result api.SaveResult, typed *document.Node, changes []api.Change) api.SaveResult {
	if former, named := formerAliasOf(typed); named && result.Result == api.Created {
		result.Warnings = append(result.Warnings, api.Fault{Pointer: "/formerAlias", Code: api.CodeIgnored,
			Message: "There is no export " + former.Text + " to rename, so this one starts afresh. Check the spelling."})
	}
	if len(changes) > 0 {
		result.Result = api.Updated
		result.Changes = append(changes, result.Changes...)
	}
	return result
}
