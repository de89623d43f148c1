package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/store"
)

// PauseOptions qualify the resuming of a system.
type PauseOptions struct {
	// All also resumes the exports that were paused one by one.
	All bool `json:"all"`
}

// Pause stops an export, or with no alias a system, from handing out runs. One
// that is under way may finish.
func (s *Service) Pause(ctx context.Context, caller *Caller, ref ExportRef, options PauseOptions) (api.Pause, error) {
	return s.setPaused(ctx, caller, ref, true, options)
}

// Resume undoes Pause. Slots that were missed meanwhile follow catchUp.
func (s *Service) Resume(ctx context.Context, caller *Caller, ref ExportRef, options PauseOptions) (api.Pause, error) {
	return s.setPaused(ctx, caller, ref, false, options)
}

func pauseAction(subject string, paused bool) string {
	if paused {
		return subject + ".paused"
	}
	return subject + ".resumed"
}

func (s *Service) setPaused(ctx context.Context, caller *Caller, ref ExportRef, paused bool, options PauseOptions) (answer api.Pause, err error) {
	if ref.Alias == "" {
		return s.setSystemPaused(ctx, caller, ref.System, paused, options.All)
	}
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return answer, err
	}
	err = s.write(ctx, caller, t.scope(), false, func(tx *store.Tx) error {
		answer = api.Pause{Paused: paused}
		if !paused && tx.System(t.system.Key).Paused {
			answer = api.Pause{Paused: true, Warnings: []api.Fault{{Code: api.CodeSystemPaused, Message: "The whole system is paused too. Resume it for this export to run."}}}
		}
		return s.onExport(tx, t, func(export *liveExport) error {
			export.setPaused(caller, paused)
			return nil
		})
	})
	return answer, err
}

func (e *liveExport) setPaused(caller *Caller, paused bool) {
	if e.Paused != paused {
		e.Paused = paused
		audit(e.queue.Tx, caller, pauseAction("export", paused), e.target, struct{}{})
	}
}

func (s *Service) setSystemPaused(ctx context.Context, caller *Caller, name string, paused, all bool) (answer api.Pause, err error) {
	t, err := caller.system(name, access.Edit)
	if err != nil {
		return answer, err
	}
	err = s.write(ctx, caller, store.Scope{Systems: []string{t.system.Key}, Alone: true}, false, func(tx *store.Tx) error {
		system := tx.System(t.system.Key)
		if answer = (api.Pause{Paused: paused}); !system.Exists() {
			return t.notFound()
		}
		if system.Paused != paused {
			system.Paused = paused
			tx.PutSystem(system)
			audit(tx, caller, pauseAction("system", paused), targetOf(system, store.Export{}), struct{}{})
		}
		return s.onEveryExport(tx, system.Key, func(export *liveExport) error {
			if all && !paused {
				export.setPaused(caller, false)
			}
			if export.Paused && !paused {
				answer.Warnings = []api.Fault{{Code: api.CodeExportsPaused, Message: "Some exports are paused one by one, and stay so. Add ?all=true to resume them too."}}
			}
			return nil
		})
	})
	return answer, err
}
