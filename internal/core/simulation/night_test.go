package simulation

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

const (
	tick = 10 * time.Minute
	// In the stormy days agents fail, crash and hang, and upkeep is often late. The calm ones follow, and have a weekend's length to spare.
	stormyDays = 3 * day
	calmDays   = 7 * day
	// A night takes far longer than a single export's history, so there are fewer.
	historiesPerNight = 100
	mostNights        = 2000
)

// hangs is an agent that heartbeats for ever.
const hangs ending = -1

func (n *night) isStormy() bool { return n.now.Before(n.began.Add(stormyDays)) }

func (n *night) require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}

// claimAll has a system's agents take all that they can get.
func (n *night) claimAll(system *nightSystem) {
	line := n.line(system)
	for i, e := range line {
		n.decide(e, func(q *dispatch.Queue) {
			grant, found := q.Claim(dispatch.Claimant{Agent: "agent", LeaseSeconds: int(2 * tick.Seconds())})
			if !found {
				return
			}
			n.checkStart(e, grant, line[i+1:])
			e.work = &nightWork{grant: grant, ends: n.now.Add(choose(n, tick, tick, 2*tick)), fate: completes}
			if n.isStormy() {
				e.work.fate = choose(n, completes, completes, completes, fails, crashes, hangs)
			}
			n.tell("%s starts its %s run of %s", e.name, grant.Trigger, grant.ScheduledTime.Format("Mon 15:04"))
		})
	}
}

// checkStart judges a start by the rules as the manual words them, with none of the code that has decided it.
func (n *night) checkStart(e *nightExport, grant dispatch.Grant, behind []*nightExport) {
	live := int64(0)
	for _, other := range n.exports {
		isLive := func(run dispatch.Run) bool { return run.Status == api.Running && run.LeaseExpiresAt.After(n.now) }
		if other != e && other.system == e.system && slices.ContainsFunc(other.Runs, isLive) {
			live++
		}
	}
	limit := e.system.source.Connection.MaxConcurrentRuns
	n.require(limit == 0 || live < limit, "%s starts beside %d live runs", e.name, live)
	n.require(!n.isBlackedOut(e.system), "%s starts in a blackout", e.name)
	for _, other := range behind {
		passesHigher := other.Export.Plan.Priority > e.Export.Plan.Priority && !other.DueAt.After(e.DueAt)
		n.require(!passesHigher || e.Live, "%s starts before %s, which is higher and has waited as long", e.name, other.name)
	}
	if grant.Trigger != api.BySchedule {
		return
	}
	for _, upstream := range e.after {
		owed := upstream.Export.Plan.Schedule.AtOrBefore(grant.ScheduledTime)
		hasSucceeded := slices.ContainsFunc(upstream.succeeded, func(scheduled time.Time) bool { return !scheduled.Before(owed) })
		n.require(hasSucceeded || !owed.After(n.began), "%s starts before %s has succeeded for %s", e.name, upstream.name, owed)
	}
}

// isBlackedOut goes by the wall clock. It leaves out an hour that repeats, which counts as it stood when it first ended.
func (n *night) isBlackedOut(system *nightSystem) bool {
	connection := system.source.Connection
	local := n.now.In(mustZone(connection.Timezone))
	if n.now.Add(-time.Hour).In(local.Location()).Hour() == local.Hour() {
		return false
	}
	clock, weekday := local.Format("15:04"), strings.ToLower(local.Format("Mon"))
	return slices.ContainsFunc(connection.Blackouts, func(b api.Blackout) bool {
		if b.From > b.To {
			return clock >= b.From || clock < b.To
		}
		return (b.Days == nil || slices.Contains(b.Days, weekday)) && clock >= b.From && clock < cmp.Or(b.To, "24:00")
	})
}

// report has an export's agent heartbeat, or end its work.
func (n *night) report(e *nightExport) {
	work := e.work
	if work == nil || work.fate == crashes {
		return
	}
	n.decide(e, func(q *dispatch.Queue) {
		run, _ := q.Run(work.grant.ID)
		switch {
		case work.fate == hangs || n.now.Before(work.ends):
			beat, err := q.Heartbeat(run, work.grant.Lease)
			isOver := n.now.Sub(work.grant.LastAttempt().StartedAt) >= time.Hour
			n.require(isOver == (beat.Cancelled || err != nil), "a heartbeat of %s gives %+v, %v", e.name, beat, err)
			if !isOver {
				return
			}
		case work.fate == fails:
			must(q.Fail(run, "agent", api.Failure{Lease: work.grant.Lease, Error: "no"}))
		default:
			must(q.Complete(run, "agent", api.Completion{Lease: work.grant.Lease}))
			e.succeeded = append(e.succeeded, run.ScheduledTime)
		}
		e.work = nil
	})
}

// stepIn has a person retry each slot that holds the others.
func (n *night) stepIn(e *nightExport) {
	if e.Health != api.HealthFailed || !e.DueAt.IsZero() || n.isStormy() && !n.oneIn(30) {
		return
	}
	n.decide(e, func(q *dispatch.Queue) {
		for _, run := range q.Runs {
			if run.Status == api.Failed && run.Holds {
				must(q.Retry(run))
			}
		}
	})
}

// hear takes an event as a reader of the feed and the export's group would.
func (n *night) hear(e *nightExport, notice dispatch.Notice) {
	n.tell("%s: %s", e.name, notice.Type)
	switch notice.Type {
	case api.ExportRecovered:
		n.require(e.isTroubled, "%s recovers from nothing", e.name)
		e.isTroubled = false
	case api.ExportMissed, api.RunFailed:
		e.isTroubled = true
	}
	if e.member < 0 || notice.Type != api.RunSucceeded || !notice.Counts() {
		return
	}
	e.sinceCompletion++
	n.group.Members[e.member].DeliveredIn = n.group.Round
	_, completed := n.group.Settle(n.now)
	allDelivered := !slices.ContainsFunc(n.exports, func(e *nightExport) bool { return e.member >= 0 && e.sinceCompletion == 0 })
	n.require(completed == allDelivered, "the group's completion is %v", completed)
	for _, other := range n.exports {
		if completed {
			other.sinceCompletion = 0
		}
	}
}

// live runs one history, and gives what is wrong with it, or "".
func (n *night) live() (fault string) {
	defer func() {
		if reason := recover(); reason != nil {
			fault = fmt.Sprint(reason)
		}
	}()
	// A file watcher asks for this one all the time, so that under a limit it could take every turn.
	greedy := choose(n, n.exports...)
	for end := n.began.Add(stormyDays + calmDays); n.now.Before(end); n.now = n.now.Add(tick) {
		for _, e := range n.exports {
			n.report(e)
			n.stepIn(e)
		}
		if greedy.OpenRuns < 2 {
			n.decide(greedy, func(q *dispatch.Queue) { _, _, _ = q.Join(api.RunRequest{}) })
		}
		if !n.isStormy() || n.oneIn(2) {
			n.upkeep()
		}
		for _, system := range n.systems {
			n.claimAll(system)
		}
	}
	for _, e := range n.exports {
		n.require(e.Export.LastExecution.After(n.began.Add(stormyDays)), "%s is stuck or starves at %s: %s", e.name, e.Export.LastExecution, e.Reason())
	}
	return ""
}

func TestNoNightBreaksARuleOrGetsStuck(t *testing.T) {
	first := cmp.Or(*firstSeed, must(strconv.ParseUint(cmp.Or(os.Getenv("RAPID_SEED"), "1"), 10, 32))<<32)
	nights, runs := min(max(1, *histories/historiesPerNight), mostNights), 0
	for i := range nights {
		n := newNight(first + uint64(i))
		if fault := n.live(); fault != "" {
			setUp := n.story[:len(n.systems)+len(n.exports)]
			t.Fatalf("history %d fails (-seed %d -histories 1): %s\n%s\n…\n%s", i+1, first+uint64(i), fault,
				strings.Join(setUp, "\n"), strings.Join(n.story[max(0, len(n.story)-60):], "\n"))
		}
		for _, e := range n.exports {
			runs += len(e.succeeded)
		}
	}
	t.Logf("%d histories of ten days, with %d runs that succeeded", nights, runs)
}
