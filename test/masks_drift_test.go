package test

import (
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
)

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

func TestADetachedPartitionKeepsItsMasks(t *testing.T) {
	t.Parallel()
	partition := table("archive", "id int, email text, city text")
	w, agent := selecting(t, maskedByName, customers, with(partition, object{"parent": object{"schema": "public", "name": "customers"}}))
	w.admin.exportOf("archive").is(404)
	agent.reports(customers, partition)
	w.admin.exportOf("archive").masking("email")
}

func TestATableThatIsMadeAnewLeavesASuspect(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, maskedByName, customers)
	agent.reports(customers, with(customers, object{"name": "legacy"}), table("leads", "id int, email text"))
	w.admin.exportOf("legacy").isHeld(emailColumn)
	w.admin.exportOf("leads").masking()
}

func TestAnExportOfAViewIsHeldOnANewServerToo(t *testing.T) {
	t.Parallel()
	tables := []object{customers, table("contacts", "id int, address text", object{"kind": "view", "dependsOn": []object{{"schema": "public", "name": "customers"}}})}
	w, _ := cataloged(t, tables...)
	w.admin.post(shopExports+"/Masked", dailyExport("customers", "email")).is(201)
	w.admin.post(shopExports+"/View", with(dailyExport("contacts"), object{"inclColumns": []string{"address"}})).warns("", "View is held")
	directory := t.TempDir()
	stdout(t, w.admin.command("export", directory))
	stdout(t, w.admin.command("diff", "--exit-code", directory))

	rebuilt := newWorld(t, func(s *settings.Settings) { s.Keys = w.settings.Keys })
	stdout(t, rebuilt.admin.command("apply", directory))
	rebuilt.admin.get(shopExports + "/View").isHeld(emailColumn)
	rebuilt.as(api.RoleAgent).reports(tables...)
	rebuilt.admin.get(shopExports + "/View").isHeld(emailColumn)
}

func TestUnmaskDoesNotCoverAMaskedColumnThatTakesTheName(t *testing.T) {
	t.Parallel()
	w, agent := cataloged(t, customers)
	w.admin.post(shopExports+"/Masked", dailyExport("customers", "email", "city")).is(201)
	w.admin.post(shopExports+"/City?unmask=public.customers.city", with(dailyExport("customers"), object{"inclColumns": []string{"city"}})).is(201)
	agent.reports(table("customers", "id int, email text"))
	agent.reports(table("customers", "id int, city text"))
	w.admin.get(shopExports + "/City").isHeld("public.customers.city")
}
