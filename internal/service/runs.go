package service

import (
	"context"
	"time"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const maxCachedRuns = 20_000

var errNoRun = model.Errorf(model.NotFound, api.CodeNotFound, "There is no run with this id. It may have been pruned.")

type runDetail struct {
	Run string `json:"run"`
}

// findRun reads a run, or one of a backfill, that is in the caller's reach.
func (s *Service) findRun(ctx context.Context, caller *Caller, id string, permission access.Permission) (store.Run, error) {
	if err := caller.May(permission); err != nil {
		return store.Run{}, err
	}
	if uuid.Validate(id) != nil {
		return store.Run{}, errNoRun
	}
	run, found, err := s.store.FindRun(ctx, id)
	if err == nil && !found {
		err = errNoRun
	}
	if err != nil {
		return run, err
	}
	return run, caller.MayIn(model.Name{Text: "the run's system", Key: run.Key.SystemKey}, permission)
}

// onRun changes a run under its system's lock.
func (s *Service) onRun(ctx context.Context, caller *Caller, id string, permission access.Permission, change func(*liveExport, store.Run) error) error {
	key, known := s.runKeys.GetIfPresent(id)
	if !known || caller.MayIn(model.Name{Key: key.SystemKey}, permission) != nil {
		run, err := s.findRun(ctx, caller, id, permission)
		if err != nil {
			return err
		}
		key = run.Key
	}
	scope := store.Scope{Systems: []string{key.SystemKey}, Exports: []store.ExportKey{key}, Runs: []string{id}}
	return s.write(ctx, caller, scope, false, func(tx *store.Tx) error {
		return s.onQueue(tx, key, func(export *liveExport) error {
			if tx.Run(id).ID == "" {
				return errNoRun
			}
			return change(export, tx.Run(id))
		})
	})
}

// onQueue changes a queue that is up to date with the clock, and stores it.
func (s *Service) onQueue(tx *store.Tx, key store.ExportKey, change func(*liveExport) error) error {
	export, err := s.queueIn(tx, key)
	if err != nil {
		return err
	}
	export.queue.Tidy()
	if err := change(export); err != nil {
		return err
	}
	export.queue.Settle()
	return nil
}

// Run gives the record of a run.
func (s *Service) Run(ctx context.Context, caller *Caller, id string) (api.Run, error) {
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
func (s *Service) Runs(ctx context.Context, caller *Caller, query RunQuery) (page api.Page[api.Run], err error) {
	filter := store.RunFilter{AliasKey: model.NameKey(query.Alias), Status: query.Status, Backfill: query.Backfill, Limit: query.size() + 1}
	if filter.SystemKeys, err = caller.within(query.System, access.View); err != nil {
		return page, err
	}
	if filter.From, filter.To, err = query.read(time.UTC); err != nil {
		return page, err
	}
	if filter.FinishedSince, _, err = (Period{From: query.Since}).read(time.UTC); err != nil {
		return page, err
	}
	if filter.BeforeTime, filter.BeforeID, err = query.afterTime(); err != nil {
		return page, err
	}
	runs, err := s.store.Runs(ctx, filter)
	return pageOf(query.Paging, runs, func(run store.Run) api.Run {
		run.Instruction = nil // it can be as large as its definition; the run's own route has it
		return run.Run
	}, func(run store.Run) string { return timePosition(run.ScheduledTime, run.ID) }), err
}
