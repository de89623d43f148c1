package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

const audit = "/api/v3/audit"

// rowCounts gives the number of rows in each table.
func (w *world) rowCounts() map[string]int {
	counts := map[string]int{}
	for _, table := range testdb.Column[string](w.t, w.settings.DatabaseURL, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`) {
		counts[table] = testdb.Column[int](w.t, w.settings.DatabaseURL, `SELECT count(*) FROM `+table)[0]
	}
	return counts
}

func TestNothingThatRunsWriteOutlivesTheRetention(t *testing.T) {
	t.Parallel()
	const tickets, ticketsMark = shopExports + "/Tickets", ingest + "/watermark/for/Shop/Tickets"
	receiver := httptest.NewServer(http.NotFoundHandler()) // it takes no event, so they stay in the outbox
	t.Cleanup(receiver.Close)
	w := newWorld(t, func(s *settings.Settings) { s.OpenLineageURL = receiver.URL })
	w.travel("2026-08-12 12:00:00")
	agent := w.as(api.RoleAgent)
	w.admin.post(shopConnection, object{"Type": "API", "timezone": "UTC", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}).is(201)
	w.admin.post(tickets, object{"apiPath": "/t", "suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "hourly", "filterCondition": object{"api_key": "marker"}}).is(201)
	w.admin.post(runs+"/for/Shop", nil).is(201)
	agent.report(agent.claim("probe"), "complete").is(200)

	workAndPrune := func(hours int) map[string]int {
		for range hours {
			w.pass(time.Hour)
			agent.get(shopConnection + "/decrypted").is(200)
			agent.get(shopExports).is(200)
			agent.report(agent.claim(), "fail", object{"error": "no", "retryable": false}).is(200)
			w.admin.post(runs+"/for/Shop/Tickets", nil).is(201)
			agent.report(agent.claim(), "complete").is(200)
			w.pass(time.Second)
			agent.post(ticketsMark, object{"lastExecution": w.server.Service.Now().Format(time.RFC3339)}).is(200)
		}
		w.admin.get(ingest + "/status").is(200) // which stores the agent's visit
		w.pass(31 * day)
		check(t, w.server.Store.Prune(t.Context(), 30*day))
		return w.rowCounts()
	}
	afterOne := workAndPrune(1)
	equal(t, "the rows left after ten times the runs", workAndPrune(10), afterOne)
	for _, table := range []string{"finished_runs", "instruction_forms", "activity", "file_names", "outbox", "event_forms"} {
		equal(t, "the rows left in "+table, afterOne[table], 0)
	}
}

func TestWhatPeopleDidIsKeptForGood(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"lastFilterValue": "1"})
	agent.post(ordersMark, at(2)).is(200)
	w.admin.put(ordersMark, object{"lastFilterValue": "1", "reason": "again"}).is(200)
	w.admin.runNow()
	agent.report(agent.claim(), "complete", at(3)).is(200)
	actions := func(path string) (found []string) {
		list := w.admin.get(path).is(200)
		for i := range list.count("items") {
			found = append(found, list.text(fmt.Sprint("items/", i, "/action")))
		}
		return found
	}
	equal(t, "the history", actions(ordersMark+"/history"), []string{"watermark.advanced", "watermark.set", "watermark.advanced", "watermark.seeded"})
	equal(t, "the audit log", actions(audit+"?alias=Shop.Orders"), []string{"run.manual", "watermark.set", "watermark.seeded", "definition.created"})

	w.pass(31 * day)
	check(t, w.server.Store.Prune(t.Context(), 30*day))
	equal(t, "the history that is left", actions(ordersMark+"/history"), []string{"watermark.set", "watermark.seeded"})
	equal(t, "the audit log that is left", actions(audit+"?alias=Shop.Orders"), []string{"watermark.set", "watermark.seeded", "definition.created"})
	w.admin.delete(orders).is(204)
	w.admin.get(audit+"?action=definition.deleted").has("items/0/detail/reached/lastFilterValue", 3)
}

func TestReadsOfASecretAreCountedByTokenRevisionAndHour(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 12:00:00")
	read := func(reader *user, times int) {
		var readers sync.WaitGroup
		for range times {
			readers.Go(func() {
				if got := reader.get(shopConnection + "/decrypted"); got.status != 200 {
					t.Errorf("a read gave %d", got.status)
				}
			})
		}
		readers.Wait()
	}
	read(agent, 20)
	read(agent.on(w.replica()), 5)
	read(w.as(api.RoleAgent), 2)
	w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "another password"})).is(200)
	read(agent, 3)
	w.pass(time.Hour)
	read(agent, 1)

	entries := w.admin.get(audit + "?system=Shop&action=connection.decrypted").is(200)
	var got []string
	for i := range entries.count("items") {
		entry := fmt.Sprint("items/", i, "/")
		got = append(got, entries.text(entry+"count")+" of revision "+entries.text(entry+"detail/revision"))
	}
	equal(t, "the entries", got, []string{"1 of revision 2", "3 of revision 2", "2 of revision 1", "25 of revision 1"})
	entries.has("items/0/tokenId", agent.tokenID).has("items/0/system", "Shop")
}

func TestTheAuditOfAPeriodHasEveryReadWithinIt(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 12:05:00")
	agent.get(shopConnection + "/decrypted").is(200)
	w.pass(30 * time.Minute)
	agent.get(shopConnection + "/decrypted").is(200)
	for period, want := range map[string]int{
		"from=2026-08-12T12:00:00Z":                         1,
		"from=2026-08-12T12:30:00Z":                         1,
		"from=2026-08-12T12:30:00Z&to=2026-08-12T12:40:00Z": 1,
		"from=2026-08-12T12:40:00Z":                         0,
		"to=2026-08-12T12:00:00Z":                           0,
	} {
		equal(t, "the entries for "+period, w.admin.get(audit+"?action=connection.decrypted&"+period).is(200).count("items"), want)
	}
}

// It runs alone, since other tests' open transactions keep VACUUM from freeing old versions of rows.
func TestAFinishedRunKeepsUnderAThousandBytes(t *testing.T) {
	const exports, slots = 20, 60
	w, agent := shopAt(t, "2026-08-12 12:00:00")
	for export := range exports {
		w.admin.post(fmt.Sprint(shopExports, "/Shop.public.table_", export), dbExport(object{"scheduleCycle": "minute", "catchUp": "all"})).is(201)
	}
	value := 1_000_000
	size := func() int {
		w.pass(slots * time.Minute)
		for range slots {
			for _, run := range must(agent.Claim(t.Context(), "Shop", api.Claim{Max: exports})) {
				value++
				agent.get(shopConnection + "/decrypted").is(200)
				agent.report(run, "complete", at(value), object{"rows": 100, "bytes": 10_000, "files": 1}).is(200)
			}
			testdb.Exec(t, w.settings.DatabaseURL, `VACUUM export_states`) // as autovacuum does in a real hour
		}
		return testdb.Column[int](t, w.settings.DatabaseURL,
			`SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`)[0]
	}
	first := size()
	perRun := (size() - first) / (exports * slots)
	equal(t, "the runs", w.rowCounts()["finished_runs"], 2*exports*slots)
	if t.Logf("a run keeps %d bytes", perRun); perRun >= 1000 {
		t.Error("that is too much")
	}
}
