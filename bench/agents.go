package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// agents times the example agents, and what AME does for a long run.
func agents(l *lab) {
	example := filepath.Join(l.scratch(), "postgres-agent")
	build := exec.CommandContext(l.ctx, "go", "build", "-o", example, "./examples/postgres-agent")
	build.Dir = ".."
	must(build.Output())

	firstLoads(l, example)
	fmt.Println()
	checkpoints(l)
	fmt.Println()
	heading("`ame conform --source`", "Seconds", "Target")
	for _, graded := range [][]string{
		{"postgresql", "--", example},
		{"rest", "--", "python3", "-B", "../examples/rest-agent/agent.py"},
		{"files", "--", "python3", "-B", "../examples/file-agent/agent.py"},
	} {
		seconds := l.command(&ame{}, " 0 failed", append([]string{"conform", "--source"}, graded...)...)
		row(graded[0], fmt.Sprintf("%.0f", seconds), verdict("under 120", seconds < 120))
	}
}

// firstLoads has the source in AME's own database server.
func firstLoads(l *lab, example string) {
	a := l.startAME()
	c := dial(a.address, 0)
	system := systemName(0)
	psql := func(database, statement string) {
		command := exec.CommandContext(l.ctx, "psql", a.databaseURL(database), "-c", statement)
		command.Stdout = io.Discard
		check(command.Run())
	}
	psql("postgres", "CREATE DATABASE source")
	c.call("POST", "/api/v3/ingest/connection/for/"+system, a.admin, `{"Type":"DB","DB":{"DBNm":"source","DBServerAddr":"`+filepath.Join(a.dataDir, "postgres")+
		`","DBServerPort":"5432","DBUsr":"ame","DBUsrPwd":"not asked for","DBEncryptedConnection":"no"}}`, `"created"`)
	environment := []string{"AME_URL=http://" + a.address, "AME_TOKEN=" + a.agentToken(c, 0), "AME_SYSTEM=" + system, "AME_LANDING=" + l.scratch()}
	l.start("http://"+a.address+"/readyz", environment, example)

	heading("Rows, in seconds", "`ame run --wait`, with checkpoints", "`ame profile`", "psql's COPY, to no file")
	for _, rows := range []int{1000, 100_000, 1_000_000} {
		table := fmt.Sprint("t", rows)
		psql("source", fmt.Sprintf(`CREATE TABLE %s AS SELECT id, md5(id::text) AS name, id / 7.0 AS total, now() AS changed FROM generate_series(1, %d) id;
			ALTER TABLE %[1]s ADD PRIMARY KEY (id)`, table, rows))
		psql("source", "VACUUM ANALYZE "+table)
		definition := `{"fromClause":"public.` + table + `","filterColumn":"id","primaryKey":"id","suffix":"[__SCHEDULEDTIME_AS_EPOCH__]"}`
		c.call("POST", ingest+"/definition/for/"+system+"/"+table, a.admin, definition, `"created"`)
		row(fmt.Sprint(rows),
			fmt.Sprintf("%.2f", l.command(a, "succeeded", "run", system, table, "--wait")),
			fmt.Sprintf("%.2f", l.command(a, fmt.Sprint(rows), "profile", system, table)),
			fmt.Sprintf("%.2f", timed(func() { psql("source", "COPY "+table+" TO STDOUT") }).Seconds()))
	}
}

// checkpoints shows whether one costs more for those before it.
func checkpoints(l *lab) {
	heading("Checkpoints in a run, in ms", "A plain heartbeat", "The last ten checkpoints", "The completion")
	for _, count := range []int{10, 1000, 10_000} {
		a := l.startAME()
		agent := l.populate(a, estate{1, 1})[0]
		c := dial(a.address, 0)
		system := systemName(0)
		c.call("POST", ingest+"/definition/for/"+system+"/Long", a.admin, `{"fromClause":"sales.long","filterColumn":"id","suffix":"[__SCHEDULEDTIME_AS_EPOCH__]"}`, `"created"`)
		c.call("POST", ingest+"/run/for/"+system+"/Long", a.admin, "", `"queued"`)
		run := claimedRuns(c.call("POST", ingest+"/claim/for/"+system, agent, `{"supports":["checkpoints"]}`, `"alias":"Long"`))[0]
		report := func(what, fields, want string) float64 {
			return milliseconds(timed(func() {
				c.call("POST", ingest+"/run/"+run.ID+"/"+what, agent, `{"lease":"`+run.Lease+`"`+fields+`}`, want)
			}))
		}
		var plain, last []float64
		for i := 1; i <= count; i++ {
			took := report("heartbeat", fmt.Sprintf(`,"checkpoint":{"lastFilterValue":"%d","outputs":[{"name":"Long_part%[1]d.json","rows":1}]}`, i), `"cancelled":false`)
			if i > count-10 {
				last = append(last, took)
				plain = append(plain, report("heartbeat", "", `"cancelled":false`))
			}
		}
		completion := report("complete", `,"outputs":[]`, fmt.Sprintf(`"rows":%d,`, count))
		row(fmt.Sprint(count), fmt.Sprintf("%.1f", percentile(plain, 50)), fmt.Sprintf("%.1f", percentile(last, 50)), fmt.Sprintf("%.1f", completion))
		c.Close()
		stop(a.process)
	}
}
