package test

import (
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
)

func TestABackfillMovesNoStateAndYields(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 12:00:00", windowed, object{"filterColumn": "id"}, at(500))
	ctx, period := t.Context(), api.RunRequest{From: "2026-07-01T02:00:00Z", To: "2026-07-11T02:00:00Z"}
	equal(t, "the dry run's slots", len(must(w.admin.Trigger(ctx, "Shop", "Shop.Orders", period, client.DryRun())).Runs), 10)
	agent.claimsNothing()
	backfill := must(w.admin.Trigger(ctx, "Shop", "Shop.Orders", period))

	run := agent.claim()
	equal(t, "the query", run.Instruction.SQL, "SELECT * FROM public.orders WHERE t > '2026-06-30 02:00:00' AND t <= '2026-07-01 02:00:00'"+
		" AND ((id)::numeric <= (SELECT nullif(current_setting('ame.upto_xlwcrktn'), '')::numeric) OR id IS NULL)")
	agent.report(run, "complete", at(900)).is(200)
	agent.get(ordersMark).has("lastFilterValue", "500").has("lastExecution", "1900-01-01T00:00:00Z")
	w.pass(day)
	for _, want := range []string{"08-12", "07-02", "07-03", "07-04", "07-05"} {
		run = agent.claim()
		equal(t, "the next run", run.ScheduledTime.Format("01-02"), want)
		agent.report(run, "complete").is(200)
	}
	equal(t, "the runs cancelled", len(must(w.admin.Cancel(ctx, backfill.ID)).Runs), 5)
	agent.claimsNothing()
	equal(t, "the backfill's runs", len(must(w.admin.Runs(ctx, client.Query("backfill", backfill.ID))).Items), 10)

	must(w.admin.Trigger(ctx, "Shop", "Shop.Orders", api.RunRequest{Full: true}))
	run = agent.claim()
	equal(t, "the full load", []any{run.FirstRun, strings.Contains(run.Instruction.SQL, "1900"), strings.Contains(run.Instruction.SQL, "id >")}, []any{true, true, false})
	agent.report(run, "complete", at(400)).is(200)
	agent.get(ordersMark).has("lastFilterValue", "400")
}

func TestSomeExportsCannotBeBackfilled(t *testing.T) {
	t.Parallel()
	w, period := newEstate(t), object{"from": "2026-07-01", "to": "2026-07-03"}
	w.admin.post(runs+"/for/Bus/Bus.Payments", period).fails(422, "", "queue")
	w.admin.post(runs+"/for/Shop/Shop.Orders", period).fails(422, "", "suffix")
	invoices := w.admin.get(exportOf("Drop", "Drop.Invoices")).at("").(object)
	w.admin.post(exportOf("Drop", "Drop.Invoices"), with(invoices, object{"filterCondition": with(invoices["filterCondition"].(object), object{"delete": true})})).is(200)
	w.admin.post(runs+"/for/Drop/Drop.Invoices", period).fails(422, "", "delete")
	w.admin.post(runs+"/for/Helpdesk/Helpdesk.Tickets", object{"from": "2000-01-01", "to": "2026-01-01"}).fails(422, "/to", "10000")
	w.admin.post(runs+"/for/Helpdesk/Helpdesk.Tickets", object{"from": "2026-01-01"}).is(422)
}
