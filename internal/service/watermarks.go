package service

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// Watermark gives an export's state.
func (s *Service) Watermark(ctx context.Context, caller *access.Caller, ref ExportRef) (*Answer, error) {
	t, err := authoriseExport(caller, ref, access.ReadExports)
	if err != nil {
		return nil, err
	}
	key := answerKey{kind: watermarkAnswer, systemKey: t.system.Key, aliasKey: t.alias.Key}
	return s.cached(ctx, caller, key, func(context.Context) (*Answer, model.Stamps, error) {
		view, err := s.viewExport(t)
		if err != nil {
			return nil, model.Stamps{}, err
		}
		body, err := json.Marshal(view.Served())
		return newAnswer(body, view.Version), view.system.Stamps, err
	})
}

// moveState has move change an export's state, and gives the state after it.
func (s *Service) moveState(ctx context.Context, caller *access.Caller, t target, move func(*writer, *dispatch.Queue) error) (mark api.Watermark, err error) {
	err = s.write(ctx, caller, t.scope(), func(w *writer) error {
		return w.onExport(t, func(q *dispatch.Queue) error {
			err := move(w, q)
			mark = q.Export.Served()
			return err
		})
	})
	return mark, err
}

// AdvanceWatermark takes the report of an agent with its own clock.
func (s *Service) AdvanceWatermark(ctx context.Context, caller *access.Caller, ref ExportRef, report api.WatermarkAdvance) (mark api.Watermark, err error) {
	t, err := authoriseExport(caller, ref, access.Execute)
	if err != nil {
		return mark, err
	}
	mark, err = s.moveState(ctx, caller, t, func(w *writer, q *dispatch.Queue) error {
		cleaned := report
		if report.Error != "" {
			cleaned.Error = w.cleanFailure(report.Error, q, nil)
		}
		if err := w.loadCheckpointed(q, dispatch.Run{}); err != nil {
			return err
		}
		return q.Report(caller.Name, cleaned)
	})
	if err == nil || model.KindOf(err) == model.Conflict {
		s.visits.note(t.system.Key, caller.Name, nil, s.Now())
	}
	return mark, err
}

// SetWatermark moves an export's state anywhere, for an editor.
func (s *Service) SetWatermark(ctx context.Context, caller *access.Caller, ref ExportRef, override api.WatermarkOverride) (mark api.Watermark, err error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return mark, err
	}
	if override, err = validate.Check(override, validate.OverrideFields); err != nil {
		return mark, err
	}
	return s.moveState(ctx, caller, t, func(_ *writer, q *dispatch.Queue) error { return q.SetWatermark(caller.Name, override) })
}

// Reason says why someone stepped in.
type Reason struct {
	Reason string `json:"reason"`
}

// ResetWatermark makes an export's next run a first run.
func (s *Service) ResetWatermark(ctx context.Context, caller *access.Caller, ref ExportRef, why Reason) (mark api.Watermark, err error) {
	t, err := authoriseExport(caller, ref, access.Edit)
	if err != nil {
		return mark, err
	}
	reason, err := validate.Reason(why.Reason)
	if err != nil {
		return mark, err
	}
	return s.moveState(ctx, caller, t, func(_ *writer, q *dispatch.Queue) error {
		q.ResetWatermark(caller.Name, reason)
		return q.Export.CheckRestartable()
	})
}

// WatermarkHistory lists the moves of an export's state, newest first.
func (s *Service) WatermarkHistory(ctx context.Context, caller *access.Caller, ref ExportRef, paging Paging) (page api.Page[api.WatermarkMove], err error) {
	t, err := authoriseExport(caller, ref, access.View)
	if err != nil {
		return page, err
	}
	view, err := s.viewExport(t)
	if err != nil {
		return page, err
	}
	before, err := paging.beforeNumber()
	if err != nil {
		return page, err
	}
	moves, err := s.store.Moves(ctx, view.stored, before, paging.size()+1)
	return pageOf(paging, moves,
		func(move store.PastMove) api.WatermarkMove { return move.WatermarkMove },
		func(move store.PastMove) string { return strconv.FormatInt(move.Number, 10) }), err
}
