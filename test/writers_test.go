package test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
)

var byStamp = object{"filterColumn": "changed", "filterType": "timestamp"}

const ordersTable = `CREATE TABLE s.t (id bigserial PRIMARY KEY, changed timestamptz DEFAULT now(), note int)`

func TestNothingIsLostUnderEightWritersOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(ordersTable, `ALTER TABLE s.t ADD made timestamptz DEFAULT now()`, `CREATE INDEX by_change ON s.t (changed)`, `CREATE VIEW s.v AS SELECT * FROM s.t`)
		once := map[string]*pipeline{
			"a sequence":        s.pipeline(t),
			"through a view":    s.pipeline(t, object{"fromClause": "s.v"}),
			"under sqlOverride": s.pipeline(t, object{"sqlOverride": "SELECT id, note FROM s.t WHERE id > [__LASTFILTERVALUE__];"}),
		}
		atLeastOnce := map[string]*pipeline{
			"a stamp":              s.pipeline(t, byStamp),
			"a window":             s.pipeline(t, object{"filterColumn": "", "whereClause": "WHERE changed >= '[__LASTEXECUTION__]' AND changed < '[__SCHEDULEDTIME__]'"}),
			"a window with no end": s.pipeline(t, object{"filterColumn": "", "whereClause": "WHERE changed >= '[__LASTEXECUTION__]'"}),
		}
		if s.name != "MySQL" { // as the manual says, it needs an index
			atLeastOnce["a stamp with no index"] = s.pipeline(t, byStamp, object{"filterColumn": "made"})
		}
		stop := make(chan struct{})
		var writers sync.WaitGroup
		for writer := range uint64(8) {
			writers.Go(func() { s.writeUntil(stop, rand.New(rand.NewPCG(testSeed(), writer))) })
		}
		runAll := func() {
			for _, pipelines := range []map[string]*pipeline{once, atLeastOnce} {
				for _, p := range pipelines {
					p.run()
				}
			}
		}
		for range 8 {
			runAll()
		}
		close(stop)
		writers.Wait()
		time.Sleep(time.Second) // a window ends on a whole second
		runAll()

		committed := must(s.read(&api.Instruction{SQL: "SELECT id FROM s.t"}))
		t.Logf("%d rows were committed", len(committed))
		for _, row := range committed {
			for name, p := range once {
				equal(t, "how often row "+row["id"]+" has landed with "+name, p.landed[row["id"]], 1)
			}
			for name, p := range atLeastOnce {
				equal(t, "whether row "+row["id"]+" has landed with "+name, p.landed[row["id"]] > 0, true)
			}
		}
	})
}

// writeUntil inserts rows in transactions of up to 0.3 seconds, of which a few are rolled back.
func (s *sourceDB) writeUntil(stop chan struct{}, random *rand.Rand) {
	for {
		select {
		case <-stop:
			return
		default:
		}
		tx := must(s.owner.Begin())
		must(tx.Exec(`INSERT INTO s.t (note) VALUES (1)`))
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		end := tx.Commit
		if random.IntN(10) == 0 {
			end = tx.Rollback
		}
		if err := end(); err != nil {
			s.t.Error(err)
		}
	}
}

// readUntilItWaits starts a run, and returns once that waits for a writer. Its rows come later.
func (s *sourceDB) readUntilItWaits(run api.ClaimedRun, before ...string) <-chan []resultRow {
	result := make(chan []resultRow, 1)
	go func() {
		rows, err := s.read(run.Instruction, before...)
		if err != nil {
			rows = []resultRow{{"id": err.Error()}}
		}
		result <- rows
	}()
	query := `SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep'
		OR id IN (SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT')`
	if s.isPostgres() {
		query = `SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`
	}
	eventually(s.t, "the run waits", func() bool {
		time.Sleep(110 * time.Millisecond) // InnoDB renews its list only after a pause
		var waiting int
		check(s.t, s.owner.QueryRow(query).Scan(&waiting))
		return waiting > 0
	})
	return result
}

func TestARunWaitsForItsOwnWritersAndBlocksNoneOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.other (n int)`, `CREATE VIEW s.none AS SELECT 1 AS n`)
		s.begin(`INSERT INTO s.other VALUES (1)`) // it stays open, and concerns no run
		const longAgo = `'2020-01-01 00:00:0`
		exports := map[string]object{
			"a sequence":     {},
			"a stamp":        byStamp,
			"an opaque text": {"filterColumn": "code", "filterType": "opaque"},
			"a view of two":  {"fromClause": "s.both"},
			"sqlOverride":    {"sqlOverride": "WITH x AS (SELECT * FROM s.t) SELECT * FROM x WHERE [__LASTFILTERVALUE__] < id + 0"},
			"a window":       {"filterColumn": "", "whereClause": "WHERE changed >= '[__LASTEXECUTION__]'"},
		}
		try := func(name string, export object, blocksNoChange bool, session ...string) {
			insert := func(n int) string {
				return fmt.Sprintf(`INSERT INTO s.t (changed, code) VALUES (%s%d', 'c%[2]d')`, longAgo, n)
			}
			s.exec(`DROP VIEW IF EXISTS s.both`, `DROP TABLE IF EXISTS s.t`, strings.Replace(ordersTable, "note int", "note int, code varchar(9)", 1),
				`CREATE VIEW s.both AS SELECT * FROM s.t WHERE id % 2 = 0 UNION ALL SELECT * FROM s.t WHERE id % 2 = 1`, insert(1))
			p := s.pipeline(t, export)
			late := s.begin(insert(2))
			s.exec(insert(3))

			run := p.claim()
			result := s.readUntilItWaits(run, session...)
			// These would never return if the run held them up, since it waits for a transaction that ends only afterwards.
			s.exec(insert(4))
			if blocksNoChange {
				s.exec(`UPDATE s.t SET note = 1 WHERE id IN (1, 3)`)
			}
			check(t, late.Commit())
			holds(t, "what has landed with "+name, strings.Join(p.complete(run, <-result), " "), "1 2 3")
		}
		for name, export := range exports {
			// As the manual says, MySQL locks the rows that a run has come to, unless the session is in READ COMMITTED.
			try(name, export, s.name != "MySQL")
			if s.name == "MySQL" {
				try(name+" in READ COMMITTED", export, true, "SET transaction_isolation = 'READ-COMMITTED'")
			}
		}
	})
}

// The two changes cancel out in a count of the rows.
func TestALateRowIsNotHiddenByADeletionOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(ordersTable, `INSERT INTO s.t (id) VALUES (1), (2), (3), (5), (8)`)
		p := s.pipeline(t)
		late := s.begin(`INSERT INTO s.t (id) VALUES (4)`, `DELETE FROM s.t WHERE id = 1`)
		run := p.claim()
		result := s.readUntilItWaits(run)
		check(t, late.Commit())
		equal(t, "what has landed", p.complete(run, <-result), []string{"2", "3", "4", "5", "8"})
	})
}

func TestARunThatWaitsTooLongFailsAndSkipsNothingOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(ordersTable)
		p := s.pipeline(t)
		late := s.begin(`INSERT INTO s.t (note) VALUES (1)`)
		s.exec(`INSERT INTO s.t (note) VALUES (2)`)
		run := p.claim()
		hurried := *run.Instruction
		hurried.SetupSQL = regexp.MustCompile(`(?i)(interval '?)30( second)`).ReplaceAllString(hurried.SetupSQL, "${1}1$2")
		words, before := "for a transaction that writes to the table", ""
		if s.name == "MySQL" {
			words, before = "Lock wait timeout", "SET innodb_lock_wait_timeout = 1"
		}
		_, err := s.read(&hurried, before)
		holds(t, "the failure", fmt.Sprint(err), words)
		p.agent.report(run, "fail", object{"error": err.Error(), "retryable": false}).is(200)
		check(t, late.Commit())
		equal(t, "the next run", p.run(), "1 2")

		s.exec(`INSERT INTO s.t (note) VALUES (3)`)
		if _, err := s.read(&api.Instruction{SQL: p.claim().Instruction.SQL}); err == nil {
			t.Error("the query ran without its setup")
		}
	})
}

func TestAnAgentInOneTransactionSkipsNothingOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(ordersTable)
		p := s.pipeline(t)
		late := s.begin(`INSERT INTO s.t (note) VALUES (1)`)
		s.exec(`INSERT INTO s.t (note) VALUES (2)`)
		before := []string{"SET autocommit = 0", "SELECT COUNT(*) FROM s.t"}
		if s.isPostgres() {
			before = []string{"BEGIN"}
		}
		run := p.claim()
		result := s.readUntilItWaits(run, before...)
		check(t, late.Commit())
		equal(t, "what has landed", p.complete(run, <-result), []string{"1", "2"})
		if s.isPostgres() {
			s.exec(`INSERT INTO s.t (note) VALUES (3)`)
			p.failedRun("AME needs READ COMMITTED", "BEGIN ISOLATION LEVEL REPEATABLE READ")
		}
	})
}

func TestPostgresWritersThatTakeNoLockOnTheTable(t *testing.T) {
	t.Parallel()
	s := startPostgresSource(t)
	s.exec(`CREATE TABLE s.t (id bigserial, part int) PARTITION BY LIST (part)`,
		`CREATE TABLE s.t1 PARTITION OF s.t FOR VALUES IN (1)`, `CREATE TABLE s.t2 PARTITION OF s.t FOR VALUES IN (2)`)
	p := s.pipeline(t)
	for _, c := range []struct{ name, first, then, want string }{
		{"straight into a partition", `INSERT INTO s.t1 VALUES (0, 1)`, `SELECT 1`, "0 1"},
		{"an id that is drawn before the insert", `SELECT nextval('s.t_id_seq')`, `INSERT INTO s.t VALUES (2, 1)`, "2 3"},
		{"one that then needs the table to itself", `INSERT INTO s.t (part) VALUES (1)`, `ALTER TABLE s.t ADD more int`, "4 5"},
	} {
		late := s.begin(c.first)
		s.exec(`INSERT INTO s.t2 (part) VALUES (2)`)
		run := p.claim()
		result := s.readUntilItWaits(run)
		must(late.Exec(c.then))
		check(t, late.Commit())
		equal(t, c.name, strings.Join(p.complete(run, <-result), " "), c.want)
	}

	s.exec(`ALTER SEQUENCE s.t_id_seq CACHE 20`, `CREATE VIEW s.v AS SELECT id AS renamed, now() AS stamp FROM s.t`)
	s.pipeline(t, object{"fromClause": "s.v", "filterColumn": "renamed"}).failedRun("has a CACHE")
	s.pipeline(t, object{"fromClause": "s.v", "filterColumn": "stamp"}).failedRun("Check that filterType suits")
	p.failedRun("has a CACHE")
	p.w.admin.post(orders, dbExport(object{"fromClause": "s.t", "filterOverlap": "2"})).is(200)
	equal(t, "the run with an overlap", p.run(), "4 5")
}

func TestAReplicaGetsTheOverlapOrFails(t *testing.T) {
	t.Parallel()
	servers := newPair(t)
	primary, standby := postgresSourceAt(t, servers.nodes[0].URL), postgresSourceAt(t, servers.nodes[1].URL)
	primary.exec(`CREATE ROLE reader`, `CREATE SCHEMA s`, `GRANT USAGE ON SCHEMA s TO reader`, ordersTable, `GRANT SELECT ON s.t TO reader`)
	late := primary.begin(`INSERT INTO s.t (note) VALUES (1)`)
	primary.exec(`INSERT INTO s.t (note) VALUES (2)`)
	awaitRows := func(count int) { servers.nodes[1].ask(`SELECT '' FROM s.t HAVING COUNT(*) = ` + strconv.Itoa(count)) }
	awaitRows(1)

	standby.pipeline(t).failedRun("Read from the primary or set filterOverlap")
	stamped := standby.pipeline(t, byStamp)
	equal(t, "the first run", stamped.run(), "2")
	check(t, late.Commit())
	awaitRows(2)
	equal(t, "the second run", stamped.run(), "1 2")

	replica := startMariaDB(t)
	replica.exec(ordersTable, `SET GLOBAL read_only = 1`)
	replica.pipeline(t).failedRun("Read from the primary or set filterOverlap")
}

var rowsTouched = regexp.MustCompile(`Scan[^\n]*actual rows=(\d+)[.\d]* loops=(\d+)|Rows Removed by [\w ]+: (\d+)`)

// touched gives how many rows and index entries a run reads, its setup included.
func (s *sourceDB) touched(in *api.Instruction) (count int) {
	if !s.isPostgres() {
		reads := `SELECT SUM(variable_value) AS n FROM information_schema.session_status WHERE variable_name LIKE 'HANDLER_READ%'`
		if s.name == "MySQL" {
			reads = strings.Replace(reads, "information_schema", "performance_schema", 1)
		}
		return must(strconv.Atoi(must(s.read(&api.Instruction{SQL: reads}, in.SetupSQL, in.SQL))[0]["n"]))
	}
	_, probe, _ := strings.Cut(in.SetupSQL, "$probe$")
	probe, _, _ = strings.Cut(probe, "$probe$")
	for _, query := range []string{probe, in.SQL} {
		for _, line := range must(s.read(&api.Instruction{SetupSQL: in.SetupSQL, SQL: "EXPLAIN (ANALYZE, TIMING OFF, COSTS OFF) " + query})) {
			if found := rowsTouched.FindStringSubmatch(line["QUERY PLAN"]); found != nil {
				rows, _ := strconv.Atoi(found[1] + found[3]) // one of the two is empty
				loops, _ := strconv.Atoi(found[2])
				count += rows * max(loops, 1)
			}
		}
	}
	return count
}

func TestAnIncrementalRunOfAMillionRowsReadsAboutWhatIsNewOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		// Row n was changed n seconds after the first, and a few have no time.
		if s.isPostgres() {
			s.exec(`CREATE UNLOGGED TABLE s.t AS SELECT n::bigint AS id, timestamptz '2020-01-01 00:00:00+00' + nullif(n, 7) * interval '1 second' AS changed FROM generate_series(1, 1000000) n`,
				`CREATE TABLE s.parts (LIKE s.t) PARTITION BY RANGE (id)`, `ALTER TABLE s.parts ATTACH PARTITION s.t DEFAULT`, `CREATE TABLE s.old PARTITION OF s.parts FOR VALUES FROM (-9) TO (0)`)
		} else {
			s.exec(`CREATE TABLE s.digits (d int)`, `INSERT INTO s.digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)`,
				`CREATE TABLE s.t AS SELECT n AS id, TIMESTAMP '2020-01-01 00:00:00' + INTERVAL NULLIF(n, 7) SECOND AS changed FROM (
					SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d + 100000 * f.d AS n FROM s.digits a, s.digits b, s.digits c, s.digits d, s.digits e, s.digits f) numbers`,
				`CREATE VIEW s.parts AS SELECT * FROM s.t`)
		}
		s.exec(`CREATE INDEX by_id ON s.t (id)`, `CREATE INDEX by_change ON s.t (changed)`, `CREATE VIEW s.v AS SELECT * FROM s.t`)
		s.exec(map[bool]string{true: `ANALYZE s.parts`, false: `ANALYZE TABLE s.t`}[s.isPostgres()])
		const stampOfTheLast100 = "2020-01-12 13:45:00"
		for name, export := range map[string]object{
			"a sequence":             {"lastFilterValue": 999_900},
			"a view":                 {"lastFilterValue": 999_900, "fromClause": "s.v"},
			"a partitioned table":    {"lastFilterValue": 999_900, "fromClause": "s.parts"},
			"an opaque value":        {"lastFilterValue": 999_900, "filterType": "opaque"},
			"sqlOverride":            {"lastFilterValue": 999_900, "sqlOverride": "SELECT * FROM s.t WHERE id > [__LASTFILTERVALUE__]"},
			"a stamp":                with(byStamp, object{"lastFilterValue": stampOfTheLast100}),
			"a stamp and an overlap": with(byStamp, object{"lastFilterValue": stampOfTheLast100, "filterOverlap": "100"}),
		} {
			in := s.pipeline(t, export).claim().Instruction
			rows, touched := len(must(s.read(in))), s.touched(in)
			t.Logf("%s: %d rows for %d reads", name, rows, touched)
			if rows < 100 || rows > 202 || touched > 10*rows {
				t.Errorf("with %s, a run gives %d rows and reads %d: %s", name, rows, touched, in.SQL)
			}
		}
	})
}
