package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

func runsOf(id string, runs ...store.Run) api.Runs {
	answer := api.Runs{ID: id}
	for _, run := range runs {
		answer.Runs = append(answer.Runs, run.Run)
	}
	return answer
}

// Trigger queues a run now, a full load or a backfill.
func (s *Service) Trigger(ctx context.Context, caller *Caller, ref ExportRef, body []byte, options WriteOptions) (queued api.Runs, err error) {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return queued, err
	}
	request, err := validate.Request[api.RunRequest](validate.OrEmpty(body), validate.RunFields)
	if err != nil {
		return queued, err
	}
	scope := t.scope()
	scope.Alone = request.From != ""
	scope.FreshClock = true // the run's window must hold all that came before the request
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		return s.onExport(tx, t, func(export *liveExport) (err error) {
			if queued, err = export.trigger(request); err != nil {
				return err
			}
			audit(tx, caller, "run."+string(queued.Runs[0].Trigger), export.target, runDetail{queued.ID})
			if export.Stopped != "" {
				queued.Warnings = []api.Fault{{Code: api.CodeStopped, Message: "The export is " + string(export.Stopped) + ", so this may wait until that is resolved. See its status."}}
			}
			return nil
		})
	})
	queued.DryRun = options.DryRun
	return queued, err
}

func (e *liveExport) trigger(request api.RunRequest) (api.Runs, error) {
	if request.From == "" && request.To == "" {
		trigger := api.ByHand
		if request.Full {
			trigger = api.ByFullLoad
		}
		run, err := e.queue.RunNow(trigger)
		return runsOf(run.ID, run), err
	}
	if request.From == "" || request.To == "" || request.Full {
		return api.Runs{}, model.Errorf(model.Invalid, api.CodeConflict, "A backfill takes both from and to, and a full load neither.")
	}
	from, to, err := Period{request.From, request.To}.read(e.plan.Zone)
	if err != nil {
		return api.Runs{}, err
	}
	id, runs, err := e.queue.Backfill(from, to)
	return runsOf(id, runs...), err
}

// TriggerSystem queues a test of a system's connection, or a listing of its tables.
func (s *Service) TriggerSystem(ctx context.Context, caller *Caller, system string, body []byte, options WriteOptions) (queued api.Runs, err error) {
	t, err := caller.system(system, access.Edit)
	if err != nil {
		return queued, err
	}
	request, err := validate.Request[struct {
		Kind api.RunKind `json:"kind"`
	}](validate.OrEmpty(body), validate.SystemRunFields)
	if err != nil {
		return queued, err
	}
	key, scope := dispatch.SystemKey(t.system.Key, request.Kind), t.scope()
	scope.Exports = []store.ExportKey{key}
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		if tx.System(t.system.Key).Connection == "" {
			return noConnection(model.Conflict, t.system)
		}
		return s.onQueue(tx, key, func(export *liveExport) error {
			run, err := export.queue.RunNow(api.ByHand)
			queued = runsOf(run.ID, run)
			audit(tx, caller, "run."+string(request.Kind), export.target, runDetail{run.ID})
			return err
		})
	})
	queued.DryRun = options.DryRun
	return queued, err
}

// Retry gives a failed or cancelled run fresh attempts.
func (s *Service) Retry(ctx context.Context, caller *Caller, id string) (record api.Run, err error) {
	err = s.onRun(ctx, caller, id, access.Edit, func(export *liveExport, run store.Run) error {
		run, err := export.queue.Retry(run)
		record = run.Run
		audit(export.queue.Tx, caller, "run.retried", export.target, runDetail{id})
		return err
	})
	return record, err
}

// Cancel ends a run, or what is left of a backfill.
func (s *Service) Cancel(ctx context.Context, caller *Caller, id string) (cancelled api.Runs, err error) {
	found, err := s.findRun(ctx, caller, id, access.Edit)
	if err != nil {
		return cancelled, err
	}
	scope := store.Scope{Systems: []string{found.Key.SystemKey}, Exports: []store.ExportKey{found.Key}, Runs: []string{id}, Alone: found.Backfill != ""}
	err = s.write(ctx, caller, scope, false, func(tx *store.Tx) error {
		return s.onQueue(tx, found.Key, func(export *liveExport) error {
			runs, err := export.queue.CancelAll("Cancelled by "+caller.Name+".", func(run store.Run) bool { return run.ID == id || run.Backfill == id })
			if cancelled = runsOf(id, runs...); err != nil || len(runs) == 0 && tx.Run(id).Status == api.Cancelled {
				return err
			}
			if len(runs) == 0 {
				return model.Errorf(model.Conflict, api.CodeEnded, "This has already ended, so there is nothing to cancel.")
			}
			audit(tx, caller, "run.cancelled", export.target, runDetail{id})
			return nil
		})
	})
	return cancelled, err
}
