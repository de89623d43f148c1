package test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

const (
	day       = 24 * time.Hour
	runs      = ingest + "/run"
	shopClaim = ingest + "/claim/for/Shop"
)

var (
	dailyAtTwo = object{"scheduleCycle": "daily", "scheduleDoNotStartBeforeTime": "02:00:00"}
	// windowed reads one day for each slot, so it catches up on all of them.
	windowed = with(dailyAtTwo, object{"filterColumn": "", "whereClause": "WHERE t > '[__LASTEXECUTION__]' AND t <= '[__SCHEDULEDTIME__]'"})
)

func instant(text string) time.Time { return must(time.Parse(time.DateTime, text)) }

// travel sets the clock of every replica to a time in UTC, from which it runs on.
func (w *world) travel(to string) { w.shift.Store(int64(time.Until(instant(to)))) }

func (w *world) pass(span time.Duration) { w.shift.Add(int64(span)) }

// shopAt is newShop, made at a time.
func shopAt(t *testing.T, created string, changes ...object) (*world, *user) {
	w := newWorld(t)
	w.travel(created)
	return w, w.openShop(changes...)
}

func (u *user) claim(supports ...string) api.ClaimedRun {
	u.t.Helper()
	claimed := must(u.Claim(u.t.Context(), "Shop", api.Claim{Max: 5, Supports: supports}))
	if len(claimed) != 1 {
		u.t.Fatalf("the claim gave %d runs: %+v", len(claimed), claimed)
	}
	return claimed[0]
}

func (u *user) claimsNothing() {
	u.t.Helper()
	u.post(shopClaim, nil).is(200).has("runs", "[]")
}

func (u *user) report(run api.ClaimedRun, what string, fields ...object) *answer {
	u.t.Helper()
	return u.post(runs+"/"+run.ID+"/"+what, with(object{"lease": run.Lease}, fields...))
}

func (u *user) runNow() string {
	u.t.Helper()
	return must(u.Trigger(u.t.Context(), "Shop", "Shop.Orders", api.RunRequest{})).ID
}

// drain does every due run, and gives their scheduled times.
func (u *user) drain() (slots []string) {
	u.t.Helper()
	for {
		claimed := must(u.Claim(u.t.Context(), "Shop", api.Claim{}))
		if len(claimed) == 0 {
			return slots
		}
		u.report(claimed[0], "complete").is(200)
		slots = append(slots, claimed[0].ScheduledTime.Format("01-02T15:04"))
	}
}

func (u *user) status() api.ExportStatus {
	u.t.Helper()
	return must(u.Status(u.t.Context(), client.Query("system", "Shop"))).Exports[0]
}

func TestARunCommitsWithItsWatermark(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", dailyAtTwo)
	agent.claimsNothing()
	w.travel("2026-08-12 02:00:01")
	first := agent.claim()
	equal(t, "the first run", []any{first.FirstRun, first.Attempt, first.ScheduledTime, first.Definition.FromClause, first.Instruction.FilterOutput, first.Instruction.OutputFileName},
		[]any{true, 1, instant("2026-08-12 02:00:00"), "public.orders", "id", "Shop.Orders_1786500000.json"})
	agent.claimsNothing()
	agent.post(ordersMark, at(5)).fails(409, "", "leased")
	agent.report(first, "complete", at("NaN")).is(422)
	for range 2 {
		agent.report(first, "complete", object{"lastFilterValue": 500, "rows": 3, "files": []string{"a", "b"}}).has("status", "succeeded").has("files", 2)
	}
	agent.report(first, "fail").is(409)
	agent.get(ordersMark).has("lastFilterValue", "500").has("lastExecution", "2026-08-12T02:00:00Z")

	w.pass(day)
	second := agent.claim()
	equal(t, "whether the second run is a first one", second.FirstRun, false)
	holds(t, "its SQL", second.Instruction.SQL, "id > 500 ")
	agent.report(second, "complete", at(499)).fails(409, "/lastFilterValue")
	agent.report(second, "complete", object{"rows": 0}).is(200)
	agent.get(ordersMark).has("lastFilterValue", "500").has("lastExecution", "2026-08-13T02:00:00Z")
	equal(t, "the tally", w.admin.status().Tally, api.Tally{Expected: 2, OnTime: 2})
}

func TestTwentyClaimsOnTwoReplicasGetOneRun(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", dailyAtTwo)
	agents := []*user{agent, agent.on(w.replica())}
	for range 5 {
		w.pass(day)
		var claims sync.WaitGroup
		var granted atomic.Int32
		won := make(chan api.ClaimedRun, 20)
		for i := range 20 {
			claims.Go(func() {
				for _, run := range must(agents[i%2].Claim(t.Context(), "Shop", api.Claim{})) {
					granted.Add(1)
					won <- run
				}
			})
		}
		claims.Wait()
		equal(t, "the runs handed out", granted.Load(), 1)
		agent.report(<-won, "complete").is(200)
	}
}

func TestAnExpiredLeaseChangesNothing(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.runNow()
	a := agent.claim()
	w.pass(50 * time.Second)
	equal(t, "whether it is cancelled", must(agent.Heartbeat(t.Context(), a.ID, a.Lease)).Cancelled, false)
	w.pass(50 * time.Second)
	agent.claimsNothing()
	w.pass(11 * time.Second)
	agent.report(a, "heartbeat").is(409)
	b := agent.claim()
	equal(t, "the second attempt", []any{b.ID, b.ScheduledTime, b.Attempt}, []any{a.ID, a.ScheduledTime, 2})
	if b.Instruction.OutputFileName == a.Instruction.OutputFileName {
		t.Error("both attempts write " + a.Instruction.OutputFileName)
	}
	agent.report(b, "complete", at(700)).is(200)
	agent.report(a, "complete", at(900)).fails(409, "/lease")
	agent.get(ordersMark).has("lastFilterValue", "700")
	w.admin.get(runs+"/"+a.ID).has("attempts/0/status", "expired").has("attempts/1/outputFileName", b.Instruction.OutputFileName)
}

func TestAFixedSuffixNeverRepeatsAFileName(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"suffix": "all"})
	names := map[string]bool{}
	for i := range 4 {
		if i == 2 {
			w.admin.delete(orders).is(204)
			w.pass(60 * day)
			check(t, w.server.Store.Prune(t.Context(), 30*day))
			w.admin.post(orders, dbExport(object{"suffix": "all"})).is(201)
		}
		w.admin.runNow()
		run := agent.claim()
		names[run.Instruction.OutputFileName] = true
		agent.report(run, "complete").is(200)
	}
	equal(t, "the names", []any{len(names), names["Shop.Orders_all.json"]}, []any{4, true})
}

func TestFailuresBackOffAndThenHoldLaterSlots(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", windowed)
	w.travel("2026-08-13 03:00:00")
	manual := w.admin.runNow()
	run := agent.claim()
	for _, delay := range []time.Duration{300 * time.Second, 600 * time.Second} {
		must(agent.Fail(t.Context(), run.ID, api.Failure{Lease: run.Lease, Error: "a\x00b"}))
		agent.report(run, "fail").has("status", "queued")
		w.pass(delay - 20*time.Second)
		agent.claimsNothing()
		w.pass(20 * time.Second)
		retry := agent.claim()
		equal(t, "the retry's query", retry.Instruction.SQL, run.Instruction.SQL)
		run = retry
	}
	agent.report(run, "fail").has("status", "failed").has("holds", true).has("attempts/0/error", "a\uFFFDb")
	w.pass(time.Hour)
	agent.claimsNothing()
	equal(t, "the state", w.admin.status().State, api.HealthFailed)

	must(w.admin.Retry(t.Context(), run.ID))
	agent.report(agent.claim(), "fail", object{"retryable": false}).has("status", "failed")
	must(w.admin.Cancel(t.Context(), run.ID))
	equal(t, "the runs after the cancellation", agent.drain(), []string{"08-13T02:00", "08-13T03:00"})
	w.admin.get(runs+"/"+manual).has("status", "succeeded")
	w.admin.post(runs+"/"+run.ID+"/retry", nil).fails(409, "", "later run")
	w.admin.post(runs+"/"+manual+"/cancel", nil).is(409)
}

func TestAnEditorsMoveCancelsTheLiveRun(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]func(*user) *answer{
		"a rewind":       func(u *user) *answer { return u.put(ordersMark, object{"lastFilterValue": 200, "reason": "x"}) },
		"a reset":        func(u *user) *answer { return u.delete(ordersMark) },
		"another column": func(u *user) *answer { return u.post(orders+"?watermark=keep", dbExport(object{"filterColumn": "n"})) },
		"a deletion":     func(u *user) *answer { return u.delete(orders) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, agent := newShop(t, at(500))
			w.admin.runNow()
			run := agent.claim()
			move(w.admin)
			after := agent.get(ordersMark).at("lastFilterValue")
			agent.report(run, "heartbeat").has("cancelled", true)
			agent.report(run, "complete", at(600)).is(409)
			agent.get(ordersMark).has("lastFilterValue", after)
			agent.claimsNothing()
		})
	}
}

func TestSpecialWorkGoesOnlyToAgentsThatNameIt(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"filterType": "timestamp"})
	ctx := t.Context()
	w.admin.runNow()
	probe := must(w.admin.TriggerSystem(ctx, "Shop", api.KindProbe))
	agent.claimsNothing()
	agent.get(shopExports).has("", "[]")
	equal(t, "what it waits for", w.admin.status().WaitingFor, []string{"timestamp"})
	equal(t, "the first watermark", must(agent.Definitions(ctx, "Shop", client.Supports("ct", "timestamp")))[0].LastFilterValue, "1900-01-01T00:00:00")

	agent.report(agent.claim("probe", "from-the-future"), "fail", object{"error": "no route"}).has("id", probe.ID).has("status", "failed")
	const precise = "2026-08-12 14:30:45.1234567"
	agent.report(agent.claim("timestamp"), "complete", at(precise)).is(200)
	agent.get(ordersMark).has("lastFilterValue", precise)
	agent.post(ordersMark, at("2026-08-12T14:30:45.1234566Z")).is(409)
}

func TestStateSurvivesPruning(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-05-31 12:00:00", object{"scheduleCycle": "monthly", "scheduleCycleInterval": 3, "scheduleStartDate": "2026-06-01", "catchUp": "all"})
	w.travel("2026-06-01 00:00:01")
	run := agent.claim()
	agent.report(run, "complete", at(500)).is(200)
	w.pass(60 * day)
	eventually(t, "the run is pruned", func() bool { return w.admin.get(runs+"/"+run.ID).status == 404 })
	agent.get(ordersMark).has("lastFilterValue", "500").has("lastExecution", "2026-06-01T00:00:00Z")
	agent.claimsNothing()
	equal(t, "the state", w.admin.status().State, api.HealthOnTime)
}

func TestALongRetryDelayNeverWrapsAround(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"retryDelaySeconds": 86400, "maxAttempts": 30})
	w.admin.runNow()
	for range 20 {
		agent.report(agent.claim(), "fail", object{"error": "no"}).is(200)
		agent.claimsNothing()
		w.pass(25 * time.Hour)
	}
}
