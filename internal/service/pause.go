package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
)

// PauseOptions qualify the resuming of a system.
type PauseOptions struct {
	// All also resumes the exports that were paused one by one.
	All bool `json:"all"`
}

// Pause stops an export, or with no alias a system, from handing out runs. One
// that is under way may finish.
func (s *Service) Pause(ctx context.Context, caller *access.Caller, ref ExportRef, _ PauseOptions) (api.Pause, error) {
	if ref.Alias == "" {
		return s.setSystemPaused(ctx, caller, ref.System, true, PauseOptions{})
	}
	return s.setExportPaused(ctx, caller, ref, true)
}

// Resume undoes Pause. Slots that were missed meanwhile follow catchUp.
func (s *Service) Resume(ctx context.Context, caller *access.Caller, ref ExportRef, options PauseOptions) (api.Pause, error) {
	if ref.Alias == "" {
		return s.setSystemPaused(ctx, caller, ref.System, false, options)
	}
	return s.setExportPaused(ctx, caller, ref, false)
}

func pauseAction(subject string, paused bool) string {
	if paused {
		return subject + ".paused"
	}
	return subject + ".resumed"
}

func (s *Service) setExportPaused(ctx context.Context, caller *access.Caller, ref ExportRef, paused bool) (answer api.Pause, err error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return answer, err
	}
	err = s.write(ctx, caller, t.scope(), func(w *writer) error {
		return w.onExport(t, func(q *dispatch.Queue) error {
			w.setPaused(q, paused)
			answer = api.Pause{Paused: paused || q.System.Paused}
			if !paused && q.System.Paused {
				answer.Warnings = []api.Fault{{Code: api.CodeSystemPaused, Message: "The whole system is paused too. Resume it for this export to run."}}
			}
			return nil
		})
	})
	return answer, err
}

func (w *writer) setPaused(q *dispatch.Queue, paused bool) {
	if q.Export.Paused != paused {
		q.Export.Paused = paused
		audit(w, pauseAction("export", paused), queueTarget(q), noDetail{})
	}
}

func (s *Service) setSystemPaused(ctx context.Context, caller *access.Caller, name string, paused bool, options PauseOptions) (answer api.Pause, err error) {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return answer, err
	}
	err = s.write(ctx, caller, t.longScope(), func(w *writer) error {
		answer = api.Pause{Paused: paused}
		system := w.tx.System(t.system.Key)
		if !system.Exists() {
			return t.notFound()
		}
		if system.Paused != paused {
			system.Paused = paused
			w.tx.PutSystem(system)
			audit(w, pauseAction("system", paused), systemTarget(system), noDetail{})
		}
		if err := w.onSystemQueues(system.Key, settleOnly); err != nil {
			return err
		}
		return w.onEveryExport(system.Key, func(q *dispatch.Queue) error {
			if options.All {
				w.setPaused(q, false)
			}
			if q.Export.Paused && !paused {
				answer.Warnings = []api.Fault{{Code: api.CodeExportsPaused, Message: "Some exports are paused one by one, and stay so. Add ?all=true to resume them too."}}
			}
			return nil
		})
	})
	return answer, err
}
