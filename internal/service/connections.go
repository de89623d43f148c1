package service

import (
	"cmp"
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

func noConnection(kind model.Kind, system model.Name) error {
	return model.Errorf(kind, api.CodeNoConnection, "%s has no connection. POST one to /api/v3/ingest/connection/for/%[1]s first.", system.Text)
}

// Connection gives a connection with its secrets in envelopes.
func (s *Service) Connection(ctx context.Context, caller *Caller, system string) (*Answer, error) {
	t, err := caller.system(system, access.View)
	if err != nil {
		return nil, err
	}
	return s.cached(ctx, caller, answerKey{kind: connectionAnswer, systemKey: t.system.Key}, func(ctx context.Context, _ int64) (*Answer, error) {
		view, err := s.store.ViewSystem(ctx, t.system.Key)
		if err == nil && view.System.Connection == "" {
			err = noConnection(model.NotFound, t.system)
		}
		return newAnswer([]byte(view.System.Connection), view.System.ConnectionRevision, view.System.Stamp), err
	})
}

// DecryptedConnection gives an agent its connection with the secrets open. The
// read is in the audit log before the agent has it.
func (s *Service) DecryptedConnection(ctx context.Context, caller *Caller, name string) (answer *Answer, err error) {
	t, err := caller.system(name, access.Execute)
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, caller, t.scope(), false, func(tx *store.Tx) (err error) {
		system := tx.System(t.system.Key)
		if system.Connection == "" {
			return noConnection(model.NotFound, t.system)
		}
		// The tag is made from the sealed text, so it tells nothing of a password.
		answer = newAnswer([]byte(system.Connection), system.ConnectionRevision, system.Stamp)
		answer.Secret = true
		answer.Body, err = s.reveal(system.Key, system.Connection)
		audit(tx, caller, "connection.decrypted", targetOf(system, store.Export{}), revisionDetail{Revision: system.ConnectionRevision})
		return err
	})
	return answer, err
}

// SaveConnection replaces a system's connection, creating the system if need be.
func (s *Service) SaveConnection(ctx context.Context, caller *Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.system(system, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	scope := t.scope()
	scope.Alone = true // it may check every export
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) (err error) {
		before := tx.System(t.system.Key)
		if result, err = s.putConnection(tx, caller, t.system, typed, options); err != nil {
			return err
		}
		return s.followConnection(tx, before, &result.Warnings)
	})
	return result, err
}

func (s *Service) putConnection(tx *store.Tx, caller *Caller, name model.Name, typed *document.Node, options WriteOptions) (result api.SaveResult, err error) {
	if !tx.System(name.Key).Exists() {
		putSystem(tx, caller, name, "")
	}
	system := tx.System(name.Key)
	t, existed := targetOf(system, store.Export{}), system.Connection != ""
	if err := options.check(existed, system.ConnectionRevision); err != nil {
		return result, err
	}
	if posted, known := operator.TypeField.Choose(typed.Get("Type").Value()); existed && known {
		if stored := operator.ByID(system.Operator).Type; string(stored) != posted {
			return result, model.ErrorAt(model.Conflict, "/Type", api.CodeTypeFixed,
				"%s has a %s connection, and Type never changes. Use another system, or delete this one's exports and connection first.", system.Name, stored)
		}
	}
	var report model.Report
	checked := validate.Connection(typed, t.system, s.opener(system.Key), tx.Now, &report)
	if checked != nil {
		err = s.keepRotatedToken(tx, system, checked.Secrets, &report)
	}
	if err := cmp.Or(err, report.Err()); err != nil {
		return result, err
	}
	sealed, err := s.seal(system.Key, checked.Document, checked.Secrets, system.Connection)
	if err != nil {
		return result, err
	}
	result = recordSave(tx, caller, api.ConnectionDocument, t, existed, &system.ConnectionRevision, sealed)
	result.Warnings, result.DryRun = report.Warnings, options.DryRun
	result.Operator, result.OperatorSource = checked.Operator.ID, checked.OperatorSource
	if sealed.stored != system.Connection {
		system.Operator, system.Connection = checked.Operator.ID, sealed.stored
		tx.PutSystem(system)
	}
	return result, nil
}

// DeleteConnection deletes the connection of a system that has no exports.
func (s *Service) DeleteConnection(ctx context.Context, caller *Caller, name string, options WriteOptions) error {
	t, err := caller.system(name, access.Edit)
	if err != nil {
		return err
	}
	return s.write(ctx, caller, t.scope(), options.DryRun, func(tx *store.Tx) error {
		system := tx.System(t.system.Key)
		if system.Connection == "" {
			return noConnection(model.NotFound, t.system)
		}
		if err := options.check(true, system.ConnectionRevision); err != nil {
			return err
		}
		return removeConnection(tx, caller, system)
	})
}

func removeConnection(tx *store.Tx, caller *Caller, system store.System) error {
	if system.Exports > 0 {
		return model.Errorf(model.Conflict, api.CodeHasExports, "%s still has exports (%d). Delete them first.", system.Name, system.Exports)
	}
	system.Operator, system.Connection, system.CatalogRevision, system.RefreshSeconds = "", "", 0, 0
	tx.DropCatalog(system.Key)
	system.ConnectionRevision++
	tx.PutSystem(system)
	recordRevision(tx, caller, api.ConnectionDocument, targetOf(system, store.Export{}), api.Deleted, system.ConnectionRevision, sealedDocument{})
	return nil
}
