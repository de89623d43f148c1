package dispatch

import (
	"sort"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/schedule"
)

// CompleteTally adds the slots in [from, to) that have no run to a tally of those that have one.
func (s *Snapshot) CompleteTally(tally api.Tally, from, to time.Time) api.Tally {
	withRun := tally.OnTime + tally.Late + tally.Failed + tally.Cancelled + tally.Pending
	tally.Expected = max(s.expectedSlots(from, to), withRun)
	withoutRun := tally.Expected - withRun
	waiting := min(s.waitingSlots(from, to), withoutRun)
	tally.Pending += waiting
	tally.Missed = withoutRun - waiting
	return tally
}

// expectedSlots counts the slots in [from, to). Under catchUp latest, one that a
// newer slot replaces before a blackout has ended was never expected to run.
func (s *Snapshot) expectedSlots(from, to time.Time) int64 {
	slots, blackouts := s.Export.Plan.Schedule, s.System.Blackouts
	count := slots.Count(from, to)
	if s.Export.Plan.CatchesUpAll() {
		return count
	}
	for blackout := blackouts.Next(from); !blackout.To.IsZero() && blackout.From.Before(to); blackout = blackouts.Next(blackout.To) {
		newest := slots.AtOrBefore(schedule.Earlier(blackout.To, s.Now))
		count -= slots.Count(blackout.From, schedule.Earlier(newest, to))
	}
	return count
}

// waitingSlots counts the slots in [from, to) that have no run yet and are not missed.
func (s *Snapshot) waitingSlots(from, to time.Time) int64 {
	if s.NextSlot.IsZero() {
		return 0
	}
	first := schedule.Later(from, s.NextSlot)
	if s.Health == api.HealthPaused {
		return s.expectedSlots(first, to)
	}
	slots := s.Export.Plan.Schedule
	missedSeconds := sort.Search(int(to.Sub(first)/time.Second)+1, func(seconds int) bool {
		slot := slots.AtOrAfter(first.Add(time.Duration(seconds) * time.Second))
		return slot.IsZero() || s.Now.Before(s.missedAt(slot))
	})
	return s.expectedSlots(first.Add(time.Duration(missedSeconds)*time.Second), to)
}
