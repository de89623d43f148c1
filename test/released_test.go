package test

import (
	"database/sql"
	"regexp"
	"testing"

	"github.com/pressly/goose/v3"

	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
	"example.com/ame/migrations"

	_ "github.com/jackc/pgx/v5/stdlib"
)

func TestADatabaseOfTheFirstReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	dump := readFile(t, "released/0.1.0.sql")
	noted := func(name string) string {
		return regexp.MustCompile(`-- ` + name + `: (.*)`).FindStringSubmatch(dump)[1]
	}
	w := newWorld(t, func(s *settings.Settings) {
		db := must(sql.Open("pgx", s.DatabaseURL))
		defer db.Close()
		must(must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("schema_versions"))).UpTo(t.Context(), 3))
		testdb.Exec(t, s.DatabaseURL, dump)
		s.Keys, s.RunRetention = noted("key"), 100*365*day
	})
	agent := newUser(t, w.server.URL, noted("agent"))
	agent.get(shopConnection+"/decrypted").is(200).has("DB/DBUsrPwd", shopPassword)
	agent.get(ingest+"/definition/for/Desk/Desk.Tickets").is(200).has("filterCondition/api_key", "marker-parameter")
	w.admin.get(ordersMark+"/history").is(200).has("items/0/lastFilterValue", 42)
	w.admin.get(shopExports+"/Shop.Deleted/history").is(200).has("items/0/action", "deleted")
	w.admin.get(shopExports+"/Shop.crm.people").is(200).has("masks/0/column", "email")
	w.admin.get(ingest+"/run?status=succeeded").is(200).has("items/0/rows", 7)
	w.admin.get("/api/v3/key").is(200).has("items/0/secrets", 2)
	w.admin.get(ingest+"/status").is(200).has("totals", object{"onTime": 1, "paused": 1, "unscheduled": 2})
	for list, first := range map[string]string{ingest + "/status": "exports/0", ingest + "/run": "items/0", "/api/v3/audit": "items/0"} {
		w.admin.get(list+"?alias=shop.orders").is(200).has(first+"/alias", "Shop.Orders")
	}
	agent.post(ingest+"/claim/for/Shop", nil).is(200).has("runs/0/instruction/sql", "SELECT * FROM public.orders WHERE id > 42")
}

func TestAStoredSelectionThatIsNowRefusedLosesNoFilter(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"whereClause":"WHERE id IN (SELECT id FROM remote('PLACE'))"}}`, table("a", "id int"))
	testdb.Exec(t, w.settings.DatabaseURL, `
		UPDATE selections SET document = replace(document, 'PLACE', 'host=h password=old');
		UPDATE definitions SET document = replace(document, 'PLACE', 'host=h password=old');
		UPDATE systems SET config_stamp = config_stamp + 1`)
	for _, tables := range [][]object{{table("a", "id int")}, {table("a", "id int, more text"), table("b", "id int")}} {
		agent.reports(tables...).has("exports/held", 1).warns("", "in the clear")
		holds(t, "the filter", w.admin.exportOf("a").text("whereClause"), "password=old")
		w.admin.exportOf("b").is(404)
	}
	w.admin.post(shopSelection, w.admin.get(shopSelection).body).fails(422, "/defaults/whereClause", "in the clear")
}
