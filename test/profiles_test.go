package test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/ame/api"
)

const ordersRuns = runs + "/for/Shop/Shop.Orders"

var profiling = object{"kind": "profile"}

// exampleAgent has the SQL example read a source as its reader, and gives the landing directory.
func (s *sourceDB) exampleAgent(w *world, flags ...string) (landing string) {
	w.admin.post(shopConnection, s.connection).is(201)
	landing = w.t.TempDir()
	postgresAgent(w.t, w.server.URL, w.as(api.RoleAgent).token, landing, flags...)
	return landing
}

// describeProfile gives a profile's figures, with - for one that it lacks, and then the codes of its findings.
func describeProfile(profile *api.Profile) string {
	words := []string{fmt.Sprint(profile.Rows)}
	for _, count := range []*int64{profile.DistinctKeys, profile.NullKeys, profile.NullFilters} {
		words = append(words, strings.Replace(jsonText(count), "null", "-", 1))
	}
	words = append(words, profile.Lowest+".."+profile.Highest)
	for _, finding := range profile.Findings {
		words = append(words, finding.Code)
	}
	return strings.Join(words, " ")
}

func TestProfilesOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.t (id bigint, line int, "order" int, day date)`, `CREATE TABLE s.nothing (id int)`,
			insert(`(1, 1, 5, '2026-08-10'), (1, 2, NULL, NULL), (9007199254740993, 1, 7, '2026-08-12'), (NULL, 1, 8, '2026-08-11')`))
		w := newWorld(t)
		s.exampleAgent(w)
		for name, c := range map[string]struct {
			export object
			want   string
		}{
			"a key that repeats":   {object{"primaryKey": "id"}, "4 2 1 1 1..9007199254740993 key_not_unique key_null"},
			"two columns as key":   {object{"primaryKey": []string{"id", "line"}, "whereClause": "WHERE id > 0"}, "3 3 0 0 1..9007199254740993"},
			"no key and no filter": {object{"filterColumn": ""}, "4 - - - .."},
			"a reserved word":      {object{"primaryKey": "order", "filterColumn": "order", "lastFilterValue": 8}, "4 3 1 1 5..8 key_null"},
			"a watermark above":    {at("9007199254740994"), "4 - - 1 1..9007199254740993 watermark_ahead"},
			"a later day":          {object{"filterColumn": "day", "filterType": "timestamp", "lastFilterValue": "2026-08-13"}, "4 - - 1 2026-08-10..2026-08-12 watermark_ahead"},
			"an emptied table":     {object{"fromClause": "s.nothing", "primaryKey": "id", "lastFilterValue": 3}, "0 0 0 0 .. watermark_ahead"},
			"an expression":        {object{"filterColumn": "line * 2"}, "4 - - 0 2..4"},
			"an override":          {object{"sqlOverride": "SELECT id FROM s.t WHERE line = 1 AND id > [__LASTFILTERVALUE__];", "lastFilterValue": 5}, "3 - - 1 1..9007199254740993"},
		} {
			alias := strings.ReplaceAll(name, " ", "_")
			w.admin.post(shopExports+"/"+alias, dbExport(object{"fromClause": "s.t"}, c.export)).is(201)
			run := w.admin.finished(w.admin.post(runs+"/for/Shop/"+alias, profiling).is(201).text("id"))
			if run.Profile == nil {
				t.Fatalf("%s: %+v", name, run.Attempts)
			}
			equal(t, "the profile of "+name, describeProfile(run.Profile), c.want)
		}
		delivery, _ := w.admin.lastDelivery()
		equal(t, "the run of any delivery", delivery.Run, "")

		holds(t, "the output", stdout(t, w.admin.command("profile", "Shop", "two_columns_as_key")), "distinct keys  3", "id, line")
		refused(t, w.admin.command("profile", "Shop", "a_key_that_repeats"), "not unique", "a merge would lose 1")
		holds(t, "the dry run", stdout(t, w.admin.command("profile", "Shop", "an_expression", "--dry-run")), "MAX(")
	})
}

func TestAProfileGoesOnlyToAnAgentThatCanAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"primaryKey": "id"})
	id := w.admin.post(ordersRuns, profiling).is(201).text("id")
	w.admin.post(ordersRuns, profiling).has("id", id)
	agent.post(ordersRuns, profiling).is(403)
	w.admin.post(ordersRuns, with(profiling, object{"full": true})).is(422)
	refused(t, w.admin.command("profile", "Shop", "Shop.Orders", "--timeout", "1s"), "No agent of Shop", "has not ended")
	w.admin.runNow()
	agent.report(agent.claim(), "complete", at(7)).is(200)

	run := agent.claim("profile")
	equal(t, "the run", run.ID, id)
	agent.report(run, "complete").fails(422, "/profile", "one row")
	agent.report(run, "complete", object{"profile": object{"rows": 1, "distinctKeys": 2, "nullKeys": 0}}).
		fails(422, "/profile/distinctKeys", "more than rows").fails(422, "/profile/nullFilters", "required")
	figures := object{"rows": "7", "distinctKeys": 7, "nullKeys": 0, "nullFilters": 0, "lowest": 1, "highest": 7}
	agent.report(run, "complete", at(99), object{"profile": figures}).is(200).has("profile/findings", "[]").has("profile/watermark", 7)
	w.admin.get(ordersMark).has("lastFilterValue", 7)
}

func TestWhatCannotBeProfiledSaysWhy(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"primaryKey": "id", "sqlOverride": "SELECT * FROM public.orders WHERE id > [__LASTFILTERVALUE__] ORDER BY id LIMIT 9"})
	holds(t, "the refusal", w.admin.post(ordersRuns, profiling).is(409).body, "has a limit")

	// Its lowest and highest would be two values of a column that is masked by the time that it runs.
	w.admin.post(shopExports+"/Pay", dbExport(object{"fromClause": "public.staff", "filterColumn": "salary"})).is(201)
	id := w.admin.post(runs+"/for/Shop/Pay", profiling).is(201).text("id")
	w.admin.post(shopExports+"/Staff", dbExport(object{"fromClause": "public.staff", "inclColumns": []string{"id", "salary"}, "masks": redacted("salary")})).is(201)
	agent.post(shopClaim, object{"supports": "profile"}).has("runs", "[]")
	holds(t, "the run", w.admin.get(runs+"/"+id).has("status", api.Failed).body, "protected column")
}
