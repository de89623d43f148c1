package validate

import (
	"testing"

	"example.com/ame/internal/model"
)

func TestTheFieldsOfTheNight(t *testing.T) {
	const (
		cron    = "/timezone=UTC & /scheduleCycle=cron & /scheduleCron="
		byID    = "/filterColumn=id & "
		lastDay = " & /whereClause=WHERE t >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND t < '[__SCHEDULEDTIME__]'"
		named   = "/inclColumns=email & /masks/column=email & /masks/algorithm=redact & "
	)
	for _, c := range []struct{ connection, base, changes, want string }{
		{postgres, table, cron + "0 6,18 * * mon-fri", ""},
		{postgres, table, "/scheduleCycle= & /scheduleCron=0 6 * * *", ""},
		{postgres, table, cron, "error /scheduleCron needs scheduleCron"},
		{postgres, table, cron + "0 0 30 2 *", "error /scheduleCron never comes"},
		{postgres, table, "/scheduleCron=0 6 * * *", "error /scheduleCron Set scheduleCycle to cron"},
		{postgres, table, cron + "* 6 * * *", "warning /scheduleCron steady load"},
		{postgres, table, cron + "*/45 * * * *", "warning /scheduleCron :00 and :45"},
		{postgres, table, cron + "@reboot", "error /scheduleCron @daily"},
		{postgres, table, "/scheduleCycle=0 2 * * *", "error /scheduleCycle goes in scheduleCron"},
		{postgres, table, "/timeout=60", "error /timeout maxRunSeconds"},
		{postgres, table, "/dependsOn=a", "error /dependsOn mean after"},
		{postgres, table, "/minRows=1", "error /minRows in expect"},
		{postgres, table, "/maxConcurrentRuns=1", "error /maxConcurrentRuns connection"},
		{postgres, table, cron + "0 6 1 * mon", "warning /scheduleCron either"},
		{postgres, table, cron + "0 6 * * *" + lastDay, ""},
		{postgres, table, cron + "0 6 * * mon-fri" + lastDay, "error /whereClause 3 days"},
		{s3, files, cron + "0 6,18 * * mon-fri & /filePath=[__SCHEDULEDTIME_AS_DATE__]", "error /filePath never be read"},

		{postgres, table, "/after=Crm/Leads", ""},
		{postgres, table, "/after=shop/SHOP.ORDERS", "error /after/0 itself"},
		{postgres, table, "/after=a/b/c", "error /after/0 System/alias"},
		{postgres, table, "/after=Other & /scheduleCycle=never", "warning /after until this export has a schedule"},
		{postgres, table, "/groups=a,b", "error /groups/0 its own item"},
		{postgres, table, "/priority=1001", "error /priority -1000 to 1000"},
		{postgres, table, "/expect/newRowsWithin=2 D", ""},
		{postgres, table, "/expect/newRowsWithin=48", "error /expect/newRowsWithin unit"},
		{postgres, table, "/expect/newRowsWithin=1M", "error /expect/newRowsWithin unit"},
		{postgres, table, "/expect/newRowsWithin=6h", "warning /expect/newRowsWithin between two runs"},

		{postgres, table, byID + "/load/strategy=replace", "error /load/strategy throw away"},
		{postgres, table, byID + "/load/strategy=merge", "error /load/strategy needs a key"},
		{postgres, table, byID + "/load/strategy=merge & /primaryKey=id", ""},
		{postgres, table, byID + "/load/strategy=delete+insert", ""},
		{postgres, table, byID + "/load/strategy=deleteInsert & /load/window=day", "error /load/window only some of the rows"},
		{postgres, table, byID + "/load/strategy=deleteInsert & /load/window=day & /refreshType=custom", ""},
		{postgres, table, "/load/strategy=deleteInsert", "error /load/window landed column"},
		{postgres, table, "/load/strategy=deleteInsert & /load/window=t" + lastDay, ""},
		{postgres, table, named + "/load/key=email", "error /load/key/0 same key"},
		{postgres, table, "/inclColumns=id AS number & /load/key=id", "error /load/key/0 lands no column"},
		{postgres, table, "/load/deletes=logical", "warning /load/deletes only ct"},
		{postgres, table, byID + "/refreshType=full", "error /refreshType reads everything"},
		{postgres, table, "/refreshType=timestamp", "error /filterColumn reads by a filterColumn"},
		{postgres, table, "/timezone=UTC & " + byID + "/refreshType=sequence & /filterType=timestamp", "error /refreshType does not suit"},
		{postgres, table, "/refreshType=key", "error /refreshType needs a key"},
		{postgres, table, "/refreshType=custom", "error /load/strategy Name it"},
	} {
		t.Run(c.changes, func(t *testing.T) {
			var report model.Report
			checked := Definition(edited(t, c.base, c.changes), alias, sourceOf(t, c.connection), noKeys, now, &report)
			if len(report.Errors) == 0 {
				AgainstTable(checked, nil, &report)
			}
			expect(t, &report, c.want)
		})
	}
}

func TestWhatAShorthandStandsForIsStoredOnce(t *testing.T) {
	source, report := sourceOf(t, postgres), new(model.Report)
	first := Definition(edited(t, table, "/scheduleCycle= & /scheduleCron=@daily & /filterColumn=t & /refreshType=timestamp"), alias, source, noKeys, now, report)
	again := Definition(edited(t, string(first.Document.JSON()), ""), alias, source, noKeys, now, report)
	if first.Export.FilterType != "timestamp" || first.Export.ScheduleCycle != "cron" || string(first.Document.JSON()) != string(again.Document.JSON()) {
		t.Errorf("it is stored as %s, and then as %s", first.Document.JSON(), again.Document.JSON())
	}
	expect(t, report, "")
}

func TestBlackoutsAreSpelledOutOrRefused(t *testing.T) {
	for blackouts, want := range map[string]string{
		`[{"days":["Thursday-fri","mon"],"from":"8:00","to":"17:00:00"}]`: "",
		`[{"from":"00:00","to":"24:00"}]`:                                 "error /blackouts whole week",
		`[{"days":"mon-fri"},{"days":["sat","sun"],"to":"23:59"}]`:        "error /blackouts whole week",
		`[{"days":["moon"]}]`:                                             "error /blackouts/0/days/0 mon-fri",
		`[{}]`:                                                            "error /blackouts/0 days or times",
		`["08:00-17:00"]`:                                                 "error /blackouts/0 days, from, to",
		`[{"from":"5pm"}]`:                                                "error /blackouts/0/from 24-hour",
		`[{"from":"08:00","to":"08:00"}]`:                                 "error /blackouts/0/to the same",
	} {
		var report model.Report
		checked := Connection(edited(t, `{"blackouts":`+blackouts+","+postgres[1:], ""), system, noKeys, now, &report)
		expect(t, &report, want)
		if want != "" {
			continue
		}
		if stored := string(checked.Document.Get("blackouts").JSON()); stored != `[{"days":["mon","thu","fri"],"from":"08:00","to":"17:00"}]` {
			t.Errorf("they are stored as %s", stored)
		}
	}
}

func TestEntriesMayMakeNoCycle(t *testing.T) {
	for selection, want := range map[string]string{
		`"tables":[{"name":"p.a","after":"Shop.p.b"},{"name":"p.b","after":"Shop.p.a"}]`:                           "error /tables/0/after cycle",
		`"tables":[{"name":"p.*","after":"Shop.p.a"},{"name":"p.a","after":"Shop.p.b"}]`:                           "error /tables/0/after cycle",
		`"tables":[{"name":"p.*","after":"Shop.p.a"}]`:                                                             "",
		`"tables":[{"name":"p.a","after":["Shop.p.a","Shop.p.b"]},{"name":"p.b","after":["Shop.p.a","Shop.p.b"]}]`: "",
	} {
		var report model.Report
		Selection(edited(t, `{"defaults":{"scheduleCycle":"daily"},`+selection+`}`, ""), sourceOf(t, postgres), now, &report)
		expect(t, &report, want)
	}
}

func TestTheFaultsOfANotifier(t *testing.T) {
	const webhook = `{"type":"webhook","url":"https://hooks.example.test/marker"}`
	for changes, want := range map[string]string{
		"/events=Run.Failed & /headers/Authorization=marker": "",
		"/url=http://169.254.169.254/marker":                 "error /url link-local",
		"/url=hooks.example.test/marker":                     "error /url whole URL",
		"/url=${SLACK_URL}":                                  "error /url variable",
		"/url=ame:ref:env:URL":                               "error /url resolves no reference",
		"/events=run.fail":                                   "error /events/0 run.failed",
		"/secret=whsec_marker!":                              "error /secret base64",
		"/secret=a marker":                                   "warning /secret raw key",
		"/headers/Webhook-Id=marker":                         "error /headers/Webhook-Id itself",
		"/body/cause=x":                                      "warning /events every event",
		"/body/password=marker & /events=group.completed":    "error /body/password in the clear",
		"/type=slack & /body/text=x":                         "error /body itself",
	} {
		t.Run(changes, func(t *testing.T) {
			var report model.Report
			Notifier(edited(t, webhook, changes), model.Name{}, noKeys, &report)
			expect(t, &report, want)
		})
	}
}

func FuzzCompletions(f *testing.F) {
	f.Add(`{"runs":[{"id":"a","lease":"b","outputs":[{"name":"c","rows":1}]},7,null,[]]}`)
	f.Fuzz(func(t *testing.T, body string) {
		checked, _ := Completions([]byte(body))
		for _, completion := range checked {
			if completion.Refusal == nil && (completion.ID == "" || completion.Lease == "") {
				t.Fatalf("%+v is accepted", completion)
			}
		}
	})
}
