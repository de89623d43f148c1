// Package dispatch is the state machine of runs: what runs next, under which
// lease, and what an ending does to the export's state. It is handed the time and
// one queue, gives back what has changed, and does no I/O. docs/agents.md has its diagram.
package dispatch

import (
	"cmp"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Key identifies a queue: that of an export, or of a system's probes, discoveries or profiles.
type Key struct {
	SystemKey string
	// AliasKey is empty unless Kind is api.KindExport.
	AliasKey string
	Kind     api.RunKind
}

// ExportKey gives the key of an export's queue.
func ExportKey(systemKey, aliasKey string) Key {
	return Key{SystemKey: systemKey, AliasKey: aliasKey, Kind: api.KindExport}
}

// SystemKeys gives the keys of the queues that a system has besides its exports'.
func SystemKeys(systemKey string) []Key {
	return []Key{{SystemKey: systemKey, Kind: api.KindProbe}, {SystemKey: systemKey, Kind: api.KindDiscover}, ProfileKey(systemKey)}
}

// System is what a queue needs to know of its system.
type System struct {
	Name   string
	Paused bool
	// Refresh is the time between discoveries; zero is never.
	Refresh time.Duration
	// Needs is what an agent must support to use its connection.
	Needs model.Features
	// MaxRuns limits its live runs, and 0 does not. LiveRuns counts them while there is a limit.
	MaxRuns, LiveRuns int64
	Blackouts         schedule.Blackouts
}

// Progress is what a queue keeps between writes, besides its runs.
type Progress struct {
	// Generation counts the deletions of the export, or for a system's own queue of the connection.
	Generation int64
	// SlotsAfter is the time up to which each slot has become a run or been passed over.
	SlotsAfter time.Time
	// ExpectedSince is when the present slots came into force.
	ExpectedSince time.Time
	// Outcome is how the last run went.
	Outcome  api.Health
	OpenRuns int
	// Timeline is JSON with the periods that were read and missed, or "".
	Timeline string
	Alerts   Alerts

	// Settle derives the rest, so that claims and status need read no definition.

	// Needs is what an agent must support to be handed the queue's runs.
	Needs model.Features
	// DueAt is when a claim next has something to do here; zero is never.
	DueAt time.Time
	// Priority moves the queue ahead of others that are due. Live is set while an agent holds one of its runs.
	Priority int
	Live     bool
	// NextSlot is the oldest slot that has not become a run.
	NextSlot time.Time
	// OwedSlot is the oldest slot that no run has succeeded for, or zero. Exports that run after this one go by it.
	OwedSlot time.Time
	// Awaits is the key of an export that NextSlot must wait for, or "".
	Awaits string
	// LateAt and MissedAt are when NextSlot counts as late and as missed. Both are zero while
	// the export is stopped, and LateAt also once Health says missed.
	LateAt, MissedAt time.Time
	// StallAt is when the export stalls unless it gets new rows, or zero.
	StallAt time.Time
	// Health is the export's state when it was settled. It is "" where status shows nothing.
	Health api.Health
}

// Snapshot is all that a queue decides on.
type Snapshot struct {
	Key
	Now    time.Time
	System System
	// Export does not exist for a system's own queue, or once it is deleted.
	Export export.Export
	// ExportID is what a rename does not change.
	ExportID int64
	// Upstreams are the exports that it runs after. After a Save they must be loaded again.
	Upstreams []Upstream
	// Checkpointed are the files of the series that a completion or a report is about to deliver. See SeriesOf.
	Checkpointed []Checkpointed
	Progress
	// Runs are the open runs, and any other that the request is about. Of a long
	// backfill they may be only the next few, as Progress.OpenRuns then shows.
	Runs []Run
	// RunsChanged is set if Runs have changed since those few were picked.
	RunsChanged bool
}

// Changes are what a queue has decided, besides its Export and its Progress.
type Changes struct {
	// Runs are the new and the changed ones.
	Runs []Run
	// Moves are the moves of the state that belong to no run.
	Moves    []export.Move
	Attempts []Attempt
	Notices  []Notice
	// Warnings are those of export.Effects.
	Warnings []string
}

// Attempt tells that an attempt at an export has started or ended.
type Attempt struct {
	// Run has that attempt as its last.
	Run  api.Run
	Plan *instruction.Export
}

// Queue decides on one Snapshot. After a method has failed, nothing of it may be stored.
type Queue struct {
	Snapshot

	line timeline
	// positions gives each run's place in Runs.
	positions map[string]int
	// changed has the places of the runs to store.
	changed  map[int]bool
	moves    []export.Move
	attempts []Attempt
	notices  []Notice
	// wasTroubled is set if the last that the feed has told of the export is a trouble.
	wasTroubled bool
	// hasDelivered is set once this write has ended a run that moves the state.
	hasDelivered bool
	warnings     []string
}

// Open gives a queue that is up to date with the clock. It takes over snapshot.Runs.
func Open(snapshot Snapshot) *Queue {
	q := &Queue{Snapshot: snapshot, positions: map[string]int{}, changed: map[int]bool{}}
	for i, run := range q.Runs {
		q.positions[run.ID] = i
	}
	q.line = readTimeline(q.Timeline)
	if q.Export.Exists() {
		q.noteMissed()
		q.wasTroubled = q.Alerts.Told != 0
		q.followClock()
		q.followZone()
	}
	q.tidy()
	return q
}

// Settle works out when the queue is next due, and gives what to store. Every decision ends with it.
func (q *Queue) Settle() Changes {
	q.tidy()
	if q.Export.Exists() {
		q.forgetFormerSchedules()
		q.planFills()
	}
	q.Timeline = q.line.encode()
	q.Needs = q.needs()
	q.NextSlot = q.nextSlot()
	q.OwedSlot = q.owedSlot()
	q.Awaits = ""
	if upstream, waits := q.awaited(q.NextSlot); waits {
		q.Awaits = upstream.Name.Key()
	}
	_, q.Live = q.live()
	q.Priority = q.priority()
	q.DueAt = q.placeInLine()
	q.settleHealth()
	changes := Changes{Moves: q.moves, Attempts: q.attempts, Notices: q.notices, Warnings: q.warnings}
	for i, run := range q.Runs {
		if q.changed[i] {
			changes.Runs = append(changes.Runs, run)
		}
	}
	return changes
}

// Run finds a run of the snapshot by its id.
func (q *Queue) Run(id string) (Run, bool) {
	i, found := q.positions[id]
	if !found {
		return Run{}, false
	}
	return q.Runs[i], true
}

// openRuns gives the open runs in the order in which they may run.
func (q *Queue) openRuns() []Run {
	var open []Run
	for _, run := range q.Runs {
		if run.Open() {
			open = append(open, run)
		}
	}
	slices.SortFunc(open, func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), a.ScheduledTime.Compare(b.ScheduledTime), cmp.Compare(a.ID, b.ID))
	})
	return open
}

// live gives the run that an agent holds, if there is one.
func (q *Queue) live() (Run, bool) {
	i := slices.IndexFunc(q.Runs, q.isLeased)
	if i < 0 {
		return Run{}, false
	}
	return q.Runs[i], true
}

func (q *Queue) isLeased(run Run) bool {
	return run.Status == api.Running && q.attemptEnd(run).After(q.Now)
}

func (q *Queue) newRun(trigger api.Trigger, scheduled time.Time) Run {
	return Run{Key: q.Key, Generation: q.Generation, Run: api.Run{
		ID:            newID(q.Now),
		Kind:          q.Kind,
		Trigger:       trigger,
		System:        q.System.Name,
		Alias:         q.Export.Alias,
		ScheduledTime: scheduled,
		CreatedAt:     q.Now,
	}}
}

// put records a new or changed run, and keeps the count of open ones.
func (q *Queue) put(run Run) {
	i, known := q.positions[run.ID]
	if !known {
		i = len(q.Runs)
		q.positions[run.ID] = i
		q.Runs = append(q.Runs, Run{})
	}
	if q.Runs[i].Open() {
		q.OpenRuns--
	}
	if run.Open() {
		q.OpenRuns++
	}
	q.Runs[i] = run
	q.changed[i] = true
}

func (q *Queue) recordMove(move *export.Move) {
	if move != nil {
		q.moves = append(q.moves, *move)
	}
}

// announce tells of the start or the end of a run's last attempt.
func (q *Queue) announce(run Run) {
	if q.Export.Exists() {
		q.attempts = append(q.attempts, Attempt{Run: run.Run, Plan: q.Export.Plan})
	}
}
