// Package dispatch is the state machine of an export's runs: what runs next,
// under which lease, and what an ending does. It works on a locked store.Tx,
// so any replica can serve any claim. docs/agents.md has its diagram.
package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// missedAfter is when an unstarted slot is missed, if the next has not come first.
const missedAfter = 6 * time.Hour

// Queue is the runs of one export, or a system's probes or discoveries.
type Queue struct {
	Tx     *store.Tx
	Export *store.Export
	// Plan is nil for a system's own work and for a deleted export.
	Plan *instruction.Export
	// Observe, if set, is told when an attempt at an export starts or ends.
	Observe func(store.Run, *instruction.Export)
}

// SystemKey gives the key under which a system's own work of one kind queues.
func SystemKey(systemKey string, kind api.RunKind) store.ExportKey {
	return store.ExportKey{SystemKey: systemKey, AliasKey: ":" + string(kind)}
}

// Kind is the kind of the queue's runs.
func (q Queue) Kind() api.RunKind {
	if q.Export.AliasKey[0] == ':' {
		return api.RunKind(q.Export.AliasKey[1:])
	}
	return api.KindExport
}

// OpenRuns gives the open runs in the order in which they may run.
func (q Queue) OpenRuns() []store.Run {
	runs := q.Tx.OpenRuns(q.Export.ExportKey)
	slices.SortFunc(runs, func(a, b store.Run) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), a.ScheduledTime.Compare(b.ScheduledTime), cmp.Compare(a.ID, b.ID))
	})
	return runs
}

// The urgencies. A new slot comes after a begun one, and before a manual run.
const (
	begunSlot = iota
	manualRun
	backfillRun
)

func urgency(run store.Run) int {
	switch run.Trigger {
	case api.BySchedule:
		return begunSlot
	case api.ByBackfill:
		return backfillRun
	default:
		return manualRun
	}
}

// Live gives the run that an agent holds, if there is one.
func (q Queue) Live() (store.Run, bool) {
	for _, run := range q.Tx.OpenRuns(q.Export.ExportKey) {
		if q.Leased(run) {
			return run, true
		}
	}
	return store.Run{}, false
}

// Leased reports whether a run's lease still holds, by the database's clock.
func (q Queue) Leased(run store.Run) bool {
	return run.Status == api.Running && run.LeaseExpiresAt.After(q.Tx.Now)
}

// put stores a run and keeps the count of open ones.
func (q Queue) put(run store.Run) {
	switch was := q.Tx.Run(run.ID).Open(); {
	case run.Open() && !was:
		q.Export.OpenRuns++
	case was && !run.Open():
		q.Export.OpenRuns--
	}
	q.Tx.PutRun(run)
}

// Settle applies what time and edits have done to the queue, works out when it
// is next due, and stores the export. Every write to an export ends with it.
func (q Queue) Settle() {
	q.Tidy()
	e := q.Export
	e.NextSlot, e.MissedAt, e.Stopped, e.Needs = q.nextSlot(), time.Time{}, q.stopped(), q.Needs()
	if !e.NextSlot.IsZero() && q.Plan != nil {
		e.MissedAt = MissedAt(q.Plan, e.NextSlot)
	}
	_, e.DueAt = q.next()
	if _, live := q.Live(); !live && q.mayHideRuns() && !q.suspended() && (e.DueAt.IsZero() || e.DueAt.After(q.Tx.Now)) {
		e.DueAt = q.Tx.Now // too early is harmless: the next claim loads more, and looks again
	}
	q.Tx.PutExport(*e)
}

// Tidy ends expired leases, and closes runs that can no longer be of use.
func (q Queue) Tidy() {
	for _, run := range q.Tx.OpenRuns(q.Export.ExportKey) {
		if run.Status == api.Running && !q.Leased(run) {
			run = q.retryOrFail(q.endAttempt(run, api.Expired, "The lease expired before the agent reported."), true, 0)
		}
		switch {
		case q.Plan == nil || run.Status == api.Running || !run.Open():
		case len(run.Attempts) > 0 && q.Overtaken(run):
			q.close(run, api.Cancelled, "A later run has read this one's data.")
		case run.Trigger == api.ByBackfill && q.BackfillFault() != "":
			q.close(run, api.Cancelled, q.BackfillFault())
		case run.Holds && !q.Plan.CatchesUpAll():
			run.Holds = false
			q.put(run)
		}
	}
}

// Overtaken reports whether a run would read from a state that has moved past it.
func (q Queue) Overtaken(run store.Run) bool {
	return q.Plan != nil && q.Plan.ReadsState() && run.Trigger != api.ByBackfill && run.Trigger != api.ByFullLoad &&
		!q.Export.LastExecution.Before(run.ScheduledTime)
}

// nextSlot gives the oldest slot that has not become a run, or zero.
func (q Queue) nextSlot() time.Time {
	switch refresh := time.Duration(q.Tx.System(q.Export.SystemKey).RefreshSeconds) * time.Second; {
	case q.Plan != nil:
		return q.Plan.Schedule.After(later(q.Export.SlotsAfter, q.Export.LastExecution)).UTC()
	case q.Kind() != api.KindDiscover || refresh == 0:
		return time.Time{}
	default:
		return later(q.Export.SlotsAfter, model.Beginning).Add(refresh)
	}
}

// MissedAt gives the time from which a slot that has not started counts as missed.
func MissedAt(plan *instruction.Export, slot time.Time) time.Time {
	return earlier(plan.Schedule.After(slot).UTC(), slot.Add(missedAfter))
}

func (q Queue) stopped() api.Health {
	switch {
	case q.Plan == nil:
		return store.Gone
	case q.Export.Paused || q.Tx.System(q.Export.SystemKey).Paused:
		return api.HealthPaused
	case q.Export.Held != "":
		return api.HealthHeld
	case slices.ContainsFunc(q.Tx.OpenRuns(q.Export.ExportKey), func(run store.Run) bool { return run.Status == api.Failed }):
		return api.HealthFailed
	default:
		return ""
	}
}

func (q Queue) suspended() bool {
	return q.stopped() == api.HealthPaused || q.stopped() == api.HealthHeld
}

// mayHideRuns reports whether this commit has used up the few backfill runs
// that it loaded, so that one it has not seen may be the next.
func (q Queue) mayHideRuns() bool {
	return q.Export.OpenRuns > len(q.Tx.OpenRuns(q.Export.ExportKey)) && q.Tx.ChangedRuns(q.Export.ExportKey)
}

// Needs is what an agent must support to be handed the queue's runs.
func (q Queue) Needs() model.Features {
	if q.Plan == nil {
		return model.FeaturesNamed(string(q.Kind()))
	}
	return q.Plan.Needs()
}

// next gives the run that comes next and when; zero means never. A run with no
// ID stands for the next slot. With a live run, it gives when that lease ends.
func (q Queue) next() (next store.Run, at time.Time) {
	if live, found := q.Live(); found {
		return live, live.LeaseExpiresAt
	}
	if q.suspended() {
		return next, at
	}
	open := q.OpenRuns()
	if len(open) == 0 {
		return next, q.nextSlot()
	}
	candidates := slices.Clone(open)
	holder := slices.IndexFunc(open, func(run store.Run) bool { return run.Holds })
	if slot := q.nextSlot(); holder < 0 && !slot.IsZero() {
		place := slices.IndexFunc(append(open, store.Run{}), func(run store.Run) bool { return urgency(run) > begunSlot })
		candidates = slices.Insert(candidates, place, store.Run{Run: api.Run{Trigger: api.BySchedule, AvailableAt: slot}})
	}
	for _, run := range candidates {
		waits := holder >= 0 && run.ID != open[holder].ID && run.Trigger != api.ByBackfill
		switch {
		case run.AvailableAt.IsZero() || waits:
		case !run.AvailableAt.After(q.Tx.Now):
			return run, run.AvailableAt
		case at.IsZero() || run.AvailableAt.Before(at):
			next, at = run, run.AvailableAt
		}
	}
	return next, at
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
