package test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/ame/api"
)

func postgresID(t *testing.T, dataDir string) int {
	first, _, _ := strings.Cut(readFile(t, dataDir, "postgres", "data", "postmaster.pid"), "\n")
	return must(strconv.Atoi(first))
}

func postgresStopped(dataDir string) bool {
	_, err := os.Stat(filepath.Join(dataDir, "postgres", "data", "postmaster.pid"))
	return err != nil
}

func TestThePrivateDatabaseSurvivesEverything(t *testing.T) {
	t.Parallel()
	// The path is too long for a socket, and has characters that settings treat specially.
	dataDir := filepath.Join(t.TempDir(), strings.Repeat("deep ", 25)+`, it's "here"`)
	env := []string{"AME_DATA_DIR=" + dataDir, "SOME_SECRET=marker"}
	ame := serve(t, env...)
	holds(t, "the first output", ame.output.String(), "/docs", "admin.token")
	for name, mode := range map[string]os.FileMode{".": 0o700, "postgres": 0o700, "admin.token": 0o600, "ame.key": 0o600} {
		equal(t, "the mode of "+name, must(os.Stat(filepath.Join(dataDir, name))).Mode().Perm(), mode)
	}
	refused(t, serveCommand(env...), "already running")

	admin := newUser(t, ame.url, readFile(t, dataDir, "admin.token"))
	admin.post(shopConnection, dbConnection()).is(201)
	admin.post(orders, dbExport()).is(201)
	agentToken := stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "agent", "--system", "Shop"))
	newUser(t, ame.url, agentToken).post(ordersMark, at(1)).is(200)
	mark := 1
	allIsThere := func() {
		t.Helper()
		agent := newUser(t, ame.url, agentToken)
		eventually(t, "the database is back", func() bool { return agent.Ready(t.Context()) == nil })
		equal(t, "the password", agent.password(), shopPassword)
		agent.get(ordersMark).has("lastFilterValue", mark)
		mark++
		agent.post(ordersMark, at(mark)).is(200)
	}

	killed := postgresID(t, dataDir)
	check(t, syscall.Kill(killed, syscall.SIGKILL))
	eventually(t, "AME has noticed", func() bool { return strings.Contains(ame.output.String(), "starting the private database again") })
	allIsThere()

	ame.end(syscall.SIGKILL)
	ame = serve(t, env...)
	allIsThere()

	check(t, ame.Process.Signal(syscall.SIGSTOP))
	check(t, syscall.Kill(postgresID(t, dataDir), syscall.SIGKILL))
	ame.end(syscall.SIGKILL)
	ame = serve(t, env...)
	allIsThere()

	ame.end(syscall.SIGTERM)
	equal(t, "the exit code", ame.ProcessState.ExitCode(), 0)
	equal(t, "whether PostgreSQL has stopped", postgresStopped(dataDir), true)

	viewerToken := stdout(t, program("ame", env, "token", "create", "--name", "v", "--role", "viewer"))
	equal(t, "whether PostgreSQL has stopped after a command", postgresStopped(dataDir), true)
	ame = serve(t, env...)
	allIsThere()
	newUser(t, ame.url, viewerToken).get(orders).is(200)
	stdout(t, program("ame", env, "ready"))
}

func TestThePrivateDatabaseRunsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	home := must(os.MkdirTemp("", "ame-home-"))
	t.Cleanup(func() { check(t, os.RemoveAll(home)) })
	command := serveCommand("HOME="+home, "XDG_DATA_HOME="+home)
	if os.Geteuid() == 0 {
		const nobody = 65534
		check(t, os.Chown(home, nobody, nobody))
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	ame := launch(t, command).ready(t)
	admin := newUser(t, ame.url, readFile(t, home, "ame", "admin.token"))
	admin.post(shopConnection, dbConnection()).is(201)

	overAPI := program("ame", []string{"AME_URL=" + ame.url, "AME_TOKEN=" + admin.token}, "token", "create", "--name", "v", "--role", string(api.RoleViewer))
	newUser(t, ame.url, stdout(t, overAPI)).get(shopConnection).is(200)
}

func TestARestoreRevivesNoRevokedToken(t *testing.T) {
	t.Parallel()
	env := []string{"AME_DATA_DIR=" + t.TempDir()}
	backup := filepath.Join(t.TempDir(), "before.dump")
	ame := serve(t, env...)
	admin := newUser(t, ame.url, stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "admin")))
	leaked := must(admin.CreateToken(t.Context(), api.TokenRequest{Name: "leaked", Role: api.RoleViewer}))
	stdout(t, program("ame", env, "backup", backup))
	check(t, admin.RevokeToken(t.Context(), leaked.ID))
	ame.end(syscall.SIGTERM)

	stdout(t, program("ame", env, "restore", "--force", backup))
	ame = serve(t, env...)
	newUser(t, ame.url, leaked.Token).get("/api/v3/ingest/system").is(401)
	newUser(t, ame.url, admin.token).get("/api/v3/ingest/system").is(200)
}
