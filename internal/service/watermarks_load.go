package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
)

// LoadWatermarks sets many watermarks in one transaction, as for a cut-over.
// The load is as validate.Load gives it.
func (s *Service) LoadWatermarks(ctx context.Context, caller *access.Caller, load api.WatermarkLoad, options WriteOptions) (api.Count, error) {
	targets, err := authoriseLoad(caller, load)
	if err != nil {
		return api.Count{}, err
	}
	scope := store.Scope{OwnTransaction: true}
	var keys []dispatch.Key
	for _, t := range targets {
		scope.Systems = append(scope.Systems, t.system.Key)
		keys = append(keys, t.key())
	}
	return api.Count{Count: len(targets)}, s.writeOrTry(ctx, caller, scope, options.DryRun, func(w *writer) error {
		var refused faults
		for i, mark := range load.Watermarks {
			if err := w.loadAhead(keys[i:]); err != nil {
				return err
			}
			override := api.WatermarkOverride{LastFilterValue: mark.LastFilterValue, LastExecution: mark.LastExecution, Reason: load.Reason}
			err := w.onExport(targets[i], func(q *dispatch.Queue) error { return q.SetWatermark(caller.Name, override) })
			refused.add(document.Index("/watermarks", i), err)
		}
		return refused.err()
	})
}

func authoriseLoad(caller *access.Caller, load api.WatermarkLoad) (targets []target, err error) {
	if err := caller.May(access.Edit); err != nil {
		return nil, err
	}
	var refused faults
	listed := map[dispatch.Key]bool{}
	for i, mark := range load.Watermarks {
		t, err := authoriseExport(caller, ExportRef{mark.SourceSystem, mark.Alias}, access.Edit)
		if err == nil && listed[t.key()] {
			err = model.Errorf(model.Invalid, api.CodeDuplicate, "%s is listed twice. Keep the right entry.", t.alias.Text)
		}
		refused.add(document.Index("/watermarks", i), err)
		listed[t.key()] = true
		targets = append(targets, t)
	}
	return targets, refused.err()
}
