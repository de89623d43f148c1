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
	described := api.System{System: system.Name, Description: system.Description, Operator: system.Operator, Exports: system.Exports, Paused: system.Paused}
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
func (s *Service) Systems(ctx context.Context, caller *Caller, query SystemQuery) (page api.Page[api.System], err error) {
	if err := caller.May(access.View); err != nil {
		return page, err
	}
	after, err := query.after()
	if err != nil {
		return page, err
	}
	systems, err := s.store.Systems(ctx, store.SystemFilter{Keys: caller.Systems, Search: model.NameKey(query.Search), After: after, Limit: query.size() + 1})
	return pageOf(query.Paging, systems, describeSystem, func(system store.System) string { return system.Key }), err
}

// System gives one system.
func (s *Service) System(ctx context.Context, caller *Caller, name string) (*Answer, error) {
	t, err := caller.system(name, access.View)
	if err != nil {
		return nil, err
	}
	view, err := s.store.ViewSystem(ctx, t.system.Key)
	if err != nil {
		return nil, err
	}
	if !view.System.Exists() {
		return nil, t.notFound()
	}
	body, err := json.Marshal(describeSystem(view.System))
	return newAnswer(body, view.System.Revision, view.System.Stamp), err
}

// SaveSystem creates a system or sets its description.
func (s *Service) SaveSystem(ctx context.Context, caller *Caller, name string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.system(name, access.Edit)
	if err != nil {
		return result, err
	}
	description, err := validate.SystemDescription(body, t.system)
	if err != nil {
		return result, err
	}
	err = s.write(ctx, caller, t.scope(), options.DryRun, func(tx *store.Tx) error {
		system := tx.System(t.system.Key)
		if err := options.check(system.Exists(), system.Revision); err != nil {
			return err
		}
		result = putSystem(tx, caller, t.system, description)
		return nil
	})
	result.DryRun = options.DryRun
	return result, err
}

func putSystem(tx *store.Tx, caller *Caller, name model.Name, description string) api.SaveResult {
	system, outcome := tx.System(name.Key), api.Updated
	switch {
	case !system.Exists():
		system.Name, system.Deleted, outcome = name.Text, false, api.Created
	case system.Description == description:
		return api.SaveResult{Result: api.Unchanged, Revision: system.Revision}
	}
	var changes []api.Change
	if outcome == api.Updated {
		changes = []api.Change{{Pointer: "/description", From: document.AppendString(nil, system.Description), To: document.AppendString(nil, description)}}
	}
	system.Description = description
	system.Revision++
	tx.PutSystem(system)
	audit(tx, caller, "system."+string(outcome), targetOf(system, store.Export{}), revisionDetail{Revision: system.Revision})
	return api.SaveResult{Result: outcome, Revision: system.Revision, Changes: changes}
}

// DeleteSystem deletes a system that has no exports, and its connection.
func (s *Service) DeleteSystem(ctx context.Context, caller *Caller, name string, options WriteOptions) error {
	t, err := caller.system(name, access.Edit)
	if err != nil {
		return err
	}
	return s.write(ctx, caller, t.scope(), options.DryRun, func(tx *store.Tx) error {
		system := tx.System(t.system.Key)
		if !system.Exists() {
			return t.notFound()
		}
		if err := options.check(true, system.Revision); err != nil {
			return err
		}
		if system.Connection != "" {
			if err := removeConnection(tx, caller, system); err != nil {
				return err
			}
		}
		system = tx.System(t.system.Key)
		system.Deleted, system.Description, system.Paused = true, "", false
		system.Revision++
		tx.PutSystem(system)
		audit(tx, caller, "system.deleted", targetOf(system, store.Export{}), revisionDetail{Revision: system.Revision})
		return nil
	})
}
