package main

import (
	"encoding/json"
	"errors"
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
	const timeToSave = 2 * time.Minute
	slot := time.Now().In(must(time.LoadLocation("Europe/Stockholm"))).Add(timeToSave)
	all := obstacles(slot)
	claimers := make([][]*claimer, len(all))
	for _, waiting := range []int{10, 10_000} {
		a := l.startAME()
		for system, o := range all {
			token := l.obstruct(a, estate{len(all), waiting}, system, o, slot)
			claimers[system] = append(claimers[system], &claimer{obstacle: o, ame: a, system: systemName(system), token: token, lastClaimed: "free"})
		}
	}
	if time.Now().After(slot) {
		panic("the exports were not saved before their slot")
	}
	time.Sleep(time.Until(slot) + time.Second)
	heading("A claim, in ms", "10 wait", "10,000 wait", "Target")
	compare := func(name string, ofFew, ofMany []float64) {
		few, many := percentile(ofFew, 50), percentile(ofMany, 50)
		row(name, fmt.Sprintf("%.2f", few), fmt.Sprintf("%.2f", many), verdict("within 20%", many <= 1.2*few))
	}
	for _, pair := range claimers {
		few, many := pair[0], pair[1]
		toFew, toMany := dial(few.ame.address, 0), dial(many.ame.address, 0)
		// They take turns, so that a slow moment hits them alike.
		for range 1000 {
			few.cycle(toFew)
			many.cycle(toMany)
		}
		check(errors.Join(toFew.Close(), toMany.Close()))
		compare("On "+few.name+", with nothing to give", few.empty, many.empty)
		compare("On "+few.name+", giving a run", few.giving, many.giving)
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

// claimer is the agent of a system whose exports wait.
type claimer struct {
	obstacle
	ame                        *ame
	system, token, lastClaimed string
	// empty and giving are the times of its claims that got nothing, and a run.
	empty, giving []float64
}

func (a *claimer) cycle(c *conn) {
	claim := func(times *[]float64, want string) (answer []byte) {
		took := timed(func() {
			answer = c.call("POST", ingest+"/claim/for/"+a.system, a.token, `{"supports":["probe"]}`, want)
		})
		*times = append(*times, milliseconds(took))
		return answer
	}
	path, body := a.ask(a.system, a.lastClaimed)
	c.call("POST", ingest+"/run/for/"+path, a.ame.admin, body, `"queued"`)
	run := claimedRuns(claim(&a.giving, `"lease"`))[0]
	claim(&a.empty, `"runs":[]`)
	c.call("POST", ingest+"/run/"+run.ID+"/complete", a.token, fmt.Sprintf(`{"lease":%q}`, run.Lease), `"succeeded"`)
	a.lastClaimed = run.Alias
}

type claimedRun struct{ ID, Lease, Alias string }

func claimedRuns(answer []byte) []claimedRun {
	var claimed struct{ Runs []claimedRun }
	check(json.Unmarshal(answer, &claimed))
	return claimed.Runs
}
