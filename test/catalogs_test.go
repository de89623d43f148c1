package test

import (
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
)

const (
	shopCatalog   = ingest + "/catalog/for/Shop"
	shopSelection = ingest + "/selection/for/Shop"
	shopDrift     = ingest + "/drift/for/Shop"
)

// table describes one in public. Its columns are "name type", and the first is its key.
func table(name, columns string, changes ...object) object {
	var listed []object
	for column := range strings.SplitSeq(columns, ", ") {
		columnName, columnType, _ := strings.Cut(column, " ")
		listed = append(listed, object{"name": columnName, "type": columnType})
	}
	return with(object{"schema": "public", "name": name, "primaryKey": []any{listed[0]["name"]}, "columns": listed}, changes...)
}

func (u *user) reports(tables ...object) *answer {
	u.t.Helper()
	return u.post(shopCatalog, object{"tables": append([]object{}, tables...)}).is(200)
}

func (u *user) exportOf(table string) *answer {
	u.t.Helper()
	return u.get(shopExports + "/Shop.public." + url.PathEscape(table))
}

// resolves decides the one open drift of a kind.
func (u *user) resolves(kind api.DriftKind, decision object) {
	u.t.Helper()
	open := u.get(shopDrift)
	for _, drift := range open.at("items").([]any) {
		if drift.(object)["kind"] == string(kind) {
			u.post(ingest+"/drift/"+drift.(object)["id"].(string)+"/resolve", decision).is(200)
			return
		}
	}
	u.t.Fatalf("no %s is open: %s", kind, open.body)
}

func selecting(t *testing.T, selection string, tables ...object) (*world, *user) {
	w := newWorld(t)
	w.admin.post(shopConnection, dbConnection()).is(201)
	agent := w.as(api.RoleAgent)
	agent.reports(tables...)
	w.admin.post(shopSelection, selection).is(201)
	return w, agent
}

func TestACatalogIsTakenWholeAndDeletesNothing(t *testing.T) {
	t.Parallel()
	a, b := table("a", "id int"), table("b", "id int")
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"filterColumn":"ID"}}`, a, b)
	agent.post(ingest+"/watermark/for/Shop/Shop.public.a", object{"lastFilterValue": "7"}).is(200)
	w.admin.post(shopExports+"/Shop.public.b", dbExport(object{"fromClause": "public.b", "suffix": "mine_[__SCHEDULEDTIME__]"})).warns("", "leaves it alone")
	agent.reports(a, b)
	w.admin.get(ingest + "/status")
	before := w.dump()
	agent.reports(b, a).has("result", "unchanged")
	agent.post(shopCatalog, object{"tables": []object{table("c", "id int"), a, a}}).fails(422, "/tables/2/name", "twice")
	agent.post(shopCatalog, `{}`).fails(422, "/tables", "required")
	equal(t, "the database", w.dump(), before)
	stored := agent.get(shopCatalog).has("tables/0/name", "a").has("tables/1/name", "b").has("tables/2", nil)
	equal(t, "Cache-Control", stored.header.Get("Cache-Control"), "no-store")

	agent.reports().has("exports/held", 1).has("exports/deleted", 0)
	agent.reports(a, b).has("exports/held", 0)
	w.admin.exportOf("a").has("lastFilterValue", 7)
	w.admin.delete(shopExports+"/Shop.public.a").fails(409, "", "exclude")
	w.admin.post(shopSelection, `{"tables":["public.x*"]}`).warns("", "held with its watermark")
	w.admin.delete(shopSelection).is(204)
	w.admin.get(shopExports).has("0/suffix", "mine_[__SCHEDULEDTIME__]").has("1", nil)
}

func TestSyncModesComeFromTheCatalog(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"schemaRefresh":"12H","defaults":{"syncMode":"auto","noKeyStrategy":"truncate_reload"},"views":["public.*"],
		"tables":["public.*",{"name":"public.keyed","primaryKey":["ID"]}]}`,
		table("tracked", "id int", object{"changeTracking": true, "cdc": true}), table("keyed", "id int", object{"cdc": true, "primaryKey": nil}),
		table("heap", "id int", object{"cdc": true, "primaryKey": nil}), table("seen", "id int", object{"kind": "view"}))
	for name, mode := range map[string]string{"tracked": "ct", "keyed": "cdc", "heap": "full", "seen": "full"} {
		w.admin.exportOf(name).has("syncMode", mode)
	}
	holds(t, "the reason", w.admin.exportOf("heap").text("state/syncReason"), "no key")
	next := func() api.ClaimedRun {
		w.admin.post(ingest+"/run/for/Shop/Shop.public.tracked", nil)
		agent.claimsNothing()
		return agent.claim("ct")
	}
	first := next()
	equal(t, "the first run", first.Instruction.SyncMode, api.SyncFull)
	agent.report(first, "complete", object{"lastFilterValue": "41"}).is(200)
	second := next()
	equal(t, "the second run", []any{second.Instruction.SyncMode, second.Instruction.ChangePointer, second.Instruction.PrimaryKey}, []any{api.SyncCT, "41", []string{"id"}})
	agent.report(second, "fail", object{"error": "too old", "pointerExpired": true}).is(200)
	third := agent.claim("ct")
	equal(t, "the run after the pointer expired", []any{third.Instruction.SyncMode, third.FirstRun}, []any{api.SyncFull, true})

	agent.report(agent.claim("discover"), "complete").is(200)
	agent.post(ingest+"/claim/for/Shop", object{"supports": "discover"}).has("runs", "[]")
	w.pass(12 * time.Hour)
	equal(t, "the run after 12 hours", agent.claim("discover").Kind, api.KindDiscover)
}

func TestOverlapReadsEarlierAndNeverMovesBack(t *testing.T) {
	t.Parallel()
	for _, c := range [][5]string{
		{"number", "2.5", "9007199254740993", "id > 9007199254740990.5", "9007199254740992"},
		{"timestamp", "2h", "2026-08-12 01:00:00.1234567+02", "id >= '2026-08-11 23:00:00+02:00'", "2026-08-11T22:00:00Z"},
		{"timestamp", "60", "2026-08-12", "id >= '2026-08-11'", "2026-08-11 23:59:30"},
	} {
		w, agent := newShop(t, object{"filterType": c[0], "filterOverlap": c[1], "lastFilterValue": c[2]})
		w.admin.runNow()
		run := agent.claim("overlap", "timestamp")
		holds(t, "the SQL", run.Instruction.SQL, c[3])
		agent.report(run, "complete", object{"lastFilterValue": c[4]}).is(200)
		agent.post(ordersMark, object{"lastFilterValue": c[4]}).is(200).has("lastFilterValue", c[2])
	}
}

func TestSavesAreCheckedAgainstTheCatalog(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	masked := object{"masks": []object{{"column": "email", "algorithm": "hash", "keyed": false}}}
	w.admin.post(orders, dbExport(masked)).fails(422, "/inclColumns", "List the columns")
	agent.reports(table("orders", "id int, email text"))
	w.admin.post(orders, dbExport(object{"fromClause": "public.ordrs"})).fails(422, "/fromClause", "Did you mean public.orders?")
	w.admin.post(orders, dbExport(object{"filterColumn": "idd", "inclColumns": []string{"emial"}})).fails(422, "/filterColumn", "id?").fails(422, "/inclColumns/0", "email?")
	w.admin.post(orders, dbExport(masked, object{"inclColumns": []string{"email", "lower(email) AS e"}})).fails(422, "/inclColumns/1", "another name")
	w.admin.post(orders, dbExport(masked, object{"filterColumn": "email"})).fails(422, "/filterColumn", "watermark")
	w.admin.post(shopSelection, object{"tables": []any{"public.*", with(masked, object{"name": "public.ordrs"})}}).fails(422, "/tables/1/name", "public.orders?")
	w.admin.post(shopSelection, `{"defaults":{"scheduleCycle":"dayly"},"tables":["*.orders"]}`).fails(422, "/defaults/scheduleCycle", "daily").fails(422, "/tables/0/name", "only at the end")
	w.admin.post(orders, dbExport(masked)).is(200)
	w.admin.get(orders).has("inclColumns", "[id email]")
	agent.get(shopExports).has("", "[]")
	agent.reports(table("orders", "id int, mail text")).has("exports/held", 1)
}

func TestASelectionGoesThroughTheCommandLine(t *testing.T) {
	t.Parallel()
	w, _ := selecting(t, `{"tables":["public.a"],"defaults":{"scheduleCycle":"daily"}}`, table("a", "id int"), table("b", "id int"))
	directory := t.TempDir()
	ame := func(arguments ...string) string {
		return stdout(t, program("ame", []string{"AME_URL=" + w.server.URL, "AME_TOKEN=" + w.admin.token}, append(arguments, directory)...))
	}
	holds(t, "export", ame("export"), "2 files")
	ame("validate")
	holds(t, "apply", ame("apply", "--prune"), "Nothing to do")
	file := filepath.Join(directory, "Shop", "selection.json")
	check(t, os.WriteFile(file, []byte(strings.Replace(readFile(t, file), "public.a", "public.*", 1)), 0o600))
	holds(t, "diff", ame("diff"), "Shop.public.b")
	w.admin.exportOf("b").is(404)
	ame("apply")
	w.admin.exportOf("b").is(200)
}

func TestAMistypedMaskedEntryIsRefusedAfterManyOtherUnknownOnes(t *testing.T) {
	t.Parallel()
	w, _ := selecting(t, `{"tables":["public.*"]}`, table("orders", "id int, email text"))
	entries := []any{"public.*"}
	for i := range 25 {
		entries = append(entries, "public.later_"+strconv.Itoa(i))
	}
	mistyped := object{"name": "public.ordrs", "masks": []object{{"column": "email", "algorithm": "hash", "keyed": false}}}
	w.admin.post(shopSelection, object{"tables": append(entries, mistyped)}).fails(422, "/tables/26/name", "selects nothing")
}
