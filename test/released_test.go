package test

import (
	"database/sql"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/pressly/goose/v3"

	"example.com/ame/api"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
	"example.com/ame/migrations"

	_ "github.com/jackc/pgx/v5/stdlib"
)

// recording is what released/record.py noted of a released binary, beside the database that it wrote.
type recording struct {
	At                time.Time
	Key, Admin, Agent string
	Runs              map[string]api.ClaimedRun
	// Answers are the binary's own, by the path that was asked for.
	Answers map[string]json.RawMessage
}

func migrateTo(t *testing.T, url string, schema int64) {
	db := must(sql.Open("pgx", url))
	defer db.Close()
	must(must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("schema_versions"))).UpTo(t.Context(), schema))
}

// openRelease starts AME on a release's database, with the clock at the end of the recording.
func openRelease(t *testing.T, release string, schema int64) (*world, recording) {
	var recorded recording
	check(t, json.Unmarshal([]byte(readFile(t, "released", release+".json")), &recorded))
	w := &world{t: t, log: &sharedBuffer{}, settings: must(settings.Defaults())}
	w.settings.Listen = "127.0.0.1:0"
	w.settings.DatabaseURL = testdb.New(t)
	w.settings.Keys = recorded.Key
	w.settings.RunRetention = 30 * day

	migrateTo(t, w.settings.DatabaseURL, schema)
	if schema >= 8 {
		testdb.Exec(t, w.settings.DatabaseURL, `DELETE FROM outbox_start`) // the recording has its own row
	}
	testdb.Exec(t, w.settings.DatabaseURL, readFile(t, "released", release+".sql"))

	w.shift.Store(int64(time.Until(recorded.At) + time.Second))
	t.Cleanup(w.checkHealthCounts)
	w.server = w.replica()
	w.admin = newUser(t, w.server.URL, recorded.Admin)
	return w, recorded
}

var releasedSchemas = map[string]int64{"0.1.0": 3, "0.2.0": 4, "0.3.0": 5, "0.4.0": 6, "0.5.0": 7, "0.6.0": 8}

func TestAReleasedDatabaseGivesTheAnswersThatItsReleaseGave(t *testing.T) {
	t.Parallel()
	for release, schema := range releasedSchemas {
		t.Run(release, func(t *testing.T) {
			w, recorded := openRelease(t, release, schema)
			holds(t, "the log", w.log.String(), "upgrading the database")
			// The start of a status follows the clock, and a key's replicas are those that run.
			changing := cmpopts.IgnoreMapEntries(func(key string, value any) bool {
				text, _ := value.(string)
				at, _ := time.Parse(time.RFC3339, text)
				return key == "sealing" || key == "from" && at.After(recorded.At.Add(-31*day))
			})
			for path, body := range recorded.Answers {
				want := (&answer{t: t, body: string(body)}).at("")
				if diff := cmp.Diff(want, w.admin.get(path).is(200).at(""), changing, protecting(release), explaining); diff != "" {
					t.Errorf("%s differs (-%s +now):\n%s", path, release, diff)
				}
			}
		})
	}
}

// explaining passes over the reason that status now gives for a pause or a failure.
var explaining = cmpopts.IgnoreMapEntries(func(key string, value any) bool {
	return key == "reason" && (value == "It is paused. Resume it for it to run." ||
		value == "Its last run has failed, and has the error. Retry that run, or ask for a new one.")
})

// protecting passes over what the upgrade to protected columns is meant to change, which
// TestMasksOfAnEarlierReleaseProtectTheirColumns checks. Only 0.4.0's system Hr exposes one.
func protecting(release string) cmp.Option {
	if release >= "0.5.0" {
		return cmp.Options{}
	}
	return cmp.Options{
		cmpopts.IgnoreMapEntries(func(key string, value any) bool {
			return key == "keyed" && value == false || key == "totals" && release == "0.4.0"
		}),
		cmpopts.IgnoreSliceElements(func(item any) bool {
			entry, _ := item.(object)
			return entry["system"] == "Hr" && (entry["actor"] == "upgrade" || entry["state"] != nil)
		}),
	}
}

func TestWorkGoesOnWhereAReleaseLeftIt(t *testing.T) {
	t.Parallel()
	for release, schema := range releasedSchemas {
		t.Run(release, func(t *testing.T) {
			w, recorded := openRelease(t, release, schema)
			agent := newUser(t, w.server.URL, recorded.Agent)
			runs := recorded.Runs
			claim := func(system string, supports ...string) *answer {
				return agent.post(ingest+"/claim/for/"+system, object{"supports": supports}).is(200)
			}
			retry := func(name string) *answer { return w.admin.post(ingest+"/run/"+runs[name].ID+"/retry", nil) }
			agent.get(shopConnection+"/decrypted").is(200).has("DB/DBUsrPwd", "marker-password")

			// Leases are still live, and a report that is repeated is still known.
			equal(t, "the runs offered beside the live ones", claim("Shop", "probe").count("runs")+claim("Slots").count("runs"), 0)
			agent.report(runs["live"], "heartbeat").is(200).has("cancelled", false)
			agent.report(runs["live"], "complete", at(13)).is(200).has("fromFilterValue", 12)
			agent.report(runs["liveProbe"], "complete").is(200)
			agent.report(runs["succeeded"], "complete", at(42)).is(200)
			w.admin.get(ingest+"/watermark/for/Shop/Orders/history").has("items/0/lastFilterValue", 13).has("items/1/lastFilterValue", 12)

			// The backfill goes on in its order, and the failed slot holds later ones until it is retried.
			agent.report(runs["liveBackfill"], "complete").is(200)
			claim("Slots").has("runs/0/scheduledTime", "2026-08-03T00:00:00Z")
			retry("blocking").is(200)
			claim("Slots").has("runs/0/id", runs["blocking"].ID).has("runs/0/attempt", 2)
			retry("ofADeletedExport").fails(409, "", "deleted since")
			retry("failed").is(200)
			holds(t, "the retry's SQL", claim("Shop").text("runs/0/instruction/sql"), "id > 200 ")

			// A retry keeps its secret, and a file name that the release handed out stays taken.
			w.pass(10 * time.Minute)
			again := claim("Desk").has("runs/0/id", runs["retrying"].ID).has("runs/0/instruction/parameters/api_key", "marker-parameter")
			holds(t, "the file's name", again.text("runs/0/instruction/outputFileName"), "Tickets_fixed_")

			// Holds keep their reasons, and tables their states.
			w.admin.delete(ingest+"/definition/for/Crm/Crm.crm.missing").fails(409, "", "The selection keeps")
			w.admin.delete(ingest + "/definition/for/Crm/Crm.crm.unselected").is(204)
			w.admin.post(ingest+"/selection/for/Crm", w.admin.get(ingest+"/selection/for/Crm").body).has("exports", object{"created": 0, "updated": 0, "deleted": 0, "held": 3})

			w.admin.post("/api/v3/ingest/connection/for/Gone", dbConnection()).is(201)
			w.admin.get(ingest+"/run/"+runs["ofADeletedSystem"].ID).has("status", "cancelled")

			// Every envelope is found by a rotation, also those in the release's runs.
			rotating := w.replica(func(s *settings.Settings) { s.Keys = crypto.GenerateKey() + "," + recorded.Key })
			check(t, w.server.Stop())
			eventually(t, "the key is rotated", func() bool { return w.admin.on(rotating).post("/api/v3/key/rotate", nil).status == 200 })
			w.admin.on(rotating).get("/api/v3/key").has("items/1/secrets", 0)
			lacks(t, "the database", w.dump(), "ame:v1:"+w.server.Service.Keys.SealingID(), "marker-")
		})
	}
}

func TestMasksOfAnEarlierReleaseProtectTheirColumns(t *testing.T) {
	t.Parallel()
	w, recorded := openRelease(t, "0.4.0", releasedSchemas["0.4.0"])
	const exports = ingest + "/definition/for/Hr/"
	for _, alias := range []string{"Clear", "Hr.hr.people"} {
		w.admin.get(exports+alias).isHeld("hr.people.email", "?unmask=hr.people.email")
	}
	w.admin.get(exports + "Hr.hr.p_named").isHeld("hr.p_named.email")
	w.admin.get(exports + "Hr.hr.p_mapped").masking("mail")
	holds(t, "the selection", w.admin.get(ingest+"/selection/for/Hr").text("decisions"), "hr.p_mapped", "hr.p_new")

	// A plain hash stays one, and an agent of that release is still given it.
	w.admin.post(exports+"Masked", w.admin.get(exports+"Masked").masking("email").has("masks/0/keyed", false).body).has("result", "unchanged")
	w.admin.post(ingest+"/run/for/Hr/Masked", nil).is(201)
	runs := must(newUser(t, w.server.URL, recorded.Agent).Claim(t.Context(), "Hr", api.Claim{Supports: []string{"masks"}}))
	equal(t, "the mask", runs[0].Instruction.Masks, []api.Mask{{Column: "email", Algorithm: "hash", Keyed: new(false)}})

	w.admin.post(exports+"Clear?unmask=hr.people.email", w.admin.get(exports+"Clear").body).is(200)
	w.admin.get(exports + "Clear").masking()
	w.admin.post(ingest+"/selection/for/Hr", w.admin.get(ingest+"/selection/for/Hr").body).is(200)
	w.admin.get(exports + "Hr.hr.people").masking("email")
	w.admin.get(exports + "Hr.hr.p_named").masking("email")
}

func TestAStoredSelectionThatIsNowRefusedLosesNoFilter(t *testing.T) {
	t.Parallel()
	w, agent := selecting(t, `{"tables":["public.*"],"defaults":{"whereClause":"WHERE id IN (SELECT id FROM remote('PLACE'))"}}`, table("a", "id int"))
	testdb.Exec(t, w.settings.DatabaseURL, `
		UPDATE selections SET document = replace(document, 'PLACE', 'host=h password=old');
		UPDATE definitions SET document = replace(document, 'PLACE', 'host=h password=old');
		UPDATE systems SET config_stamp = config_stamp + 1`)
	for _, tables := range [][]object{{table("a", "id int")}, {table("a", "id int, more text"), table("b", "id int")}} {
		agent.reports(tables...).has("exports/held", 1).warns("", "in the clear")
		holds(t, "the filter", w.admin.exportOf("a").text("whereClause"), "password=old")
		w.admin.exportOf("b").is(404)
	}
	w.admin.post(shopSelection, w.admin.get(shopSelection).body).fails(422, "/defaults/whereClause", "in the clear")
}

// Someone who installs the new binary first must still be able to back up, and to go on with the old server.
func TestOnlyAServerUpgradesADatabase(t *testing.T) {
	t.Parallel()
	old := &node{t: t, dataDir: t.TempDir()}
	old.start()
	migrateTo(t, old.URL, releasedSchemas["0.2.0"])
	testdb.Exec(t, old.URL, readFile(t, "released", "0.2.0.sql"))
	file := filepath.Join(t.TempDir(), "before.dump")
	ame := func(arguments ...string) *exec.Cmd {
		return program("ame", []string{"AME_DATA_DIR=" + old.dataDir}, arguments...)
	}

	stdout(t, ame("backup", file))
	refused(t, ame("token", "list"), "earlier release", "ame serve")
	refused(t, ame("key", "status"), "earlier release")
	old.Close()
	refused(t, ame("restore", file), "--force")
	old.start()
	equal(t, "the schema", old.ask("SELECT max(version_id)::text FROM schema_versions"), "4")

	old.Close()
	stdout(t, ame("restore", "--force", file))
	holds(t, "the tokens of the restored backup", stdout(t, ame("token", "list")), "Shop")
}
