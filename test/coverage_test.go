package test

import (
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

const ordersCoverage = ingest + "/coverage/for/Shop/Shop.Orders"

// lastHour has each hourly slot read the hour before it.
var lastHour = object{
	"filterColumn": "", "scheduleCycle": "hourly",
	"whereClause": "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_HOURS__]' AND placed < '[__SCHEDULEDTIME__]'",
}

// makeGap has an agent with its own clock go past two slots of Shop.Orders.
func (w *world) makeGap() api.Gap {
	w.admin.post(orders+"?watermark=reset", dbExport(lastHour)).is(200)
	agent, hour := w.as(api.RoleAgent), w.server.Service.Now().Truncate(time.Hour)
	agent.post(ordersMark, object{"lastExecution": hour.Add(-3 * time.Hour), "stateVersion": agent.get(ordersMark).at("stateVersion")}).is(200)
	agent.post(ordersMark, object{"lastExecution": hour}).is(200)
	return must(w.admin.Coverage(w.t.Context(), "Shop", "Shop.Orders")).Gaps[0]
}

// reads does every due run, and gives each one's trigger with what it was told to read.
func (u *user) reads(what func(*api.Instruction) string) (done []string) {
	u.t.Helper()
	for {
		claimed := must(u.Claim(u.t.Context(), "Shop", api.Claim{}))
		if len(claimed) == 0 {
			return done
		}
		u.report(claimed[0], "complete").is(200)
		done = append(done, string(claimed[0].Trigger)+" "+what(claimed[0].Instruction))
	}
}

func directory(in *api.Instruction) string { return in.FilePath }

func (u *user) hasReadWithoutAGap(from, to string) {
	u.t.Helper()
	u.get(ordersCoverage).has("ranges/0/from", from).has("ranges/0/to", to).has("ranges/1", nil).has("gaps", "[]").has("filling", "[]")
}

func yesterdaysFiles(at string) object {
	return fileExport(object{
		"filePath": "[__SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE__]", "scheduleCycle": "daily", "scheduleDoNotStartBeforeTime": at,
		"filterCondition": object{"start_timestamp": "1900-01-01T00:00:00", "end_timestamp": "[__EXECUTIONTIME__]"},
	})
}

func TestAPartitionThatANewSchedulePassesOverIsFilled(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-11 11:00:00", yesterdaysFiles("12:00"))
	w.travel("2026-08-11 12:00:01")
	equal(t, "the first day", agent.reads(directory), []string{"schedule 2026-08-10"})
	w.travel("2026-08-12 10:00:00")
	w.admin.post(orders, yesterdaysFiles("03:30")).is(200)
	w.admin.get(ordersCoverage).has("filling/0/from", "2026-08-11T00:00:00Z")
	equal(t, "the second day", agent.reads(directory), []string{"fill 2026-08-11"})
	w.travel("2026-08-13 03:30:01")
	equal(t, "the third day", agent.reads(directory), []string{"schedule 2026-08-12"})
	w.admin.hasReadWithoutAGap("2026-08-10T00:00:00Z", "2026-08-13T00:00:00Z")
	w.admin.get(runs+"?limit=1").has("items/0/range/from", "2026-08-12T00:00:00Z")
}

func TestADirectoryThatWasStillGrowingIsReadAgain(t *testing.T) {
	t.Parallel()
	for cycle, want := range map[string][]string{
		"minute": {"schedule 202608120000", "fill 202608112359"},
		"hourly": {"schedule 20260812", "fill 20260811"},
	} {
		export := fileExport(object{"filePath": "[__SCHEDULEDTIME__]", "scheduleCycle": cycle, "dateTimeFormat": "[YYYY][MM][DD][HH][MI]"})
		made := "2026-08-11 23:58:30"
		if cycle == "hourly" {
			export["dateTimeFormat"] = "DATECOMPACT"
			made = "2026-08-11 22:30:00"
		}
		w, agent := dropAt(t, made, export)
		w.travel("2026-08-11 23:59:01")
		equal(t, "the slots before midnight", len(agent.drain()), 1)
		w.travel("2026-08-12 00:00:01")
		equal(t, "the runs at midnight", agent.reads(directory), want)
	}
}

func TestARunByHandLeavesTodaysPartitionWhole(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-11 23:00:00", with(yesterdaysFiles("00:00"), object{"filterCondition": nil}))
	w.travel("2026-08-12 15:00:00")
	w.admin.runNow()
	agent.drain()
	w.travel("2026-08-13 00:00:01")
	in := agent.claim().Instruction
	equal(t, "the directory", in.FilePath, "2026-08-12")
	equal(t, "whether its window starts before that day", in.Window.Start.Before(instant("2026-08-12 00:00:00")), true)
}

func TestARetryReachesBackToWhereTheLastRunEnded(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 01:00:00", dailyAtTwo, object{"filterColumn": "", "filterOverlap": "0", "whereClause": "WHERE t >= '[__EXECUTIONTIME_MINUS_1_DAYS__]'"})
	w.travel("2026-08-11 02:00:00")
	ended := must(time.Parse(time.RFC3339, agent.report(agent.claim(), "complete").text("range/to")))
	w.travel("2026-08-12 02:00:00")
	agent.report(agent.claim(), "fail").is(200)
	w.pass(5*time.Minute + time.Second)
	holds(t, "the retry", agent.claim().Instruction.SQL, "t >= '"+ended.Format(time.DateTime))
}

func TestANewZoneStartsAtTheEarlierReading(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.travel("2026-01-12 11:30:00")
	sqlServer := dbConnection(object{"DBServerPort": 1433})
	w.admin.post(shopConnection, sqlServer).is(201)
	w.admin.post(orders, dbExport(windowed, object{"scheduleCycle": "hourly", "filterOverlap": "0"})).is(201)
	agent := w.as(api.RoleAgent)
	w.travel("2026-01-12 12:00:01")
	holds(t, "the first window", agent.reads(func(in *api.Instruction) string { return in.SQL })[0], "t <= '2026-01-12 12:00:00'")
	w.admin.post(shopConnection, with(sqlServer, object{"timezone": "Europe/Stockholm"})).is(200)
	w.pass(time.Hour)
	holds(t, "the next window", agent.claim().Instruction.SQL, "t > '2026-01-12 12:00:00' AND t <= '2026-01-12 14:00:00'")
}

func TestWhatWasReadWhileTheClockWasAheadIsReadAgain(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 01:00:00", windowed)
	w.travel("2026-08-11 03:00:00")
	agent.drain()
	w.pass(day)
	equal(t, "the slots of the wrong clock", agent.drain(), []string{"08-12T02:00"})
	w.pass(-day)
	w.replica() // its upkeep looks at once
	eventually(t, "the state has gone back", func() bool { return w.admin.get(ordersMark).text("lastExecution") == "2026-08-11T02:00:00Z" })
	holds(t, "the history", w.admin.get(ordersMark+"/history").text("items/0/reason"), "clock has stepped back")
	w.travel("2026-08-12 02:00:01")
	equal(t, "the slots of the right clock", agent.drain(), []string{"08-12T02:00"})
}

func TestAGapShowsUntilItIsReadOrDismissed(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 09:30:00", lastHour)
	cancelNext := func() api.Gap {
		w.pass(time.Hour)
		w.admin.post(runs+"/"+agent.claim().ID+"/cancel", nil).is(200)
		equal(t, "the state", w.admin.status().State, api.HealthGap)
		return w.admin.status().Gaps[0]
	}
	ame := func(arguments ...string) string {
		return stdout(t, program("ame", []string{"AME_URL=" + w.server.URL, "AME_TOKEN=" + w.admin.token}, arguments...))
	}
	w.pass(time.Hour)
	agent.drain()
	gap := cancelNext()
	equal(t, "the gap", gap.Range, api.Range{From: instant("2026-08-12 10:00:00"), To: instant("2026-08-12 11:00:00")})
	w.pass(time.Hour)
	equal(t, "the slots after it", agent.drain(), []string{"08-12T12:00"})
	holds(t, "the metrics", w.admin.get("/metrics").body, `ame_exports{state="gap",system="Shop"} 1`,
		`ame_export_gaps{alias="Shop.Orders",system="Shop"} 1`, `ame_export_gap_seconds{alias="Shop.Orders",system="Shop"} 3300`) // the next run has read five minutes of it
	holds(t, "ame status", ame("status"), "gap", "was not read")
	holds(t, "ame coverage", ame("coverage", "Shop", "Shop.Orders"), gap.ID, "cancelled by test-admin")

	gap = w.admin.status().Gaps[0]
	ame("run", "Shop", "Shop.Orders", "--from", gap.From.Format(time.RFC3339), "--to", gap.To.Format(time.RFC3339))
	equal(t, "the runs for the gap", agent.reads(directory), []string{"fill "})
	w.admin.hasReadWithoutAGap("2026-08-12T09:00:00Z", "2026-08-12T12:00:00Z")

	gap = cancelNext()
	w.admin.post(ingest+"/gap/"+gap.ID+"/dismiss", object{}).fails(422, "/reason")
	ame("dismiss", gap.ID, "--reason", "it was empty")
	w.admin.post(ingest+"/gap/"+gap.ID+"/dismiss", object{"reason": "again"}).is(404)
	equal(t, "the gaps", w.admin.status().Gaps, nil)
	holds(t, "the audit log", w.admin.get(audit).body, "gap.dismissed", "it was empty")
}

func TestAFillThatFailsBecomesAGap(t *testing.T) {
	t.Parallel()
	w, agent := dropAt(t, "2026-08-11 11:00:00", yesterdaysFiles("12:00"))
	w.travel("2026-08-11 12:00:01")
	agent.drain()
	w.travel("2026-08-12 10:00:00")
	w.admin.post(orders, yesterdaysFiles("03:30")).is(200)
	agent.report(agent.claim(), "fail", object{"retryable": false}).is(200)
	w.admin.get(ordersCoverage).has("gaps/0/from", "2026-08-11T00:00:00Z").has("gaps/0/cause", "The run that was to fill it failed.")
	agent.claimsNothing()
}

func TestGapsThatAreAllowedAreNeitherFilledNorReported(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-11 01:00:00", lastHour, dailyAtTwo, object{"allowGaps": true})
	w.travel("2026-08-12 02:00:01")
	equal(t, "the runs", agent.drain(), []string{"08-11T02:00", "08-12T02:00"})
	w.admin.get(ordersCoverage).has("ranges/1/from", "2026-08-12T01:00:00Z").has("gaps", "[]")
}

func TestStatusListsWhatAStoredDefinitionWouldBeRefusedFor(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t, lastHour)
	testdb.Exec(t, w.settings.DatabaseURL, `UPDATE definitions SET document = replace(document, '"hourly"', '"daily"')`)
	status := w.admin.on(w.replica()).status()
	equal(t, "the fault", status.Faults[0].Code, api.CodeShortLookBack)
	holds(t, "the reason", status.Reason, "would be refused today")
}

func TestAnAPIsCursorIsSentOnceThereIsOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.as(api.RoleAgent)
	w.admin.post(shopConnection, object{"Type": "API", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}).is(201)
	export := object{"filterColumn": "next", "suffix": "x", "scheduleCycle": "never", "apiPath": "/e/[__LASTFILTERVALUE__]"}
	w.admin.post(orders, export).fails(422, "/lastFilterValue", "first run")
	w.admin.post(orders, with(export, object{
		"apiPath": "/e?after=[__LASTFILTERVALUE__]&n=5", "filterCondition": object{"page": `{"after":"[__LASTFILTERVALUE__]"}`},
	})).is(201)
	w.admin.runNow()
	agent.claimsNothing()
	first := agent.claim("cursor")
	equal(t, "the first request", []any{first.Instruction.URL, len(first.Instruction.Parameters), first.Instruction.FilterOutput}, []any{"https://api.example.test/e?n=5", 0, "next"})
	// A cursor has no order, so a later one may sort lower.
	for _, c := range [][]string{{`z&"=`, "z%26%22%3D", `z&\"=`}, {"a b", "a%20b", "a b"}} {
		agent.report(first, "complete", at(c[0])).is(200)
		w.admin.runNow()
		first = agent.claim("cursor")
		equal(t, "the next request", []string{first.Instruction.URL, first.Instruction.Parameters["page"]},
			[]string{"https://api.example.test/e?after=" + c[1] + "&n=5", `{"after":"` + c[2] + `"}`})
	}
}
