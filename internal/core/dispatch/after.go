package dispatch

import (
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Upstream is an export that another runs after.
type Upstream struct {
	Name   model.ExportName
	Exists bool
	// OwedSlot is its Progress.OwedSlot.
	OwedSlot time.Time
}

// Clears reports whether it has succeeded for every slot up to one of another export.
func (u Upstream) Clears(slot time.Time) bool {
	return u.Exists && (u.OwedSlot.IsZero() || u.OwedSlot.After(slot))
}

// awaited gives an export that a slot must wait for, if there is one.
func (q *Queue) awaited(slot time.Time) (Upstream, bool) {
	i := slices.IndexFunc(q.Upstreams, func(upstream Upstream) bool { return !upstream.Clears(slot) })
	if i < 0 || slot.IsZero() {
		return Upstream{}, false
	}
	return q.Upstreams[i], true
}

// newestClearedSlot gives the latest slot that is due and waits for nothing. Going by the latest
// that is due would starve an export whose upstream is always at work on that one.
func (q *Queue) newestClearedSlot() time.Time {
	limit := q.Now
	for _, upstream := range q.Upstreams {
		if !upstream.OwedSlot.IsZero() {
			limit = schedule.Earlier(limit, upstream.OwedSlot.Add(-time.Nanosecond))
		}
	}
	return q.Export.Plan.Schedule.AtOrBefore(limit).UTC()
}

// owedSlot gives the export's oldest slot that no run has succeeded for, or zero. A later success makes up for a slot that may be skipped.
func (q *Queue) owedSlot() time.Time {
	if !q.Export.Exists() {
		return time.Time{}
	}
	candidates := []time.Time{q.NextSlot, q.Export.Plan.Schedule.After(schedule.Later(q.Export.LastExecution, q.ExpectedSince)).UTC()}
	// A new schedule does not make up for a slot of the old one.
	if q.OwedSlot.After(q.Export.LastExecution) && !q.OwedSlot.After(q.ExpectedSince) && q.Export.Plan.Schedule.HasSlots() {
		candidates = append(candidates, q.OwedSlot)
	}
	for _, run := range q.Runs {
		if run.Open() && run.Trigger == api.BySchedule && run.Slot.After(q.Export.LastExecution) {
			candidates = append(candidates, run.Slot)
		}
	}
	return earliest(candidates...)
}

// earliest gives the first of the times that are not zero, or zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
