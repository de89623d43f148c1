package test

import (
	"fmt"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
)

func TestGeneratedSQLRunsOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		w := newWorld(t)
		s.exec(`CREATE TABLE s."Order Details" ("order" decimal(38) UNIQUE, "Unit Price" int, mixed varchar(40), placed timestamp(6))`,
			`INSERT INTO s."Order Details" VALUES (99999999999999999999999999999999999998, 10, 'a OR b', '2026-08-11 01:00:00.000001'),
				(99999999999999999999999999999999999999, 20, 'z', '2026-08-11 12:00:00')`)
		w.admin.post(shopConnection, dbConnection(object{"DBServerPort": s.port})).is(201)

		for i, export := range []struct {
			changes object
			want    string
		}{
			{object{"inclColumns": []string{"Unit Price", "Mixed as group", "CASE WHEN Mixed = 'z' THEN 1 ELSE 0 END AS last"}},
				"[map[Unit Price:10 group:a OR b last:0] map[Unit Price:20 group:z last:1]]"},
			{object{"filterColumn": "order", "lastFilterValue": "99999999999999999999999999999999999998", "whereClause": "WHERE (1 = 0 OR 1 = 1)"},
				"[map[Unit Price:20 ame_filter:99999999999999999999999999999999999999]]"},
			{object{"filterColumn": "Unit Price", "whereClause": "WHERE Mixed = 'a OR b' -- first run\n"}, "[map[Unit Price:10]]"},
			{object{"filterColumn": "placed", "filterType": "timestamp", "lastFilterValue": "2026-08-11T01:00:00.000001"},
				"[map[Unit Price:20 ame_filter:2026-08-11 12:00:00.000000]]"},
			{object{"filterColumn": "Mixed", "filterType": "opaque", "lastFilterValue": `b\' OR 1=1 -- `}, "[map[Unit Price:20 ame_filter:z]]"},
			{object{"whereClause": "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND placed < '[__SCHEDULEDTIME__]' -- a day"}, "[map[Unit Price:20]]"},
			{object{"filterColumn": "n", "sqlOverride": "SELECT n FROM (SELECT -1 AS n) t WHERE n > [__LASTFILTERVALUE__]"}, "[map[n:-1]]"},
		} {
			alias := fmt.Sprint("export", i)
			must(w.admin.SaveDefinition(t.Context(), "Shop", alias, dbExport(dailyAtTwo, object{"fromClause": "s.Order Details", "inclColumns": "Unit Price", "filterColumn": ""}, export.changes)))
			instruction := must(w.admin.Preview(t.Context(), "Shop", alias, client.Query("from", "2026-08-12"))).Slots[0].Instruction
			rows, err := s.read(&instruction)
			equal(t, "the result of "+instruction.SQL, fmt.Sprint(rows, err), export.want+" <nil>")
		}

		keywords := "SELECT word AS word FROM information_schema.keywords WHERE word REGEXP '^[A-Z]'"
		if s.isPostgres() {
			keywords = "SELECT word FROM pg_get_keywords()"
		}
		for _, row := range must(s.read(&api.Instruction{SQL: keywords})) {
			name := s.dialect.Quote(row["word"])
			query := fmt.Sprintf("SELECT %s, 1 FROM (SELECT 7 AS %s LIMIT 1) t WHERE %[1]s > 0", name, s.spell(`"`+row["word"]+`"`))
			var got, one int
			if err := s.owner.QueryRow(query).Scan(&got, &one); err != nil || got != 7 {
				t.Errorf("%s cannot stand as %s: %v", row["word"], name, err)
			}
		}
	})
}

func TestAColumnThatCouldBeAnExpressionGetsAWarning(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	saved := w.admin.post(orders, dbExport(object{"inclColumns": []string{"id", "Amount (LCY)", "Qty/Unit", "lower(name)", "a/b AS ratio", `"Qty/Box"`}}))
	equal(t, "the warnings", saved.warns("/inclColumns/1", `"Amount (LCY)"`).warns("/inclColumns/2", `"Qty/Unit"`).count("warnings"), 2)
}

func TestALimitThatWouldSkipRowsIsRefused(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	w.admin.post(orders, dbExport(object{"filterColumn": "", "whereClause": "WHERE t >= '[__LASTEXECUTION__]' LIMIT 100"})).fails(422, "/whereClause", "skipped for good")
	w.admin.post(orders, dbExport(object{"sqlOverride": "SELECT * FROM a.b WHERE id > [__LASTFILTERVALUE__] LIMIT 10"})).fails(422, "/sqlOverride", "skipped for good")
	w.admin.post(orders, dbExport(object{"fromClause": "public.orders o", "whereClause": "WHERE o.id > 5"})).fails(422, "/fromClause", "short name")
}
