package test

import (
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
)

// step is some statements at the source, and the ids that the next run then reads.
type step struct {
	statements []string
	want       string
}

func then(want string, statements ...string) step { return step{statements, want} }

func insert(rows string) string { return "INSERT INTO s.t VALUES " + rows }

func TestEveryKindOfRowLandsOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		byValue := object{"filterColumn": "v"}
		byTime := object{"filterColumn": "v", "filterType": "timestamp"}
		inZone := func(hours time.Duration) string {
			return time.Now().UTC().Add(hours * time.Hour).Format("'2006-01-02 15:04:05'")
		}
		s.exec(`CREATE TABLE s.o (id int, upd int)`, `INSERT INTO s.o VALUES (1, 10), (2, 20)`)
		for name, c := range map[string]struct {
			column string
			export object
			steps  []step
		}{
			"a later row of the same day": {"date", byTime, []step{then("1", insert("(1, '2026-08-12')")), then("1 2", insert("(2, '2026-08-12')"))}},
			"a later row of the same minute, as text": {"varchar(30)", byTime, []step{
				then("1", insert("(1, '2026-08-12 14:30')")), then("1 2", insert("(2, '2026-08-12 14:30')"))}},
			"a later row of the same second, as text in UTC": {"varchar(30)", byTime, []step{
				then("1", insert("(1, '2026-08-12T14:30:45Z')")), then("1 2", insert("(2, '2026-08-12T14:30:45Z')"))}},
			"a row that makes the query warn": {"varchar(9)", object{"whereClause": map[bool]string{true: "WHERE v = '5'", false: "WHERE v = 5"}[s.isPostgres()]}, []step{
				then("2", insert("(1, 'n/a'), (2, '5')")), then("4", insert("(3, ''), (4, '5')"))}},
			"a window with offsets": {"timestamptz", object{"filterColumn": "", "whereClause": "WHERE v >= '[__LASTEXECUTION_AS_RFC3339__]'"}, []step{
				then("1", insert("(1, '2020-01-01')")), then("2", insert("(2, now())"))}},
			"a start that was typed in UTC": {"timestamp(6)", with(byTime, object{"lastFilterValue": "2026-08-12T00:00:00Z"}), []step{
				then("2", insert("(1, '2026-08-10 12:00:00'), (2, '2026-08-14 12:00:00')"))}},
			"a later row of the same batch": {"int", byValue, []step{
				then("1 2", insert("(1, 4), (2, 5)")), then("2 3", insert("(3, 5)")), then("2 3 4", insert("(4, 6)")), then("5", "DELETE FROM s.t", insert("(5, 6)"))}},
			"a start that was typed without seconds": {"timestamp(6)", with(byTime, object{"lastFilterValue": "2026-08-12T14:30"}), []step{
				then("2", insert("(1, '2026-08-12 14:29:59'), (2, '2026-08-12 14:30:00')"))}},
			"a later row of the same job's stamp": {"timestamp(6)", byTime, []step{
				then("1", insert("(1, '2026-08-12 14:30:45.123456')")), then(""), then("1 2", insert("(2, '2026-08-12 14:30:45.123456')"))}},
			"a new row with NULL": {"int UNIQUE", byValue, []step{then("1", insert("(1, 5)")), then("2", insert("(2, NULL)"))}},
			"only NULL so far":    {"int UNIQUE", byValue, []step{then("1", insert("(1, NULL)")), then("1 2", insert("(2, -3)"))}},
			"a row of 2207, and then one from the far west": {"timestamp(6)", byTime, []step{
				then("1", insert("(1, '2207-01-01')")), then("1 2", insert("(2, "+inZone(-11)+")"))}},
			"a row of 9999, and then one from the far east": {"timestamp(6)", byTime, []step{
				then("1", insert("(1, '9999-12-31')")), then("1 2", insert("(2, "+inZone(13)+")")), then("1 2 3", insert("(3, "+inZone(13)+")"))}},
			"a date of 9999, and then today": {"date", byTime, []step{then("1", insert("(1, '9999-12-31')")), then("1 2", insert("(2, CURRENT_DATE)"))}},
			"a row that is stamped before it is written": {"timestamptz", byTime, []step{
				then("1", insert("(1, now())")), then("1 2", insert("(2, now() - INTERVAL '4' MINUTE)"))}},
			"the same with the overlap off": {"timestamptz", with(byTime, object{"filterOverlap": "0"}), []step{
				then("1", insert("(1, now())")), then("", insert("(2, now() - INTERVAL '4' MINUTE)"))}},
			"values below zero under sqlOverride": {"int", with(byValue, object{"sqlOverride": "SELECT * FROM s.t WHERE v > [__LASTFILTERVALUE__] -- new rows"}), []step{
				then("1 2", insert("(1, -7), (2, -5)")), then("2 3 4", insert("(3, -5), (4, NULL)"))}},
			"an opaque value under sqlOverride": {"varchar(9) UNIQUE", object{"filterColumn": "v", "filterType": "opaque", "sqlOverride": "SELECT * FROM s.t WHERE v > '[__LASTFILTERVALUE__]'"}, []step{
				then("1 2", insert("(1, ''), (2, 'a''$ame$*/')")), then("3", insert("(3, 'b')"))}},
			"batches under sqlOverride": {"int", object{"primaryKey": "id", "sqlOverride": "SELECT * FROM s.t WHERE id > [__LASTFILTERVALUE__] ORDER BY id LIMIT 2"}, []step{
				then("1 2", insert("(1, 0), (2, 0), (3, 0)")), then("3"), then("")}},
			"a joined table's column": {"int", object{"filterColumn": "o.upd", "inclColumns": "t.id", "whereClause": "JOIN s.o o ON o.id = t.id WHERE o.id > 0"}, []step{
				then("1", insert("(1, 0)")), then("1 2", insert("(2, 0)"))}},
			"an alias": {"int", object{"filterColumn": "seq", "inclColumns": []string{"id", "v * 2 AS seq"}}, []step{
				then("1", insert("(1, 5)")), then("1 2", insert("(2, 6), (3, 4)"))}},
			"an expression": {"int", object{"filterColumn": "COALESCE(v, id)"}, []step{then("1", insert("(1, NULL)")), then("1 2", insert("(2, 6)")), then("2")}},
			"a row that the last run's window kept out": {"timestamp(6)", object{"whereClause": "WHERE v < '[__SCHEDULEDTIME__]'"}, []step{
				then("2", insert("(1, '2207-01-01'), (2, '2020-01-01')")), then("1", "UPDATE s.t SET v = now() WHERE id = 1", "SELECT "+map[bool]string{true: "pg_"}[s.isPostgres()]+"sleep(1.1)")}},
		} {
			t.Run(name, func(t *testing.T) {
				p := s.pipeline(t, c.export)
				p.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int PRIMARY KEY, v `+c.column+`)`)
				for _, step := range c.steps {
					p.exec(step.statements...)
					equal(t, "what a run reads after "+strings.Join(step.statements, "; "), p.run(), step.want)
				}
			})
		}
	})
}

func TestAMissingTimeLandsOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		missing := "NULL"
		if !s.isPostgres() {
			missing = "'0000-00-00'"
		}
		overridden := with(byStamp, object{"sqlOverride": "SELECT * FROM s.t WHERE changed > '[__LASTFILTERVALUE__]'"})
		for _, column := range []string{"date", "timestamp(6)", "timestamptz", "varchar(30)"} {
			for _, export := range []object{byStamp, overridden} {
				s.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int, changed `+column+`)`, `CREATE INDEX by_change ON s.t (changed)`)
				addMissing := func(id string) {
					statement := insert("(" + id + ", " + missing + ")")
					if !s.isPostgres() {
						statement = strings.Replace(statement, "INSERT", "INSERT IGNORE", 1) // or MySQL refuses the date
					}
					s.exec(statement)
				}
				p := s.pipeline(t, export)
				addMissing("1")
				equal(t, "the first run of a "+column, p.run(), "1")
				s.exec(insert("(2, '2026-08-12')"))
				equal(t, "the second run of a "+column, p.run(), "1 2")
				addMissing("3")
				equal(t, "the third run of a "+column, p.run(), "1 2 3")
			}
		}
	})
}

func TestInfinityNeitherFailsNorStalls(t *testing.T) {
	t.Parallel()
	s := startPostgresSource(t)
	s.exec(`CREATE TABLE s.t (id int, changed timestamptz)`, insert("(1, 'infinity'), (2, '-infinity')"))
	p := s.pipeline(t, byStamp)
	equal(t, "the first run", p.run(), "1 2")
	s.exec(insert("(3, now())"))
	equal(t, "the second run", p.run(), "1 3")
	equal(t, "the state", p.w.admin.status().State, api.HealthOnTime)
}

func TestAFullRunLowersTheWatermarkAndARangeMovesNothingOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.t (id int PRIMARY KEY)`, insert("(1), (2), (3), (4), (12)"))
		p := s.pipeline(t, object{"lastFilterValue": 5000})
		equal(t, "the full run", p.run(api.RunRequest{Full: true}), "1 12 2 3 4")
		p.w.admin.get(ordersMark+"/history").has("items/0/lastFilterValue", 12).has("items/0/previous/lastFilterValue", 5000).
			has("items/0/reason", "a full run found nothing as high as the watermark")
		s.exec(insert("(13)"))
		equal(t, "the next run", p.run(), "13")

		before := p.w.admin.get(ordersMark).body
		equal(t, "the range", p.run(api.RunRequest{FromFilterValue: "1", ToFilterValue: "3"}), "2 3")
		equal(t, "the state after it", p.w.admin.get(ordersMark).body, before)
		p.w.admin.get(runs+"?limit=1").has("items/0/fromFilterValue", 1).has("items/0/toFilterValue", 3)
		p.w.admin.post(runs+"/for/Shop/Shop.Orders", object{"fromFilterValue": 3, "toFilterValue": 1}).fails(422, "/toFilterValue", "higher")
		p.w.admin.post(runs+"/for/Shop/Shop.Orders", object{"fromFilterValue": "1; --", "toFilterValue": 3}).fails(422, "/fromFilterValue", "number")
	})
}

// Each window is read as of its slot, so a row can only be in it if it was stamped before.
func TestNoMinuteIsLostWhenTheClocksChangeOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		for _, change := range []string{"2026-10-25 01:00:00", "2026-03-29 01:00:00"} {
			for _, start := range []string{"[__LASTEXECUTION__]", "[__SCHEDULEDTIME_MINUS_1_DAYS__]"} {
				s.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int, changed timestamptz)`)
				p := s.pipeline(t, object{"filterColumn": "", "filterOverlap": "0"})
				now := instant(change).Add(-30 * time.Hour)
				p.w.travel(now.Format(time.DateTime))
				p.w.admin.post(orders, dbExport(dailyAtTwo, object{"fromClause": "s.t", "filterColumn": "", "filterOverlap": "0", "timezone": "Europe/Stockholm",
					"whereClause": "WHERE changed >= '" + start + "' AND changed < '[__SCHEDULEDTIME__]'"})).is(200)
				const rows = 2 * 24 * 3
				for id := range rows + 24*3 {
					p.w.pass(20 * time.Minute)
					now = now.Add(20 * time.Minute)
					s.exec(insert("(" + jsonText(id) + now.Add(-time.Minute).Format(", '2006-01-02 15:04:05"+map[bool]string{true: "+00"}[s.isPostgres()]+"')")))
					for _, run := range must(p.agent.Claim(t.Context(), "Shop", api.Claim{})) {
						p.complete(run, must(s.read(run.Instruction)))
					}
				}
				for id := range rows {
					equal(t, "whether row "+jsonText(id)+" has landed around "+change+" from "+start, p.landed[jsonText(id)] > 0, true)
				}
			}
		}
	})
}
