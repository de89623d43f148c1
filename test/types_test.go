package test

import (
	"strings"
	"testing"

	"example.com/ame/api"
)

// These are columns whose type is not the one that a definition seems to expect.

func TestAWindowOnDatesLosesNoRowQuietlyOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		const fromLastRun = "WHERE made >= '[__LASTEXECUTION__]' AND made < '[__SCHEDULEDTIME__]'"
		for name, c := range map[string]struct {
			where, lastRun string
			fails          bool
		}{
			"after the last run":        {"WHERE made > '[__LASTEXECUTION__]'", "12:00:00", true},
			"from the last run":         {fromLastRun, "12:00:00", !s.isPostgres()},
			"from a run at midnight":    {fromLastRun, "00:00:00", false},
			"from a time that is cast":  {"WHERE made >= TIMESTAMP '[__LASTEXECUTION__]'", "12:00:00", true},
			"after the last run's date": {"WHERE made > '[__LASTEXECUTION_AS_DATE__]'", "12:00:00", false},
			"a look-back of two days":   {"WHERE made > '[__SCHEDULEDTIME_MINUS_2_DAYS__]'", "12:00:00", false},
		} {
			t.Run(name, func(t *testing.T) {
				p := s.pipeline(t, object{"filterColumn": "", "whereClause": c.where})
				p.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int, made date)`)
				p.w.travel("2031-08-12 " + c.lastRun)
				p.run()
				p.exec(insert("(1, '2031-08-12')"))
				p.w.pass(day)
				if c.fails {
					p.failedRun("_AS_DATE")
					return
				}
				equal(t, "the next day's run", p.run(), "1")
			})
		}
	})
}

func TestTheSetupLeavesTheSessionsModeAloneOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(ordersTable, `INSERT INTO s.t (note) VALUES (1)`)
		p := s.pipeline(t, object{"whereClause": "WHERE changed > '[__LASTEXECUTION__]'"})
		equal(t, "the first run", p.run(), "1")
		mode := "SELECT @@sql_mode AS mode"
		if s.isPostgres() {
			mode = "SELECT current_setting('transaction_isolation') AS mode"
		}
		afterSetup := must(s.read(&api.Instruction{SetupSQL: p.claim().Instruction.SetupSQL, SQL: mode}))
		equal(t, "the mode", afterSetup, must(s.read(&api.Instruction{SQL: mode})))
	})
}

func TestARangeOfTimesInAnySpellingOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		for _, c := range []struct{ column, separator string }{{"timestamp(6)", " "}, {"varchar(30)", " "}, {"varchar(30)", "T"}} {
			s.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int, changed `+c.column+`)`,
				insert(strings.ReplaceAll("(1, '2026-03-01_09:00:00'), (2, '2026-03-02_09:00:00'), (3, '2026-03-03_09:00:00')", "_", c.separator)))
			p := s.pipeline(t, byStamp, object{"timezone": "Asia/Tokyo"})
			p.run()
			equal(t, "the range in a "+c.column, p.run(api.RunRequest{FromFilterValue: "2026-03-02T00:00:00", ToFilterValue: "2026-03-02 12:00:00"}), "2")
			p.w.admin.post(ingest+"/run/for/Shop/Shop.Orders", object{"fromFilterValue": "2026-03-02T00:00:00Z", "toFilterValue": "2026-03-03"}).
				fails(422, "/fromFilterValue", "2026-03-02 09:00:00")
		}
	})
}

func TestTextThatPostgreSQLHasPrintedKeepsItsTies(t *testing.T) {
	t.Parallel()
	s := startPostgresSource(t)
	s.exec(`CREATE TABLE s.t (id int, changed text COLLATE "C")`, insert("(1, '2026-08-12 14:22:54+00')"))
	p := s.pipeline(t, byStamp)
	p.run()
	s.exec(insert("(2, '2026-08-12 14:22:54+00')"))
	equal(t, "the second run", p.run(), "1 2")
}

func TestNaNIsRefusedWithAFixThatWorks(t *testing.T) {
	t.Parallel()
	s := startPostgresSource(t)
	s.exec(`CREATE TABLE s.t (id int, v numeric)`, insert("(1, 5), (2, 'NaN')"))
	plain := s.pipeline(t, object{"filterColumn": "v"})
	plain.agent.report(plain.claim(), "complete", at("NaN")).fails(422, "/lastFilterValue", "NULLIF(column, 'NaN')")

	mended := s.pipeline(t, object{"filterColumn": "NULLIF(v, 'NaN')"})
	equal(t, "the first run", mended.run(), "1 2")
	mended.w.admin.get(ordersMark).has("lastFilterValue", 5)
}

func TestACatalogShowsWhereATypeWouldSkipRows(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, dbConnection()).is(201)
	w.as(api.RoleAgent).reports(table("orders", "id int, code varchar(9), made date, weight real"))
	save := func(fields object) *answer { return w.admin.post(orders+"?watermark=reset", dbExport(fields)) }
	save(object{"filterColumn": "weight"}).fails(422, "/filterColumn", "rounded")
	save(object{"filterColumn": "code", "filterType": "number"}).fails(422, "/filterColumn", "CAST")
	save(object{"filterColumn": "", "whereClause": "WHERE made > '[__LASTEXECUTION__]'"}).fails(422, "/whereClause", "_AS_DATE")
	save(object{"whereClause": "o JOIN public.lines l ON l.id = o.id"}).fails(422, "/whereClause", "WHERE 1 = 1")

	holds(t, "the answer for text", jsonText(save(object{"filterColumn": "code"}).is(201).body), api.CodeAsText)
	save(object{"filterColumn": "CAST(code AS bigint)"}).is(200)
	save(object{"filterColumn": "", "whereClause": "WHERE made >= '[__LASTEXECUTION__]'"}).is(200)
}
