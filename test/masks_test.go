package test

import (
	"fmt"
	"os/exec"
	"strings"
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

// driftPath gives where to resolve the first open drift of a kind.
func (u *user) driftPath(kind api.DriftKind) string {
	u.t.Helper()
	for _, drift := range must(u.Drift(u.t.Context(), "Shop")).Items {
		if drift.Kind == kind {
			return ingest + "/drift/" + drift.ID + "/resolve"
		}
	}
	u.t.Fatalf("no %s is open: %s", kind, u.get(shopDrift).body)
	return ""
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
	w.admin.exportOf("customers").masking()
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
	w.admin.post(shopExports+"/Second", with(dailyExport("customers"), object{"inclColumns": []string{"id", "city"}})).is(201)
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

func TestAColumnThatMayBeAMaskedOneRenamedIsHeld(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		after   string
		kind    api.DriftKind
		suspect string
	}{
		"a new one takes its name": {"id int, email_old text, city text, email text", api.ColumnAdded, "email_old"},
		"it has gone":              {"id int, email_address text, city text", api.ColumnRemoved, "email_address"},
	} {
		t.Run(name, func(t *testing.T) {
			held := func() (*world, string) {
				w, agent := selecting(t, maskedByName, customers)
				agent.reports(table("customers", c.after)).has("exports/held", 1)
				return w, w.admin.driftPath(c.kind)
			}
			w, drift := held()
			w.admin.post(drift, object{"action": "accept"}).fails(409, "/action", "public.customers."+c.suspect, "?unmask=")
			w.admin.post(shopExports+"/Other", with(dailyExport("customers"), object{"inclColumns": []string{c.suspect}})).is(409)
			w.admin.post(drift, object{"action": "mask"}).is(200).has("held", 0)
			holds(t, "the masks", w.admin.exportOf("customers").has("state/held", nil).text("masks"), c.suspect)

			w, drift = held()
			w.admin.post(drift+"?unmask=public.customers."+c.suspect, object{"action": "accept"}).is(200).has("held", 0)
			lacks(t, "the masks", w.admin.exportOf("customers").text("masks"), c.suspect)
			w.admin.get("/api/v3/audit?action=column.unmasked").has("items/0/detail/column", "public.customers."+c.suspect)
		})
	}
}

func TestAColumnThatCannotBeAMaskedOneFlows(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, maskedByName, customers)
	agent.reports(table("customers", "id int, email text, city text, country text"))
	holds(t, "the columns", w.admin.exportOf("customers").masking("email").text("inclColumns"), "country")
}

func TestDecisionsOnDriftGoAlongToANewServer(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, maskedByName, table("customers", "id int, Email text"), table("pets", "id int"))
	renamed := []object{table("customers", "id int, EmailAddress text"), table("animals", "id int")}
	agent.reports(renamed...)
	for _, drift := range must(w.admin.Drift(t.Context(), "Shop")).Items {
		holds(t, "the list", stdout(t, w.admin.command("drift", "Shop")), drift.ID, drift.Message)
		to := map[api.DriftKind]string{api.ColumnRemoved: "EmailAddress", api.TableRemoved: "animals"}[drift.Kind]
		stdout(t, w.admin.command("drift", "map", "Shop", drift.ID, "--to", to))
	}
	directory := t.TempDir()
	stdout(t, w.admin.command("export", directory))
	holds(t, "the selection's file", readFile(t, directory, "Shop", "selection.json"), "EmailAddress", "public.animals")
	stdout(t, w.admin.command("diff", directory))

	rebuilt := newWorld(t, func(s *settings.Settings) { s.Keys = w.settings.Keys })
	stdout(t, rebuilt.admin.command("apply", directory))
	rebuilt.as(api.RoleAgent).reports(renamed...).has("exports/held", 0)
	for _, server := range []*world{w, rebuilt} {
		server.admin.exportOf("customers").masking("EmailAddress")
		holds(t, "the table", server.admin.exportOf("pets").text("fromClause"), "animals")
	}
}

func TestDriftIsResolvedInBulkAllOrNone(t *testing.T) {
	t.Parallel()
	const selection = `{"defaults":{"schemaPolicy":"lock"},"tables":["public.*",{"name":"public.customers","masks":[{"column":"email","algorithm":"redact"}]}]}`
	w, agent := selecting(t, selection, customers, table("a", "id int"), table("b", "id int"))
	agent.reports(table("customers", "id int, mail text, city text"), table("a", "id int, more text"), table("b", "id int, more text")).has("exports/held", 3)
	refused(t, w.admin.command("drift", "accept", "Shop", "--all"), "--unmask")
	w.admin.exportOf("a").isHeld("more")
	holds(t, "the answer", stdout(t, w.admin.command("drift", "mask", "Shop", "--table", "public.cust*")), "2 still held")
	holds(t, "the answer", stdout(t, w.admin.command("drift", "accept", "Shop", "--kind", "columnAdded")), "2 drifts", "0 still held")
	w.admin.exportOf("customers").masking("mail")
}

func TestAViewOverAMaskedTableIsHeldUntilReviewed(t *testing.T) {
	t.Parallel()
	view := func(columns string) object {
		return table("contacts", columns, object{"kind": "view", "dependsOn": []object{{"schema": "public", "name": "customers"}}})
	}
	selection := strings.Replace(maskedByName, `{"tables"`, `{"views":["public.*"],"tables"`, 1)
	w, agent := selecting(t, selection, customers, view("id int, email text"))
	w.admin.exportOf("contacts").isHeld(emailColumn)
	w.admin.resolves(api.ViewOverMasks, object{"action": "accept"})
	w.admin.exportOf("contacts").masking("email")
	agent.reports(customers, view("id int, email text, address text"))
	w.admin.exportOf("contacts").isHeld(emailColumn)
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

	holds(t, "the refusal of no key", w.admin.post(shopConnection, dbConnection()).is(409).body, "maskKey")
	holds(t, "the refusal of another", w.admin.post(shopConnection, with(dbConnection(), object{"maskKey": shopMaskKey + "2"})).is(409).body, "watermark=")
	w.holdsNo(shopMaskKey)
}

func TestAFieldOfAnAPIIsProtectedAtItsRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, object{"Type": "API", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}).is(201)
	reading := func(path string, changes ...object) object {
		return with(object{"apiPath": path, "suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "daily"}, changes...)
	}
	masked := object{"masks": redacted("email")}
	w.admin.post(shopExports+"/Users", reading("/users", masked)).is(201)
	equal(t, "the masks", len(must(w.admin.Preview(t.Context(), "Shop", "Users")).Slots[0].Instruction.Masks), 1)
	w.admin.post(shopExports+"/Again", reading("/users/?active=1")).fails(409, "/masks", "?unmask=Users.email")
	w.admin.post(shopExports+"/Again", reading("/teams")).is(201)
}

func TestMasksOfAnEarlierReleaseProtectTheirColumns(t *testing.T) {
	t.Parallel()
	w, recorded := openRelease(t, "0.4.0", releasedSchemas["0.4.0"])
	const exports = ingest + "/definition/for/Hr/"
	for _, alias := range []string{"Clear", "Hr.hr.people"} {
		w.admin.get(exports+alias).isHeld("hr.people.email", "?unmask=hr.people.email")
	}
	w.admin.get(exports + "Hr.hr.p_named").isHeld("hr.p_named.email")
	w.admin.get(exports + "Hr.hr.p_mapped").masking("mail")
	holds(t, "the selection", w.admin.get(ingest+"/selection/for/Hr").text("decisions"), "hr.p_mapped", "hr.p_new")

	// A plain hash stays one, and an agent of that release is still given it.
	w.admin.post(exports+"Masked", w.admin.get(exports+"Masked").masking("email").has("masks/0/keyed", false).body).has("result", "unchanged")
	w.admin.post(ingest+"/run/for/Hr/Masked", nil).is(201)
	runs := must(newUser(t, w.server.URL, recorded.Agent).Claim(t.Context(), "Hr", api.Claim{Supports: []string{"masks"}}))
	equal(t, "the mask", runs[0].Instruction.Masks, []api.Mask{{Column: "email", Algorithm: "hash", Keyed: new(false)}})

	w.admin.post(exports+"Clear?unmask=hr.people.email", w.admin.get(exports+"Clear").body).is(200)
	w.admin.get(exports + "Clear").masking()
	w.admin.post(ingest+"/selection/for/Hr", w.admin.get(ingest+"/selection/for/Hr").body).is(200)
	w.admin.get(exports + "Hr.hr.people").masking("email")
	w.admin.get(exports + "Hr.hr.p_named").masking("email")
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
