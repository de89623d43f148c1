package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

// Coverage gives the periods that an export has read, and its gaps.
func (s *Service) Coverage(_ context.Context, caller *access.Caller, ref ExportRef) (api.Coverage, error) {
	t, err := authoriseExport(caller, ref, access.View)
	if err != nil {
		return api.Coverage{}, err
	}
	view, err := s.viewExport(t)
	return view.stored.Coverage(), err
}

type dismissedGap struct {
	api.Gap
	Reason string `json:"reason"`
}

// DismissGap lets a gap stay unread, and gives what it was.
func (s *Service) DismissGap(ctx context.Context, caller *access.Caller, id string, dismissal api.Dismissal) (gap api.Gap, err error) {
	if err := caller.May(access.Edit); err != nil {
		return gap, err
	}
	if dismissal, err = validate.Check(dismissal, validate.DismissalFields); err != nil {
		return gap, err
	}
	exportID, number, wellFormed := dispatch.ReadGapID(id)
	if !wellFormed {
		return gap, dispatch.ErrNoGap
	}
	key, found, err := s.store.ExportWithID(ctx, exportID)
	if err != nil {
		return gap, err
	}
	if !found {
		return gap, dispatch.ErrNoGap
	}
	if err := caller.MayIn(model.Name{Text: "the gap's system", Key: key.SystemKey}, access.Edit); err != nil {
		return gap, err
	}
	err = s.write(ctx, caller, queueScope(key), func(w *writer) error {
		return w.onQueue(key, func(q *dispatch.Queue) (err error) {
			if gap, err = q.DismissGap(number); err != nil {
				return err
			}
			gap.ID = id
			audit(w, "gap.dismissed", queueTarget(q), dismissedGap{gap, dismissal.Reason})
			return nil
		})
	})
	return gap, err
}
