package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

func TestKeyRotationAcrossARollingRestart(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	oldKey, newKey := w.settings.Keys, crypto.GenerateKey()
	oldID := must(crypto.ParseKeys(oldKey)).SealingID()
	w.admin.post(shopConnection, dbConnection(object{"DBNm": "second"})).is(200)
	for i := range 3 {
		w.admin.post(connectionOf(fmt.Sprint("Web", i)), apiConnection()).is(201)
		w.admin.post(exportOf(fmt.Sprint("Web", i), "Keyed"), apiExport(object{"api_key": "marker"})).is(201)
	}
	w.admin.post(runs+"/for/Web0/Keyed", nil).is(201)
	w.as(api.RoleAgent, "Web0").post(ingest+"/claim/for/Web0", nil).has("runs/0/alias", "Keyed")
	receiver := newHook(t)
	w.admin.post(onCall, webhookTo(receiver, object{"headers": object{"X-Key": "marker"}})).is(201)
	checkout := t.TempDir()
	stdout(t, program("ame", []string{"AME_URL=" + w.server.URL, "AME_TOKEN=" + w.admin.token}, "export", checkout))

	replicas := []*server.Server{w.server, w.replica()}
	key := func(keys, command string) *exec.Cmd {
		return program("ame", []string{"AME_DATABASE_URL=" + w.settings.DatabaseURL, "AME_KEYS=" + keys}, "key", command)
	}
	// After each step of a roll, both replicas open what either seals.
	roll := func(keys string) {
		for i := range replicas {
			check(t, replicas[i].Stop())
			replicas[i] = w.replica(func(s *settings.Settings) { s.Keys = keys })
			envelope := must(w.admin.on(replicas[i]).Encrypt(t.Context(), "Shop", "x"))
			must(w.admin.on(replicas[1-i]).Encrypt(t.Context(), "Shop", envelope))
			equal(t, "the password during the roll", agent.on(replicas[i]).password(), shopPassword)
		}
		eventually(t, "the database knows the replicas' keys", func() bool {
			ids := fmt.Sprint(must(crypto.ParseKeys(keys)).IDs())
			return fmt.Sprint(must(replicas[0].Store.ReplicaKeys(t.Context()))) == "["+ids+" "+ids+"]"
		})
	}
	both := newKey + "," + oldKey
	refused(t, key(both, "rotate"), "do not have key")
	roll(oldKey + "," + newKey)
	holds(t, "the status", stdout(t, key(both, "status")), "2 running replicas still sealing")
	roll(both)
	holds(t, "the status", stdout(t, key(both, "status")), "ame key rotate")

	refused(t, key(oldKey, "rotate"), "seal with key")
	// Now only its running run has this export's secret under the old key.
	w.admin.on(replicas[0]).post(exportOf("Web0", "Keyed"), apiExport(object{"api_key": "marker"})).is(200)

	ctx, interrupt := context.WithCancel(t.Context())
	partly, err := replicas[0].Service.RotateKeys(ctx, access.LocalAdmin("test"), func(int, int) { interrupt() })
	equal(t, "the interrupted rotation", []any{partly.Count, err != nil}, []any{1, true})
	var readers sync.WaitGroup
	readers.Go(func() {
		for range 50 {
			if connection, err := agent.on(replicas[1]).DecryptedConnection(t.Context(), "Shop"); err != nil || connection.DB.Password != shopPassword {
				t.Error("a read during the rotation failed:", err)
			}
		}
	})
	holds(t, "the rotation", stdout(t, key(both, "rotate")), "Sealed 5 documents")
	readers.Wait()
	holds(t, "the status", stdout(t, key(both, "status")), "it can go")
	lacks(t, "the database", w.dump(), "ame:v1:"+oldID)

	client := []string{"AME_URL=" + replicas[0].URL, "AME_TOKEN=" + w.admin.token}
	holds(t, "the refresh", stdout(t, program("ame", client, "encrypt", "--refresh", checkout)), "4 envelopes")
	holds(t, "a second refresh", stdout(t, program("ame", client, "encrypt", "--refresh", checkout)), "0 envelopes")
	roll(newKey)
	client[0] = "AME_URL=" + replicas[0].URL
	holds(t, "applying the checkout", stdout(t, program("ame", client, "apply", checkout)), "Nothing to do")
	w.admin.on(replicas[0]).post(onCall+"/test", nil).has("delivered", true)
	equal(t, "a notifier's header", receiver.messages()[0].header.Get("X-Key"), "marker")
	w.admin.on(replicas[0]).post(shopConnection+"/rollback", object{"revision": 1}).has("revision", 3)
	equal(t, "the password after a rollback", agent.on(replicas[1]).password(), shopPassword)
}

// postgresProgram finds one of PostgreSQL's programs, in the version that wrote a data directory.
func postgresProgram(t *testing.T, dataDir, name string) string {
	started, _, _ := strings.Cut(readFile(t, dataDir, "postgres", "data", "postmaster.opts"), ` "`)
	return filepath.Join(filepath.Dir(started), name)
}

func TestBackupRestoreAndTheMoveToAnOutsideDatabase(t *testing.T) {
	t.Parallel()
	first, second, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "ame.dump")
	in := func(dataDir string, arguments ...string) *exec.Cmd {
		return program("ame", []string{"AME_DATA_DIR=" + dataDir}, arguments...)
	}
	ame := serve(t, "AME_DATA_DIR="+first)
	stdout(t, in(first, "apply", must(filepath.Abs("../examples/config"))))
	token := stdout(t, in(first, "token", "create", "--name", "a", "--role", "agent", "--system", "Shop"))
	newUser(t, ame.url, token).post(ordersMark, at(500)).is(200)
	stdout(t, in(first, "backup", file))
	refused(t, in(first, "backup", file), "exists")
	lacks(t, "the backup", readFile(t, file), readFile(t, first, "ame.key"))
	newUser(t, ame.url, token).post(ordersMark, at(600)).is(200)
	isAsBackedUp := func(ame *process) {
		t.Helper()
		agent := newUser(t, ame.url, token)
		agent.get(ordersMark).has("lastFilterValue", "500")
		equal(t, "the password", agent.password(), "EncryptedString")
		ame.end(syscall.SIGTERM)
	}

	refused(t, in(first, "restore", file), "already running")
	ame.end(syscall.SIGTERM)
	refused(t, in(first, "restore", file), "--force")
	whole := must(os.ReadFile(file))
	withinData := len(whole) - 600
	if strings.Count(string(whole), "CREATE INDEX open_runs_by_queue") > 1 { // PostgreSQL 18 repeats the table of contents after the data
		withinData = len(whole) / 2
	}
	check(t, os.WriteFile(file+".cut", whole[:withinData], 0o600))
	refused(t, in(first, "restore", "--force", file+".cut"), "nothing was changed")
	holds(t, "the tokens after a failed restore", stdout(t, in(first, "token", "list")), "Shop")
	stdout(t, in(first, "restore", "--force", file))
	isAsBackedUp(serve(t, "AME_DATA_DIR="+first))

	notes, err := in(second, "restore", file).CombinedOutput()
	check(t, err)
	holds(t, "the notes", string(notes), "need key")
	check(t, os.WriteFile(filepath.Join(second, "ame.key"), []byte(readFile(t, first, "ame.key")), 0o600))
	isAsBackedUp(serve(t, "AME_DATA_DIR="+second))

	// As docs/operations.md has it.
	outside := testdb.New(t)
	stdout(t, exec.Command(postgresProgram(t, first, "pg_restore"), "--no-owner", "--single-transaction", "--dbname", outside, file))
	moved := serve(t, "AME_DATABASE_URL="+outside, "AME_KEYS_FILE="+filepath.Join(first, "ame.key"))
	check(t, os.WriteFile(filepath.Join(first, "server.url"), []byte(moved.url), 0o600)) // as if it had kept its address
	newUser(t, moved.url, stdout(t, in(first, "token", "create", "--name", "b", "--role", "viewer"))).get(ordersMark).is(200)
	isAsBackedUp(moved)
}
