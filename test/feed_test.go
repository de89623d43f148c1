package test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/store/testdb"
)

const feed = ingest + "/event"

// follower reads the feed as a loader does.
type follower struct {
	*user
	types, cursor string
}

// follow starts at the end of the feed. types has commas between, or is empty for all.
func (u *user) follow(types string) *follower {
	return &follower{u, types, u.get(feed + "?after=now").is(200).text("next")}
}

func (f *follower) next(options ...client.Option) []api.Event {
	f.t.Helper()
	page, err := f.Events(f.t.Context(), f.cursor, append(options, client.Query("type", f.types))...)
	check(f.t, err)
	f.cursor = page.Next
	return page.Items
}

// sees waits for as many events as it is given, each as its type and subject, and wants just those.
func (f *follower) sees(want ...string) (events []api.Event) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint("the feed has ", want), func() bool {
		events = append(events, f.next()...)
		return len(events) >= len(want)
	})
	var got []string
	for _, event := range events {
		got = append(got, strings.TrimSpace(string(event.Type)+" "+event.Subject))
	}
	equal(f.t, "the events", got, want)
	return events
}

// deliver has an agent do one run of an export by hand, and gives its id.
func (u *user) deliver(system, alias string) string {
	ctx := u.t.Context()
	must(u.Trigger(ctx, system, alias, api.RunRequest{}))
	run := must(u.Claim(ctx, system, api.Claim{}))[0]
	return must(u.Complete(ctx, run.ID, api.Completion{Lease: run.Lease})).ID
}

// openSystems saves systems with one export e each, and gives their agent.
func (w *world) openSystems(systems ...string) *user {
	for _, system := range systems {
		w.admin.post("/api/v3/ingest/connection/for/"+system, dbConnection()).is(201)
		w.admin.post(ingest+"/definition/for/"+system+"/e", dbExport()).is(201)
	}
	return w.as(api.RoleAgent, systems...)
}

// afterEachEvent has a write run some PL/pgSQL once its event has a position, and before it commits.
func (w *world) afterEachEvent(statement string) {
	testdb.Exec(w.t, w.settings.DatabaseURL, `
		CREATE FUNCTION after_event() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+statement+`; RETURN NULL; END $$;
		CREATE TRIGGER after_event AFTER INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION after_event()`)
}

func TestADeliveryTellsALoaderAllThatItNeeds(t *testing.T) {
	t.Parallel()
	w, agent := cataloged(t, table("orders", "id int, total numeric"))
	w.admin.post(orders, dbExport()).is(201)
	agent.runNow()
	first := agent.claim()
	agent.report(first, "complete", at(41), object{"rows": 3}).is(200)
	agent.runNow()
	checksum := strings.Repeat("0a", 32)
	agent.report(agent.claim(), "complete", at(50), object{"outputs": []object{{"name": "part 1.json", "rows": 2, "sha256": checksum}}}).is(200)

	w.as(api.RoleViewer).get(feed).is(200).
		has("items/0/specversion", "1.0").has("items/0/source", "/ame/system/Shop").has("items/0/system", "Shop").has("items/0/alias", "Shop.Orders").
		has("items/0/data/run", first.ID).has("items/0/data/rows", 3).has("items/0/data/outputs/0/name", first.Instruction.OutputFileName).
		has("items/0/data/load/strategy", "replace").has("items/0/data/schema/version", 1).has("items/0/data/schema/columns/1/type", "numeric").
		has("items/1/data/outputs/0/name", "part 1.json").has("items/1/data/outputs/0/sha256", checksum).
		has("items/1/data/range/fromFilterValue", 41).has("items/1/data/range/toFilterValue", 50).
		has("items/1/data/load/strategy", "merge").has("items/1/data/load/key", "[id]")
	equal(t, "the feed when it is read again", w.admin.get(feed).body, w.admin.on(w.replica()).get(feed).body)
	agent.get(feed).is(403)
}

func TestALoaderIsNeverToldOfRowsWithNoFile(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.runNow()
	run := agent.claim()
	agent.report(run, "complete", object{"rows": 7, "outputs": []object{}}).fails(422, "/outputs", "7")
	agent.report(run, "complete", object{"rows": 7, "outputs": []object{{"name": "a", "rows": 2}}}).fails(422, "/outputs", "2 rows")
	agent.report(run, "complete", object{"outputs": []object{{"name": "a"}, {"name": "a"}}}).fails(422, "/outputs/1/name", "once")
	agent.report(run, "complete", object{"outputs": []object{{"name": `x\..\..\a`}}}).fails(422, "/outputs/0/name", "two dots")
	agent.report(run, "complete", object{"rows": 7, "files": 0}).is(200)
	agent.post(ordersMark, object{"lastFilterValue": "9", "rows": 7, "outputs": []object{{"name": "a", "rows": 2}}}).fails(422, "/outputs")
	agent.post(ordersMark, object{"lastFilterValue": "9", "lastExecution": w.server.Service.Now().Add(time.Second)}).is(200)
	w.admin.get(feed).has("items/0/data/outputs/0/name", run.Instruction.OutputFileName).
		has("items/1/data/trigger", api.ByReport).has("items/1/data/outputs", nil)
}

func TestAMaskOnWhatHasLandedAsksForAFullRun(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"filterColumn":"id"}}`, table("a", "id int, phone text"))
	agent.deliver("Shop", "Shop.public.a")
	w.admin.post(shopSelection, `{"tables":[{"name":"public.a","masks":[{"column":"phone","algorithm":"redact"}]}],"defaults":{"filterColumn":"id"}}`).
		is(200).warns("", "Shop.public.a", "full run")
}

func TestReadersOnTwoReplicasSeeEachEventOnce(t *testing.T) {
	t.Parallel()
	const each = 40
	systems := []string{"A", "B", "C", "D", "E", "F", "G", "H"}
	w := newWorld(t)
	agent, second := w.openSystems(systems...), w.replica()
	w.afterEachEvent(`PERFORM pg_sleep(random() * random() / 10)`)
	writers, readers := []*user{agent, agent.on(second)}, []*user{w.admin, w.admin.on(second)}

	var all sync.WaitGroup
	written := make([][]string, len(systems))
	seen := make([]map[string][]string, 2)
	for i := range seen {
		reader := w.admin.follow("")
		seen[i] = map[string][]string{}
		all.Go(func() {
			for count, deadline := 0, time.Now().Add(2*time.Minute); count < each*len(systems) && time.Now().Before(deadline); {
				reader.user = readers[rand.IntN(2)]
				for _, event := range reader.next(client.Limit(1+rand.IntN(20)), client.Query("wait", "1")) {
					seen[i][event.System] = append(seen[i][event.System], event.Data.Run)
					count++
				}
			}
		})
	}
	for i, system := range systems {
		all.Go(func() {
			for range each {
				written[i] = append(written[i], writers[rand.IntN(2)].deliver(system, "e"))
			}
		})
	}
	all.Wait()
	for i, system := range systems {
		equal(t, "what both readers saw of "+system, [][]string{seen[0][system], seen[1][system]}, [][]string{written[i], written[i]})
	}
}

func TestAReaderWaitsForAnEarlierEventButForNoOtherTransaction(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent, reader := w.openSystems("Slow", "Quick"), w.admin.follow("")
	w.afterEachEvent(`IF NEW.system_key = 'slow' THEN PERFORM pg_advisory_xact_lock(1); END IF`)
	stranger := testdb.Connect(t, w.settings.DatabaseURL)
	must(stranger.Exec(t.Context(), `SELECT pg_advisory_lock(1); BEGIN; CREATE TABLE unrelated AS SELECT 1`))
	agent.deliver("Quick", "e")
	reader.sees("run.succeeded e")

	var slow sync.WaitGroup
	elsewhere := agent.on(w.replica())
	slow.Go(func() { elsewhere.deliver("Slow", "e") })
	eventually(t, "the slow write has its position", func() bool {
		return testdb.Column[int](t, w.settings.DatabaseURL, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`)[0] > 0
	})
	agent.deliver("Quick", "e")
	reader.sees()
	must(stranger.Exec(t.Context(), `SELECT pg_advisory_unlock(1)`))
	slow.Wait()
	events := reader.sees("run.succeeded e", "run.succeeded e")
	equal(t, "their order", []string{events[0].System, events[1].System}, []string{"Slow", "Quick"})
}

func TestACursorPastTheRetentionIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.openSystems("Shop")
	behind := w.admin.follow("")
	agent.deliver("Shop", "e")
	current := w.admin.follow("run.succeeded")
	w.pass(31 * day)
	agent.deliver("Shop", "e")
	check(t, w.server.Store.Prune(t.Context(), 30*day))
	w.admin.get(feed + "?after=" + behind.cursor).is(410)
	equal(t, "an event whose form was made before the cutoff", current.sees("run.succeeded e")[0].Data.Format, "json")
	w.admin.get(feed + "?after=yesterday").is(400)
	w.admin.get(feed+"?cursor="+current.cursor).fails(422, "/cursor", "after")
	w.admin.get(feed+"?type=run.faild").fails(422, "/type", "Did you mean run.failed")
}

func TestTheFeedStartsAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.openSystems("Shop")
	count := func(since time.Time) int {
		return w.admin.get(feed + "?since=" + since.Format(time.RFC3339)).is(200).count("items")
	}
	began := w.server.Service.Now().UTC()
	equal(t, "the events of an empty feed", count(began), 0)
	const hours = 7
	for range hours {
		w.pass(time.Hour)
		agent.deliver("Shop", "e")
	}
	for hour := range hours + 1 {
		equal(t, fmt.Sprint("the events after hour ", hour), count(began.Add(time.Duration(hour)*time.Hour+30*time.Minute)), hours-hour)
	}
}

func TestACursorOutlivesARestore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.openSystems("Shop")
	for range 4 {
		agent.deliver("Shop", "e")
	}
	reader := w.admin.follow("")
	testdb.Exec(t, w.settings.DatabaseURL, `DELETE FROM outbox WHERE position > (SELECT min(position) FROM outbox);
		SELECT setval('outbox_positions', max(position)) FROM outbox`)
	next := agent.deliver("Shop", "e")
	equal(t, "the run after the restore", reader.sees("run.succeeded e")[0].Data.Run, next)
}

func TestTheFeedShowsATokenOnlyItsSystems(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.openSystems("Shop", "Crm")
	w.admin.post(shopExports+"/e", dbExport(object{"groups": []string{"own", "both"}})).is(200)
	w.admin.post(ingest+"/definition/for/Crm/e", dbExport(object{"groups": []string{"both"}})).is(200)
	everyone, stranger := w.admin.follow(""), w.as(api.RoleViewer, "Shop").follow("")
	agent.deliver("Crm", "e")
	agent.deliver("Shop", "e")
	eventually(t, "both groups have completed", func() bool { return w.admin.get(feed+"?type=group.completed").count("items") == 2 })
	equal(t, "the events of one system and its groups", len(everyone.next(client.Query("system", "crm"))), 2)
	stranger.sees("run.succeeded e", "group.completed own")
	stranger.get(feed + "?system=Crm").is(403)
	lacks(t, "what a stranger learns of a group", stranger.get(ingest+"/group/both").body, "Crm")
}

func TestTwoReplicasTellOnceOfWhatTheClockBringsAbout(t *testing.T) {
	t.Parallel()
	w, agent := nightOf(t)
	w.replica()
	w.admin.saveNightly("a", object{"expect": object{"minRows": 2, "newRowsWithin": "2d"}}).is(201)
	agent.claimsNothing()
	w.admin.get(ingest + "/status") // which stores the agent's visit
	ofAgents, ofExports := w.admin.follow("agent.silent"), w.admin.follow("export.missed,export.stalled,export.recovered")
	w.pass(time.Hour)
	ofAgents.sees("agent.silent")
	w.pass(36 * time.Hour)
	ofExports.sees("export.missed a")
	w.pass(3 * day)
	ofExports.sees("export.stalled a")
	ofAgents.sees()

	agent.report(agent.claim(), "complete", at(5), object{"rows": 2}).is(200)
	ofExports.sees("export.recovered a")
	w.admin.post(ingest+"/run/for/Shop/a", nil)
	agent.report(agent.claim(), "complete", at(6), object{"rows": 1}).is(200).has("status", "succeeded")
	holds(t, "the message", ofExports.sees("export.stalled a")[0].Data.Message, "minRows")
	equal(t, "the state", w.admin.status().State, api.HealthStalled)
}

func TestABacklogIsOneTrouble(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, evening, dailyAtTwo, object{"catchUp": "all"})
	troubles := w.admin.follow("export.missed,export.recovered")
	w.pass(10 * day)
	equal(t, "the runs", len(agent.drain()), 10)
	troubles.sees("export.missed Shop.Orders", "export.recovered Shop.Orders")
}

func TestTheFeedTellsOfHoldsGapsAndChangedColumns(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"tables":["public.*"]}`, table("a", "id int, total int"))
	reader := w.admin.follow("")
	agent.reports(table("a", "id int, total int, note text"))
	holds(t, "the changes", fmt.Sprint(reader.sees("schema.changed Shop.public.a")[0].Data.Changes), "note")
	agent.reports(table("a", "id int, total date, note text"))
	reader.sees("schema.changed Shop.public.a", "export.held Shop.public.a")

	w, _ = newShop(t)
	reader = w.admin.follow("export.gap")
	gap := w.makeGap()
	equal(t, "the gaps", reader.sees("export.gap Shop.Orders")[0].Data.Gaps, []api.Gap{gap})
}
