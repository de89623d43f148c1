package dispatch_test

import (
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

func exportNamed(text string) model.ExportName {
	name, _ := model.ReadExportName(text, coretest.Source.System)
	return name
}

// told gives the types of the last decision's events.
func (s *stored) told() (types []api.EventType) {
	for _, notice := range s.last.Notices {
		types = append(types, notice.Type)
	}
	return types
}

func (s *stored) wantTold(want ...api.EventType) {
	s.t.Helper()
	equal(s.t, "the events", s.told(), want)
}

func (s *stored) wantReason(words string) {
	s.t.Helper()
	if reason := s.Reason(); !strings.Contains(reason, words) {
		s.t.Fatalf("the reason %q lacks %q", reason, words)
	}
}

func (s *stored) settleAt(clock string) {
	s.Now = at(clock)
	s.settle()
}

func TestAFullSystemStartsNothing(t *testing.T) {
	s := newExport(t, nil)
	s.System.MaxRuns = 2
	s.System.LiveRuns = 2
	s.wantNothingAt("13:00")
	s.wantReason("maxConcurrentRuns is 2")
	s.System.LiveRuns = 1
	s.claimAt("13:01")
}

func TestASlotInABlackoutIsNeitherLateNorMissed(t *testing.T) {
	for name, c := range map[string]struct {
		definition fields
		waiting    api.Tally
		runs       []string
	}{
		"the newest runs": {nil, api.Tally{Expected: 1, Pending: 1}, []string{"17:00 schedule succeeded 1"}},
		"each runs": {windowed, api.Tally{Expected: 4, Pending: 4}, []string{
			"13:00 schedule succeeded 1", "14:00 schedule succeeded 1", "15:00 schedule succeeded 1", "16:00 schedule succeeded 1", "17:00 schedule succeeded 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, c.definition)
			s.System.Blackouts = schedule.BlackoutsOf([]api.Blackout{{From: "08:00", To: "17:00"}}, time.UTC)
			s.settle()
			s.wantNothingAt("16:30")
			s.wantTold()
			s.wantReason("Wed 12 Aug 17:00 UTC")
			equal(t, "the tallies", s.CompleteTally(api.Tally{}, at("12:30"), s.Now), c.waiting)
			for range c.runs {
				wantCode(t, s.complete(s.claimAt("17:10"), ""), "")
				equal(t, "the states", s.Health, api.HealthOnTime)
			}
			s.wantRuns(c.runs...)
			equal(t, "the slots missed", s.CompleteTally(api.Tally{OnTime: int64(len(c.runs))}, at("12:30"), s.Now).Missed, 0)
		})
	}
}

func TestAProbeRunsInABlackout(t *testing.T) {
	system := dispatch.System{Blackouts: schedule.BlackoutsOf([]api.Blackout{{From: "08:00"}}, time.UTC)}
	for kind, want := range map[api.RunKind]bool{api.KindProbe: true, api.KindDiscover: false, api.KindExport: false} {
		equal(t, "the admissions of a "+string(kind), system.Admits(kind, at("12:00")), want)
	}
}

func TestASlotWaitsForItsUpstream(t *testing.T) {
	s := newExport(t, fields{"after": "Customers"})
	s.Upstreams = []dispatch.Upstream{{Name: exportNamed("Customers"), Exists: true, OwedSlot: at("13:00")}}
	s.wantNothingAt("13:00")
	equal(t, "the due times", s.DueAt, time.Time{})
	s.wantReason("Shop/Customers has succeeded for every slot up to 2026-08-12T13:00:00Z")

	// The upstream is at work on 15:00, which must not keep 14:00 from running.
	s.Upstreams[0].OwedSlot = at("15:00")
	wantCode(t, s.complete(s.claimAt("15:05"), ""), "")
	s.wantNothingAt("15:06")
	_, err := s.request(api.RunRequest{})
	wantCode(t, err, "")
	s.claimAt("15:07")
	s.wantRuns("14:00 schedule succeeded 1", "15:06 manual running 1")
}

func TestWhichSlotAnExportOwes(t *testing.T) {
	s := newExport(t, nil)
	grant := s.claimAt("13:00")
	equal(t, "while it runs", s.OwedSlot, at("13:00"))
	wantCode(t, s.fail(grant, false), "")
	equal(t, "once it has failed", s.OwedSlot, at("13:00"))
	wantCode(t, s.complete(s.claimAt("14:00"), ""), "")
	equal(t, "after a later success", s.OwedSlot, at("15:00"))
	equal(t, "with no schedule", newExport(t, fields{"scheduleCycle": "never"}).OwedSlot, time.Time{})
}

func (s *stored) save(t *testing.T, changes fields) {
	s.must(func(q *dispatch.Queue) error {
		_, err := q.Save(coretest.Edit(t, changes, q.Now), new(model.Report))
		return err
	})
}

func TestANewScheduleDoesNotMakeUpForAFailedSlot(t *testing.T) {
	s := newExport(t, nil)
	wantCode(t, s.fail(s.claimAt("13:00"), false), "")
	s.wantReason("last run has failed")
	s.Now = at("13:10")
	s.save(t, fields{"scheduleCycle": "cron", "scheduleCron": "0 18 * * *"})
	s.save(t, fields{"scheduleCycle": "cron", "scheduleCron": "0 17 * * *"})
	equal(t, "the slots owed", s.OwedSlot, at("13:00"))
	wantCode(t, s.complete(s.claimAt("17:00"), ""), "")
	equal(t, "the slots owed after a success", s.OwedSlot, at("17:00").Add(24*time.Hour))
}

func TestAnExportSaysThatItsSlotWasCancelled(t *testing.T) {
	s := newExport(t, nil)
	s.claimAt("13:00")
	s.must(func(q *dispatch.Queue) error {
		_, err := q.Cancel(q.Runs[0].ID, "editor")
		return err
	})
	s.wantReason("13:00:00Z was cancelled")
}

func TestTheSlotsOfAReplacedCronLineStillRun(t *testing.T) {
	s := newExport(t, fields{"scheduleCycle": "cron", "scheduleCron": "10 13,14 * * *", "catchUp": "all"})
	s.Now = at("15:00")
	s.save(t, fields{"scheduleCycle": "cron", "scheduleCron": "0 16 * * *", "catchUp": "all"})
	for range 3 {
		wantCode(t, s.complete(s.claimAt("16:00"), ""), "")
	}
	s.wantRuns("13:10 schedule succeeded 1", "14:10 schedule succeeded 1", "16:00 schedule succeeded 1")
}

func TestAnAttemptThatRunsTooLongFailsAndIsToldToStop(t *testing.T) {
	s := newExport(t, fields{"maxRunSeconds": "30", "retryDelaySeconds": "0"})
	grant := s.claimAt("13:00")
	equal(t, "the due times", s.DueAt, at("13:00").Add(30*time.Second))
	s.Now = s.DueAt
	s.settle()
	equal(t, "the attempts", s.Runs[0].Attempts[0].Status, api.Failed)
	equal(t, "the states", s.Health, api.HealthRetrying)
	s.claimAt("13:01")
	s.change(func(q *dispatch.Queue) {
		beat, err := q.Heartbeat(q.Runs[0], grant.Lease)
		equal(t, "the heartbeats", beat.Cancelled && err == nil, true)
	})
	wantCode(t, s.complete(grant, ""), api.CodeLeaseLost)
}

func TestABacklogGoesToTheBackOfTheLine(t *testing.T) {
	s := newExport(t, windowed)
	wantCode(t, s.complete(s.claimAt("16:30"), ""), "")
	s.settleAt("16:40")
	equal(t, "the ranks", s.Rank(), at("16:30"))
	equal(t, "the ranks with a priority", newExport(t, fields{"priority": "3"}).Rank(), at("12:30"))
}

func TestEachTroubleIsToldOnceAndSoIsItsEnd(t *testing.T) {
	s := newExport(t, nil)
	s.settleAt("14:00")
	s.wantTold(api.ExportMissed)
	s.settleAt("15:00")
	s.wantTold()
	wantCode(t, s.fail(s.claimAt("15:01"), true), "")
	s.wantTold()
	s.wantReason("is tried again from 2026-08-12T15:06:00Z")
	wantCode(t, s.fail(s.claimAt("15:06"), false), "")
	s.wantTold(api.RunFailed)
	wantCode(t, s.complete(s.claimAt("16:00"), ""), "")
	s.wantTold(api.RunSucceeded, api.ExportRecovered)

	// A slot that was missed while no replica ran is told of by the claim that ends the wait.
	s.claimAt("19:00")
	s.wantTold(api.ExportMissed)
}

func TestWhenAnExportStalls(t *testing.T) {
	deliver := func(s *stored, clock, value string, rows int64) {
		grant := s.claimAt(clock)
		wantCode(t, s.onRun(grant.ID, func(q *dispatch.Queue, run dispatch.Run) (dispatch.Run, error) {
			return q.Complete(run, "agent", api.Completion{Lease: grant.Lease, LastFilterValue: value, Landed: api.Landed{Rows: &rows}})
		}), "")
	}
	s := newExport(t, nil)
	s.Export.Plan.Expect = api.Expectation{MinRows: 2, NewRowsWithin: "150m"}
	deliver(s, "13:00", "5", 1)
	s.wantTold(api.RunSucceeded, api.ExportStalled)
	s.wantReason("minRows is 2")
	deliver(s, "14:00", "9", 4)
	s.wantTold(api.RunSucceeded, api.ExportRecovered)

	// Rows that are only read again are not new.
	deliver(s, "15:00", "9", 2)
	deliver(s, "16:00", "9", 2)
	equal(t, "the times to stall", s.StallAt, at("16:30"))
	s.settleAt("16:30")
	s.wantTold(api.ExportStalled)
	equal(t, "the states", s.Health, api.HealthStalled)
	deliver(s, "17:00", "9", 3)
	s.wantTold(api.RunSucceeded, api.ExportRecovered)
}

func TestAnAgentsRequestsJoinTheRunThatIsQueued(t *testing.T) {
	s := newExport(t, fields{"scheduleCycle": "never"})
	ask := func(clock string) {
		s.Now = at(clock)
		s.must(func(q *dispatch.Queue) error {
			_, _, err := q.Join(api.RunRequest{})
			return err
		})
	}
	ask("13:00")
	ask("13:05")
	s.claimAt("13:06")
	ask("13:06")
	s.wantRuns("13:05 manual running 1", "13:06 manual queued 0")
}

func TestACycleIsFoundWhereverItLies(t *testing.T) {
	for edges, want := range map[string]string{
		"a>b a>c b>d c>d":     "",
		"a>b b>c c>Other/x":   "",
		"a>b b>c c>B":         "Shop/b after Shop/c after Shop/b",
		"a>Other/x Other/x>a": "Other/x after Shop/a after Other/x",
	} {
		var links dispatch.Links
		for edge := range strings.FieldsSeq(edges) {
			from, to, _ := strings.Cut(edge, ">")
			links.Add(exportNamed(from), exportNamed(to))
		}
		if cycle := links.Cycle(); (cycle == nil) != (want == "") || cycle != nil && !strings.Contains(cycle.Sentence(), want) {
			t.Errorf("%s gives %v, want %s", edges, cycle, want)
		}
	}
}

func TestARoundOfAGroup(t *testing.T) {
	g := dispatch.Group{Round: 1, Members: []dispatch.Member{{Name: exportNamed("a"), Scheduled: true}, {Name: exportNamed("b"), Scheduled: true}, {Name: exportNamed("c")}}}
	settles := func(want api.EventType) {
		t.Helper()
		notice, _ := g.Settle(at("13:00"))
		equal(t, "the events", notice.Type, want)
	}
	a, b, unscheduled := &g.Members[0], &g.Members[1], &g.Members[2]
	fail := func(m *dispatch.Member) {
		m.FailedIn = g.Round
		m.Failures++
	}
	fail(unscheduled)
	settles("")
	fail(a)
	settles(api.GroupFailed)
	fail(b)
	settles("")
	fail(b)
	settles(api.GroupFailed)
	a.DeliveredIn = 1
	settles("")
	equal(t, "those waited for", g.Describe().WaitingFor, []string{"Shop/b"})
	b.DeliveredIn = 1
	settles(api.GroupCompleted)
	settles("")

	g.Members = g.Members[2:]
	settles("")
	unscheduled.DeliveredIn = 2
	settles(api.GroupCompleted)
}
