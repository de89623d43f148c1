package service

import (
	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// ExportRef names an export as a request does.
type ExportRef struct{ System, Alias string }

// target is an export or, with no alias, a system that a caller has a right to.
type target struct{ system, alias model.Name }

func authoriseSystem(caller *access.Caller, system string, permission access.Permission) (t target, err error) {
	t.system, err = caller.System(system, permission)
	return t, err
}

func authoriseExport(caller *access.Caller, ref ExportRef, permission access.Permission) (t target, err error) {
	if t.system, err = caller.System(ref.System, permission); err != nil {
		return t, err
	}
	t.alias, err = model.AliasName(ref.Alias)
	return t, err
}

// authorisePlace gives what a list may show, for a query that may name a system and an alias.
func authorisePlace(caller *access.Caller, system, alias string, permission access.Permission) (store.Place, error) {
	systemKeys, err := caller.Within(system, permission)
	return store.Place{SystemKeys: systemKeys, AliasKey: model.NameKey(alias)}, err
}

// systemTarget and queueTarget spell their names as they are stored.
func systemTarget(system store.System) target {
	return target{system: model.Name{Text: system.Name, Key: system.Key}}
}

func queueTarget(q *dispatch.Queue) target {
	return target{
		system: model.Name{Text: q.System.Name, Key: q.SystemKey},
		alias:  model.Name{Text: q.Export.Alias, Key: q.AliasKey},
	}
}

func (t target) key() dispatch.Key { return dispatch.ExportKey(t.system.Key, t.alias.Key) }

func (t target) scope() store.Scope {
	if t.alias.Key == "" {
		return store.Scope{Systems: []string{t.system.Key}}
	}
	return queueScope(t.key())
}

// longScope is for a write that may take long.
func (t target) longScope() store.Scope {
	scope := t.scope()
	scope.OwnTransaction = true
	return scope
}

func queueScope(key dispatch.Key) store.Scope {
	return store.Scope{Systems: []string{key.SystemKey}, Queues: []dispatch.Key{key}}
}

func (t target) notFound() error {
	if t.alias.Key == "" {
		return model.Errorf(model.NotFound, api.CodeNotFound, "There is no system %s. POST its connection to create it.", t.system.Text)
	}
	return model.Errorf(model.NotFound, api.CodeNotFound, "%s has no export %s. List the system's definitions to see its aliases.", t.system.Text, t.alias.Text)
}
