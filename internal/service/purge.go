package service

import (
	"context"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// PurgeConnection blanks an earlier revision of a connection.
func (s *Service) PurgeConnection(ctx context.Context, caller *access.Caller, system string, request api.Purge) (api.Revision, error) {
	t, err := authoriseSystem(caller, system, access.Purge)
	if err != nil {
		return api.Revision{}, err
	}
	return s.purge(ctx, caller, api.ConnectionDocument, t, request)
}

// PurgeSelection blanks an earlier revision of a selection.
func (s *Service) PurgeSelection(ctx context.Context, caller *access.Caller, system string, request api.Purge) (api.Revision, error) {
	t, err := authoriseSystem(caller, system, access.Purge)
	if err != nil {
		return api.Revision{}, err
	}
	return s.purge(ctx, caller, api.SelectionDocument, t, request)
}

// PurgeDefinition blanks an earlier revision of a definition, and what the runs of its time have of it.
func (s *Service) PurgeDefinition(ctx context.Context, caller *access.Caller, ref ExportRef, request api.Purge) (api.Revision, error) {
	t, err := authoriseExport(caller, ref, access.Purge)
	if err != nil {
		return api.Revision{}, err
	}
	return s.purge(ctx, caller, api.DefinitionDocument, t, request)
}

func (s *Service) purge(ctx context.Context, caller *access.Caller, kind api.DocumentKind, t target, request api.Purge) (purged api.Revision, err error) {
	if _, err := validate.Check(request, validate.PurgeFields); err != nil {
		return purged, err
	}
	err = s.write(ctx, caller, t.longScope(), func(w *writer) error {
		found, err := w.tx.RevisionsFrom(t.system.Key, subjectOf(kind, t), request.Revision, 2)
		switch {
		case err != nil:
			return err
		case len(found) == 0 || found[0].Number != request.Revision:
			return noRevision(request.Revision)
		case len(found) == 1 && found[0].Document != "":
			return model.ErrorAt(model.Conflict, "/revision", api.CodeConflict,
				"Revision %d is the one in use. Save the document without the credential, or delete it, and then purge this one.", request.Revision)
		}
		revision := found[0]
		purged = api.Revision{Revision: revision.Number, At: revision.At, Actor: revision.Actor, Action: revision.Action, Purged: revision.Purged}
		if revision.Document == "" {
			return nil
		}
		purged.Purged = true
		w.tx.PurgeRevision(revision)
		audit(w, string(kind)+".purged", t, revisionDetail{Revision: revision.Number})
		if kind != api.DefinitionDocument {
			return nil
		}
		return w.purgeRuns(t, revision, found[1])
	})
	return purged, err
}

// purgeRuns takes what was read out of the instructions of the runs that were under way between two revisions.
func (w *writer) purgeRuns(t target, revision, next store.Revision) error {
	ids, forms, err := w.tx.RunsBetween(t.key(), revision.At, next.At)
	if err != nil {
		return err
	}
	// A live run needs its instruction until it ends.
	open, _ := w.tx.OpenRuns(t.key())
	if i := slices.IndexFunc(open, func(run dispatch.Run) bool { return run.Status == api.Running }); i >= 0 {
		return model.ErrorAt(model.Conflict, "/revision", api.CodeRunLive,
			"The run %s is under way, and its instruction may have what this revision has. Wait for it or cancel it, and then purge.", open[i].ID)
	}
	for some := range slices.Chunk(ids, queuesPerLoad) {
		if _, err := w.tx.Queue(t.key()); err != nil {
			return err
		}
		runs, err := w.tx.LoadRuns(some)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if old := run.Instruction; old != nil {
				run.Instruction = &api.Instruction{Suffix: old.Suffix, OutputFileName: old.OutputFileName, OutputFormat: old.OutputFormat}
				w.tx.PutRun(run)
			}
		}
		if err := w.tx.Flush(); err != nil {
			return err
		}
	}
	return w.tx.DropUnusedForms(t.key(), forms)
}
