package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// LoadWatermarks sets many watermarks in one transaction, as for a cut-over.
func (s *Service) LoadWatermarks(ctx context.Context, caller *Caller, body []byte, options WriteOptions) (loaded api.Count, err error) {
	if err := caller.May(access.Edit); err != nil {
		return loaded, err
	}
	load, err := validate.Load(body)
	if err != nil {
		return loaded, err
	}
	var refused faults
	scope, targets, seen := store.Scope{Alone: true}, make([]target, len(load.Watermarks)), map[store.ExportKey]bool{}
	for i, mark := range load.Watermarks {
		targets[i], err = caller.export(ExportRef{mark.SourceSystem, mark.Alias}, access.Edit)
		if err == nil && seen[targets[i].key()] {
			err = model.Errorf(model.Invalid, api.CodeDuplicate, "This export is listed twice. Keep the right entry.")
		}
		refused.add(document.Index("/watermarks", i), err)
		seen[targets[i].key()], scope.Systems, scope.Exports = true, append(scope.Systems, targets[i].system.Key), append(scope.Exports, targets[i].key())
	}
	if err := refused.err(); err != nil {
		return loaded, err
	}
	return api.Count{Count: len(targets)}, s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		var refused faults
		for i, mark := range load.Watermarks {
			refused.add(document.Index("/watermarks", i), s.onExport(tx, targets[i], func(export *liveExport) error {
				return export.set(caller, api.WatermarkOverride{LastFilterValue: mark.LastFilterValue, LastExecution: mark.LastExecution, Reason: load.Reason})
			}))
		}
		return refused.err()
	})
}
