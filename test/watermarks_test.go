package test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

func at(value any) object { return object{"lastFilterValue": value} }

func TestSavingNeverMovesAWatermark(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.get(orders).has("lastFilterValue", "0").has("state/lastExecution", "1900-01-01T00:00:00Z")
	stale := w.admin.get(orders)
	agent.post(ordersMark, at("500")).is(200)

	w.admin.post(orders, dbExport(at(""))).has("result", "unchanged").has("warnings", "[]")
	w.admin.post(orders, dbExport(at("100"))).has("result", "unchanged").warns("/lastFilterValue", "seeds")
	w.admin.post(orders, stale.body, "If-Match", stale.header.Get("ETag")).has("result", "unchanged")
	w.admin.post(orders, dbExport(at("900"), object{"outputFormat": "csv"})).has("result", "updated")
	agent.get(shopExports).has("0/lastFilterValue", "500")
	w.admin.post(orders, stale.body, "If-Match", stale.header.Get("ETag")).is(412)
}

func TestADefinitionSeedsStateOnlyWhenItIsCreated(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"lastFilterValue": 250, "lastExecution": "2026-08-12 02:00:00", "timezone": "Europe/Stockholm"})
	agent.get(ordersMark).has("lastFilterValue", "250").has("lastExecution", "2026-08-12T00:00:00Z")

	check(t, w.admin.DeleteDefinition(t.Context(), "Shop", "Shop.Orders"))
	agent.get(ordersMark).is(404)
	w.admin.post(orders, dbExport(at("0"))).is(201).has("revision", 3)
	agent.get(ordersMark).has("lastFilterValue", "0").has("lastExecution", "1900-01-01T00:00:00Z")
	equal(t, "the new export's moves", len(must(w.admin.WatermarkHistory(t.Context(), "Shop", "Shop.Orders")).Items), 0)
	agent.post(ordersMark, object{"lastFilterValue": 300, "stateVersion": 1}).fails(409, "/stateVersion")
}

func TestWatermarksAreExactAndOnlyAdvance(t *testing.T) {
	t.Parallel()
	_, agent := newShop(t)
	agent.post(ordersMark, at("9")).is(200)
	agent.post(ordersMark, at("10")).is(200)
	agent.post(ordersMark, at("9")).fails(409, "/lastFilterValue", "10")
	agent.post(ordersMark, at("10.0")).has("lastFilterValue", "10")
	agent.post(ordersMark, `{"lastFilterValue":9007199254740993}`).has("lastFilterValue", "9007199254740993")
	agent.post(ordersMark, `{"lastFilterValue":9007199254740992}`).is(409)
	agent.post(ordersMark, `{"lastFilterValue":1e21}`).has("lastFilterValue", "1"+strings.Repeat("0", 21))
	digits := "12345678901234567890123456789012345678"
	agent.post(ordersMark, at(digits)).is(200)
	for _, bad := range []any{"NaN", "Infinity", "1,5", "0x10", "1e999", true, "2026-08-12"} {
		agent.post(ordersMark, at(bad)).fails(422, "/lastFilterValue", "number")
	}
	agent.post(ordersMark, object{}).fails(422, "/lastFilterValue")
	agent.get(orders).has("lastFilterValue", digits)
}

func TestLastExecutionAdvancesOnItsOwn(t *testing.T) {
	t.Parallel()
	_, agent := newShop(t, object{"filterColumn": ""})
	agent.post(ordersMark, object{"lastExecution": "2026-08-12T02:00:00+02:00", "lastFilterValue": "0"}).
		has("lastExecution", "2026-08-12T00:00:00Z").has("lastFilterValue", "")
	agent.post(ordersMark, object{"lastExecution": "2026-08-11T02:00:00Z"}).fails(409, "/lastExecution")
	agent.post(ordersMark, object{"lastExecution": time.Now().Add(2 * time.Hour)}).fails(422, "/lastExecution", "future")
	agent.post(ordersMark, at("7")).fails(422, "/lastFilterValue", "filterColumn")
}

func TestARunUnderWayCannotUndoARewind(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	ctx := t.Context()
	before := must(agent.AdvanceWatermark(ctx, "Shop", "Shop.Orders", api.WatermarkAdvance{LastFilterValue: "500"}))
	w.admin.put(ordersMark, at("200")).fails(422, "/reason")
	rewound := must(w.admin.SetWatermark(ctx, "Shop", "Shop.Orders", api.WatermarkOverride{LastFilterValue: "200", Reason: "bad load"}))

	agent.post(ordersMark, at("600")).fails(409, "/stateVersion")
	agent.post(ordersMark, object{"lastFilterValue": "600", "stateVersion": before.StateVersion}).fails(409, "/stateVersion")
	agent.get(ordersMark).has("lastFilterValue", "200")
	agent.post(ordersMark, object{"lastFilterValue": "300", "stateVersion": rewound.StateVersion}).is(200)
	agent.post(ordersMark, at("400")).has("stateVersion", rewound.StateVersion)

	equal(t, "the reset watermark", must(w.admin.ResetWatermark(ctx, "Shop", "Shop.Orders", "reload")).LastFilterValue, "0")
	agent.post(ordersMark, at("700")).is(409)
	var moves []string
	for _, move := range must(client.All(func(paging ...client.Option) (api.Page[api.WatermarkMove], error) {
		return w.admin.WatermarkHistory(ctx, "Shop", "Shop.Orders", append(paging, client.Limit(2))...)
	})) {
		moves = append(moves, move.Previous.LastFilterValue+">"+move.LastFilterValue+":"+move.Reason)
	}
	equal(t, "the moves", moves, []string{"400>0:reload", "300>400:", "200>300:", "500>200:bad load", "0>500:"})
}

func TestChangingWhatAWatermarkMeansNeedsAChoice(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.post(orders, dbExport(object{"filterColumn": "serial"})).is(200)
	agent.post(ordersMark, at("500")).is(200)
	w.admin.post(orders, dbExport()).fails(409, "/filterColumn", "keep", "reset")
	w.admin.post(orders+"?watermark=keep", dbExport()).has("watermark", "keep")
	w.admin.post(orders+"?watermark=keep", dbExport(object{"filterType": "timestamp"})).fails(409, "/filterType", "reset")
	w.admin.post(orders+"?watermark=reset", dbExport()).has("result", "unchanged")
	agent.get(ordersMark).has("lastFilterValue", "500")

	moved := dbExport(object{"fromClause": "public.orders_v2"})
	w.admin.post(orders, moved).fails(409, "/fromClause")
	w.admin.post(orders+"?watermark=reset&dryRun", moved).has("watermark", "reset")
	agent.get(ordersMark).has("lastFilterValue", "500")
	w.admin.post(orders+"?watermark=reset", moved).is(200)
	agent.get(ordersMark).has("lastFilterValue", "0")
}

func TestReadsAreNeverStaleAcrossReplicas(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	other := agent.on(w.replica())
	ctx := t.Context()
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 4 {
		// Other readers keep barrier queries and cache loads in flight.
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					_, _ = other.Definitions(ctx, "Shop")
				}
			}
		})
	}
	defer readers.Wait()
	defer close(done)
	for n := 1; n <= 150; n++ {
		want := strconv.Itoa(n)
		agent.post(ordersMark, at(want)).is(200)
		equal(t, "the listed watermark", must(other.Definitions(ctx, "Shop"))[0].LastFilterValue, want)
		equal(t, "the watermark", must(other.Watermark(ctx, "Shop", "Shop.Orders")).LastFilterValue, want)
	}
}

func TestConcurrentWritesOnTwoReplicasLoseNothing(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	second := w.replica()
	agents, editors := []*user{agent, agent.on(second)}, []*user{w.admin, w.admin.on(second)}
	const writes = 100
	var writers sync.WaitGroup
	for n := 1; n <= writes; n++ {
		writers.Go(func() {
			_, err := agents[n%2].AdvanceWatermark(t.Context(), "Shop", "Shop.Orders", api.WatermarkAdvance{LastFilterValue: strconv.Itoa(n)})
			if err != nil && client.StatusOf(err) != 409 {
				t.Error(err)
			}
			if _, err := editors[n%2].SaveDefinition(t.Context(), "Shop", "Shop.Orders", dbExport(object{"metadata": object{"n": n}})); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	agent.get(ordersMark).has("lastFilterValue", writes)
	w.admin.get(orders+"/history?limit=1").has("items/0/revision", writes+1)
}

func TestAWatermarkCannotCarryAnEnvelopeOrPadding(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"filterType": "opaque", "lastFilterValue": "4711 "})
	w.admin.put(ordersMark, object{"lastFilterValue": w.admin.get(shopConnection).text("DB/DBUsrPwd"), "reason": "x"}).fails(422, "/lastFilterValue", "envelope")
	w.admin.post(orders+"?watermark=keep", dbExport()).is(200)
	agent.post(ordersMark, object{"lastFilterValue": "4712"}).is(200)
}

func TestAFirstRunOnTheOldColumnCannotReport(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.get(shopExports).is(200)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(200)
	agent.post(ordersMark, object{"lastFilterValue": "999"}).is(409)
}

func TestARunOfADeletedExportCannotReportToOneThatReadsElsewhere(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.get(shopExports).is(200)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport()).is(201)
	agent.post(ordersMark, at(999)).is(200)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(201)
	agent.post(ordersMark, at(999)).is(409)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(201)
	agent.post(ordersMark, at(999)).is(409)
	agent.post(ordersMark, object{"lastFilterValue": "1", "stateVersion": agent.get(ordersMark).at("stateVersion")}).is(200)
}
