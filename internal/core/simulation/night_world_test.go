package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/validate"
)

// night is one history of some exports in two systems, with limits, blackouts, priorities and dependencies.
// Like the store, it looks at a queue only when that is due, is released, or has a time that has come.
type night struct {
	random  *rand.Rand
	now     time.Time
	began   time.Time
	systems []*nightSystem
	exports []*nightExport
	group   dispatch.Group
	story   []string
}

type nightSystem struct {
	source    model.Source
	blackouts schedule.Blackouts
}

type nightExport struct {
	dispatch.Snapshot
	system *nightSystem
	name   model.ExportName
	after  []*nightExport
	// member is its place in the group, or -1.
	member int

	// work is what its agent is at, if anything.
	work *nightWork
	// succeeded has the scheduled times of its runs that have.
	succeeded []time.Time
	// sinceCompletion counts its deliveries since the group last completed.
	sinceCompletion int
	isTroubled      bool
}

type nightWork struct {
	grant dispatch.Grant
	ends  time.Time
	fate  ending
}

func (n *night) oneIn(count int) bool { return n.random.IntN(count) == 0 }

func choose[T any](n *night, choices ...T) T { return choices[n.random.IntN(len(choices))] }

func (n *night) tell(format string, args ...any) {
	n.story = append(n.story, n.now.Format("Mon 15:04 ")+fmt.Sprintf(format, args...))
}

var nightBlackouts = [][]api.Blackout{
	nil,
	{{Days: schedule.Weekdays[:5], From: "08:00", To: "17:00"}},
	{{From: "22:00", To: "02:30"}},
	{{Days: []string{"sun"}}, {From: "02:00", To: "03:00"}},
}

func newNight(seed uint64) *night {
	n := &night{random: rand.New(rand.NewPCG(seed, 15)), group: dispatch.Group{Name: "nightly", Round: 1}}
	n.began = choose(n, beginnings...).Add(time.Duration(n.random.IntN(24*60)) * time.Minute)
	n.now = n.began
	for _, name := range []string{"a", "b"} {
		connection := api.Connection{Type: api.TypeDB, Timezone: choose(n, "UTC", "Europe/Stockholm", "America/New_York"), DB: &api.DBConnection{}}
		connection.MaxConcurrentRuns = choose[int64](n, 0, 1, 1, 2)
		connection.Blackouts = choose(n, nightBlackouts...)
		source := model.Source{System: model.Name{Text: name, Key: name}, Operator: "postgresql", Connection: connection}
		n.systems = append(n.systems, &nightSystem{source: source, blackouts: instruction.BlackoutsOf(source)})
		n.tell("%s has the limit %d and the blackouts %v in %s", name, connection.MaxConcurrentRuns, connection.Blackouts, connection.Timezone)
	}
	for range 3 + n.random.IntN(4) {
		n.addExport()
	}
	return n
}

func (n *night) addExport() {
	system, alias := choose(n, n.systems...), fmt.Sprint("e", len(n.exports))
	e := &nightExport{system: system, name: model.ExportName{System: system.source.System, Alias: model.Name{Text: alias, Key: alias}}, member: -1}
	e.Key = dispatch.ExportKey(system.source.System.Key, alias)

	definition := choose(n, byFilter("id", ""), where(sinceLastRun))
	definition.Suffix = "[__SCHEDULEDTIME_AS_EPOCH__]"
	definition.ScheduleCron = choose(n, "0 */3 * * *", "0 6,18 * * mon-fri", "30 2 * * *", "15 */6 * * *")
	definition.Priority = choose(n, 0, 0, -3, 5, 20)
	definition.MaxRunSeconds = 3600
	definition.MaxAttempts = 2
	for _, earlier := range n.exports {
		if n.oneIn(3) {
			e.after = append(e.after, earlier)
			definition.After = append(definition.After, earlier.name.String())
		}
	}
	if n.oneIn(2) {
		e.member = len(n.group.Members)
		n.group.Members = append(n.group.Members, dispatch.Member{Name: e.name, Scheduled: true})
	}
	n.exports = append(n.exports, e)
	n.tell("%s runs at %s after %v with the priority %d, reading %q", e.name, definition.ScheduleCron, definition.After, definition.Priority, definition.WhereClause)

	typed := must(document.Parse(must(json.Marshal(definition))))
	n.decide(e, func(q *dispatch.Queue) {
		var report model.Report
		checked := validate.Definition(typed, e.name.Alias, system.source, nil, q.Now, &report)
		edit := export.Edit{Actor: "editor", Now: q.Now, Document: string(checked.Document.JSON()), Plan: checked.Export}
		must(q.Save(edit, &report))
		must(0, report.Err())
	})
}

func (n *night) rulesOf(system *nightSystem) dispatch.System {
	rules := dispatch.System{MaxRuns: system.source.Connection.MaxConcurrentRuns, Blackouts: system.blackouts}
	for _, e := range n.exports {
		if e.system == system && e.Live {
			rules.LiveRuns++
		}
	}
	return rules
}

func (e *nightExport) asUpstream() dispatch.Upstream {
	return dispatch.Upstream{Name: e.name, Exists: true, OwedSlot: e.OwedSlot}
}

// decide is one write to an export's queue.
func (n *night) decide(e *nightExport, decision func(*dispatch.Queue)) {
	snapshot := e.Snapshot
	snapshot.Now = n.now
	snapshot.System = n.rulesOf(e.system)
	snapshot.Runs = slices.Clone(e.Runs)
	snapshot.Upstreams = nil
	for _, upstream := range e.after {
		snapshot.Upstreams = append(snapshot.Upstreams, upstream.asUpstream())
	}
	q := dispatch.Open(snapshot)
	decision(q)
	notices := q.Settle().Notices
	e.Snapshot = q.Snapshot
	e.Runs = slices.DeleteFunc(e.Runs, func(run dispatch.Run) bool { return !run.Open() })
	for _, notice := range notices {
		n.hear(e, notice)
	}
}

// upkeep settles the queues that the store's searches would find.
func (n *night) upkeep() {
	hasCome := func(t time.Time) bool { return !t.IsZero() && !t.After(n.now) }
	for _, e := range n.exports {
		isReleased := slices.ContainsFunc(e.after, func(upstream *nightExport) bool {
			return upstream.name.Key() == e.Awaits && upstream.asUpstream().Clears(e.NextSlot)
		})
		if isReleased || e.Live && hasCome(e.DueAt) || hasCome(e.LateAt) && hasCome(e.MissedAt) {
			n.decide(e, func(*dispatch.Queue) {})
		}
	}
}

// line gives a system's queues that are due, in the order in which a claim gets them.
func (n *night) line(system *nightSystem) (due []*nightExport) {
	for _, e := range n.exports {
		if e.system == system && !e.DueAt.IsZero() && !e.DueAt.After(n.now) {
			due = append(due, e)
		}
	}
	slices.SortStableFunc(due, func(a, b *nightExport) int { return a.Rank().Compare(b.Rank()) })
	return due
}
