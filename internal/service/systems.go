package service

import (
	"context"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

func describeSystem(system store.System) api.System {
	described := api.System{System: system.Name, Description: system.Description, Operator: system.Operator, Exports: system.Exports, Paused: system.Paused, Environment: system.Environment}
	if system.Operator != "" {
		described.Type = operator.ByID(system.Operator).Type
	}
	return described
}

// SystemQuery filters systems.
type SystemQuery struct {
	Paging
	// Search is text that a name must contain, in any letter case.
	Search string `json:"search"`
}

// Systems lists the systems in the caller's reach.
func (s *Service) Systems(ctx context.Context, caller *access.Caller, query SystemQuery) (page api.Page[api.System], err error) {
	if err := caller.May(access.View); err != nil {
		return page, err
	}
	after, err := query.after()
	if err != nil {
		return page, err
	}
	systems, err := s.store.Systems(ctx, store.SystemFilter{Keys: caller.Reach(access.View), Search: model.NameKey(query.Search), After: after, Limit: query.size() + 1})
	return pageOf(query.Paging, systems, describeSystem, func(system store.System) string { return system.Key }), err
}

// System gives one system.
func (s *Service) System(ctx context.Context, caller *access.Caller, name string) (*Answer, error) {
	t, err := authoriseSystem(caller, name, access.View)
	if err != nil {
		return nil, err
	}
	system, err := s.store.ViewSystem(ctx, t.system.Key)
	if err != nil {
		return nil, err
	}
	if !system.Exists() {
		return nil, t.notFound()
	}
	body, err := json.Marshal(describeSystem(system))
	return newAnswer(body, system.Revision), err
}

// SaveSystem creates a system or sets its description, and protects any columns that its document names.
func (s *Service) SaveSystem(ctx context.Context, caller *access.Caller, name string, wanted validate.SystemDocument, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return result, err
	}
	if wanted.Description, err = validate.Description(wanted.Description); err != nil {
		return result, err
	}
	// Creating a system may have to wait for another replica that does the same.
	return s.save(ctx, caller, t.longScope(), options, func(w *writer) (api.SaveResult, error) {
		system := w.tx.System(t.system.Key)
		if err := options.checkRevision(system.Exists(), system.Revision); err != nil {
			return api.SaveResult{}, err
		}
		return w.putSystemDocument(t.system, wanted)
	})
}

func (w *writer) putSystemDocument(name model.Name, wanted validate.SystemDocument) (api.SaveResult, error) {
	result := w.putSystem(name, wanted.Description)
	changes, err := w.protect(name.Key, wanted.Masks)
	if len(changes) > 0 && result.Result == api.Unchanged {
		result.Result = api.Updated
	}
	result.Changes = append(result.Changes, changes...)
	return result, err
}

func (w *writer) putSystem(name model.Name, description string) api.SaveResult {
	system := w.tx.System(name.Key)
	var result api.SaveResult
	switch {
	case !system.Exists():
		result.Result = api.Created
		system.Name = name.Text
		system.Deleted = false
	case system.Description == description:
		return api.SaveResult{Result: api.Unchanged, Revision: system.Revision}
	default:
		result.Result = api.Updated
		result.Changes = []api.Change{{Pointer: "/description", From: document.AppendString(nil, system.Description), To: document.AppendString(nil, description)}}
	}
	system.Description = description
	system.Revision++
	w.tx.PutSystem(system)
	audit(w, "system."+string(result.Result), systemTarget(system), revisionDetail{Revision: system.Revision})
	result.Revision = system.Revision
	return result
}

// DeleteSystem deletes a system that has no exports, and its connection.
func (s *Service) DeleteSystem(ctx context.Context, caller *access.Caller, name string, options WriteOptions) error {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return err
	}
	return s.writeOrTry(ctx, caller, t.longScope(), options.DryRun, func(w *writer) error {
		system := w.tx.System(t.system.Key)
		if !system.Exists() {
			return t.notFound()
		}
		if err := options.checkRevision(true, system.Revision); err != nil {
			return err
		}
		if system.Connection != "" {
			if err := w.deleteConnection(system); err != nil {
				return err
			}
		}
		// A system that is made anew by this name may be any source.
		delete(w.guards, system.Key)
		w.tx.PutProtections(system.Key, "")
		system = w.tx.System(t.system.Key)
		system.Deleted = true
		system.Description = ""
		system.Paused = false
		system.Environment = ""
		system.Revision++
		w.tx.PutSystem(system)
		audit(w, "system.deleted", systemTarget(system), revisionDetail{Revision: system.Revision})
		return nil
	})
}
