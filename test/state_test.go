package test

import (
	"path/filepath"
	"syscall"
	"testing"

	"example.com/ame/api"
)

func TestAChangeToWhatIsReadNeedsAChoice(t *testing.T) {
	t.Parallel()
	const query = "SELECT * FROM public.a WHERE id > [__LASTFILTERVALUE__]"
	web := object{"Type": "API", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}
	cursor := object{"apiPath": "/a?after=[__LASTFILTERVALUE__]", "filterColumn": "id", "suffix": "x", "lastFilterValue": 5000}
	rows := dbExport(object{"whereClause": "WHERE a = 1", "lastFilterValue": 5000})
	files := fileExport(object{"lastExecution": "2026-08-12T00:00:00Z"})
	for pointer, c := range map[string]struct{ connection, export, changed object }{
		"/whereClause":          {dbConnection(), rows, object{"whereClause": "WHERE a IN (1, 2)"}},
		"/sqlOverride":          {dbConnection(), with(rows, object{"sqlOverride": query}), object{"sqlOverride": query + " AND b"}},
		"/inclColumns":          {dbConnection(), with(rows, object{"inclColumns": "a AS id"}), object{"inclColumns": "b AS id"}},
		"/apiPath":              {web, cursor, object{"apiPath": "/b?after=[__LASTFILTERVALUE__]"}},
		"/filePath":             {dropConnection("/in"), files, object{"filePath": "other"}},
		"/fileName":             {dropConnection("/in"), files, object{"fileName": ".tsv"}},
		"/filePattern":          {dropConnection("/in"), files, object{"fileName": "", "filePattern": "*"}},
		"/DB/DBNm":              {dbConnection(), rows, dbConnection(object{"DBNm": "other"})},
		"/DB/DBServerAddr":      {dbConnection(), rows, dbConnection(object{"DBServerAddr": "other.example.test"})},
		"/API/APIUrl":           {web, cursor, object{"API": object{"APIUrl": "https://other.example.test", "APIAuthMethod": "None"}}},
		"/FILE/StorageBasePath": {dropConnection("/in"), files, dropConnection("/other")},
	} {
		t.Run(pointer, func(t *testing.T) {
			w := newWorld(t)
			w.admin.post(shopConnection, c.connection).is(201)
			w.admin.post(orders, c.export).is(201)
			path, before := orders, c.export
			if filepath.Dir(pointer) != "/" {
				path, before = shopConnection, c.connection
			}
			position := func() string {
				return w.admin.get(ordersMark).text("lastFilterValue") + w.admin.get(ordersMark).text("lastExecution")
			}
			seeded := position()
			w.admin.post(path, with(before, c.changed)).fails(409, pointer, "keep", "reset")
			w.admin.post(path+"?watermark=keep", with(before, c.changed)).is(200)
			equal(t, "the state that was kept", position(), seeded)
			w.admin.post(orders, with(parsed(t, w.admin.get(orders).body), object{"onSourceChange": "reset"})).is(200)
			w.admin.post(path, with(before, map[string]object{orders: {"onSourceChange": "reset"}}[path])).is(200)
			w.admin.get(ordersMark+"/history").has("items/0/action", "watermark.reset")
		})
	}
}

func TestWhatDoesNotChangeTheDataNeedsNoChoice(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t, object{"whereClause": "WHERE a=1", "lastFilterValue": 5000})
	w.admin.post(orders, dbExport(object{"whereClause": "where\n  a = 1 /* why */", "inclColumns": "id"})).is(200)
	w.admin.post(shopConnection, dbConnection(object{"DBUsr": "other", "DBServerAddr": "DB.example.test"})).is(200)
	w.admin.get(ordersMark).has("lastFilterValue", 5000)
}

func TestTheConnectionPageAsksWhatBecomesOfWatermarks(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t, object{"lastFilterValue": 5000})
	b := signedIn(t, w.admin)
	b.open("/systems/Shop")
	b.fill(object{"DB/DBNm": "other"})
	b.press("#save")
	b.shows("What should happen to the watermarks")
	b.click(`[name=watermark][value=reset]`)
	b.press("#save")
	w.admin.get(shopConnection).has("DB/DBNm", "other")
	w.admin.get(ordersMark).has("lastFilterValue", 0)
}

func TestARenamedExportKeepsItsStateRunsAndHistory(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.runNow()
	agent.report(agent.claim(), "complete", at(7)).is(200)
	w.admin.runNow()
	live := agent.claim()
	w.admin.post(shopExports+"/Taken", dbExport()).is(201)
	w.admin.post(orders+"/rename", object{"to": "taken"}).fails(409, "/to", "already has")
	w.admin.post(orders+"/rename?dryRun=true", object{"to": "Sales"}).is(200)
	w.admin.post(orders+"/rename", object{"to": "Sales"}).is(200)
	w.admin.get(orders).is(404)
	agent.report(live, "complete", at(9)).has("alias", "Sales")

	for _, result := range []string{"updated", "unchanged"} {
		w.admin.post(shopExports+"/Deals", dbExport(object{"formerAlias": "Sales"})).has("result", result)
	}
	w.admin.get(shopExports + "/Sales").is(404)
	w.admin.get(ingest+"/watermark/for/Shop/Deals/history").has("items/0/lastFilterValue", 9).has("items/1/lastFilterValue", 7)
	equal(t, "the runs", w.admin.get(runs+"?system=Shop&alias=Deals").count("items"), 2)
	w.admin.post(shopExports+"/Deals/rollback", object{"revision": 1}).is(200)
	w.admin.get(shopExports+"/Deals").has("alias", "Deals").has("lastFilterValue", 9)
	w.admin.post(orders, dbExport(object{"formerAlias": "Daels"})).is(201).warns("/formerAlias", "spelling")
	w.admin.get(ordersMark).has("lastFilterValue", 0)
}

func TestARestoredExportHasItsStateBack(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.post(ordersMark, object{"lastFilterValue": 5000, "lastExecution": "2026-08-12T02:00:00Z"}).is(200)
	w.admin.delete(orders).is(204)
	w.admin.post(orders+"/rollback", object{"revision": 1})
	w.admin.get(ordersMark).has("lastFilterValue", 5000).has("lastExecution", "2026-08-12T02:00:00Z")

	w.admin.delete(orders).is(204)
	w.admin.post(shopConnection, dbConnection(object{"DBNm": "other"})).is(200)
	w.admin.post(orders+"/rollback", object{"revision": 1}).fails(409, "", "connection has changed")
}

func TestNoChangeIsNoTakeover(t *testing.T) {
	t.Parallel()
	const selected = shopExports + "/Shop.public.a"
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"filterColumn":"id"}}`, table("a", "id int"))
	agent.post(ingest+"/watermark/for/Shop/Shop.public.a", at(7)).is(200)
	w.admin.post(selected, w.admin.get(selected).body).has("result", "unchanged")
	w.admin.post(selected+"/rollback", object{"revision": 1}).has("result", "unchanged")
	w.admin.post(ingest+"/apply", object{"prune": true, "systems": object{"Shop": object{"connection": dbConnection()}}}).is(200)
	w.admin.get(selected).has("lastFilterValue", 7)
}

func TestACatalogDecidesWhatAFilterCanBe(t *testing.T) {
	t.Parallel()
	tables := []object{table("a", "id int"), table("b", "id uuid"), table("c", "id varchar(9)"), table("d", "id date"), table("Album", "id int")}
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"filterColumn":"id"}}`, tables...)
	w.admin.exportOf("a").has("filterColumn", "id")
	w.admin.exportOf("b").has("filterColumn", "")
	from := func(name string) object { return dbExport(object{"fromClause": "public." + name}) }
	w.admin.post(orders, from("b")).fails(422, "/filterColumn", "uuid")
	w.admin.post(orders, from("Album")).fails(422, "/fromClause", `public."Album"`)
	for name, want := range map[string]string{"c": "opaque", "d": "timestamp"} {
		w.admin.post(shopExports+"/"+name, from(name)).is(201)
		w.admin.get(shopExports+"/"+name).has("filterType", want)
	}

	w.admin.post(orders, from("a")).is(201)
	agent.reports(append(tables[1:], table("a", "id uuid"))...)
	w.admin.get(ingest+"/status?system=Shop&alias=Shop.Orders").has("exports/0/state", api.HealthHeld)
}

func TestACatalogTellsOfRowversionsAndOffsets(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.as(api.RoleAgent)
	w.admin.post(shopConnection, with(dbConnection(object{"DBServerPort": 1433}), object{"timezone": "Asia/Tokyo"})).is(201)
	agent.reports(table("orders", "id int, v rowversion, t datetimeoffset(7)"))
	w.admin.post(orders, dbExport(windowed)).is(201)
	holds(t, "the window", w.admin.get(orders+"/preview").text("slots/1/instruction/sql"), "T02:00:00+09:00'")

	w.admin.post(orders, dbExport(object{"filterColumn": "v"})).is(200)
	w.admin.runNow()
	run := agent.claim("opaque")
	agent.report(run, "complete", at("AAAAAAAAB9E=")).fails(422, "/lastFilterValue", "hexadecimal")
	agent.report(run, "complete", at("10000000000007d1")).is(200)
	w.admin.runNow()
	holds(t, "the query", agent.claim("opaque").Instruction.SQL, "v > 0x10000000000007d1")
}

func TestNoFileNameIsHandedOutAgainAfterARestore(t *testing.T) {
	t.Parallel()
	env, backup := []string{"AME_DATA_DIR=" + t.TempDir()}, filepath.Join(t.TempDir(), "ame.dump")
	ame := serve(t, env...)
	adminToken := stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "admin"))
	agentToken := stdout(t, program("ame", env, "token", "create", "--name", "b", "--role", "agent", "--system", "Shop"))
	admin := newUser(t, ame.url, adminToken)
	admin.post(shopConnection, dbConnection()).is(201)
	admin.post(orders, dbExport()).is(201)
	admin.runNow()
	stdout(t, program("ame", env, "backup", backup))
	first := newUser(t, ame.url, agentToken).claim()
	ame.end(syscall.SIGTERM)

	stdout(t, program("ame", env, "restore", "--force", backup))
	second := newUser(t, serve(t, env...).url, agentToken).claim()
	equal(t, "the run", second.ID, first.ID)
	if second.Instruction.OutputFileName == first.Instruction.OutputFileName {
		t.Errorf("%s was handed out twice", first.Instruction.OutputFileName)
	}
}
