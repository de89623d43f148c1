package service

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

var errNoRun = model.Errorf(model.NotFound, api.CodeNotFound, "There is no run with this id. It may have been pruned.")

// isRunID reports whether a text is spelled as the id of a run or a backfill is.
func isRunID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id.String() == text
}

// findRun reads a run, or one of a backfill, that is in the caller's reach.
func (s *Service) findRun(ctx context.Context, caller *access.Caller, id string, permission access.Permission) (dispatch.Run, error) {
	if err := caller.May(permission); err != nil {
		return dispatch.Run{}, err
	}
	if !isRunID(id) {
		return dispatch.Run{}, errNoRun
	}
	run, found, err := s.store.FindRun(ctx, id)
	if err != nil {
		return run, err
	}
	if !found {
		return run, errNoRun
	}
	return run, caller.MayIn(model.Name{Text: "the run's system", Key: run.Key.SystemKey}, permission)
}

// onRun authorises a change to a run, and has decide make it on the run's queue.
func (s *Service) onRun(ctx context.Context, caller *access.Caller, id string, permission access.Permission,
	decide func(*writer, *dispatch.Queue, dispatch.Run) error,
) error {
	return s.onRunIn(ctx, caller, id, permission, false, decide)
}

// onRunIn is onRun for a write that may need its own transaction.
func (s *Service) onRunIn(ctx context.Context, caller *access.Caller, id string, permission access.Permission, ownTransaction bool,
	decide func(*writer, *dispatch.Queue, dispatch.Run) error,
) error {
	if key, known := s.runKeys.GetIfPresent(id); known && caller.MayIn(model.Name{Key: key.SystemKey}, permission) == nil {
		if err := s.onRunOf(ctx, caller, key, id, ownTransaction, decide); !errors.Is(err, errNoRun) {
			return err
		}
		s.runKeys.Invalidate(id) // its export may have been renamed
	}
	run, err := s.findRun(ctx, caller, id, permission)
	if err != nil {
		return err
	}
	return s.onRunOf(ctx, caller, run.Key, id, ownTransaction, decide)
}

func (s *Service) onRunOf(ctx context.Context, caller *access.Caller, key dispatch.Key, id string, ownTransaction bool,
	decide func(*writer, *dispatch.Queue, dispatch.Run) error,
) error {
	scope := queueScope(key)
	scope.OwnTransaction = ownTransaction
	return s.write(ctx, caller, scope, func(w *writer) error { return w.onRun(key, id, decide) })
}

func (w *writer) onRun(key dispatch.Key, id string, decide func(*writer, *dispatch.Queue, dispatch.Run) error) error {
	closed, err := w.closedRun(id)
	if err != nil {
		return err
	}
	return w.onQueue(key, func(q *dispatch.Queue) error {
		run, found := q.Run(id)
		if !found || run.Key != key {
			return errNoRun
		}
		return decide(w, q, run)
	}, closed...)
}

// closedRun loads the run with an id, and gives it unless it is open and so comes with its queue.
func (w *writer) closedRun(id string) ([]dispatch.Run, error) {
	run, found, err := w.tx.Run(id)
	if !found || run.Open() {
		return nil, err
	}
	return []dispatch.Run{run}, err
}

// Run gives the record of a run.
func (s *Service) Run(ctx context.Context, caller *access.Caller, id string) (api.Run, error) {
	run, err := s.findRun(ctx, caller, id, access.View)
	if err == nil && run.ID != id {
		err = model.Errorf(model.NotFound, api.CodeNotFound, "This is the id of a backfill. List its runs with ?backfill=%s.", id)
	}
	return run.Run, err
}

// RunQuery filters runs.
type RunQuery struct {
	Paging
	Period
	System   string        `json:"system"`
	Alias    string        `json:"alias"`
	Status   api.RunStatus `json:"status"`
	Backfill string        `json:"backfill"`
	// Since keeps the runs that ended at or after it.
	Since string `json:"since"`
}

// Runs lists runs, the latest scheduled first.
func (s *Service) Runs(ctx context.Context, caller *access.Caller, query RunQuery) (page api.Page[api.Run], err error) {
	filter := store.RunFilter{Status: query.Status, Backfill: query.Backfill, Limit: query.size() + 1}
	if filter.Place, err = authorisePlace(caller, query.System, query.Alias, access.View); err != nil {
		return page, err
	}
	if filter.From, filter.To, err = query.read(); err != nil {
		return page, err
	}
	if filter.FinishedSince, _, err = (Period{From: query.Since}).read(); err != nil {
		return page, err
	}
	if filter.BeforeTime, filter.BeforeID, err = query.afterTime(); err != nil {
		return page, err
	}
	if query.Cursor != "" && !isRunID(filter.BeforeID) {
		return page, errCursor
	}
	if query.Backfill != "" && !isRunID(query.Backfill) {
		return page, nil
	}
	runs, err := s.store.Runs(ctx, filter)
	return pageOf(query.Paging, runs, func(run dispatch.Run) api.Run {
		// These can be as large as a document. The run's own route has them.
		run.Instruction = nil
		run.Outputs = nil
		return run.Run
	}, func(run dispatch.Run) string { return timePosition(run.ScheduledTime, run.ID) }), err
}
