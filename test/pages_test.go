package test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

func TestFromAnEmptyServerThroughThePagesAlone(t *testing.T) {
	t.Parallel()
	w, source, landing := newWorld(t), testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `CREATE TABLE orders AS SELECT 7 AS id, now() - interval '1 hour' AS placed`)
	db := connectionTo(source)["DB"].(object)
	b := signedIn(t, w.admin)
	b.shows("Add your first system")

	addSystem := func(name, kind string) {
		b.open("/systems")
		b.fill(object{"sourceSystem": name})
		b.press("#add-system")
		b.press(`a[href="?type=` + kind + `"]`)
	}
	addExport := func(system string, fields object) {
		b.press("#save")
		b.shows("Created.")
		b.open("/sourceexports/" + system)
		b.press("#new-export")
		b.fill(with(fields, object{"alias": system + ".First"}))
	}
	saved := func() {
		b.press("#save")
		b.shows("Created.", "Next runs")
	}

	addSystem("Shop", "DB")
	b.redraw(object{"DB/DBServerPort": 5432})
	b.shows("Detected from the port: PostgreSQL")
	b.fill(object{"DB/DBUsrPwd": db["DBUsrPwd"], "DB/DBEncryptedConnection": "no"})
	b.press(`[value="fill postgresql"]`)
	holds(t, "what is still needed", b.text("#still-needed"), "Server", "Database", "User")
	lacks(t, "the page", b.html(), shopPassword)
	b.fill(object{"DB/DBServerAddr": db["DBServerAddr"], "DB/DBNm": db["DBNm"], "DB/DBUsr": db["DBUsr"], "timezone": "UTC"})
	b.redraw(object{"DB/DBServerPort": db["DBServerPort"]})
	addExport("Shop", object{"fromClause": "public.orders", "filterColumn": "id", "whereClause": "WHERE placed > "})
	b.click("#at-whereClause + [data-time-value]")
	b.set("#amount", "2")
	b.shows("2 days before the time the run is scheduled for")
	b.click("#insert")
	b.shows("SELECT * FROM public.orders WHERE placed > '20")
	saved()

	addSystem("Web", "API")
	b.press(`[value="fill rest-bearer-token"]`)
	b.fill(object{"API/APIConnectionProperties/bearer_token": "marker"})
	b.set(`[name="key:/API/APIHeader"]`, "X-Tenant")
	b.set(`[name="value:/API/APIHeader"]`, "marker")
	b.redraw(object{"API/APIUrl": "https://api.example.test"})
	addExport("Web", object{"apiPath": "/items"})
	saved()

	addSystem("Drop", "FILE")
	b.fill(object{"FILE/StorageBasePath": "/srv"})
	addExport("Drop", object{"fileName": ".csv", "filterCondition/start_timestamp": "[__LASTEXECUTION__]"})
	saved()

	addSystem("Bus", "CUSTOM")
	b.redraw(object{"#operator": "redis"})
	b.fill(object{"CUSTOM/CustomConnectionProperties/queue_name": "q", "CUSTOM/CustomConnectionProperties/host": "h"})
	addExport("Bus", nil)
	saved()

	b.open("/systems/Shop")
	b.press("#test")
	b.shows("No agent that can test connections")
	probe := b.evaluate("location.pathname + location.search")
	b.open("/tokens")
	b.fill(object{"name": "page-agent", "role": "agent", "systems": "Shop"})
	b.press("#create")
	token := b.text("#made")
	b.open(probe)
	postgresAgent(t, w.server.URL, token, landing)
	b.shows("An agent reached the source")

	b.open("/tasks/Shop/Shop.First")
	b.press(`[value="run"]`)
	b.shows("succeeded", "page-agent") // the page refreshes by itself
	holds(t, "what landed", landed(t, landing), `"id":7`)
	b.open("/sourceexports/Shop/Shop.First")
	holds(t, "the watermark", b.text("#watermark dd"), "7")
	w.holdsNo("marker")
}

// sampleOf gives a connection and an export for an operator, with values that
// a browser would change if it could.
func sampleOf(t *testing.T, operator api.Operator) (connection, export object) {
	switch {
	case len(operator.Presets) > 0:
		connection = parsed(t, filledIn(operator.ID, operator.Presets[0]))
	case operator.Type == api.TypeDB:
		connection = with(dbConnection(), object{"operator": operator.ID})
	case operator.Type == api.TypeAPI:
		connection = with(apiConnection(object{"APIHeader": object{"X-Tenant": "marker", "X-Region": " north "}}), object{"operator": operator.ID, "plainKeys": "X-Region"})
	default:
		connection = object{"Type": "CUSTOM", "CUSTOM": object{"CustomConnectionProperties": map[string]object{
			"sqs":        {"queue_type": "SQS", "queue_name": "q", "region": "eu-north-1", "access_id": "marker", "access_key": "marker"},
			"servicebus": {"queue_type": "SERVICEBUS", "queue_name": "q", "connection_token": "Endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=marker"},
			"redis":      {"queue_type": "REDIS", "queue_name": "q", "host": "h"},
			"custom":     {"pem": "marker\r\nline\n"},
		}[operator.ID]}}
	}
	connection[string(operator.Type)] = with(connection[string(operator.Type)].(object), object{"ColumnDelimiter": "\t", "LineDelimiter": "\r\n", "AddServiceColVal": "\n x "})
	export = object{
		"suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "daily", "retryDelaySeconds": 0, "inclColumns": []string{"CASE WHEN a\r\nTHEN 1 END AS b", " c"},
		"metadata": object{"n": 1.5, "empty": "", "list": []any{nil}}, "substitutions": []object{{"column": "a", "type": "transform", "replace": " x\r\n"}, {"column": "b", "type": "null"}},
	}
	return connection, with(export, map[api.ConnectionType]object{
		api.TypeDB:   {"fromClause": "s.t ", "whereClause": "\nWHERE a\r\n  AND b\r", "apiPath": "/ignored"},
		api.TypeAPI:  {"apiPath": "/x", "filterCondition": object{"api_key": "marker", "a/b~": "1\n2"}},
		api.TypeFile: {"fileName": "x", "filterCondition": object{"csv_delimiter": " ", "delete": false}},
	}[operator.Type])
}

func TestAnUntouchedFormIsUnchangedForEveryOperator(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := signedIn(t, w.admin)
	for _, operator := range must(w.admin.Operators(t.Context())) {
		connection, export := sampleOf(t, operator)
		w.admin.post(connectionOf(operator.ID), connection).is(201)
		w.admin.post(exportOf(operator.ID, "x"), export).is(201)
		for _, page := range []string{"/systems/" + operator.ID, "/sourceexports/" + operator.ID + "/x"} {
			b.open(page)
			lacks(t, page, b.html(), "marker")
			b.press("#save")
			holds(t, "the notice of "+page, b.text(".banner"), "unchanged")
		}
	}
}

func TestAFormKeepsTheSettingsOfTheNight(t *testing.T) {
	t.Parallel()
	w, _ := nightOf(t, officeHours, object{"maxConcurrentRuns": 4})
	w.admin.saveNightly("orders")
	w.admin.saveNightly("lines", after("orders"), object{
		"scheduleCycle": "cron", "scheduleCron": "0 6,18 * * mon-fri", "scheduleDoNotStartBeforeTime": nil,
		"priority": -3, "maxRunSeconds": 60, "groups": []string{"nightly", "finance"},
		"expect": object{"minRows": 1, "newRowsWithin": "2d"}, "load": object{"strategy": "merge", "key": []string{"id", "line"}},
	}).is(201)
	b := signedIn(t, w.admin)
	for _, page := range []string{"/systems/Shop", "/sourceexports/Shop/lines"} {
		b.open(page)
		b.press("#save")
		holds(t, "the notice of "+page, b.text(".banner"), "unchanged")
	}
	b.fill(object{"scheduleCron": "0 25 * * *"})
	b.press("#save")
	holds(t, "the error beside the field", b.text("#at-scheduleCron-notes"), "hour")
}

func TestAFormSetsHowAnAPIPages(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, restConnection()).is(201)
	w.admin.post(orders, restExport()).is(201)
	b := signedIn(t, w.admin)
	b.open("/sourceexports/Shop/Shop.Orders")

	b.fill(object{"recordsPath": "data", "paging/type": "page", "paging/parameter": "page"})
	b.press("#save")
	holds(t, "the error beside the field", b.text("#at-paging-start-notes"), "required")
	b.fill(object{"paging/start": "0"})
	b.press("#save")

	equal(t, "the paging", jsonText(w.admin.get(orders).has("recordsPath", "data").at("paging")), `{"parameter":"page","start":0,"type":"page"}`)
	b.open("/sourceexports/Shop/Shop.Orders")
	b.press("#save")
	holds(t, "the notice", b.text(".banner"), "unchanged")
}

func TestNothingTypedIsLost(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, at(500))
	b := signedIn(t, w.admin)
	b.open("/systems/Shop")
	holds(t, "the password's label", b.text(`label[for="at-DB-DBUsrPwd"]`), "Stored")
	b.fill(object{"DB/DBServerAddr": "h,1433", "DB/DBUsrPwd": "marker-new", "DB/DBAlias": "mine"})
	b.press("#save")
	holds(t, "the error beside the field", b.text("#at-DB-DBServerAddr-notes"), "DBServerPort")
	lacks(t, "the page", b.html(), "marker")

	w.as(api.RoleEditor).post(shopConnection, dbConnection(object{"DBAlias": "theirs"})).is(200)
	b.fill(object{"DB/DBServerAddr": "h"})
	b.press("#save")
	b.shows("test-editor updated this", `"theirs"`)
	b.press("#show-json")
	holds(t, "the JSON", b.text("#json pre"), `"DBAlias": "mine"`, `"DBUsrPwd": "ame:v1:`)
	b.press("#save")
	b.click(`[name="watermark"][value="keep"]`)
	b.press("#save")
	w.admin.get(shopConnection).has("DB/DBAlias", "mine")
	equal(t, "the password", agent.password(), "marker-new")

	b.open("/sourceexports/Shop/Shop.Orders")
	const pattern = `WHERE url !~ '://[^:]+:[^@]+@' AND plan = 'basic subscriptions'`
	b.fill(object{"filterColumn": "serial", "whereClause": pattern + ` AND id IN (SELECT remote('host=h password=marker', 1))`})
	b.press("#save")
	lacks(t, "the page", b.html(), "marker")
	equal(t, "the clause", b.evaluate(`document.getElementById("at-whereClause").value`), pattern+` AND id IN (SELECT remote('[credential removed]', 1))`)
	b.fill(object{"whereClause": pattern})
	b.press("#save")
	b.click(`[name="watermark"][value="keep"]`)
	b.press("#save")
	b.click("#rewind summary")
	b.fill(object{"lastFilterValue": "200"})
	b.press(`[value="rewind"]`)
	b.fill(object{"reason": "typed afterwards"})
	b.press(`[value="rewind"]`)
	b.press(`#revisions [value="rollback"]`)
	b.click(`[name="watermark"][value="keep"]`)
	b.press(`#editor [value="rollback"]`)
	agent.get(orders).has("filterColumn", "id").has("lastFilterValue", "200")
}

// busyWorld has ten days of runs, with a failure and missed work.
func busyWorld(t *testing.T, text string) *world {
	w := newWorld(t)
	w.pass(-10 * day)
	stdout(t, program("ame", []string{"AME_URL=" + w.server.URL, "AME_TOKEN=" + w.admin.token}, "apply", must(filepath.Abs("../examples/config"))))
	agent := w.as(api.RoleAgent, "Shop", "Helpdesk")
	for hour := range 240 {
		w.travel(w.server.Service.Now().Truncate(time.Hour).Add(61 * time.Minute).Format(time.DateTime))
		for _, system := range []string{"Shop", "Helpdesk"} {
			for _, run := range must(agent.Claim(t.Context(), system, api.Claim{Agent: "agent-1", LeaseSeconds: 3000})) {
				if w.pass(time.Duration(60+hour*37%400) * time.Second); hour == 238 && system == "Helpdesk" {
					agent.report(run, "fail", object{"error": text})
				} else {
					agent.report(run, "complete", object{"lastFilterValue": 4000 + hour*31, "rows": 300 + hour*53%700})
				}
			}
		}
	}
	return w
}

var everyPage = map[string]string{
	"systems": "/systems", "connection": "/systems/Helpdesk", "exports": "/sourceexports/Shop", "export": "/sourceexports/Shop/Shop.Orders",
	"new-export": "/sourceexports/Drop?new", "tasks": "/tasks", "task": "/tasks/Shop/Shop.Orders", "tables": "/tables/Shop", "tokens": "/tokens", "audit": "/audit",
	"missing": "/systems/Nothing", "signin": "/signin",
}

// With AME_TEST_SCREENSHOTS set to a directory, this also saves a picture of each page.
func TestEveryPageIsAccessibleInLightAndDark(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile("../bin/tools/node_modules/axe-core/axe.min.js")
	if err != nil {
		t.Fatal("this test needs axe-core, which `make test` installs:", err)
	}
	w := busyWorld(t, "HTTP 503 from the source: upstream connect error")
	b := signedIn(t, w.admin)
	b.open("/tasks")
	holds(t, "the banner", b.text("#missed"), "Work has not started for 2 exports")
	for _, scheme := range []string{"light", "dark"} {
		b.prefer(scheme)
		for name, page := range everyPage {
			b.open(page)
			b.screenshot(name + "-" + scheme)
			b.evaluate(string(axe) + `; document.querySelectorAll("details").forEach(d => d.open = true); document.querySelector("dialog")?.show(); ""`)
			if findings := b.evaluate(`axe.run({preload: false}).then(result => result.violations.filter(v => v.impact === "serious" || v.impact === "critical")
				.map(v => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary).join("\n"))`); findings != "" {
				t.Errorf("%s in %s: %s", page, scheme, findings)
			}
		}
	}
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"'></textarea></pre></title><img id=injected src=x>{{.}}`
	w, _ := newShop(t)
	author := w.holder(api.TokenRequest{Name: markup, Role: api.RoleAdmin})
	b := signedIn(t, author)
	clean := func(shown bool) {
		t.Helper()
		equal(t, "whether markup ran in "+b.evaluate("location.href"), b.evaluate(`String(!!document.getElementById("injected"))`), "false")
		if shown {
			holds(t, "the page", b.evaluate(`document.body.innerText + [...document.querySelectorAll("input, textarea")].map(c => c.value)`), markup)
		}
	}
	w.admin.post(connectionOf("Web"), apiConnection()).is(201)
	for _, page := range []string{"/systems", "/systems/Shop", "/systems/Web", "/sourceexports/Shop/Shop.Orders", "/sourceexports/Web?new", "/tokens"} {
		b.open(page)
		b.evaluate(fmt.Sprintf(`document.querySelectorAll("main input[type=text], main textarea").forEach(c => c.value = %q); ""`, markup))
		b.press("main .primary")
		clean(true)
	}
	must(author.SaveSystem(t.Context(), "Shop", markup))
	author.post(orders, dbExport(dailyAtTwo, object{"whereClause": "WHERE a = '" + strings.ReplaceAll(markup, "'", "''") + "'", "metadata": object{markup: markup}})).is(200)
	author.put(ordersMark, object{"lastFilterValue": 1, "reason": markup}).is(200)
	author.runNow()
	agent := w.as(api.RoleAgent)
	agent.report(must(agent.Claim(t.Context(), "Shop", api.Claim{Agent: markup}))[0], "fail", object{"error": markup})
	for _, page := range everyPage {
		b.open(page + map[bool]string{true: "&", false: "?"}[strings.Contains(page, "?")] + "q=" + url.QueryEscape(markup) + "&done=" + url.QueryEscape(markup))
		clean(page != "/signin" && !strings.Contains(page, "Nothing"))
	}
}

func TestThePagesAskBeforeAProtectedColumnLandsInClear(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, maskedByName, customers, table("leads", "id int, email text"))
	w.admin.post(shopExports+"/Leads", dailyExport("leads")).is(201)
	b := signedIn(t, w.admin)
	b.open("/sourceexports/Shop/Leads")
	b.fill(object{"fromClause": "public.customers"})
	b.press("#save")
	b.shows("Unmask " + emailColumn)
	w.admin.get(shopExports+"/Leads").has("fromClause", "public.leads")
	b.evaluate(`document.querySelector("input[name=unmask]").checked = true; ""`)
	b.press("#save")
	w.admin.get(shopExports+"/Leads").masking().has("fromClause", "public.customers")

	agent.reports(table("customers", "id int, mail text, city text"), table("leads", "id int, email text"))
	b.open("/tables/Shop")
	b.press("button[value=accept]")
	b.shows("Unmask " + emailColumn)
	b.press("button[value=mask]")
	w.admin.exportOf("customers").masking("mail")
}
