package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/profile"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// triggerProfile queues a profile of an export's source.
func (s *Service) triggerProfile(ctx context.Context, caller *access.Caller, t target, options WriteOptions) (queued api.Runs, err error) {
	key := dispatch.ProfileKey(t.system.Key)
	scope := t.scope()
	scope.Queues = append(scope.Queues, key)
	err = s.writeOrTry(ctx, caller, scope, options.DryRun, func(w *writer) error {
		return w.onExport(t, func(subject *dispatch.Queue) error {
			// It is written again when it is claimed. This refuses now what would fail then.
			instruction, _, err := w.prepareProfile(t.key(), &subject.Export)
			if err != nil {
				return err
			}
			return w.onQueue(key, func(q *dispatch.Queue) error {
				run, err := q.RequestProfile(subject.Export.Alias, subject.ExportID)
				run.Instruction = &instruction
				queued = describeRuns(run.ID, []dispatch.Run{run})
				if wait := q.DescribeAdmission(); wait != "" {
					queued.Warnings = []api.Fault{{Code: api.CodeWaits, Message: wait}}
				}
				w.tx.AddActivity(store.Activity{Actor: w.actor(), Action: store.ProfileRequested, SystemKey: t.system.Key, AliasKey: t.alias.Key, RunID: run.ID})
				return err
			})
		})
	})
	queued.DryRun = options.DryRun
	return queued, err
}

func (w *writer) prepareProfile(key dispatch.Key, e *export.Export) (api.Instruction, api.Profile, error) {
	var table *catalog.Table
	if e.Exists() && w.tx.System(key.SystemKey).CatalogRevision > 0 && catalog.TableOf(e.Plan) != "" {
		_, candidates, err := w.tx.SchemaSources(key, catalog.TableOf(e.Plan))
		if err != nil {
			return api.Instruction{}, api.Profile{}, err
		}
		table = catalog.Pick(catalog.TableOf(e.Plan), candidates)
	}
	return profile.Prepare(e, table, w.tx.Now)
}

// profiled gives the export that a profile is of, as it is now. It does not exist if it has gone or been renamed.
func (w *writer) profiled(run dispatch.Run) (dispatch.Key, export.Export, error) {
	key := dispatch.ExportKey(run.Key.SystemKey, model.NameKey(run.Alias))
	stored, err := w.tx.Queue(key)
	if err != nil || stored.ID() != run.ProfileOf {
		return key, export.Export{}, err
	}
	e, err := w.readExport(w.tx.System(key.SystemKey), stored)
	return key, e, err
}

// instructProfile writes the SQL of a profile that has just been claimed. If it cannot, it fails the run and gives nil.
func (w *writer) instructProfile(q *dispatch.Queue, g *grant) (*grant, error) {
	key, e, err := w.profiled(g.Run)
	if err != nil {
		return nil, err
	}
	instruction, begun, err := w.prepareProfile(key, &e)
	if model.KindOf(err) == model.Conflict {
		_, err = q.Fail(g.Run, w.caller.Name, api.Failure{Lease: g.Lease, Error: model.Detail(err)})
		return nil, err
	}
	g.Run = q.InstructProfile(g.Run, instruction, begun)
	return g, err
}

// withProfile gives a live profile's run its figures, and what follows from them.
func (w *writer) withProfile(run dispatch.Run, figures *api.Figures) (dispatch.Run, error) {
	_, e, err := w.profiled(run)
	if err != nil {
		return run, err
	}
	judged, err := profile.Judge(*run.Begun, figures, &e)
	run.Profile = &judged
	return run, err
}
