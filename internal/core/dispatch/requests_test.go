package dispatch_test

import (
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

func TestWhatARequestQueues(t *testing.T) {
	const nine, eleven = "2026-08-12T09:00:00Z", "2026-08-12T11:00:00Z"
	for name, c := range map[string]struct {
		definition fields
		request    api.RunRequest
		code       string
		runs       []string
	}{
		"a run now":                {request: api.RunRequest{}, runs: []string{"12:30 manual queued 0"}},
		"a full load":              {request: api.RunRequest{Full: true}, runs: []string{"12:30 full queued 0"}},
		"a backfill":               {windowed, api.RunRequest{From: nine, To: eleven}, "", []string{"09:00 backfill queued 0", "10:00 backfill queued 0"}},
		"a backfill past now":      {windowed, api.RunRequest{From: eleven, To: "2027-01-01"}, "", []string{"11:00 backfill queued 0", "12:00 backfill queued 0"}},
		"half a period":            {windowed, api.RunRequest{From: nine}, api.CodeConflict, nil},
		"a period with no slot":    {windowed, api.RunRequest{From: "2026-08-12T09:10:00Z", To: "2026-08-12T09:50:00Z"}, api.CodeNoSlots, nil},
		"too long a period":        {windowed, api.RunRequest{From: "2020-01-01", To: nine}, api.CodeTooMany, nil},
		"slots that read the same": {nil, api.RunRequest{From: nine, To: eleven}, api.CodeNoBackfill, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, c.definition)
			_, err := s.request(c.request)
			wantCode(t, err, c.code)
			s.wantRuns(c.runs...)
		})
	}
}

func TestWhichRunsCanBeRetried(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*testing.T, *stored)
		want string
	}{
		"one that has failed": {func(*testing.T, *stored) {}, ""},
		"one that a later run has overtaken": {func(t *testing.T, s *stored) {
			wantCode(t, s.complete(s.claimAt("14:00"), "9"), "")
		}, api.CodeNoRetry},
		"one of a deleted export, with the clock set back": {func(t *testing.T, s *stored) {
			s.change(func(q *dispatch.Queue) { q.Delete("editor") })
			s.Now = at("08:00")
			s.must(func(q *dispatch.Queue) error {
				_, err := q.Save(coretest.Edit(t, nil, q.Now), new(model.Report))
				return err
			})
		}, api.CodeNoRetry},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, nil)
			grant := s.claimAt("13:00")
			wantCode(t, s.fail(grant, false), "")
			c.then(t, s)
			wantCode(t, s.onRun(grant.ID, (*dispatch.Queue).Retry), c.want)
		})
	}
}

func TestCancellingABackfillEndsWhatIsLeftOfIt(t *testing.T) {
	s := newExport(t, windowed)
	id, err := s.request(api.RunRequest{From: "2026-08-12T09:00:00Z", To: "2026-08-12T12:00:00Z"})
	wantCode(t, err, "")
	wantCode(t, s.complete(s.claimAt("12:31"), ""), "")
	live := s.claimAt("12:32")
	cancel := func(q *dispatch.Queue) error {
		_, err := q.Cancel(id, "editor")
		return err
	}
	s.must(cancel)
	s.wantRuns("09:00 backfill succeeded 1", "10:00 backfill cancelled 1", "11:00 backfill cancelled 0")
	wantCode(t, s.complete(live, ""), api.CodeLeaseLost)
	wantCode(t, s.decide(cancel), api.CodeEnded)
}

func TestABackfillThatIsOnlyPartlyLoadedStaysDue(t *testing.T) {
	s := newExport(t, windowed)
	_, err := s.request(api.RunRequest{From: "2026-08-12T09:00:00Z", To: "2026-08-12T12:00:00Z"})
	wantCode(t, err, "")
	s.Runs = s.Runs[:1]
	wantCode(t, s.complete(s.claimAt("12:31"), ""), "")
	equal(t, "the due times", s.DueAt, s.Now)
}

func TestDeletingASystemsQueueCancelsItsRuns(t *testing.T) {
	s := &stored{t: t, Snapshot: dispatch.Snapshot{Key: dispatch.Key{SystemKey: "shop", Kind: api.KindDiscover}, Now: at("12:00")}}
	for range 2 {
		_, err := s.request(api.RunRequest{})
		wantCode(t, err, "")
	}
	s.change(func(q *dispatch.Queue) { q.Delete("editor") })
	s.wantNothingAt("12:01")
	s.wantRuns("12:00 manual cancelled 0")
	wantCode(t, s.onRun(s.Runs[0].ID, (*dispatch.Queue).Retry), api.CodeNoRetry)
}

func TestAnInterruptedSlotThatMustRunIsOfferedAgain(t *testing.T) {
	s := newExport(t, windowed)
	s.claimAt("13:00")
	s.change(func(q *dispatch.Queue) {
		q.SetHold(export.Hold{Reason: export.Drifted, Detail: "A column is missing."})
	})
	s.wantNothingAt("13:10")
	s.change(func(q *dispatch.Queue) { q.SetHold(export.Hold{}) })
	s.claimAt("14:10")
	s.wantRuns("13:00 schedule cancelled 1", "13:00 schedule running 1")
	equal(t, "the notes", s.Runs[0].Note, "A column is missing.")
}

func TestWhatAnAgentWithItsOwnClockReports(t *testing.T) {
	const one = "2026-08-12T13:00:00Z"
	for name, c := range map[string]struct {
		report api.WatermarkAdvance
		code   string
		runs   []string
		moves  int
	}{
		"a value":              {api.WatermarkAdvance{LastFilterValue: "5"}, "", nil, 1},
		"a whole run":          {api.WatermarkAdvance{LastFilterValue: "5", LastExecution: one}, "", []string{"13:00 reported succeeded 1"}, 0},
		"a failure":            {api.WatermarkAdvance{ScheduledTime: one, Error: "no"}, "", []string{"13:00 reported failed 1"}, 0},
		"a failure of no slot": {api.WatermarkAdvance{Error: "no"}, api.CodeRequired, nil, 0},
		"a failure that moves": {api.WatermarkAdvance{ScheduledTime: one, Error: "no", LastFilterValue: "5"}, api.CodeConflict, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newExport(t, nil)
			s.Now = at("13:02")
			wantCode(t, s.decide(func(q *dispatch.Queue) error { return q.Report("agent", c.report) }), c.code)
			s.wantRuns(c.runs...)
			equal(t, "the numbers of moves apart from runs", len(s.last.Moves), c.moves)
		})
	}
	s := newExport(t, nil)
	s.claimAt("13:00")
	wantCode(t, s.decide(func(q *dispatch.Queue) error { return q.Report("agent", api.WatermarkAdvance{LastFilterValue: "5"}) }), api.CodeRunLive)
}
