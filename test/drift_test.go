package test

import (
	"net/url"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

func TestARealSchemaDriftsAndNothingLandsUnmasked(t *testing.T) {
	t.Parallel()
	w, source, landing := newWorld(t), testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `CREATE TABLE people (id serial PRIMARY KEY, email varchar(40), pay numeric, "ModifiedDate" timestamp DEFAULT clock_timestamp());
		CREATE TABLE orders (id int PRIMARY KEY, note text); CREATE TABLE "Orders" (a int); CREATE TABLE "a.b c" ("user" int); CREATE TABLE tmp_x (a int);
		INSERT INTO people (email, pay) VALUES ('unmasked@example.test', 52499.17); INSERT INTO orders VALUES (1, 'first')`)
	w.admin.post(shopConnection, connectionTo(source)).is(201)
	w.admin.post(shopSelection, `{"defaults":{"filterColumn":"modifieddate","maxAttempts":1},"exclude":["public.tmp_*"],"tables":["public.*",
		{"name":"public.people","masks":[{"column":"Email","algorithm":"partial","param":2},{"column":"pay","algorithm":"round","param":1000}]}]}`).is(201)
	postgresAgent(t, w.server.URL, w.as(api.RoleAgent).token, landing)
	eventually(t, "the scheduled discovery has made four exports", func() bool { return w.admin.get(shopExports).count("") == 4 })
	alter := func(sql string) {
		testdb.Exec(t, source, sql)
		equal(t, "a discovery", w.admin.finished(w.admin.post(ingest+"/run/for/Shop", object{"kind": "discover"}).text("id")).Status, api.Succeeded)
	}
	runs := func(alias string) api.RunStatus {
		return w.admin.finished(w.admin.post(ingest+"/run/for/Shop/"+url.PathEscape(alias), nil).text("id")).Status
	}
	for _, definition := range w.admin.get(shopExports).at("").([]any) {
		equal(t, "a first run", runs(definition.(object)["alias"].(string)), api.Succeeded)
	}
	holds(t, "what landed", landed(t, landing), `"email":"un*****************st","pay":52000,`, `"note":"first"`)
	mark := w.admin.exportOf("people").has("filterType", "timestamp").has("state/syncMode", "incremental").text("lastFilterValue")

	alter(`CREATE TABLE fresh (id int); ALTER TABLE people ADD city text, ALTER id TYPE bigint, ALTER email TYPE text; ALTER TABLE orders RENAME note TO remark`)
	w.admin.get(shopDrift).has("items", "[]")
	w.admin.exportOf("fresh").is(200)
	w.admin.exportOf("people").has("inclColumns/4", "city")

	testdb.Exec(t, source, `ALTER TABLE people RENAME email TO mail; INSERT INTO people (mail) VALUES ('unmasked-2@example.test')`)
	equal(t, "a run before AME has heard of the rename", runs("Shop.public.people"), api.Failed)
	alter(`SELECT`)
	holds(t, "the status", w.admin.get(ingest+"/status?state=held").text("exports/0/reason"), "email is missing")
	w.admin.get(shopDrift).has("items/0/candidates", "[mail]")
	w.admin.resolves(api.ColumnRemoved, object{"to": "mail"})
	w.admin.exportOf("people").has("masks/0/column", "mail").has("lastFilterValue", mark).has("state/held", nil)

	alter(`ALTER TABLE people RENAME TO persons; DROP TABLE fresh`)
	holds(t, "the new table's hold", w.admin.exportOf("persons").text("state/held"), "may be the protected public.people.mail")
	holds(t, "the dropped table's hold", w.admin.exportOf("fresh").text("state/held"), "public.fresh is missing")
	w.admin.resolves(api.TableRemoved, object{"action": "accept"})
	w.admin.resolves(api.TableRemoved, object{"to": "public.persons"})
	w.admin.exportOf("fresh").is(404)
	w.admin.exportOf("persons").is(404)
	alter(`SELECT`)
	w.admin.exportOf("people").has("fromClause", "public.persons").has("masks/0/column", "mail").has("lastFilterValue", mark).has("state/held", nil)
	equal(t, "the run after both renames", runs("Shop.public.people"), api.Succeeded)
	holds(t, "what landed", landed(t, landing), `"mail":"un*******************st"`)
	lacks(t, "what landed", landed(t, landing), "unmasked", "52499")
}

func TestPoliciesHoldOnlyTheirOwnExport(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"tables":["public.*",{"name":"public.lo*","schemaPolicy":"lock"}]}`, table("locked", "id int"), table("open", "id int, n bigint"))
	agent.reports(table("locked", "id int, extra text"), table("open", "id int, n bigint, extra text")).has("exports/held", 1)
	w.admin.exportOf("locked").has("inclColumns", "[id]")
	w.admin.resolves(api.ColumnAdded, object{"action": "accept"})
	w.admin.exportOf("locked").has("inclColumns", "[id extra]").has("state/held", nil)
	agent.reports(table("locked", "id int, extra text"), table("open", "id int, n int")).has("exports/held", 1)
	w.admin.resolves(api.TypeChanged, object{"action": "accept"})
	w.admin.get(shopDrift).has("items", "[]")
}

func TestNoChangeAtTheSourceTakesAMaskAway(t *testing.T) {
	t.Parallel()
	const columns, masks = "id int, email text", `"masks":[{"column":"email","algorithm":"redact"}]`
	selection := func(name string) string {
		return `{"views":["*"],"exclude":["public.Secrets"],"tables":["public.*",{"name":"public.hr*",` + masks + `},{"name":"public.` + name + `",` + masks + `}]}`
	}
	w, agent := selecting(t, selection("a"), table("a", columns), table("hr", columns), table("Secrets", columns))
	agent.reports(table("b", columns), table("hr", columns), table("secrets", columns))
	w.admin.exportOf("secrets").is(404)
	w.admin.resolves(api.TableRemoved, object{"to": "b"})
	w.admin.post(shopSelection, selection("b")).is(200)
	agent.reports(table("c", columns), table("hr", columns))
	w.admin.resolves(api.TableRemoved, object{"to": "c"})
	w.admin.exportOf("a").has("fromClause", "public.c").has("masks/0/column", "email").has("state/held", nil)

	agent.reports(table("c", columns), table("hr", columns, object{"kind": "view"}))
	w.admin.exportOf("hr").masking("email")
	agent.reports(table("c", "email text"), table("hr", columns, object{"kind": "view"})).has("exports/held", 1) // its key is gone
}

func TestASuspectTableWaitsForAPerson(t *testing.T) {
	t.Parallel()
	const columns = "id int, email text"
	w, agent := selecting(t, `{"tables":["public.*"],"exclude":["public.orders"]}`, table("orders", columns))
	masked := object{"masks": []object{{"column": "email", "algorithm": "hash", "keyed": false}}}
	w.admin.post(orders, dbExport(masked)).is(201)
	agent.reports(table("sales", columns)).has("exports/held", 2)
	w.admin.post(orders, dbExport(masked, object{"fromClause": "public.sales"})).is(200)
	agent.reports(table("sales", columns)).has("exports/held", 1)
}

func TestPickingTablesAndReviewingDriftInABrowser(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"defaults":{"filterColumn":"at"}}`, table("a", "id int, at date"), table("<b>", "id int"))
	b := signedIn(t, w.admin)
	b.open("/sourceexports/Shop")
	b.press("#tables")
	b.click(`input[value="table public.a"]`)
	b.press("#select")
	b.shows("Shop.public.a", "public.<b>")
	agent.reports(table("a", "id int, changed date"))
	b.open("/tables/Shop")
	b.set(`input[name=to]`, "changed")
	b.press(`button[value=map]`)
	b.screenshot("tables")
	b.shows("The change is resolved.")
	w.admin.exportOf("a").has("filterColumn", "changed")
}

func TestATableThatCameAfterAnotherLastRanKeepsItsWatermark(t *testing.T) {
	t.Parallel()
	a, b := table("a", "id int"), table("b", "id int")
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"filterColumn":"id"}}`, a)
	agent.reports(a, b)
	agent.post(ingest+"/watermark/for/Shop/Shop.public.b", object{"lastFilterValue": "500"}).is(200)
	agent.reports(b)
	drift := w.admin.get(shopDrift).text("items/0/id")
	w.admin.post(ingest+"/drift/"+drift+"/resolve", object{"to": "public.b"}).fails(409, "/to", "watermark of its own")
	w.admin.exportOf("b").has("lastFilterValue", 500)
}
