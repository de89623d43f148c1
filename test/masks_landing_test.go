package test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

func keyedHash(value string) string {
	digest := hmac.New(sha256.New, []byte(shopMaskKey))
	digest.Write([]byte(value))
	return fmt.Sprintf("%x", digest.Sum(nil))
}

func TestNoClearValueLandsFromPostgreSQL(t *testing.T) {
	t.Parallel()
	w, source, landing := newWorld(t), testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `
		CREATE TABLE people (id int PRIMARY KEY, email text);
		CREATE TABLE people_2026 () INHERITS (people);
		CREATE VIEW contacts AS SELECT id, email AS address FROM people;
		INSERT INTO people VALUES (1, 'clear-1@example.test');
		INSERT INTO people_2026 VALUES (2, 'clear-2@example.test')`)
	w.admin.post(shopConnection, with(connectionTo(source), object{"maskKey": shopMaskKey})).is(201)
	postgresAgent(t, w.server.URL, w.as(api.RoleAgent).token, landing)
	discover := func() {
		equal(t, "the discovery", w.admin.finished(must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindDiscover)).ID).Status, api.Succeeded)
	}
	run := func(alias string) {
		equal(t, "the run of "+alias, w.admin.finished(w.admin.post(ingest+"/run/for/Shop/"+alias, nil).text("id")).Status, api.Succeeded)
	}
	discover()
	w.admin.post(shopSelection, `{"schemaRefresh":"never","defaults":{"scheduleCycle":"never"},"views":["public.*"],
		"tables":["public.*",{"name":"public.people","masks":[{"column":"email","algorithm":"hash"}]}]}`).is(201)
	w.admin.exportOf("people_2026").is(404)
	w.admin.exportOf("contacts").isHeld("public.people.email")
	w.admin.post(shopExports+"/Child", dailyExport("people_2026")).is(409)
	run("Shop.public.people")
	for _, value := range []string{"clear-1@example.test", "clear-2@example.test"} {
		equal(t, "how often a row has landed", strings.Count(landed(t, landing), keyedHash(value)), 1)
	}

	testdb.Exec(t, source, `ALTER TABLE people RENAME email TO email_old; ALTER TABLE people ADD email text DEFAULT 'clear-3@example.test'`)
	discover()
	w.admin.exportOf("people").isHeld("email_old")
	stdout(t, w.admin.command("drift", "mask", "Shop", "--table", "public.people"))
	run("Shop.public.people")
	holds(t, "what has landed", landed(t, landing), `"email_old":"`+keyedHash("clear-1@example.test"), keyedHash("clear-3@example.test"))
	lacks(t, "what has landed", landed(t, landing), "clear-", "example.test")
}

func TestNoClearValueLandsFromACSVFile(t *testing.T) {
	t.Parallel()
	w, drop, landing := newWorld(t), t.TempDir(), t.TempDir()
	w.admin.post(shopConnection, with(dropConnection(drop), object{"maskKey": shopMaskKey})).is(201)
	export := object{"fileName": ".csv", "suffix": "[__SCHEDULEDTIME_AS_EPOCH__]", "scheduleCycle": "never", "maxAttempts": 1, "outputFormat": "csv"}
	export["filterCondition"] = object{"start_timestamp": "1900-01-01"}
	w.admin.post(orders, with(export, object{"masks": []object{{"column": "email", "algorithm": "hash"}}})).is(201)
	w.admin.post(shopExports+"/Copy", with(export, object{"outputFormat": "binary"})).fails(409, "/outputFormat", "Shop.Orders.email")
	agent := exec.Command("python3", "-B", "../examples/file-agent/agent.py", "Shop", landing)
	agent.Env = append(os.Environ(), "AME_URL="+w.server.URL, "AME_TOKEN="+w.as(api.RoleAgent).token)
	launch(t, agent)
	deliver := func(name, content string) api.Run {
		path := filepath.Join(drop, name)
		check(t, os.WriteFile(path, []byte(content), 0o600))
		defer os.Remove(path)
		return w.admin.finished(w.admin.runNow())
	}

	equal(t, "the run", deliver("saved.csv", "\uFEFFEmail ,note\r\nclear-1@example.test,\"a,\r\nb\"\r\n,empty\r\n").Status, api.Succeeded)
	equal(t, "what has landed", landed(t, landing), "Email,note\n"+keyedHash("clear-1@example.test")+",\"a,\r\nb\"\n,empty\n")
	holds(t, "the failure", deliver("renamed.csv", "mail,note\nclear-2@example.test,a\n").Attempts[0].Error, "not in the file's header")
	holds(t, "the failure", deliver("shifted.csv", "email,note\nx,y,clear-3@example.test\n").Attempts[0].Error, "line 2")
	w.admin.post(orders, with(export, object{"masks": []object{{"column": "email", "algorithm": "hash", "ifPresent": true}}})).is(200)
	holds(t, "the failure", deliver("semicolons.csv", "note;email\na;clear-4@example.test\n").Attempts[0].Error, "csv_delimiter")
	lacks(t, "what has landed", landed(t, landing), "clear-")
	w.holdsNo("clear-")
}

func TestThePythonAgentMasksAsTheVectorsSay(t *testing.T) {
	t.Parallel()
	const script = `
import json, masks
for name in ("vectors", "keyed_vectors"):
    for v in json.load(open(f"../../mask/{name}.json", encoding="utf-8")):
        got = masks.masked({**v, "column": "c"}, v["value"], v.get("key"))
        assert got == v["masked"], (v, got)
    print(name)`
	python := exec.Command("python3", "-B", "-c", script)
	python.Dir = "../examples/python-kit"
	equal(t, "the files that were checked", stdout(t, python), "vectors\nkeyed_vectors")
}
