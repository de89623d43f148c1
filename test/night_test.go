package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

const (
	shopComplete = ingest + "/complete/for/Shop"
	nightly      = ingest + "/group/nightly"
	// evening is before the first slot of dailyAtTwo, and night just after it.
	evening = "2026-08-11 20:00:00"
	night   = "2026-08-12 02:00:01"
)

var officeHours = object{"blackouts": []object{{"days": []string{"mon-fri"}, "from": "08:00", "to": "17:00"}}}

// nightOf is a world in the evening, whose Shop has these settings and no export yet.
func nightOf(t *testing.T, connection ...object) (*world, *user) {
	w := newWorld(t)
	w.travel(evening)
	w.admin.post(shopConnection, with(dbConnection(), connection...)).is(201)
	return w, w.as(api.RoleAgent)
}

// saveNightly saves an export that runs at two. A name without a system is Shop's.
func (u *user) saveNightly(name string, changes ...object) *answer {
	u.t.Helper()
	if !strings.Contains(name, "/") {
		name = "Shop/" + name
	}
	return u.post(ingest+"/definition/for/"+name, with(dbExport(dailyAtTwo), changes...))
}

func after(names ...string) object { return object{"after": names} }

// claimAll wants a claim to give just the runs of these exports, in this order.
func (u *user) claimAll(system string, aliases ...string) []api.ClaimedRun {
	u.t.Helper()
	claimed := must(u.Claim(u.t.Context(), system, api.Claim{Max: 100, LeaseSeconds: 3600}))
	var got []string
	for _, run := range claimed {
		got = append(got, run.Alias)
	}
	equal(u.t, "what is claimed", got, aliases)
	return claimed
}

func (u *user) statusOf(alias string) api.ExportStatus {
	u.t.Helper()
	exports := must(u.Status(u.t.Context(), client.Query("system", "Shop"))).Exports
	return exports[slices.IndexFunc(exports, func(export api.ExportStatus) bool { return export.Alias == alias })]
}

func TestACronLineRunsItsSlotsAndLeavesNoGap(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-13 20:00:00", windowed,
		object{"scheduleCycle": "cron", "scheduleCron": "0 6,18 * * mon-fri", "scheduleDoNotStartBeforeTime": nil, "catchUp": "all"})
	w.travel("2026-08-17 07:00:00")
	equal(t, "the slots from Friday to Monday", agent.drain(), []string{"08-14T06:00", "08-14T18:00", "08-17T06:00"})
	equal(t, "the gaps", must(w.admin.Coverage(t.Context(), "Shop", "Shop.Orders")).Gaps, nil)
	equal(t, "the next slot", w.admin.status().NextSlot, instant("2026-08-17 18:00:00"))
	w.admin.post(orders, dbExport(object{"scheduleCycle": "cron", "scheduleCron": "0 6 30 feb *"})).fails(422, "/scheduleCron", "never")
}

func TestALimitHoldsAcrossReplicas(t *testing.T) {
	t.Parallel()
	const limit, exports, agents = 3, 60, 8
	w, agent := nightOf(t, object{"maxConcurrentRuns": limit})
	for export := range exports {
		w.admin.saveNightly(fmt.Sprint("e", export)).is(201)
	}
	w.travel(night)
	first := must(agent.Claim(t.Context(), "Shop", api.Claim{Max: 10}))
	equal(t, "the runs of one large claim", len(first), limit)
	agent.claimsNothing()
	holds(t, "the reason", w.admin.statusOf("e59").Reason, "maxConcurrentRuns", "3")
	for _, run := range first {
		agent.report(run, "complete").is(200)
	}

	replicas := []*user{agent, agent.on(w.replica())}
	var live, done atomic.Int32
	var working sync.WaitGroup
	for i := range agents {
		working.Go(func() {
			for done.Load() < exports-limit && !t.Failed() {
				for _, run := range must(replicas[i%2].Claim(t.Context(), "Shop", api.Claim{Max: 2})) {
					if now := live.Add(1); now > limit {
						t.Errorf("%d runs are live", now)
					}
					time.Sleep(3 * time.Millisecond)
					live.Add(-1)
					must(replicas[1-i%2].Complete(t.Context(), run.ID, api.Completion{Lease: run.Lease}))
					done.Add(1)
				}
			}
		})
	}
	working.Wait()
	agent.claimsNothing()
}

func TestALimitCountsRunsThatWereLiveBeforeIt(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.admin.saveNightly("a")
	w.admin.saveNightly("b")
	w.travel(night)
	live := agent.claimAll("Shop", "a", "b")
	w.admin.post(shopConnection, with(dbConnection(), object{"maxConcurrentRuns": 1})).is(200)
	w.admin.saveNightly("c")
	w.admin.post(ingest+"/run/for/Shop/c", nil)
	agent.report(live[0], "complete").is(200)
	agent.claimsNothing()
	w.admin.delete(shopExports + "/b")
	agent.claimAll("Shop", "c")
}

func TestAClaimThatWaitsGetsThePlaceThatARunFrees(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t, object{"maxConcurrentRuns": 1})
	w.admin.saveNightly("a")
	w.admin.saveNightly("b")
	w.travel(night)
	first, other := agent.claim(), agent.on(w.replica())
	next := make(chan []api.ClaimedRun)
	go func() { next <- must(other.Claim(t.Context(), "Shop", api.Claim{WaitSeconds: 60})) }()
	time.Sleep(200 * time.Millisecond)
	agent.report(first, "complete").is(200)
	equal(t, "the runs of the claim that waited", len(<-next), 1)
}

func TestNoRunStartsInABlackoutAndNoneIsLateForIt(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t, officeHours)
	w.admin.saveNightly("a", object{"scheduleDoNotStartBeforeTime": "09:00:00"}).is(201)
	w.travel("2026-08-12 16:59:00")
	agent.claimsNothing()
	waiting := w.admin.status()
	equal(t, "the state in the blackout", []any{waiting.State, waiting.Late, waiting.Missed}, []any{api.HealthOnTime, int64(0), int64(0)})
	holds(t, "the reason", waiting.Reason, "blackout", "17:00")

	must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindProbe))
	probe := agent.claim("probe")
	equal(t, "what may start", probe.Kind, api.KindProbe)
	agent.report(probe, "complete").is(200)

	w.travel("2026-08-12 17:00:01")
	equal(t, "the slots after it", agent.drain(), []string{"08-12T09:00"})
	equal(t, "the slots on time", w.admin.status().OnTime, 1)
	w.admin.post(shopConnection, with(dbConnection(), object{"blackouts": []object{{"days": []string{"mon-sun"}}}})).fails(422, "/blackouts", "whole week")
}

func TestAHigherPriorityGoesFirstUntilAnotherHasWaitedLong(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.admin.saveNightly("a-low", object{"priority": -1})
	w.admin.saveNightly("b-plain")
	w.admin.saveNightly("c-high", object{"priority": 5})
	w.admin.saveNightly("d-early", object{"scheduleDoNotStartBeforeTime": "00:30:00"})
	w.travel(night)
	for _, alias := range []string{"d-early", "c-high", "b-plain", "a-low"} {
		equal(t, "the next run", must(agent.Claim(t.Context(), "Shop", api.Claim{}))[0].Alias, alias)
	}
}

func TestAnExportWaitsForThoseItComesAfter(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t, object{"maxConcurrentRuns": 1})
	w.admin.post("/api/v3/ingest/connection/for/Crm", dbConnection()).is(201)
	agent := w.as(api.RoleAgent, "Shop", "Crm")
	w.admin.saveNightly("Crm/customers").is(201)
	w.admin.saveNightly("orders").is(201)
	w.admin.saveNightly("lines", after("ORDERS", "crm/customers"), object{"priority": 1000}).is(201)
	w.travel(night)

	failing := agent.claimAll("Shop", "orders")[0]
	agent.report(failing, "fail", object{"error": "no", "retryable": false}).is(200)
	agent.claimsNothing()
	holds(t, "the reason", w.admin.statusOf("lines").Reason, "Shop/ORDERS", "has succeeded")
	w.admin.post(runs+"/"+failing.ID+"/retry", nil)
	agent.report(agent.claim(), "complete").is(200)
	agent.claimsNothing()
	holds(t, "the reason", w.admin.statusOf("lines").Reason, "crm/customers")

	customers, other := agent.claimAll("Crm", "customers")[0], agent.on(w.replica())
	next := make(chan []api.ClaimedRun)
	go func() { next <- must(other.Claim(t.Context(), "Shop", api.Claim{WaitSeconds: 60})) }()
	agent.report(customers, "complete").is(200)
	equal(t, "what the other system's delivery releases", (<-next)[0].Alias, "lines")
}

func TestADependencyThatCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t)
	w.admin.saveNightly("orders")
	w.admin.saveNightly("lines", after("orders")).is(201)
	w.admin.saveNightly("notes", after("lines")).is(201)
	w.admin.saveNightly("x", after("ordres")).fails(422, "/after/0", "orders")
	w.admin.saveNightly("orders", after("orders")).fails(422, "/after/0", "itself")
	w.admin.saveNightly("orders", after("notes")).fails(422, "/after/0", "cycle", "lines", "notes")
	w.admin.delete(shopExports+"/orders").fails(409, "", "lines")

	w.admin.post("/api/v3/ingest/connection/for/Crm", dbConnection()).is(201)
	w.admin.saveNightly("Crm/customers")
	stranger := w.as(api.RoleEditor, "Shop")
	hidden, unknown := stranger.saveNightly("x", after("Crm/customers")).is(403), stranger.saveNightly("x", after("Crm/customerz")).is(403)
	equal(t, "what a stranger learns", unknown.text("errors"), hidden.text("errors"))

	// One apply may turn a chain round, and may name an export that comes later in it.
	turned := object{
		"notes": dbExport(dailyAtTwo, after("zones")), "zones": dbExport(dailyAtTwo),
		"lines": dbExport(dailyAtTwo, after("notes")), "orders": dbExport(dailyAtTwo, after("lines")),
	}
	w.admin.post(apply, object{"systems": object{"Shop": object{"definitions": turned}}}).is(200)
	w.admin.post(apply, object{"prune": true, "systems": object{"Shop": object{"definitions": object{"zones": dbExport()}}}}).is(200)
}

func TestStatusTellsOfAnAfterThatACatalogLeavesWaitingForEver(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t)
	selection := func(upstream string) object {
		return object{"tables": []string{"public.*"}, "defaults": with(dailyAtTwo, after(upstream))}
	}
	w.admin.post(connectionOf("Crm"), dbConnection()).is(201)
	w.as(api.RoleEditor, "Shop").post(shopSelection, selection("Crm/Crm.public.a")).is(403)
	w.admin.post(shopSelection, selection("Crm/Crm.public.a")).warns("", "no catalog yet")
	w.admin.post(ingest+"/selection/for/Crm", selection("Shop/Shop.public.a")).is(201)
	agent := w.as(api.RoleAgent, "Shop", "Crm")
	agent.reports(table("a", "id int"))
	holds(t, "the reason", w.admin.status().Reason, "Crm/Crm.public.a", "no such export")
	agent.post(ingest+"/catalog/for/Crm", object{"tables": []object{table("a", "id int")}}).is(200)
	holds(t, "the reason", w.admin.status().Reason, "Crm/Crm.public.a", "cycle")
	refused(t, w.admin.command("status", "Shpo"), "Shpo")
}

func TestReplicasCannotMakeACycleTogether(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t)
	w.admin.post("/api/v3/ingest/connection/for/Crm", dbConnection()).is(201)
	editors := []*user{w.admin, w.admin.on(w.replica())}
	for round := range 20 {
		names := []string{fmt.Sprint("Shop/e", round), fmt.Sprint("Crm/e", round)}
		w.admin.saveNightly(names[0]).is(201)
		w.admin.saveNightly(names[1]).is(201)
		statuses := make([]int, 2)
		var saves sync.WaitGroup
		for i, editor := range editors {
			saves.Go(func() { statuses[i] = editor.saveNightly(names[i], after(names[1-i])).status })
		}
		saves.Wait()
		slices.Sort(statuses)
		equal(t, "the two saves", statuses, []int{200, 422})
	}
}

func TestAHungRunIsEndedAndRetried(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.admin.saveNightly("a", object{"maxRunSeconds": 60, "retryDelaySeconds": 600})
	w.travel(night)
	hung := agent.claimAll("Shop", "a")[0]
	agent.report(hung, "heartbeat").is(200).has("cancelled", false)
	w.pass(61 * time.Second)
	eventually(t, "the attempt is ended with no request", func() bool { return w.admin.status().State == api.HealthRetrying })
	agent.report(hung, "heartbeat").is(200).has("cancelled", true)
	agent.report(hung, "complete").is(409)
	holds(t, "the attempt's error", w.admin.get(runs+"/"+hung.ID).text("attempts/0/error"), "maxRunSeconds")
	agent.claimsNothing()
	w.admin.post(runs+"/"+hung.ID+"/retry", nil).is(200)
	equal(t, "the attempt that retry starts", agent.claim().Attempt, 2)
}

func TestAskingForADiscoveryEndsItsWaitForARetry(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(201)
	agent.report(agent.claim("discover"), "fail", object{"error": "no TLS"}).is(200)
	must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindDiscover))
	equal(t, "the attempt", agent.claim("discover").Attempt, 2)
}

func TestAGroupCompletesOnceWhenAllHaveDelivered(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	member := object{"groups": []string{"nightly"}}
	w.admin.saveNightly("a", member)
	w.admin.saveNightly("b", member)
	w.admin.saveNightly("by-hand", member, object{"scheduleCycle": "never", "scheduleDoNotStartBeforeTime": nil}).is(201)
	w.admin.get(ingest + "/group/nitely").is(404)
	outcomes := w.admin.follow("group.completed,group.failed")
	for range 2 {
		w.pass(day)
		claimed := agent.claimAll("Shop", "a", "b")
		agent.report(claimed[0], "complete").is(200)
		w.admin.get(nightly).has("waitingFor", "[Shop/b]")
		agent.report(claimed[1], "fail", object{"error": "no", "retryable": false}).is(200)
		outcomes.sees("group.failed nightly")
		w.admin.post(runs+"/"+claimed[1].ID+"/retry", nil)
		agent.report(agent.claim(), "complete").is(200)
		outcomes.sees("group.completed nightly")
		w.admin.get(nightly).has("waitingFor", "[Shop/a Shop/b]").has("failed", false)
	}
}

func TestReplicasCompleteAGroupOfManySystemsOnce(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t)
	systems := []string{"A", "B", "C", "D"}
	for _, system := range systems {
		w.admin.post("/api/v3/ingest/connection/for/"+system, dbConnection()).is(201)
		w.admin.saveNightly(system+"/e", object{"groups": []string{"nightly"}}).is(201)
	}
	agent := w.as(api.RoleAgent, systems...)
	replicas := []*user{agent, agent.on(w.replica())}
	outcomes := w.admin.follow("group.completed")
	for range 10 {
		w.pass(day)
		var deliveries sync.WaitGroup
		for i, system := range systems {
			run := agent.claimAll(system, "e")[0]
			deliveries.Go(func() { must(replicas[i%2].Complete(t.Context(), run.ID, api.Completion{Lease: run.Lease})) })
		}
		deliveries.Wait()
		outcomes.sees("group.completed nightly")
	}
}

func TestAnAgentsRequestsForARunJoinTheOneThatIsQueued(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	queued := agent.runNow()
	equal(t, "the run of a second request", agent.runNow(), queued)
	live := agent.claim()
	// The live run may have listed its files before the new one came.
	if agent.runNow() == live.ID {
		t.Error("a request joined a run that had started")
	}
	w.as(api.RoleAgent, "Other").post(ingest+"/run/for/Shop/Shop.Orders", nil).is(403)
	agent.post(ingest+"/run/for/Shop/Shop.Orders", object{"full": true}).is(403)
}

func TestOneRefusedCompletionFailsNoOther(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	for _, alias := range []string{"a", "b", "c", "d"} {
		w.admin.saveNightly(alias)
	}
	w.travel(night)
	claimed := agent.claimAll("Shop", "a", "b", "c", "d")
	completion := func(i int, fields ...object) object {
		return with(object{"id": claimed[i].ID, "lease": claimed[i].Lease, "lastFilterValue": "7"}, fields...)
	}
	batch := object{"runs": []object{
		completion(0), completion(1, object{"lease": "stale"}), completion(2, object{"rows": -1}),
		completion(0, object{"id": "0198a2c4-6f10-7a3e-9d52-3b1e8c7f4a60"}), completion(3),
	}}
	deliveries := w.admin.follow("run.succeeded")
	for range 2 { // an agent that got no answer sends it again
		var statuses []string
		results := agent.post(shopComplete, batch).is(200).has("results/4/id", claimed[3].ID)
		for i := range results.count("results") {
			statuses = append(statuses, results.text(fmt.Sprint("results/", i, "/status")))
		}
		equal(t, "the statuses", statuses, []string{"200", "409", "422", "404", "200"})
	}
	deliveries.sees("run.succeeded a", "run.succeeded d")
	agent.get(ingest+"/watermark/for/Shop/d").has("lastFilterValue", 7)
	agent.report(claimed[1], "complete").is(200)

	w.admin.post("/api/v3/ingest/connection/for/Crm", dbConnection()).is(201)
	w.as(api.RoleAgent, "Crm").post(ingest+"/complete/for/Crm", object{"runs": []object{completion(2)}}).has("results/0/status", 404)
}

func TestAnAgentWithItsOwnClockIsNotShownWhatItWouldIgnore(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.admin.saveNightly("a")
	w.admin.saveNightly("b", after("a"))
	w.admin.saveNightly("c", object{"scheduleCycle": "cron", "scheduleCron": "0 6 L * *", "scheduleDoNotStartBeforeTime": nil}).is(201)
	shown := func(supports string) int { return agent.get(shopExports + "?supports=" + supports).is(200).count("") }
	equal(t, "the exports shown", []int{shown(""), shown("after"), shown("after,cron")}, []int{1, 2, 3})
	w.admin.post(shopConnection, with(dbConnection(), officeHours)).is(200)
	equal(t, "the exports shown with a blackout", []int{shown(""), shown("blackouts")}, []int{0, 1})
}
