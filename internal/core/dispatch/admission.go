package dispatch

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/syntax/schedule"
)

const (
	// PriorityStep is the waiting that one point of priority is worth. Since waiting counts too, nothing starves.
	PriorityStep = 10 * time.Minute
	// front is a priority that no export's waiting comes up to.
	front = 100 * operator.MaxPriority
)

// Rank gives the queue's place in its system's line; the earliest goes first. The store orders by the same sum.
func (p Progress) Rank() time.Time { return p.DueAt.Add(-time.Duration(p.Priority) * PriorityStep) }

// IsFull reports whether the system has as many live runs as it may.
func (s System) IsFull() bool { return s.MaxRuns > 0 && s.LiveRuns >= s.MaxRuns }

// Admits reports whether the limit and the blackouts let a kind of run start.
func (s System) Admits(kind api.RunKind, now time.Time) bool {
	return !s.IsFull() && (kind == api.KindProbe || s.Blackouts.OpenFrom(now).Equal(now))
}

// priority puts in front what a claim must see however many wait: a probe, which
// a blackout lets through, and a lease whose end would make room under a limit.
func (q *Queue) priority() int {
	switch {
	case q.Live && q.System.MaxRuns > 0:
		return 2 * front
	case q.Kind == api.KindProbe:
		return front
	case q.Export.Exists():
		return q.Export.Plan.Priority
	default:
		return 0
	}
}

// placeInLine gives when the queue is due. It never moves ahead of where it stood, so one with
// a long backlog goes to the back of the line after each run, and the others get their turns.
func (q *Queue) placeInLine() time.Time {
	due := q.dueAt()
	if due.IsZero() {
		return due
	}
	return schedule.Later(due, schedule.Earlier(q.DueAt, q.Now))
}

// deadline gives when a live attempt will have run for too long, or zero.
func (q *Queue) deadline(run Run) time.Time {
	if !q.Export.Exists() || q.Export.Plan.MaxRunSeconds == 0 {
		return time.Time{}
	}
	return run.LastAttempt().StartedAt.Add(time.Duration(q.Export.Plan.MaxRunSeconds) * time.Second)
}

// attemptEnd gives when a live attempt ends, unless its agent is heard from.
func (q *Queue) attemptEnd(run Run) time.Time { return earliest(run.LeaseExpiresAt, q.deadline(run)) }
