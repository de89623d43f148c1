package dispatch_test

import (
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

func TestWhichSlotsRunAfterAnAbsence(t *testing.T) {
	for name, c := range map[string]struct {
		definition fields
		want       []string
	}{
		"one that reads from its watermark runs once": {nil, []string{"15:00 schedule succeeded 1"}},
		"one that reads by slot runs each":            {windowed, []string{"13:00 schedule succeeded 1", "14:00 schedule succeeded 1", "15:00 schedule succeeded 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, c.definition)
			s.wantNothingAt("12:59")
			s.Now = at("15:05")
			for grant, found := s.tryClaim(); found; grant, found = s.tryClaim() {
				wantCode(t, s.complete(grant, ""), "")
			}
			s.wantRuns(c.want...)
			equal(t, "the due times", s.DueAt, at("16:00"))
		})
	}
}

func TestWhatKeepsAnExportFromBeingClaimed(t *testing.T) {
	for name, c := range map[string]struct {
		definition fields
		change     func(*stored)
		health     api.Health
	}{
		"its pause":          {change: func(s *stored) { s.Export.Paused = true }, health: api.HealthPaused},
		"its system's pause": {change: func(s *stored) { s.System.Paused = true }, health: api.HealthPaused},
		"a hold":             {change: func(s *stored) { s.Export.Hold.Reason = export.Drifted }, health: api.HealthHeld},
		"a live run":         {change: func(s *stored) { s.claimAt("13:00") }, health: api.HealthOnTime},
		"a feature it lacks": {definition: fields{"filterType": "timestamp"}, change: func(*stored) {}, health: api.HealthOnTime},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, c.definition)
			_, err := s.request(api.RunRequest{})
			wantCode(t, err, "")
			c.change(s)
			s.wantNothingAt("13:00")
			equal(t, "the states", s.Health, c.health)
			equal(t, "the slots that can be missed", !s.MissedAt.IsZero(), c.health == api.HealthOnTime)
		})
	}
}

func TestEachRunReadsFromWhereTheLastEnded(t *testing.T) {
	s := newExport(t, nil)
	first := s.claimAt("13:00")
	wantCode(t, s.complete(first, "41"), "")
	second := s.claimAt("14:00")
	equal(t, "the first runs", []bool{first.FirstRun, second.FirstRun}, []bool{true, false})
	equal(t, "the starts", strings.Contains(second.Instruction.SQL, "WHERE (id > 41 AND "), true)
	equal(t, "the names", second.FileName, dispatch.FileName{Text: "Orders_1786543200.json", Pattern: "Orders_<EPOCH>.json", Dated: at("14:00"), Since: at("14:00")})
	equal(t, "the moves", s.Runs[0].Move.After, api.Watermark{LastFilterValue: "41", LastExecution: at("13:00"), StateVersion: 1})
}

func TestASlotGoesBeforeARunByHandAndThatBeforeABackfill(t *testing.T) {
	s := newExport(t, windowed)
	for _, request := range []api.RunRequest{{From: "2026-08-12T09:00:00Z", To: "2026-08-12T10:00:00Z"}, {}} {
		_, err := s.request(request)
		wantCode(t, err, "")
	}
	var order []api.Trigger
	for range 3 {
		grant := s.claimAt("13:01")
		order = append(order, grant.Trigger)
		wantCode(t, s.complete(grant, ""), "")
	}
	equal(t, "the orders", order, []api.Trigger{api.BySchedule, api.ByHand, api.ByBackfill})
	s.wantRuns("09:00 backfill succeeded 1", "13:01 manual succeeded 1", "13:00 schedule succeeded 1")
}

func TestAPausedSystemRunsOnlyTheDiscoveriesThatAreAskedFor(t *testing.T) {
	s := &stored{t: t, Snapshot: dispatch.Snapshot{
		Key:    dispatch.Key{SystemKey: "shop", Kind: api.KindDiscover},
		System: dispatch.System{Paused: true, Refresh: time.Hour},
	}}
	s.wantNothingAt("12:00")
	equal(t, "the due times", s.DueAt, time.Time{})
	_, err := s.request(api.RunRequest{})
	wantCode(t, err, "")
	wantCode(t, s.complete(s.claimAt("12:01"), ""), "")
	s.wantNothingAt("12:02")
	s.System.Paused = false
	wantCode(t, s.complete(s.claimAt("12:03"), ""), "")
	s.wantRuns("12:00 manual succeeded 1", "12:03 schedule succeeded 1")
	equal(t, "the due times", s.DueAt, at("13:03"))
	equal(t, "the needs", s.Needs, model.Discover)
}

func TestAUniqueFileNameKeepsItsExtensionAndLeavesTheOriginalAlone(t *testing.T) {
	grant := newExport(t, nil).claimAt("13:00")
	renamed := grant.WithUniqueFileName()
	equal(t, "the original names", grant.LastAttempt().OutputFileName, "Orders_1786539600.json")
	equal(t, "the new names", renamed.LastAttempt().OutputFileName, "Orders_"+renamed.Instruction.Suffix+".json")
	if renamed.Instruction.Suffix == grant.Instruction.Suffix {
		t.Error("the suffix is the same")
	}
}

func TestSlotsWithoutARunAreMissedOrPending(t *testing.T) {
	for name, c := range map[string]struct {
		paused bool
		want   api.Tally
	}{
		"running": {false, api.Tally{Expected: 4, OnTime: 1, Missed: 2, Pending: 1}},
		"paused":  {true, api.Tally{Expected: 4, OnTime: 1, Pending: 3}},
	} {
		s := newExport(t, nil)
		wantCode(t, s.complete(s.claimAt("13:00"), ""), "")
		s.change(func(q *dispatch.Queue) { q.Export.Paused = c.paused })
		s.Now = at("16:10")
		equal(t, name, s.CompleteTally(api.Tally{OnTime: 1}, at("12:30"), at("16:10")), c.want)
	}
}
