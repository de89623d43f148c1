package dispatch

import (
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/schedule"
)

// formerSchedule is one that was replaced while some of its slots had yet to run.
type formerSchedule struct {
	// Fields has only those of the schedule, with its zone.
	Fields api.Definition `json:"fields"`
	// Since is when its cycle was first saved. It was in force between After and Until.
	Since time.Time `json:"since"`
	After time.Time `json:"after"`
	Until time.Time `json:"until"`
}

// slotAfter gives the schedule's first slot after a time, or zero.
func (f formerSchedule) slotAfter(t time.Time) time.Time {
	zone, _ := schedule.Zone(f.Fields.Timezone) // it was in use
	slot := schedule.Of(&f.Fields, zone, f.Since).After(schedule.Later(t, f.After)).UTC()
	if slot.After(f.Until) {
		return time.Time{}
	}
	return slot
}

// progress is the time up to which no slot is left to run.
func (q *Queue) progress() time.Time { return schedule.Later(q.SlotsAfter, q.Export.LastExecution) }

// exportSlot gives the export's oldest slot that has not become a run, or zero.
func (q *Queue) exportSlot() time.Time {
	after := q.progress()
	for _, former := range q.line.Former {
		if slot := former.slotAfter(q.progress()); !slot.IsZero() {
			return slot
		}
		after = schedule.Later(after, q.ExpectedSince)
	}
	return q.Export.Plan.Schedule.After(after).UTC()
}

// restartSlots has the present schedule count from now. before is the plan that it replaces, or nil,
// and since is when that one's cycle was first saved. Its slots that may not be skipped still run.
func (q *Queue) restartSlots(before *instruction.Export, since time.Time) {
	if before != nil && before.CatchesUpAll() {
		former := formerSchedule{Since: since, Until: q.Now, Fields: api.Definition{
			ScheduleCycle:      before.ScheduleCycle,
			ScheduleCron:       before.ScheduleCron,
			ScheduleInterval:   before.ScheduleInterval,
			ScheduleStartTime:  before.ScheduleStartTime,
			ScheduleDayOfMonth: before.ScheduleDayOfMonth,
			ScheduleStartDate:  before.ScheduleStartDate,
			Timezone:           before.Zone.String(),
		}}
		if len(q.line.Former) > 0 {
			former.After = q.ExpectedSince
		}
		if !former.slotAfter(q.progress()).IsZero() {
			q.line.Former = append(q.line.Former, former)
		}
	}
	q.ExpectedSince = q.Now
	if len(q.line.Former) == 0 {
		q.SlotsAfter = schedule.Later(q.SlotsAfter, q.Now)
	}
}

// forgetFormerSchedules drops them once none of their slots can run any more.
func (q *Queue) forgetFormerSchedules() {
	if len(q.line.Former) == 0 {
		return
	}
	hasSlots := func(former formerSchedule) bool { return !former.slotAfter(q.progress()).IsZero() }
	pending := slices.ContainsFunc(q.line.Former, hasSlots) || slices.ContainsFunc(q.Runs, Run.BlocksLaterSlots)
	if !pending || !q.Export.Plan.CatchesUpAll() {
		q.line.Former = nil
		q.SlotsAfter = schedule.Later(q.SlotsAfter, q.ExpectedSince)
	}
}
