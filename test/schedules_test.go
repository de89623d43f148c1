package test

import (
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

func TestOneRunEachDayAcrossBothClockChanges(t *testing.T) {
	t.Parallel()
	for created, want := range map[string][]string{
		"2026-03-27 12:00:00": {"03-28T01:00", "03-29T01:00", "03-30T00:00"},
		"2026-10-23 12:00:00": {"10-24T00:00", "10-25T00:00", "10-26T01:00"},
	} {
		w, agent := shopAt(t, created, dailyAtTwo, object{"timezone": "Europe/Stockholm"})
		var slots []string
		for range 72 {
			w.pass(time.Hour)
			slots = append(slots, agent.drain()...)
		}
		equal(t, "the runs", slots, want)
	}
}

func TestMonthlyOnDay31(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-02-01 12:00:00", object{"scheduleCycle": "monthly", "scheduleDayOfMonth": 31, "catchUp": "all"})
	w.travel("2026-05-15 00:00:00")
	equal(t, "the runs", agent.drain(), []string{"02-28T00:00", "03-31T00:00", "04-30T00:00"})
}

func TestChangingTheCycleLeavesNoSlotBehind(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 01:30:00", object{"scheduleCycle": "hourly", "catchUp": "all"})
	w.travel("2026-08-12 02:00:05")
	equal(t, "the hourly runs", agent.drain(), []string{"08-12T02:00"})
	w.travel("2026-08-12 04:30:00")
	w.admin.post(orders, dbExport(dailyAtTwo, object{"catchUp": "all"})).has("warnings", "[]")
	equal(t, "the hourly slots that were pending", agent.drain(), []string{"08-12T03:00", "08-12T04:00"})
	w.travel("2026-08-13 09:00:00")
	equal(t, "the daily runs", agent.drain(), []string{"08-13T02:00"})
}

func TestTwoDaysWithNoAgent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		export object
		runs   []string
		after  api.Tally
	}{
		"latest": {dailyAtTwo, []string{"08-14T02:00"}, api.Tally{Expected: 3, OnTime: 1, Missed: 2}},
		"all":    {windowed, []string{"08-12T02:00", "08-13T02:00", "08-14T02:00"}, api.Tally{Expected: 3, OnTime: 1, Late: 2}},
	} {
		w, agent := shopAt(t, "2026-08-11 12:00:00", c.export)
		w.travel("2026-08-12 02:20:00")
		equal(t, "the state after 20 minutes", w.admin.status().State, api.HealthLate)
		w.travel("2026-08-14 02:01:00")
		status := w.admin.status()
		equal(t, name+": the status", []any{status.State, status.Tally}, []any{api.HealthMissed, api.Tally{Expected: 3, Missed: 2, Pending: 1}})
		holds(t, "the metrics", w.admin.get("/metrics").body,
			`ame_exports{state="missed",system="Shop"} 1`, `ame_export_slots{alias="Shop.Orders",outcome="missed",system="Shop"} 2`)

		equal(t, name+": the runs", agent.drain(), c.runs)
		status = w.admin.status()
		equal(t, name+": the status after", []any{status.State, status.Tally}, []any{api.HealthOnTime, c.after})
		w.admin.get(ingest+"/status").has("agents/0/name", "test-agent").has("totals/onTime", 1)
	}
}

func TestAnAgentWithItsOwnClockShowsInStatus(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", dailyAtTwo)
	w.travel("2026-08-12 02:05:00")
	for range 2 {
		agent.post(ordersMark, object{"lastFilterValue": 7, "lastExecution": "2026-08-12T02:00:03Z", "rows": 7}).is(200)
	}
	agent.claimsNothing()
	w.pass(day)
	agent.post(ordersMark, object{"error": "no"}).fails(422, "/scheduledTime")
	agent.post(ordersMark, object{"scheduledTime": "2026-08-13T02:00:00Z", "error": "login failed for " + shopPassword}).has("lastFilterValue", 7)
	equal(t, "the state", w.admin.status().State, api.HealthFailed)
	w.pass(day + 7*time.Hour)
	status := w.admin.status()
	equal(t, "the status", []any{status.State, status.Tally}, []any{api.HealthMissed, api.Tally{Expected: 3, OnTime: 1, Failed: 1, Missed: 1}})
	w.admin.get(runs).has("items/0/attempts/0/error", "login failed for [redacted]").has("items/1/rows", 7).has("items/2", nil)
}

func TestPauseIsStateThatASaveLeavesAlone(t *testing.T) {
	t.Parallel()
	for _, alias := range []string{"", "Shop.Orders"} {
		w, agent := shopAt(t, "2026-08-11 12:00:00", windowed)
		w.admin.post(ingest+"/pause/for/Shop/", nil).is(404)
		must(w.admin.Pause(t.Context(), "Shop", alias))
		w.admin.post(orders, dbExport(windowed, object{"outputFormat": "csv"})).is(200)
		w.pass(2 * day)
		agent.claimsNothing()
		agent.get(shopExports).has("", "[]")
		agent.get(orders).fails(404, "", "paused")
		w.admin.get(shopExports).has("0/state/paused", true)
		status := w.admin.status()
		equal(t, "the status", []any{status.State, status.Tally}, []any{api.HealthPaused, api.Tally{Expected: 2, Pending: 2}})
		must(w.admin.Resume(t.Context(), "Shop", alias))
		equal(t, "the runs after the pause", agent.drain(), []string{"08-12T02:00", "08-13T02:00"})
	}
}

func TestAnUnchangedSaveKeepsTheRhythm(t *testing.T) {
	t.Parallel()
	everyThirdDay := object{"scheduleCycle": "daily", "scheduleCycleInterval": 3}
	w, _ := newShop(t, everyThirdDay)
	slots := func() []api.Slot {
		return must(w.admin.Preview(t.Context(), "Shop", "Shop.Orders", client.Query("from", "2026-01-01"))).Slots
	}
	before := slots()
	w.shift.Store(int64(25 * 3600e9))
	w.admin.post(orders, dbExport(everyThirdDay)).has("result", "unchanged")
	w.admin.post(orders, dbExport(everyThirdDay, object{"metadata": object{"a": 1}})).has("result", "updated")
	equal(t, "the slots", slots(), before)
}

func TestANewZoneKeepsThePendingSlots(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", object{"scheduleCycle": "daily", "catchUp": "all"})
	w.travel("2026-08-13 12:00:00")
	w.admin.post(shopConnection, with(dbConnection(), object{"timezone": "Asia/Tokyo"})).is(200)
	w.travel("2026-08-13 16:00:00")
	equal(t, "the runs", agent.drain(), []string{"08-12T00:00", "08-13T00:00", "08-13T15:00"})
}
