package test

import (
	"fmt"
	"testing"
	"time"

	"example.com/ame/api"
)

// reached is a checkpoint at a value, with some files.
func reached(value any, files ...string) object {
	return object{"checkpoint": with(at(value), listing(files...))}
}

func listing(files ...string) object {
	outputs := []object{}
	for _, name := range files {
		outputs = append(outputs, object{"name": name, "rows": 10})
	}
	return object{"outputs": outputs}
}

// lastDelivery gives the newest run.succeeded, and the names of its files.
func (u *user) lastDelivery() (delivery api.EventData, files []string) {
	u.t.Helper()
	for _, event := range must(u.Events(u.t.Context(), "")).Items {
		if event.Type == api.RunSucceeded {
			delivery = event.Data
		}
	}
	for _, output := range delivery.Outputs {
		files = append(files, output.Name)
	}
	return delivery, files
}

// takeOver lets a lease expire, and claims the next attempt.
func (w *world) takeOver(agent *user, supports ...string) api.ClaimedRun {
	w.t.Helper()
	w.pass(2 * time.Minute)
	return agent.claim(supports...)
}

func TestTheNextAttemptStartsAtTheCheckpoint(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"primaryKey": "id", "maxAttempts": 2})
	w.admin.runNow()
	run := agent.claim("checkpoints")
	holds(t, "the SQL", run.Instruction.SQL, `ORDER BY id`)

	// More attempts are used than it has, since each gets on.
	for _, value := range []string{"100", "200", "300"} {
		agent.report(run, "heartbeat", reached(value, "to_"+value)).is(200).has("cancelled", false)
		agent.report(run, "heartbeat", reached(value, "to_"+value)).is(200)
		w.admin.get(ordersMark).has("lastFilterValue", value)
		lost := run
		run = w.takeOver(agent, "checkpoints")
		holds(t, "the SQL", run.Instruction.SQL, value)
		agent.report(lost, "heartbeat", reached(999, "late")).is(409)
	}
	agent.report(run, "complete", at(400), listing("rest")).is(200).has("rows", 40)

	delivery, files := w.admin.lastDelivery()
	equal(t, "the files", files, []string{"to_100", "to_200", "to_300", "rest"})
	equal(t, "the last file's attempt", delivery.Outputs[3].Attempt, 4)
	equal(t, "what tells a row that comes again", delivery.LatestBy, []string{"id"})
	equal(t, "the strategy", delivery.Load.Strategy, api.LoadReplace)

	w.admin.runNow()
	agent.report(agent.claim("checkpoints"), "complete", at(500), listing("next")).is(200)
	delivery, files = w.admin.lastDelivery()
	equal(t, "the next run's files", files, []string{"next"})
	equal(t, "what tells a row there", delivery.LatestBy, nil)
	equal(t, "its strategy", delivery.Load.Strategy, api.LoadMerge)
}

func TestAttemptsThatGetNoFurtherAreUsedUp(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"maxAttempts": 2, "retryDelaySeconds": 0})
	w.admin.runNow()
	for _, status := range []api.RunStatus{api.Queued, api.Failed} {
		run := agent.claim("checkpoints")
		agent.report(run, "heartbeat", reached(100, run.Instruction.OutputFileName)).is(200)
		agent.report(run, "fail", object{"error": "row 101 cannot be read"}).has("status", status)
	}
}

func TestTheFilesOfACheckpointOutlastTheirRun(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*world, *user, api.ClaimedRun){
		"cancelled": func(w *world, _ *user, run api.ClaimedRun) { w.admin.post(runs+"/"+run.ID+"/cancel", nil).is(200) },
		"failed": func(_ *world, agent *user, run api.ClaimedRun) {
			agent.report(run, "fail", object{"error": "no", "retryable": false}).is(200)
		},
		"set by hand": func(w *world, _ *user, _ api.ClaimedRun) {
			w.admin.put(ordersMark, object{"lastFilterValue": "150", "reason": "row 101 is corrupt"}).is(200)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, agent := newShop(t)
			w.admin.runNow()
			run := agent.claim("checkpoints")
			agent.report(run, "heartbeat", reached(100, "first")).is(200)
			end(w, agent, run)

			w.admin.runNow()
			agent.report(agent.claim(), "complete", at(200), listing("second")).is(200)

			delivery, files := w.admin.lastDelivery()
			equal(t, "the files", files, []string{"first", "second"})
			equal(t, "the strategy", delivery.Load.Strategy, api.LoadReplace)
		})
	}
}

func TestAnAgentWithItsOwnClockDeliversWhatACheckpointHasLeft(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	id := w.admin.runNow()
	agent.report(agent.claim("checkpoints"), "heartbeat", reached(100, "first")).is(200)
	w.admin.post(runs+"/"+id+"/cancel", nil).is(200)

	agent.post(ordersMark, with(at(200), listing("second"), object{"lastExecution": time.Now()})).is(200)

	_, files := w.admin.lastDelivery()
	equal(t, "the files", files, []string{"first", "second"})
}

func TestNoFileOfACheckpointIsDeliveredAfterAResetOrANewMask(t *testing.T) {
	t.Parallel()
	columns := object{"inclColumns": []string{"id", "email"}}
	for name, change := range map[string]func(*world){
		"a reset": func(w *world) { w.admin.delete(ordersMark).is(200) },
		"a mask":  func(w *world) { w.admin.post(orders, dbExport(columns, object{"masks": redacted("email")})).is(200) },
		"more of it": func(w *world) {
			w.admin.post(orders, dbExport(object{"inclColumns": []string{"id", "email", "name"}})).is(200).warns("", "starts over")
		},
		"a format":   func(w *world) { w.admin.post(orders, dbExport(columns, object{"outputFormat": "csv"})).is(200) },
		"less of it": func(w *world) { w.admin.post(orders, dbExport(object{"inclColumns": "id"})).is(200) },
		"other table": func(w *world) {
			w.admin.post(orders+"?watermark=reset", dbExport(object{"fromClause": "public.b"})).is(200)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, agent := newShop(t, columns)
			w.admin.runNow()
			agent.report(agent.claim("checkpoints"), "heartbeat", reached(100, "outdated")).is(200)

			change(w)

			w.admin.get(ordersMark).has("lastFilterValue", 0)
			w.admin.runNow()
			run := agent.claim("checkpoints", "masks")
			equal(t, "whether it is a first run", run.FirstRun, true)
			agent.report(run, "complete", at(200), listing("all")).is(200)
			_, files := w.admin.lastDelivery()
			equal(t, "the files", files, []string{"all"})
		})
	}
}

func TestNoDeliveryHasFilesOfTwoDefinitions(t *testing.T) {
	t.Parallel()
	masking := func(algorithm string) object {
		return object{"inclColumns": []string{"id", "email"}, "masks": []object{{"column": "email", "algorithm": algorithm}}}
	}
	w, agent := newShop(t, masking("partial"))
	w.admin.runNow()
	agent.report(agent.claim("checkpoints", "masks"), "heartbeat", reached(100, "weaker")).is(200)
	w.admin.post(orders, dbExport(masking("redact"))).is(200)
	w.admin.get(ordersMark).has("lastFilterValue", 0)

	// This attempt has made no checkpoint yet. It may end as it began, but no other can go on from it.
	w.admin.runNow()
	run := agent.claim("checkpoints", "masks")
	w.admin.post(orders, dbExport(masking("redact"), object{"outputFormat": "csv"})).is(200)
	agent.report(run, "heartbeat", reached(100, "json")).fails(422, "/checkpoint", "have not changed")
	agent.report(run, "complete", at(200), listing("all")).is(200)
	_, files := w.admin.lastDelivery()
	equal(t, "the files", files, []string{"all"})
}

func TestTextIsNeverOrderedInPlaceOfNumbersOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.t (id int PRIMARY KEY, v varchar(9))`, insert("(9, '9'), (10, '10')"))
		for i, export := range []object{
			{"filterColumn": "v"},
			{"inclColumns": "CAST(id AS char(9)) AS id"},
			{"filterColumn": "v", "sqlOverride": "SELECT * FROM s.t WHERE v > [__LASTFILTERVALUE__]"},
		} {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				p := s.pipeline(t, export)
				p.w.admin.runNow()
				_, err := p.read(p.agent.claim("checkpoints").Instruction)
				holds(t, "the source's answer", fmt.Sprint(err), "Filter on a CAST of it to a number")
			})
		}
		p := s.pipeline(t, object{"filterColumn": "CAST(v AS decimal(9))"})
		p.w.admin.runNow()
		rows := must(p.read(p.agent.claim("checkpoints").Instruction))
		equal(t, "the order with that fix", rows[0]["id"]+" "+rows[1]["id"], "9 10")
	})
}

func TestAFullRunKeepsItsOwnPlace(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, at(5000))
	fullRun := func() api.ClaimedRun {
		must(w.admin.Trigger(t.Context(), "Shop", "Shop.Orders", api.RunRequest{Full: true}))
		return agent.claim("checkpoints")
	}
	given := fullRun()
	agent.report(given, "heartbeat", reached(70, "given_up")).is(200)
	w.admin.post(runs+"/"+given.ID+"/cancel", nil).is(200)

	agent.report(fullRun(), "heartbeat", reached(30, "first")).is(200)
	w.admin.get(ordersMark).has("lastFilterValue", 5000)
	resumed := w.takeOver(agent, "checkpoints")
	holds(t, "the SQL", resumed.Instruction.SQL, "30")
	lacks(t, "the SQL", resumed.Instruction.SQL, "5000")
	agent.report(resumed, "complete", listing()).is(200)

	delivery, files := w.admin.lastDelivery()
	equal(t, "the files", files, []string{"first"})
	equal(t, "the strategy", delivery.Load.Strategy, api.LoadReplace)
	w.admin.get(ordersMark).has("lastFilterValue", 30)
}

func TestACheckpointThatCouldSkipRowsIsRefused(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.runNow()
	plain := agent.claim()
	lacks(t, "the SQL of an agent without the feature", plain.Instruction.SQL, "ORDER BY")
	agent.report(plain, "heartbeat", reached(1)).fails(422, "/checkpoint", "supports")
	agent.report(plain, "complete", at(50)).is(200)

	w.admin.runNow()
	run := agent.claim("checkpoints")
	agent.report(run, "heartbeat", reached("1; --")).fails(422, "/checkpoint/lastFilterValue", "number")
	agent.report(run, "heartbeat", object{"checkpoint": listing("a")}).fails(422, "/checkpoint/lastFilterValue", "required")
	agent.report(run, "heartbeat", reached(60, "../out")).fails(422, "/checkpoint/outputs/0/name")
	w.admin.get(ordersMark).has("lastFilterValue", 50)
	agent.report(run, "complete").is(200)

	w.admin.post(runs+"/for/Shop/Shop.Orders", object{"fromFilterValue": 1, "toFilterValue": 9}).is(201)
	agent.report(agent.claim("checkpoints"), "heartbeat", reached(5)).fails(422, "/checkpoint")
}

func TestAnInterruptedAttemptDoesNotCount(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"maxAttempts": 1})
	w.admin.runNow()
	for range 3 {
		agent.report(agent.claim(), "fail", object{"interrupted": true}).is(200).has("status", api.Queued)
	}
	agent.report(agent.claim(), "fail", object{"error": "no"}).has("status", api.Failed)
}

// The first attempt reads the rows 1 to 3, and dies after a checkpoint at the second.
func TestNoRowIsLostAroundACheckpointOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		byValue := object{"filterColumn": "v"}
		for name, c := range map[string]struct {
			column, values string
			export         object
		}{
			"numbers":       {"int", "(3, 30), (2, 20), (1, 10), (4, NULL)", byValue},
			"ties":          {"int", "(3, 20), (2, 20), (1, 10), (4, 20)", byValue},
			"dates":         {"date", "(3, '2026-08-13'), (2, '2026-08-12'), (1, '2026-08-11'), (4, NULL)", with(byValue, object{"filterType": "timestamp"})},
			"a far future":  {"timestamp(6)", "(3, '2207-01-02'), (2, '2207-01-01'), (1, '2020-01-01'), (4, '2207-01-03')", with(byValue, object{"filterType": "timestamp"})},
			"text":          {"varchar(9)", "(3, 'c'), (2, 'b'), (1, 'a'), (4, 'd')", with(byValue, object{"filterType": "opaque"})},
			"an expression": {"int", "(3, 30), (2, 20), (1, NULL), (4, 40)", object{"filterColumn": "COALESCE(v, id)"}},
			"an alias":      {"int", "(3, 30), (2, 20), (1, 10), (4, 40)", object{"filterColumn": "seq", "inclColumns": []string{"id", "v * 2 AS seq"}}},
			"an override":   {"int", "(3, 30), (2, 20), (1, 10), (4, NULL)", with(byValue, object{"sqlOverride": "SELECT * FROM s.t WHERE v > [__LASTFILTERVALUE__] -- new"})},
		} {
			t.Run(name, func(t *testing.T) {
				p := s.pipeline(t, c.export)
				p.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int PRIMARY KEY, v `+c.column+`)`, insert(c.values))
				features := []string{"checkpoints", "timestamp", "opaque"}
				p.w.admin.runNow()
				first := p.agent.claim(features...)
				equal(t, "whether it takes checkpoints", first.Instruction.Checkpoints, true)
				withValue := 0
				for _, row := range must(p.read(first.Instruction)) {
					p.landed[row["id"]]++
					if value := row[first.Instruction.FilterOutput]; value != "" {
						if withValue++; withValue == 2 {
							p.agent.report(first, "heartbeat", reached(value, "first")).is(200)
							break
						}
					}
				}

				second := p.w.takeOver(p.agent, features...)
				p.complete(second, must(p.read(second.Instruction)))

				equal(t, "the number of rows that have landed", len(p.landed), 4)
				equal(t, "how often the first has", p.landed["1"], 1)
			})
		}
	})
}
