package test

import (
	"fmt"
	"os/exec"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/server/settings"
)

const (
	shopMasks    = ingest + "/mask/for/Shop"
	shopMaskKey  = "marker-mask-key-0123456789abcdefghij"
	emailColumn  = "public.customers.email"
	unmaskEmail  = "?unmask=" + emailColumn
	maskedByName = `{"tables":["public.*",{"name":"public.customers","masks":[{"column":"email","algorithm":"redact"}]}]}`
)

var customers = table("customers", "id int, email text, city text")

// command prepares the command line for a user.
func (u *user) command(arguments ...string) *exec.Cmd {
	return program("ame", []string{"AME_URL=" + u.url, "AME_TOKEN=" + u.token}, arguments...)
}

// cataloged is a world whose system has some tables, and nothing that reads them.
func cataloged(t *testing.T, tables ...object) (*world, *user) {
	w := newWorld(t)
	w.admin.post(shopConnection, dbConnection()).is(201)
	agent := w.as(api.RoleAgent)
	agent.reports(tables...)
	return w, agent
}

// masking wants a definition that is not held, and masks just these columns.
func (a *answer) masking(columns ...string) *answer {
	a.t.Helper()
	var masked []string
	for i := range a.is(200).has("state/held", nil).count("masks") {
		masked = append(masked, a.text(fmt.Sprint("masks/", i, "/column")))
	}
	equal(a.t, "what "+a.request+" masks", masked, columns)
	return a
}

func (a *answer) isHeld(words ...string) *answer {
	a.t.Helper()
	if a.is(200).at("state/held") == nil {
		a.t.Fatalf("%s is not held: %s", a.request, a.body)
	}
	holds(a.t, "the hold", a.text("state/held"), words...)
	return a
}

func TestANamedEntryInheritsTheMasksOfAWildcard(t *testing.T) {
	t.Parallel()
	const wildcard = `{"name":"public.*","masks":[{"column":"email","algorithm":"redact"}]}`
	w, _ := selecting(t, `{"tables":[`+wildcard+`]}`, customers)
	w.admin.post(shopSelection, `{"tables":[`+wildcard+`,{"name":"public.customers","scheduleCycle":"hourly"}]}`).is(200)
	w.admin.exportOf("customers").masking("email").has("scheduleCycle", "hourly")

	w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(409).has("errors/0/code", api.CodeProtected)
	leftOut := `{"tables":[` + wildcard + `,{"name":"public.customers","unmasked":["email"]}]}`
	holds(t, "the refusal", w.admin.post(shopSelection, leftOut).is(409).body, unmaskEmail)
	w.admin.post(shopSelection+unmaskEmail, leftOut).is(200)
	w.admin.post(shopSelection, leftOut).has("result", "unchanged")
	w.admin.exportOf("customers").masking()
	w.admin.get(shopMasks).has("items/0/exports/0/landing", "clear")
	w.admin.post(shopExports+"/Other", dailyExport("customers")).is(409)
}

func TestASecondExportOfATableIsMaskedOrRefused(t *testing.T) {
	t.Parallel()
	w, _ := cataloged(t, customers, table("orders", "id int, email text"))
	w.admin.post(shopExports+"/First", dailyExport("customers", "email")).is(201)
	w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(201)
	w.admin.exportOf("customers").masking("email")
	w.admin.exportOf("orders").masking()

	for pointer, changes := range map[string]object{
		"/inclColumns/0": {"inclColumns": []string{"lower(EMAIL) AS contact"}},
		"/inclColumns/1": {"fromClause": "public.orders", "whereClause": "JOIN customers c USING (id)", "inclColumns": []string{"orders.id", "to_jsonb(c) AS whole"}},
		"/sqlOverride":   {"sqlOverride": `WITH c AS (SELECT * FROM "public"."customers") SELECT * FROM c`},
		"/filterColumn":  {"inclColumns": []string{"id"}, "filterColumn": "email"},
	} {
		w.admin.post(shopExports+"/Second", with(dailyExport("customers"), changes)).fails(409, pointer, emailColumn, unmaskEmail)
	}
	overriding := func(sql string) object { return with(dailyExport("orders"), object{"sqlOverride": sql}) }
	w.admin.post(shopExports+"/Second", overriding("SELECT email FROM public.customers_2027")).fails(422, "/sqlOverride", "discover again")
	w.admin.post(shopExports+"/Second", overriding("SELECT c.id, r.n FROM public.customers c, public.ranks(1) r, pg_catalog.pg_class")).is(201)
}

func TestANewMaskHoldsTheExportsThatExposeItsColumn(t *testing.T) {
	t.Parallel()
	w, agent := cataloged(t, customers)
	exposing := shopExports + "/Clear"
	w.admin.post(exposing, dailyExport("customers")).is(201)
	w.admin.post(ingest+"/run/for/Shop/Clear", nil).is(201)
	w.admin.post(shopExports+"/Masked?dryRun=true", dailyExport("customers", "email")).warns("", "Clear is held")
	w.admin.get(exposing).masking()

	w.admin.post(shopExports+"/Masked", dailyExport("customers", "email")).warns("", "Clear is held")
	w.admin.on(w.replica()).get(exposing).isHeld(emailColumn, "Mask it", unmaskEmail)
	agent.get(exposing).is(404)
	agent.claimsNothing()
	viewer := w.as(api.RoleViewer)
	viewer.get(shopMasks).has("items/0/name", emailColumn).has("items/0/algorithm", "redact").
		has("items/0/exports", []object{{"alias": "Clear", "landing": "held"}, {"alias": "Masked", "landing": "masked"}})
	holds(t, "the list", stdout(t, viewer.command("masks", "Shop")), emailColumn, "redact", "Clear (held), Masked")

	w.admin.post(exposing+unmaskEmail, dailyExport("customers")).is(200)
	equal(t, "the run that waited", agent.claim().Alias, "Clear")
	w.admin.get("/api/v3/audit?action=column.unmasked").has("items/0/alias", "Clear").has("items/0/detail/column", emailColumn)
	w.admin.post(exposing+"/rename", object{"to": "Renamed"}).is(200)
	w.admin.post(shopExports+"/Renamed", with(dailyExport("customers"), object{"maxAttempts": 2})).is(200)
	w.admin.post(shopExports+"/Third", dailyExport("customers")).is(409)
}

func TestNoTakeoverOrRollbackDropsAMask(t *testing.T) {
	t.Parallel()
	w, _ := selecting(t, maskedByName, customers, table("leads", "id int, email text"))
	w.admin.post(shopExports+"/Shop.public.customers", dailyExport("customers")).is(409).has("errors/0/code", api.CodeProtected)
	w.admin.exportOf("customers").masking("email").has("state/selected", true)

	leads := shopExports + "/Leads"
	w.admin.post(shopSelection, `{"tables":[{"name":"public.customers","masks":[{"column":"email","algorithm":"redact"}]}]}`).is(200)
	w.admin.post(leads, dailyExport("leads")).is(201)
	w.admin.post(leads, dailyExport("leads", "email")).is(200)
	refused(t, w.admin.command("rollback", "Shop", "Leads", "--revision", "1"), "--unmask public.leads.email")
	w.admin.delete(leads).is(204)
	w.admin.post(leads+"/rollback", object{"revision": 1}).is(409)
	stdout(t, w.admin.command("rollback", "Shop", "Leads", "--revision", "1", "--unmask", "public.leads.email"))
	w.admin.get(leads).masking()
	w.admin.get(shopMasks).has("items/0/name", emailColumn).has("items/1", nil)
}

func TestMaskingATableThatWasTakenOverNamesItsExport(t *testing.T) {
	t.Parallel()
	w, _ := selecting(t, `{"tables":["public.*"]}`, customers)
	w.admin.post(shopExports+"/Shop.public.customers", dailyExport("customers")).is(200)
	w.admin.post(shopSelection, maskedByName).warns("", "Shop.public.customers is held", emailColumn)
	w.admin.exportOf("customers").isHeld(emailColumn)
}

func TestAProtectionOutlivesItsExportUntilItIsEnded(t *testing.T) {
	t.Parallel()
	w, _ := cataloged(t, customers)
	w.admin.post(shopExports+"/Masked", dailyExport("customers", "email")).is(201)
	refused(t, w.admin.command("unmask", "Shop", emailColumn), "still masks")
	w.admin.delete(shopExports + "/Masked").is(204)
	w.admin.post(shopExports+"/Clear", dailyExport("customers")).is(409)

	directory := t.TempDir()
	stdout(t, w.admin.command("export", directory))
	rebuilt := newWorld(t, func(s *settings.Settings) { s.Keys = w.settings.Keys })
	stdout(t, rebuilt.admin.command("apply", directory))
	rebuilt.admin.post(shopExports+"/Clear", dailyExport("customers")).is(409)

	refused(t, w.admin.command("unmask", "Shop", "public.customers.emial"), emailColumn)
	holds(t, "the answer", stdout(t, w.admin.command("unmask", "Shop", emailColumn)), "no longer protected")
	w.admin.post(shopExports+"/Clear", dailyExport("customers")).is(201)
}

func TestASystemsOwnDocumentProtectsAColumn(t *testing.T) {
	t.Parallel()
	w, _ := cataloged(t, customers)
	protect := func(column string) *answer {
		return w.admin.post("/api/v3/ingest/system/Shop", object{"masks": []object{{"tables": "public.customers", "column": column, "algorithm": "redact"}}}).is(200)
	}
	protect("emial").warns("/masks", "protects nothing", "email")
	protect("email").has("warnings", "[]")
	w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(201)
	w.admin.exportOf("customers").masking("email")
}

func TestAMaskForAColumnThatIsNotSelectedGoesAlongToANewServer(t *testing.T) {
	t.Parallel()
	w, _ := cataloged(t, customers)
	export := with(dailyExport("customers", "email"), object{"inclColumns": []string{"id"}})
	w.admin.post(orders, export).is(201)
	w.admin.post(orders, export).has("result", "unchanged")
	w.admin.post(orders, w.admin.get(orders).body).has("result", "unchanged")
	rebuilt, _ := newShop(t)
	rebuilt.admin.post(orders, w.admin.get(orders).body).is(200)
	rebuilt.admin.get(shopMasks).has("items/0/name", emailColumn)
}

func TestAMaskForManyTablesAppliesWhereItsColumnIs(t *testing.T) {
	t.Parallel()
	var tables []object
	for i := range 36 {
		tables = append(tables, table(fmt.Sprint("t", i), []string{"id int, email text", "id int"}[min(i/4, 1)]))
	}
	w, _ := cataloged(t, tables...)
	selection := func(fields string) string {
		return `{"tables":["public.*"],"defaults":{"masks":[{"algorithm":"redact",` + fields + `}]}}`
	}
	w.admin.post(shopSelection, selection(`"column":"emial"`)).fails(422, "/defaults/masks/0/column", "email")
	w.admin.post(shopSelection+"?dryRun=true", selection(`"column":"email","ifPresent":false`)).has("exports/held", 32)
	w.admin.post(shopSelection, selection(`"column":"email"`)).has("exports/created", 36).has("exports/held", 0)
	equal(t, "the protected columns", w.admin.get(shopMasks).count("items"), 4)
}

func TestNothingSlipsPastAMaskOrAnExclusion(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	wholeRow := object{"inclColumns": []string{"email", "row_to_json(t) AS whole"}}
	w.admin.post(shopExports+"/Row", with(dailyExport("customers", "email"), wholeRow)).fails(422, "/inclColumns/1", "whole row")
	excluding := with(dailyExport("customers"), object{"exclColumns": []string{"city"}})
	w.admin.post(shopExports+"/Less", excluding).fails(422, "/inclColumns", "List the columns")
	agent.reports(customers)
	w.admin.post(shopExports+"/Less", excluding).is(201)
	lacks(t, "the SQL", must(w.admin.Preview(t.Context(), "Shop", "Less")).Slots[0].Instruction.SQL, "*", "city")
}

func TestAHashIsKeyedAndChangingThatNeedsAChoice(t *testing.T) {
	t.Parallel()
	w, agent := cataloged(t, customers)
	hashing := func(mask object) object {
		return with(dailyExport("customers"), object{"scheduleCycle": "never", "masks": []object{with(object{"column": "email", "algorithm": "hash"}, mask)}})
	}
	w.admin.post(orders, hashing(nil)).fails(422, "/masks/0/algorithm", "maskKey", `"keyed": false`)
	w.admin.post(orders, hashing(object{"keyed": false})).is(201)
	w.admin.runNow()
	agent.report(agent.claim("masks"), "complete").is(200)

	w.admin.post(shopConnection, with(dbConnection(), object{"maskKey": "short"})).warns("/maskKey", "guessed")
	w.admin.post(shopConnection, with(dbConnection(), object{"maskKey": shopMaskKey})).is(200)
	holds(t, "the refusal", w.admin.post(orders, hashing(nil)).is(409).body, "watermark=", "join")
	must(w.admin.SaveDefinition(t.Context(), "Shop", "Shop.Orders", hashing(nil), client.Query("watermark", "keep")))
	w.admin.runNow()
	agent.post(ingest+"/claim/for/Shop", object{"supports": []string{"masks"}}).has("runs", "[]")
	equal(t, "keyed", agent.claim("masks", "keyedMasks").Instruction.Masks[0].IsKeyed(), true)

	w.admin.post(shopConnection+"/rollback", object{"revision": 1}).is(200)
	agent.get(shopConnection+"/decrypted").has("maskKey", shopMaskKey)
	holds(t, "the refusal of no key", w.admin.post(shopConnection, dbConnection()).is(409).body, "maskKey")
	holds(t, "the refusal of another", w.admin.post(shopConnection, with(dbConnection(), object{"maskKey": shopMaskKey + "2"})).is(409).body, "watermark=")
	w.holdsNo(shopMaskKey)
}

func TestAFieldOfAnAPIIsProtectedAtItsRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, restConnection()).is(201)
	reading := func(path string, changes ...object) object {
		return with(object{"apiPath": path, "suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "daily"}, changes...)
	}
	masked := object{"masks": redacted("email")}
	w.admin.post(shopExports+"/Users", reading("/users", masked)).is(201)
	equal(t, "the masks", len(must(w.admin.Preview(t.Context(), "Shop", "Users")).Slots[0].Instruction.Masks), 1)
	w.admin.post(shopExports+"/Again", reading("/users/?active=1")).fails(409, "/masks", "?unmask=Users.email")
	w.admin.post(shopExports+"/Again", reading("/teams")).is(201)
}

func TestAFieldOfAnAPIIsProtectedWhereverTheRecordsStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, restConnection()).is(201)
	reading := func(recordsPath string, masks any) object {
		return object{"apiPath": "/users", "recordsPath": recordsPath, "masks": masks, "suffix": "[__SCHEDULEDTIME__]"}
	}
	w.admin.post(shopExports+"/Users", reading("result.items", redacted("email"))).is(201)

	const unmask = "?unmask=Users.result.items.email"
	mayLack := []object{{"column": "email", "algorithm": "redact", "ifPresent": true}}
	w.admin.post(shopExports+"/Again", reading("", mayLack)).fails(409, "/masks", unmask)
	w.admin.post(shopExports+"/Again", reading("result", mayLack)).fails(409, "/masks", unmask)
	w.admin.post(shopExports+"/Again", reading("result.items", nil)).fails(409, "/masks", unmask)
	w.admin.post(shopExports+"/Again", reading("result.items.email", mayLack)).fails(409, "/recordsPath", unmask)
	w.admin.post(shopExports+"/Again", reading("", redacted("result.items.email"))).is(201)
	w.admin.post(shopExports+"/Again", reading("result.items", redacted("email"))).is(200)
	// A slip in the path can be mended.
	w.admin.post(shopExports+"/Users", reading("result.rows", redacted("email"))).is(200)
}

func TestAFieldOfAQueueIsProtectedInEachExport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	queue := object{"queue_type": "SQS", "queue_name": "events", "region": "eu-north-1"}
	w.admin.post(shopConnection, object{"Type": "CUSTOM", "auth": "identity", "CUSTOM": object{"CustomConnectionProperties": queue}}).is(201)
	draining := object{"suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "never", "outputFormat": "json"}
	w.admin.post(orders, with(draining, object{"masks": redacted("customer.email")})).is(201)
	holds(t, "the refusal", w.admin.post(shopExports+"/Again", draining).is(409).body, "?unmask=Shop.Orders.customer.email")
	w.admin.runNow()
	agent := w.as(api.RoleAgent)
	agent.claimsNothing()
	equal(t, "the masked field", agent.claim("masks").Instruction.Masks[0].Column, "customer.email")
}
