package dispatch_test

import (
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

func TestHowAnAttemptEnds(t *testing.T) {
	type outcome struct {
		Run    string
		DueAt  time.Time
		Health api.Health
	}
	for name, c := range map[string]struct {
		definition fields
		claimedAt  string
		end        func(*stored, dispatch.Grant) error
		want       outcome
	}{
		"it succeeds": {nil, "13:00", func(s *stored, g dispatch.Grant) error { return s.complete(g, "1") },
			outcome{"13:00 schedule succeeded 1", at("14:00"), api.HealthOnTime}},
		"it succeeds late": {nil, "13:15", func(s *stored, g dispatch.Grant) error { return s.complete(g, "1") },
			outcome{"13:00 schedule succeeded 1", at("14:00"), api.HealthLate}},
		"it fails": {nil, "13:00", func(s *stored, g dispatch.Grant) error { return s.fail(g, true) },
			outcome{"13:00 schedule queued 1", at("13:05"), api.HealthRetrying}},
		"it fails for good": {nil, "13:00", func(s *stored, g dispatch.Grant) error { return s.fail(g, false) },
			outcome{"13:00 schedule failed 1", at("14:00"), api.HealthFailed}},
		"a slot that must run fails for good": {windowed, "13:00", func(s *stored, g dispatch.Grant) error { return s.fail(g, false) },
			outcome{"13:00 schedule failed 1", time.Time{}, api.HealthFailed}},
		"its lease expires": {nil, "13:00", expire,
			outcome{"13:00 schedule queued 1", at("13:01"), api.HealthRetrying}},
		"its last lease expires": {fields{"maxAttempts": "1"}, "13:00", expire,
			outcome{"13:00 schedule failed 1", at("14:00"), api.HealthFailed}},
		"its answer is lost": {fields{"maxAttempts": "1"}, "13:00", release,
			outcome{"13:00 schedule queued 1", at("13:00"), api.HealthOnTime}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, c.definition)
			wantCode(t, c.end(s, s.claimAt(c.claimedAt)), "")
			s.wantRuns(c.want.Run)
			equal(t, "the outcomes", outcome{c.want.Run, s.DueAt, s.Health}, c.want)
			equal(t, "the numbers of events", len(s.last.Attempts), 1)
		})
	}
}

func expire(s *stored, _ dispatch.Grant) error {
	s.Now = s.Now.Add(leaseLength)
	s.settle()
	return nil
}

func release(s *stored, grant dispatch.Grant) error {
	s.change(func(q *dispatch.Queue) { q.Release(grant.Run, grant.Lease) })
	return nil
}

func TestRetriesWaitTwiceAsLongEachTime(t *testing.T) {
	s := newExport(t, fields{"maxAttempts": "4"})
	for _, clock := range []string{"13:00", "13:05", "13:15", "13:35"} {
		equal(t, "the due times", s.DueAt, at(clock))
		wantCode(t, s.fail(s.claimAt(clock), true), "")
	}
	s.wantRuns("13:00 schedule failed 4")
}

func TestOnlyTheLiveLeaseCounts(t *testing.T) {
	s := newExport(t, nil)
	first := s.claimAt("13:00")
	second := s.claimAt("13:01")
	wantCode(t, s.complete(first, "5"), api.CodeLeaseLost)
	wantCode(t, s.fail(first, true), api.CodeLeaseLost)
	wantCode(t, s.complete(second, "6"), "")
	wantCode(t, s.complete(second, "7"), "")
	equal(t, "the changes of a repeat", s.last, dispatch.Changes{})
	wantCode(t, s.fail(second, true), api.CodeLeaseLost)
	equal(t, "the watermarks", s.Export.Watermark, "6")
}

func TestAHeartbeatMovesOnlyTheLease(t *testing.T) {
	s := newExport(t, nil)
	grant := s.claimAt("13:00")
	beat := func() (answer api.Heartbeat) {
		s.must(func(q *dispatch.Queue) (err error) {
			run, _ := q.Run(grant.ID)
			answer, err = q.Heartbeat(run, grant.Lease)
			return err
		})
		return answer
	}
	state := s.Export.State
	s.Now = s.Now.Add(30 * time.Second)
	equal(t, "the answers", beat(), api.Heartbeat{LeaseExpiresAt: s.Now.Add(leaseLength)})
	equal(t, "the due times", s.DueAt, s.Now.Add(leaseLength))
	equal(t, "the states", s.Export.State, state)
	s.change(func(q *dispatch.Queue) { q.ResetWatermark("editor", "") })
	equal(t, "the cancellations", beat().Cancelled, true)
}

// Agents claim, succeed, fail and vanish, and editors retry, pause and rewind, in any order.
func TestNoSlotThatMustRunIsSkipped(t *testing.T) {
	start := *newExport(t, windowed)
	rapid.Check(t, func(t *rapid.T) {
		s := start
		s.t = t
		var grant dispatch.Grant
		claim := func(*rapid.T) {
			wasDue := !s.DueAt.IsZero() && !s.DueAt.After(s.Now)
			if next, found := s.tryClaim(); found {
				grant = next
				equal(t, "being due and being claimed", wasDue, true)
			}
		}
		retryFailed := func(*rapid.T) {
			for _, run := range s.Runs {
				if run.Status == api.Failed {
					_ = s.onRun(run.ID, (*dispatch.Queue).Retry) // some are refused
				}
			}
		}
		whileGranted := func(report func() error) func(*rapid.T) {
			return func(*rapid.T) {
				if grant.ID != "" {
					_ = report() // its lease may have ended
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"wait": func(t *rapid.T) {
				s.Now = s.Now.Add(time.Duration(rapid.IntRange(1, 90).Draw(t, "minutes")) * time.Minute)
			},
			"claim":    claim,
			"complete": whileGranted(func() error { return s.complete(grant, "") }),
			"fail":     whileGranted(func() error { return s.fail(grant, rapid.Bool().Draw(t, "retryable")) }),
			"retry":    retryFailed,
			"pause":    func(*rapid.T) { s.change(func(q *dispatch.Queue) { q.Export.Paused = !q.Export.Paused }) },
			"reset":    func(*rapid.T) { s.change(func(q *dispatch.Queue) { q.ResetWatermark("editor", "") }) },
			"":         func(*rapid.T) { s.checkInvariants() },
		})
	})
}

func (s *stored) checkInvariants() {
	open, running := 0, 0
	next := at("13:00")
	for _, run := range s.Runs {
		if run.Open() {
			open++
		}
		if run.Status == api.Running {
			running++
		}
		if run.Status == api.Succeeded {
			equal(s.t, "the slots that succeed", run.Slot, next)
			next = next.Add(time.Hour)
		}
	}
	equal(s.t, "the counts of open runs", s.OpenRuns, open)
	equal(s.t, strconv.Itoa(running)+" running and at most one", running <= 1, true)
}
