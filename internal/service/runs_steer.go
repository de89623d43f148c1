package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

type runDetail struct {
	Run string `json:"run"`
}

func describeRuns(id string, runs []dispatch.Run) api.Runs {
	answer := api.Runs{ID: id}
	for _, run := range runs {
		answer.Runs = append(answer.Runs, run.Run)
	}
	return answer
}

// Trigger queues a run now, a full load, a backfill or a profile. An agent may ask only for a run now.
func (s *Service) Trigger(ctx context.Context, caller *access.Caller, ref ExportRef, request api.RunRequest, options WriteOptions) (queued api.Runs, err error) {
	permission := access.Edit
	if request == (api.RunRequest{}) {
		permission = access.AskForRun
	}
	t, err := authoriseExport(caller, ref, permission)
	if err != nil {
		return queued, err
	}
	if request.Kind == api.KindProfile {
		return s.triggerProfile(ctx, caller, t, options)
	}
	scope := t.scope()
	scope.OwnTransaction = request.From != ""
	err = s.writeOrTry(ctx, caller, scope, options.DryRun, func(w *writer) error {
		return w.onExport(t, func(q *dispatch.Queue) (err error) {
			queued, err = w.request(q, request)
			if stopped := q.Stopped(); stopped != "" {
				queued.Warnings = []api.Fault{{Code: api.CodeStopped, Message: "The export is " + string(stopped) + ", so this may wait until that is resolved. See its status."}}
			} else if wait := q.DescribeAdmission(); wait != "" {
				queued.Warnings = []api.Fault{{Code: api.CodeWaits, Message: wait}}
			}
			return err
		})
	})
	queued.DryRun = options.DryRun
	return queued, err
}

// TriggerSystem queues a test of a system's connection, or a listing of its tables.
func (s *Service) TriggerSystem(ctx context.Context, caller *access.Caller, system string, kind api.RunKind, options WriteOptions) (queued api.Runs, err error) {
	t, err := authoriseSystem(caller, system, access.Edit)
	if err != nil {
		return queued, err
	}
	key := dispatch.Key{SystemKey: t.system.Key, Kind: kind}
	err = s.writeOrTry(ctx, caller, queueScope(key), options.DryRun, func(w *writer) error {
		if w.tx.System(t.system.Key).Connection == "" {
			return noConnection(model.Conflict, t.system)
		}
		return w.onQueue(key, func(q *dispatch.Queue) (err error) {
			queued, err = w.request(q, api.RunRequest{})
			return err
		})
	})
	queued.DryRun = options.DryRun
	return queued, err
}

// request queues runs, and records who asked: for a backfill for good, and for one run as long as runs are kept.
func (w *writer) request(q *dispatch.Queue, request api.RunRequest) (api.Runs, error) {
	ask := q.Request
	if w.caller.Role == api.RoleAgent {
		ask = q.Join
	}
	id, runs, err := ask(request)
	if err != nil {
		return api.Runs{}, err
	}
	if runs[0].Trigger == api.ByBackfill || runs[0].Trigger == api.ByFill {
		audit(w, "run.backfill", queueTarget(q), runDetail{id})
	} else {
		w.tx.AddActivity(store.Activity{Actor: w.actor(), Action: requestAction(runs[0]), SystemKey: q.SystemKey, AliasKey: q.AliasKey, RunID: id})
	}
	return describeRuns(id, runs), nil
}

func requestAction(run dispatch.Run) store.ActivityAction {
	switch {
	case run.Kind == api.KindProbe:
		return store.ProbeRequested
	case run.Kind == api.KindDiscover:
		return store.DiscoveryRequested
	case run.Trigger == api.ByFullLoad:
		return store.FullLoadRequested
	default:
		return store.RunRequested
	}
}

// Retry gives a failed or cancelled run fresh attempts.
func (s *Service) Retry(ctx context.Context, caller *access.Caller, id string) (record api.Run, err error) {
	err = s.onRun(ctx, caller, id, access.Edit, func(w *writer, q *dispatch.Queue, run dispatch.Run) error {
		run, err := q.Retry(run)
		if err != nil {
			return err
		}
		record = run.Run
		audit(w, "run.retried", queueTarget(q), runDetail{id})
		return nil
	})
	return record, err
}

// Cancel ends a run, or what is left of a backfill.
func (s *Service) Cancel(ctx context.Context, caller *access.Caller, id string) (cancelled api.Runs, err error) {
	found, err := s.findRun(ctx, caller, id, access.Edit)
	if err != nil {
		return cancelled, err
	}
	scope := queueScope(found.Key)
	scope.OwnTransaction = found.Backfill != ""
	err = s.write(ctx, caller, scope, func(w *writer) error {
		closed, err := w.closedRun(id)
		if err != nil {
			return err
		}
		return w.onWholeQueue(found.Key, func(q *dispatch.Queue) error {
			runs, err := q.Cancel(id, caller.Name)
			cancelled = describeRuns(id, runs)
			if len(runs) > 0 {
				audit(w, "run.cancelled", queueTarget(q), runDetail{id})
			}
			return err
		}, closed...)
	})
	return cancelled, err
}
