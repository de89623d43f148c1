package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// obstacle is what the exports of one system wait on.
type obstacle struct {
	name string
	// connection and definition are the members that make them wait.
	connection, definition string
	// ask gives the path and body of a request for a run that may start all the same.
	ask func(system, lastClaimed string) (path, body string)
}

func obstacles(now time.Time) []obstacle {
	blackout := fmt.Sprintf(`"blackouts":[{"from":%q,"to":%q}],`, now.Add(-2*time.Hour).Format("15:04"), now.Add(3*time.Hour).Format("15:04"))
	return []obstacle{
		{"a limit", `"maxConcurrentRuns":1,`, "", func(system, lastClaimed string) (string, string) { return system + "/" + lastClaimed, "" }},
		{"a blackout", blackout, "", func(system, _ string) (string, string) { return system, `{"kind":"probe"}` }},
		{"a dependency", "", `"after":["paused"],`, func(system, _ string) (string, string) { return system + "/free", "" }},
	}
}

// night times claims in systems whose exports are all due, and wait.
func night(l *lab) {
	const timeToSave = time.Minute
	slot := time.Now().In(must(time.LoadLocation("Europe/Stockholm"))).Add(timeToSave)
	all := obstacles(slot)
	var measurements []func() float64
	for _, waiting := range []int{10, 10_000} {
		a := l.startAME()
		for system, o := range all {
			agent := l.obstruct(a, estate{len(all), waiting}, system, o, slot)
			measurements = append(measurements, claimsPast(a, system, agent, o)...)
		}
	}
	if time.Now().After(slot) {
		panic("the exports were not saved before their slot")
	}
	time.Sleep(time.Until(slot) + time.Second)
	costs := medians(measurements...)
	heading("A claim, in ms", "10 wait", "10,000 wait", "Target")
	for i := range len(costs) / 2 {
		few, many := costs[i], costs[len(costs)/2+i]
		name := "On " + all[i/2].name + []string{", with nothing to give", ", giving a run"}[i%2]
		row(name, fmt.Sprintf("%.2f", few), fmt.Sprintf("%.2f", many), verdict("within 20%", many <= 1.2*few))
	}
}

// obstruct saves one system of an estate, whose exports are due at slot, and gives its agent's token.
func (l *lab) obstruct(a *ame, e estate, system int, o obstacle, slot time.Time) string {
	c, name := dial(a.address, 0), systemName(system)
	defer c.Close()
	document := `{"fromClause":"sales.t","filterColumn":"id","suffix":"[__EXECUTIONTIME_AS_EPOCHMS__]","scheduleCycle":"never"}`
	due := strings.Replace(document, `"never"`, `"daily","scheduleDoNotStartBeforeTime":"`+slot.Format(time.TimeOnly)+`"`, 1)
	c.call("POST", "/api/v3/ingest/connection/for/"+name, a.admin, "{"+o.connection+connectionDocument[1:], `"created"`)
	c.call("POST", ingest+"/definition/for/"+name+"/free", a.admin, document, `"created"`)
	c.call("POST", ingest+"/definition/for/"+name+"/paused", a.admin, due, `"created"`)
	c.call("POST", ingest+"/pause/for/"+name+"/paused", a.admin, "", "")
	l.each(a.address, e.perSystem, func(c *conn, i int) {
		c.call("POST", e.path("/definition/for", system*e.perSystem+i), a.admin, "{"+o.definition+due[1:], `"created"`)
	})
	db := must(pgx.Connect(l.ctx, a.databaseURL("postgres")))
	defer db.Close(l.ctx)
	must(db.Exec(l.ctx, "VACUUM ANALYZE"))
	return a.agentToken(c, system)
}

// claimsPast gives the measurements of a claim that gets nothing, and of one that gets a run.
func claimsPast(a *ame, system int, agent string, o obstacle) []func() float64 {
	const count, claim = 500, `{"supports":["probe"]}`
	name, lastClaimed := systemName(system), "free"
	measure := func() (empty, giving float64) {
		c := dial(a.address, 0)
		defer c.Close()
		for range count {
			path, body := o.ask(name, lastClaimed)
			c.call("POST", ingest+"/run/for/"+path, a.admin, body, `"queued"`)
			var answer []byte
			giving += milliseconds(timed(func() { answer = c.call("POST", ingest+"/claim/for/"+name, agent, claim, `"lease"`) }))
			run := claimedRuns(answer)[0]
			empty += milliseconds(timed(func() { c.call("POST", ingest+"/claim/for/"+name, agent, claim, `"runs":[]`) }))
			c.call("POST", ingest+"/run/"+run.ID+"/complete", agent, fmt.Sprintf(`{"lease":%q}`, run.Lease), `"succeeded"`)
			lastClaimed = run.Alias
		}
		return empty / count, giving / count
	}
	var empty, giving float64
	return []func() float64{
		func() float64 {
			empty, giving = measure()
			return empty
		},
		func() float64 { return giving },
	}
}

type claimedRun struct{ ID, Lease, Alias string }

func claimedRuns(answer []byte) []claimedRun {
	var claimed struct{ Runs []claimedRun }
	check(json.Unmarshal(answer, &claimed))
	return claimed.Runs
}
