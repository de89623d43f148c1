package test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/service"
	"example.com/ame/internal/store/testdb"
)

func TestAPausedSystemHandsOutNoScheduledDiscovery(t *testing.T) {
	t.Parallel()
	const pause = ingest + "/pause/for/Shop"
	for name, steps := range map[string][2]string{"paused first": {pause, shopSelection}, "paused later": {shopSelection, pause}} {
		t.Run(name, func(t *testing.T) {
			w, agent := newShop(t)
			for _, path := range steps {
				w.admin.post(path, `{"tables":["public.*"]}`)
			}
			discover := object{"supports": "discover"}
			agent.post(shopClaim, discover).is(200).has("runs", "[]")
			w.admin.delete(pause).is(200)
			agent.post(shopClaim, discover).is(200).has("runs/0/kind", "discover").has("runs/0/trigger", "schedule")
		})
	}
}

func TestADeletedConnectionTakesItsRunsWithIt(t *testing.T) {
	t.Parallel()
	for _, deleted := range []string{"/api/v3/ingest/system/Shop", shopConnection} {
		w := newWorld(t)
		agent := w.as(api.RoleAgent)
		w.admin.post(shopConnection, dbConnection()).is(201)
		w.admin.post(runs+"/for/Shop", nil).is(201)
		probe := agent.claim("probe")
		discovery := w.admin.post(runs+"/for/Shop", object{"kind": "discover"}).is(201).text("id")

		w.admin.delete(deleted).is(204)
		w.admin.post(shopConnection, object{"Type": "API", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}).is(201)
		agent.post(shopClaim, object{"supports": "probe,discover"}).is(200).has("runs", "[]")
		agent.report(probe, "heartbeat").is(200).has("cancelled", true)
		w.admin.get(runs+"/"+discovery).has("status", "cancelled")
		w.admin.post(runs+"/"+discovery+"/retry", nil).fails(409, "", "connection has been deleted")
	}
}

func TestWhileOneSystemIsLockedEverythingElseGoesOn(t *testing.T) {
	t.Parallel()
	const other = "/api/v3/ingest/connection/for/Other"
	w, agent := newShop(t)
	otherAgent := w.as(api.RoleAgent, "Other")
	w.admin.post(other, dbConnection()).is(201)
	w.admin.runNow()
	agent.claim()
	holder := testdb.Connect(t, w.settings.DatabaseURL)
	must(holder.Exec(t.Context(), `BEGIN; SELECT FROM systems WHERE key = 'shop' FOR UPDATE`))

	var waiting sync.WaitGroup
	for i := range 20 {
		waiting.Go(func() {
			if got := w.admin.post(shopConnection, dbConnection(object{"DBUsr": fmt.Sprint("user", i)})); got.status != 200 {
				t.Errorf("a save that waited gave %d: %s", got.status, got.body)
			}
		})
	}
	agent.get(orders).is(200)
	agent.get(shopConnection + "/decrypted").is(200)
	w.admin.post(ingest+"/pause/for/Other", nil).is(200)
	w.admin.post(other, dbConnection(object{"DBUsr": "another"})).is(200)

	// Both leases expire, and the upkeep that cannot end the one still ends the other.
	probe := w.admin.post(runs+"/for/Other", nil).is(201).text("id")
	otherAgent.post(ingest+"/claim/for/Other", object{"supports": "probe"}).has("runs/0/id", probe)
	w.pass(time.Hour)
	eventually(t, "the other lease has ended", func() bool { return w.admin.get(runs+"/"+probe).text("status") == "failed" })

	must(holder.Exec(t.Context(), `COMMIT`))
	waiting.Wait()
}

func TestRunsThatMoveNoStateRebuildNoList(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"retryDelaySeconds": 0})
	stamps := func() []int64 {
		return testdb.Column[int64](t, w.settings.DatabaseURL, `SELECT unnest(ARRAY[config_stamp, run_stamp]) FROM systems`)
	}
	list := func() any {
		caller := must(w.server.Service.Gate.Authenticate(t.Context(), agent.token, "Shop"))
		return must(w.server.Service.Definitions(t.Context(), caller, "Shop", service.ReadQuery{}))
	}
	cached := list()
	w.admin.runNow()
	agent.report(agent.claim(), "fail", object{"error": "no"}).is(200)
	run := agent.claim()
	before := stamps()
	agent.report(run, "heartbeat").is(200)
	agent.get(shopConnection + "/decrypted").is(200)
	equal(t, "the stamps after a heartbeat", stamps(), before)
	equal(t, "the list is the one that was cached", list() == cached, true)
	agent.report(run, "complete", at(5)).is(200)
	agent.get(shopExports).has("0/lastFilterValue", 5)
}

func TestHistoryFollowsTheOrderOfMovesAndNotTheClock(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 12:00:00", object{"lastFilterValue": "1"})
	w.admin.runNow()
	agent.report(agent.claim(), "complete", at(2)).is(200)
	w.admin.delete(orders).is(204)
	w.travel("2026-08-10 12:00:00")
	w.admin.post(orders, dbExport(object{"lastFilterValue": "10"})).is(201)
	w.travel("2026-08-05 12:00:00")
	w.admin.runNow()
	agent.report(agent.claim(), "complete", at(11)).is(200)
	w.travel("2026-08-01 12:00:00")
	w.admin.put(ordersMark, object{"lastFilterValue": "3", "reason": "again"}).is(200)

	var values []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := w.admin.get(ordersMark + "/history?limit=1&cursor=" + cursor).is(200)
		values = append(values, page.text("items/0/lastFilterValue"))
		cursor, _ = parsed(t, page.body)["next"].(string)
	}
	equal(t, "the history", values, []string{"3", "11", "10"})
}
