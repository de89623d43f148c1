package service

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// The audit actions that make up a watermark's history.
const (
	watermarkSeeded   = "watermark.seeded"
	watermarkAdvanced = "watermark.advanced"
	watermarkSet      = "watermark.set"
	watermarkReset    = "watermark.reset"
)

// endOfTime lets an editor set a LASTEXECUTION that an agent may not.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// Watermark gives an export's state.
func (s *Service) Watermark(ctx context.Context, caller *Caller, ref ExportRef) (*Answer, error) {
	t, err := caller.export(ref, access.ReadExports)
	if err != nil {
		return nil, err
	}
	key := answerKey{kind: watermarkAnswer, systemKey: t.system.Key, aliasKey: t.alias.Key}
	return s.cached(ctx, caller, key, func(_ context.Context, stamp int64) (*Answer, error) {
		export, system, err := s.viewExport(t, stamp)
		if err != nil {
			return nil, err
		}
		body, err := json.Marshal(export.watermark())
		return newAnswer(body, export.Version, system.Stamp), err
	})
}

// moveState runs a change to an export's state, and gives the state after it.
func (s *Service) moveState(ctx context.Context, caller *Caller, t target, move func(*liveExport) error) (mark api.Watermark, err error) {
	err = s.write(ctx, caller, t.scope(), false, func(tx *store.Tx) error {
		return s.onExport(tx, t, func(export *liveExport) error {
			err := move(export)
			mark = export.watermark()
			return err
		})
	})
	return mark, err
}

// AdvanceWatermark takes an agent's report of how far it has read.
func (s *Service) AdvanceWatermark(ctx context.Context, caller *Caller, ref ExportRef, body []byte) (mark api.Watermark, err error) {
	t, err := caller.export(ref, access.Execute)
	if err != nil {
		return mark, err
	}
	request, err := validate.Request[api.WatermarkAdvance](body, validate.AdvanceFields)
	if err != nil {
		return mark, err
	}
	mark, err = s.moveState(ctx, caller, t, func(export *liveExport) error {
		if run, live := export.queue.Live(); live {
			return model.Errorf(model.Conflict, api.CodeRunLive, "Run %s of this export is leased, and its completion moves the watermark. Report there, or wait until it ends.", run.ID)
		}
		if request.PointerExpired {
			if !export.plan.Mode().FollowsChanges() {
				return model.ErrorAt(model.Invalid, "/pointerExpired", api.CodeConflict, "Only an export that syncs by ct or cdc has a change pointer.")
			}
			export.dropPointer(caller)
			return export.checkVersion(request.StateVersion, export.Guarded)
		}
		if request.Error != "" || request.ScheduledTime != "" {
			return s.reportFailure(caller, export, request)
		}
		return export.reportProgress(caller, request)
	})
	if err == nil || model.KindOf(err) == model.Conflict {
		s.sightings.note(t.system.Key, caller.Name, nil, s.store.Now())
	}
	return mark, err
}

func (e *liveExport) reportProgress(caller *Caller, request api.WatermarkAdvance) error {
	position, err := e.readPosition(request.LastFilterValue, request.LastExecution, e.queue.Tx.Now)
	if err != nil {
		return err
	}
	if err := cmp.Or(e.checkVersion(request.StateVersion, e.Guarded), e.checkForward(position)); err != nil {
		return err
	}
	before := e.State
	e.Guarded = false
	if e.advance(caller, position); e.LastExecution.After(before.LastExecution) {
		e.queue.Report(caller.Name, e.LastExecution, func(run *store.Run) {
			run.Landed, run.FromFilterValue, run.LastFilterValue = request.Landed, before.Watermark, position.Value
		}, "")
	}
	return nil
}

func (s *Service) reportFailure(caller *Caller, export *liveExport, request api.WatermarkAdvance) error {
	const usage = "Report a failed run with scheduledTime and error alone, and one that succeeded with lastExecution."
	var report model.Report
	var scheduled time.Time
	switch {
	case request.Error == "":
		report.Fail("/error", api.CodeRequired, usage)
	case request.ScheduledTime == "":
		report.Fail("/scheduledTime", api.CodeRequired, usage)
	case request.LastFilterValue != "" || request.LastExecution != "":
		report.Fail("/error", api.CodeConflict, usage)
	default:
		scheduled = validate.ReadPast(request.ScheduledTime, "/scheduledTime", export.plan.Zone, export.queue.Tx.Now, &report)
	}
	if err := report.Err(); err != nil {
		return err
	}
	export.queue.Report(caller.Name, scheduled, func(*store.Run) {}, s.withoutSecrets(request.Error, export, store.Run{}))
	return nil
}

// SetWatermark moves an export's state anywhere, for an editor.
func (s *Service) SetWatermark(ctx context.Context, caller *Caller, ref ExportRef, body []byte) (mark api.Watermark, err error) {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return mark, err
	}
	request, err := validate.Request[api.WatermarkOverride](body, validate.OverrideFields)
	if err != nil {
		return mark, err
	}
	return s.moveState(ctx, caller, t, func(export *liveExport) error { return export.set(caller, request) })
}

// Reason says why someone stepped in.
type Reason struct {
	Reason string `json:"reason"`
}

// ResetWatermark makes an export's next run a first run.
func (s *Service) ResetWatermark(ctx context.Context, caller *Caller, ref ExportRef, why Reason) (mark api.Watermark, err error) {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return mark, err
	}
	if why.Reason, err = validate.Reason(why.Reason); err != nil {
		return mark, err
	}
	return s.moveState(ctx, caller, t, func(export *liveExport) error {
		export.reset(caller, why.Reason)
		return nil
	})
}

// WatermarkHistory lists the moves of an export's state, newest first.
func (s *Service) WatermarkHistory(ctx context.Context, caller *Caller, ref ExportRef, paging Paging) (page api.Page[api.WatermarkMove], err error) {
	t, err := caller.export(ref, access.View)
	if err != nil {
		return page, err
	}
	export, _, err := s.viewExport(t, 0)
	if err != nil {
		return page, err
	}
	entries, err := s.auditPage(ctx, store.AuditFilter{
		SystemKeys: []string{t.system.Key}, AliasKey: t.alias.Key, From: export.CreatedAt,
		Actions: []string{watermarkSeeded, watermarkAdvanced, watermarkSet, watermarkReset},
	}, paging)
	if err != nil {
		return page, err
	}
	page.Next = entries.Next
	for _, entry := range entries.Items {
		move := api.WatermarkMove{Action: entry.Action, Actor: entry.Actor, At: entry.At}
		if err := json.Unmarshal(entry.Detail, &move); err != nil {
			return page, err
		}
		page.Items = append(page.Items, move)
	}
	return page, nil
}
