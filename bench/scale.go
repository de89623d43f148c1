package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"
)

// seedHistory gives every export an equal part of a million runs and audit rows.
const seedHistory = `
	CREATE TEMP TABLE past AS
	SELECT s.id AS system_id, d.id AS export_id, system_key, alias_key, name, alias, n, date_trunc('hour', now()) - n * interval '30 minutes' AS at
	FROM generate_series(1, (SELECT 1000000 / count(*) FROM definitions)) n, definitions d JOIN systems s ON key = system_key ORDER BY n DESC;
	INSERT INTO finished_runs (id, system_id, export_id, generation, scheduled_time, slot, created_at, started_at, finished_at,
		landed_rows, move_number, state_version, late, sealed, trigger, status, agent)
	SELECT gen_random_uuid(), system_id, export_id, 0, at, at, at, at, at, 1, 1001 - n, 1, false, false, 'schedule', 'succeeded', 'bench' FROM past;
	INSERT INTO audit (at, actor, action, system_key, system, alias_key, alias, detail)
	SELECT at, 'bench', 'definition.updated', system_key, name, alias_key, alias, '{}' FROM past;
	UPDATE export_states SET expected_since = now() - interval '30 days', moves = 1000`

// scale times each route, command and page, one at a time, in a small and a large estate.
func scale(l *lab) {
	var names []string
	took := map[string][]string{}
	for _, e := range []estate{{20, 50}, {2000, 50}} {
		a := l.startAME()
		agents := l.populate(a, e)
		db := must(pgx.Connect(l.ctx, a.databaseURL("postgres")))
		must(db.Exec(l.ctx, seedHistory))
		must(db.Exec(l.ctx, "VACUUM ANALYZE"))
		must(db.Exec(l.ctx, "CHECKPOINT"))
		check(db.Close(l.ctx))
		samples := map[string][]float64{}
		for system := range repeats { // another system each time, so that nothing comes from the cache
			l.visit(a, e, system, agents[system], func(name string, work func()) {
				if len(samples[name]) == 0 && took[name] == nil {
					names = append(names, name)
				}
				samples[name] = append(samples[name], milliseconds(timed(work)))
			})
		}
		for _, name := range names {
			took[name] = append(took[name], fmt.Sprintf("%.1f", percentile(samples[name], 50)))
		}
		stop(a.process)
	}
	heading("Request, in ms", "1,000 definitions", "100,000")
	for _, name := range names {
		row(append([]string{name}, took[name]...)...)
	}
}

// visit goes once through everything that can be done with one system.
func (l *lab) visit(a *ame, e estate, number int, agent string, measure func(name string, work func())) {
	c := dial(a.address, 0)
	defer c.Close()
	system, alias := e.names(number * e.perSystem)
	var last struct {
		ID    string
		Runs  []struct{ ID, Lease string }
		Items []struct{ ID string }
	}
	var id, lease string
	fill := func(text string) string {
		return strings.NewReplacer("/S/A", "/"+system+"/"+alias, "/S", "/"+system, "=S", "="+system, "ID", id, "LEASE", lease, "~", ingest, "$S", system, "$A", alias, "$D", l.directory).Replace(text)
	}
	request := func(token string, lines ...string) {
		for _, line := range lines {
			parts := append(strings.SplitN(line, " ", 3), "")
			var answer []byte
			measure(parts[0]+" "+strings.TrimPrefix(parts[1], "~"), func() { answer = c.call(parts[0], fill(parts[1]), token, fill(parts[2]), "") })
			last.ID, last.Runs, last.Items = "", nil, nil
			_ = json.Unmarshal(answer, &last) // only some answers have these
		}
	}
	const connection, definition = "/api/v3/ingest/connection/for/S", "~/definition/for/S/A"
	request(a.admin, "GET /api/v3/ingest/system", "GET /api/v3/ingest/system?search=0001", "GET /api/v3/ingest/system/S", `POST /api/v3/ingest/system/S {"description":"x"}`,
		"GET /api/v3/ingest/operator", "GET "+connection, "POST "+connection+" "+strings.Replace(connectionDocument, "Stockholm", "Oslo", 1), "GET "+connection+"/history",
		"POST "+connection+`/rollback {"revision":1}`, "GET ~/definition/for/S", "GET "+definition, "GET "+definition+"/preview",
		"POST "+definition+" "+e.definition(number*e.perSystem, 1), "GET "+definition+"/history", "POST "+definition+`/rollback {"revision":1}`,
		`PUT ~/watermark/for/S/A {"lastFilterValue":"5","reason":"x"}`, `PUT ~/watermark {"reason":"x","watermarks":[{"sourceSystem":"$S","alias":"$A","lastFilterValue":"6"}]}`,
		"GET ~/watermark/for/S/A/history", "DELETE ~/watermark/for/S/A", "POST ~/pause/for/S", "DELETE ~/pause/for/S",
		"GET ~/status", "GET ~/status?state=failed", "GET ~/status?state=unscheduled", "GET ~/status?system=S", "GET ~/status?alias=$A", "GET ~/status?search=nothing", "GET ~/run?alias=$A", "GET /api/v3/audit?alias=$A",
		"GET ~/run", "GET ~/run?system=S", "GET ~/run?status=failed", "GET ~/run?since=2100-01-01",
		"GET /api/v3/audit", "GET /api/v3/audit?system=S", "GET /api/v3/audit?actor=nobody", "GET /api/v3/key", "POST /api/v3/key/rotate", "GET /metrics", "GET /api/v3/auth/token",
		`POST /api/v3/auth/token {"name":"x","role":"viewer"}`)
	id = last.ID
	request(a.admin, "DELETE /api/v3/auth/token/ID", "POST ~/run/for/S/A")
	request(agent, "GET "+connection+"/decrypted", "POST ~/claim/for/S")
	id, lease = last.Runs[0].ID, last.Runs[0].Lease
	request(agent, `POST ~/run/ID/heartbeat {"lease":"LEASE"}`, `POST ~/run/ID/fail {"lease":"LEASE","error":"x","retryable":false}`)
	request(a.admin, "GET ~/run/ID", "POST ~/run/ID/retry", "POST ~/run/ID/cancel")

	for _, line := range []string{"get", "get $S $A", "history $S $A", "preview $S $A", "status", "status $S", "runs", "audit", "watermark get $S $A", "token list", "key status",
		"run $S $A", "pause $S", "resume $S", "export $D/$S --system $S --force", "validate $D/$S", "diff $D/$S", "apply $D/$S"} {
		measure("ame "+strings.ReplaceAll(strings.ReplaceAll(line, "$D/$S", "DIR"), "$", ""), func() { l.command(a, "", strings.Fields(fill(line))...) })
	}
	request(a.admin, "POST ~/selection/for/S "+selectionDocument)
	request(agent, "POST ~/catalog/for/S "+catalogOf(50, 30), "GET ~/catalog/for/S")
	request(a.admin, "GET ~/selection/for/S", "GET ~/drift/for/S")

	signIn := must(http.NewRequest(http.MethodPost, "http://"+a.address+"/signin", strings.NewReader("token="+a.admin)))
	signIn.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(signIn)
	check(err)
	response.Body.Close()
	cookie := "Cookie: " + response.Cookies()[0].Name + "=" + response.Cookies()[0].Value + "\r\n"
	for _, page := range []string{"/systems", "/systems/S", "/sourceexports/S", "/sourceexports/S/A", "/tables/S", "/tasks", "/tasks?system=S", "/tasks/S/A", "/tokens", "/audit"} {
		measure("Page "+page, func() {
			c.send("GET", fill(page), "", cookie, "")
			c.receive("</html>")
		})
	}
	request(a.admin, "DELETE ~/selection/for/S", "DELETE "+definition)
}
