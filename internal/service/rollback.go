package service

import (
	"cmp"
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

// RollBackConnection saves an earlier revision again, with the present secrets.
func (s *Service) RollBackConnection(ctx context.Context, caller *access.Caller, system string, request api.Rollback, options WriteOptions) (api.SaveResult, error) {
	t, err := authoriseSystem(caller, system, access.Edit)
	if err != nil {
		return api.SaveResult{}, err
	}
	return s.rollBack(ctx, caller, api.ConnectionDocument, t, request, options, func(w *writer, revision string) (api.SaveResult, error) {
		typed, err := sealing.Restore(revision, w.tx.System(t.system.Key).Connection, request.Secrets)
		if err != nil {
			return api.SaveResult{}, err
		}
		return w.saveConnection(t.system, typed, options)
	})
}

// RollBackDefinition saves an earlier revision again, also of a deleted export.
func (s *Service) RollBackDefinition(ctx context.Context, caller *access.Caller, ref ExportRef, request api.Rollback, options WriteOptions) (api.SaveResult, error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return api.SaveResult{}, err
	}
	return s.rollBack(ctx, caller, api.DefinitionDocument, t, request, options, func(w *writer, revision string) (result api.SaveResult, err error) {
		err = w.onQueue(t.key(), func(q *dispatch.Queue) error {
			typed, err := sealing.Restore(revision, q.Export.Document, request.Secrets)
			if err != nil {
				return err
			}
			alias := model.Name{Text: cmp.Or(q.Export.Alias, t.alias.Text), Key: t.alias.Key}
			result, err = w.putDefinition(t.system, q, &definitionSave{alias: alias, typed: typed, options: options, restores: true})
			return err
		})
		return result, err
	})
}

// rollBack finds the text of the revision that is asked for, and has save store it.
func (s *Service) rollBack(ctx context.Context, caller *access.Caller, kind api.DocumentKind, t target, request api.Rollback, options WriteOptions,
	save func(w *writer, revision string) (api.SaveResult, error),
) (result api.SaveResult, err error) {
	if _, err := validate.Check(request, validate.RollbackFields); err != nil {
		return result, err
	}
	found, err := s.store.Revisions(ctx, t.system.Key, subjectOf(kind, t), request.Revision, 1)
	switch {
	case err != nil:
		return result, err
	case len(found) == 0 || found[0].Number != request.Revision:
		return result, noRevision(request.Revision)
	case found[0].Purged:
		return result, model.ErrorAt(model.Invalid, "/revision", api.CodeDeleted, "An admin has purged revision %d. Choose another.", request.Revision)
	case found[0].Document == "":
		return result, model.ErrorAt(model.Invalid, "/revision", api.CodeDeleted,
			"Revision %d is the deletion. To restore the document, roll back to %d.", request.Revision, request.Revision-1)
	}
	result, err = s.save(ctx, caller, t.longScope(), options, func(w *writer) (api.SaveResult, error) {
		result, err := save(w, found[0].Document)
		if err == nil && result.Result != api.Unchanged {
			audit(w, string(kind)+".rolledBack", t, revisionDetail{Revision: request.Revision})
		}
		return result, err
	})
	return result, sealing.ExplainRestored(err, request.Secrets)
}

func noRevision(number int64) error {
	return model.ErrorAt(model.NotFound, "/revision", api.CodeNotFound, "There is no revision %d. The history lists those that there are.", number)
}
