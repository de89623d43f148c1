package service

import (
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/internal/validate"
)

// This file holds what saving a definition does to its export's state.

// start gives a new export its state. The version and its guard go on from any
// deleted export with the alias, so a report meant for that one is refused.
func (e *liveExport) start(caller *Caller, seed validate.Position) {
	e.Alias, e.CreatedAt, e.ScheduledSince = e.alias.Text, e.queue.Tx.Now, e.queue.Tx.Now
	e.State = store.State{Version: e.Version + 1, Guarded: e.Guarded}
	e.queue.Reschedule()
	previous := e.watermark()
	if e.setPosition(seed); e.Watermark != "" || !e.LastExecution.IsZero() {
		e.recordMove(caller, watermarkSeeded, previous, "")
	}
}

// replacesOtherSource reports whether a new export has the alias of a deleted one
// that read something else, whose last run may still report its position.
func (s *Service) replacesOtherSource(e *liveExport) (bool, error) {
	lastSaved := e.Revision - 2 // the deletion lies between
	if lastSaved < 1 || !e.plan.ReadsState() {
		return false, nil
	}
	deleted := store.Export{ExportKey: e.ExportKey}
	var err error
	if deleted.Document, err = e.queue.Tx.RevisionDocument(e.SystemKey, e.AliasKey, lastSaved); err != nil || !deleted.Exists() {
		return true, err
	}
	before, err := s.read(e.queue.Tx.System(e.SystemKey), deleted)
	return err == nil && changedSource(before.plan, e.plan) != "", err
}

// carrySchedule keeps the rhythm, unless the cycle or the slots have changed.
func (e *liveExport) carrySchedule(before *instruction.Export, report *model.Report) {
	now := e.queue.Tx.Now
	if e.plan.ScheduleCycle != before.ScheduleCycle || e.plan.ScheduleInterval != before.ScheduleInterval {
		e.ScheduledSince = now
	}
	if e.plan.Schedule = schedule.Of(e.plan.Definition, e.plan.Zone, e.ScheduledSince); e.plan.Schedule.SameAs(before.Schedule) {
		return
	}
	pending := before.Schedule.After(slices.MaxFunc([]time.Time{e.SlotsAfter, e.LastExecution}, time.Time.Compare))
	e.reschedule(before, pending, "/scheduleCycle", report)
}

// reschedule starts the slots afresh, and warns if a pending one had to run.
func (e *liveExport) reschedule(before *instruction.Export, pending time.Time, pointer string, report *model.Report) {
	if before.CatchesUpAll() && !pending.IsZero() && pending.Before(e.queue.Tx.Now) {
		report.Warn(pointer, api.CodeSlotsDropped, "The old slots of %s from %s on never ran, and now never will. Backfill that period to read their data.",
			e.Alias, pending.UTC().Format(time.RFC3339))
	}
	e.queue.Reschedule()
}

// carryState decides what a changed definition does to the state, and says so
// if it was asked to choose.
func (e *liveExport) carryState(caller *Caller, before *instruction.Export, choice string) (did string, err error) {
	pointer := changedSource(before, e.plan)
	if pointer == "" {
		return "", nil
	}
	if before.ReadsState() || e.plan.ReadsState() {
		e.queue.Interrupt(pointer[1:] + " was changed by " + caller.Name + ".")
	}
	hasState := e.Watermark != "" || !e.LastExecution.IsZero() && e.plan.SelectsBy(timetoken.LastExecution) && pointer == "/fromClause"
	switch {
	case !hasState:
		// A first run may be under way, and would report a value of the old column.
		if before.ReadsState() && choice != validate.KeepWatermark {
			e.Version++
		}
		return "", nil
	case choice == validate.ResetWatermark:
		e.reset(caller, pointer[1:]+" changed")
		return validate.ResetWatermark, nil
	case choice == undecided:
		return undecided, nil
	case choice != validate.KeepWatermark:
		return "", model.ErrorAt(model.Conflict, pointer, api.CodeWatermarkExists,
			"%s changes, and the export's watermark may not mean the same there. Say watermark=keep to go on from it, or watermark=reset to read everything again.", pointer[1:])
	}
	if before.Mode() != e.plan.Mode() && (before.Mode().FollowsChanges() || e.plan.Mode().FollowsChanges()) {
		return "", model.ErrorAt(model.Conflict, "/syncMode", api.CodeWatermarkExists, "A change pointer means nothing in another sync mode, so it cannot be kept. Use ?watermark=reset.")
	}
	tidied, fix := e.plan.WatermarkType().Tidy(e.Watermark)
	if fix != "" && e.Watermark != "" {
		return "", model.ErrorAt(model.Conflict, "/filterType", api.CodeWatermarkExists, "The watermark is not a %s, so it cannot be kept. Use ?watermark=reset.", e.plan.WatermarkType())
	}
	e.Watermark = tidied
	return validate.KeepWatermark, nil
}

// changedSource points to the field whose change alters what a watermark means.
func changedSource(before, after *instruction.Export) string {
	switch {
	case strings.TrimSpace(before.FromClause) != strings.TrimSpace(after.FromClause):
		return "/fromClause"
	case before.FilterColumn != after.FilterColumn:
		return "/filterColumn"
	case before.Mode() != after.Mode():
		return "/syncMode"
	case before.WatermarkType() != after.WatermarkType():
		return "/filterType"
	default:
		return ""
	}
}

func (e *liveExport) warnOfSeed(seed validate.Position, report *model.Report) {
	const seedsOnly = "only seeds a new export, so the stored one stands. To move it, PUT the watermark."
	mark := e.watermark()
	if !slices.Contains([]string{"", mark.LastFilterValue}, seed.Value) {
		report.Warn("/lastFilterValue", api.CodeStateKept, "lastFilterValue "+seedsOnly)
	}
	if !seed.LastExecution.IsZero() && !seed.LastExecution.Equal(mark.LastExecution) {
		report.Warn("/lastExecution", api.CodeStateKept, "lastExecution "+seedsOnly)
	}
}
