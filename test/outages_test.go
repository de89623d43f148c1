package test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

func TestNothingIsServedWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	l := newLink(t, w.settings.DatabaseURL)
	replica := w.replica(func(s *settings.Settings) { s.DatabaseURL = l.url })
	agent, admin := agent.on(replica), w.admin.on(replica)
	for _, away := range []func(bool){l.down.Store, l.frozen.Store} {
		agent.get(orders).is(200)
		away(true)
		var requests sync.WaitGroup
		for _, request := range []func() *answer{
			func() *answer { return agent.get(orders) },
			func() *answer { return agent.get("/readyz") },
			func() *answer { return agent.post(ordersMark, at(1)) },
			func() *answer { return admin.post(shopConnection, dbConnection()) },
		} {
			requests.Go(func() {
				if got := request(); got.status != http.StatusServiceUnavailable {
					t.Errorf("%s gave %d: %s", got.request, got.status, got.body)
				}
			})
		}
		requests.Wait()
		agent.get("/healthz").is(200)
		away(false)
		eventually(t, "AME has recovered", func() bool { return agent.get("/readyz").status == 200 })
		agent.post(ordersMark, at(1)).is(200)
	}
}

// The trigger raises the error that PostgreSQL gives when it cannot extend a file.
func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	testdb.Exec(t, w.settings.DatabaseURL, `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON audit EXECUTE FUNCTION no_room();
		CREATE TRIGGER no_room BEFORE INSERT ON watermark_moves EXECUTE FUNCTION no_room()`)
	agent.post(ordersMark, at(5)).is(503)
	agent.get("/readyz").is(503)
	agent.get(ordersMark).has("lastFilterValue", 0)
	testdb.Exec(t, w.settings.DatabaseURL, `DROP FUNCTION no_room CASCADE`)
	agent.get("/readyz").is(200)
	agent.post(ordersMark, at(5)).is(200)
}

func TestNoReplicaServesItsCacheAfterARestore(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	elsewhere := agent.on(w.replica())
	each := func(sql string) {
		for _, table := range []string{"systems", "definitions", "export_states", "watermark_moves", "tokens"} {
			testdb.Exec(t, w.settings.DatabaseURL, strings.ReplaceAll(sql, "?", table))
		}
	}
	// As in a dump, the computed column is data like any other.
	testdb.Exec(t, w.settings.DatabaseURL, `ALTER TABLE definitions ALTER sealed DROP EXPRESSION`)
	each(`CREATE TABLE ?_backup AS TABLE ?`)
	later := w.as(api.RoleViewer)
	agent.post(ordersMark, at(9)).is(200)
	later.get(ordersMark).has("lastFilterValue", 9)
	elsewhere.get(ordersMark).has("lastFilterValue", 9)
	each(`DELETE FROM ?; INSERT INTO ? TABLE ?_backup`)
	later.get(ordersMark).is(401)
	agent.get(ordersMark).has("lastFilterValue", 0)
	agent.post(ordersMark, at(3)).is(200) // as many writes as before, so a counter would be where it was
	elsewhere.get(ordersMark).has("lastFilterValue", 3)
}

// throughPgBouncer gives a URL that reaches a link through a pooler in transaction mode.
func throughPgBouncer(t *testing.T, l *link) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	database, port, file := must(pgx.ParseConfig(l.url)), listener.Addr().(*net.TCPAddr).Port, filepath.Join(t.TempDir(), "pgbouncer.ini")
	check(t, listener.Close())
	configuration := fmt.Sprintf("[databases]\name = host=127.0.0.1 port=%d dbname=%s user=%s password=%s\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\nserver_login_retry = 0.1\n",
		l.address.Port, database.Database, database.User, database.Password+map[bool]string{true: "none"}[database.Password == ""], port)
	if os.Geteuid() == 0 {
		configuration += "user = nobody\n"
	}
	check(t, os.WriteFile(file, []byte(configuration), 0o600))
	bouncer := launch(t, exec.Command("sh", "-c", `PATH=$PATH:/usr/sbin exec pgbouncer "$0"`, file))
	eventually(t, "PgBouncer is up", func() bool { return strings.Contains(bouncer.output.String(), "process up") })
	return fmt.Sprintf("postgres://ame@127.0.0.1:%d/ame?sslmode=disable", port)
}

func TestThroughPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	url := throughPgBouncer(t, newLink(t, testdb.New(t)))
	w := newWorld(t, func(s *settings.Settings) { s.DatabaseURL = url })
	agent := w.as(api.RoleAgent).on(w.replica())
	w.admin.post(shopConnection, dbConnection()).is(201)
	w.admin.post(orders, dbExport()).is(201)
	for round := 1; round <= 10; round++ {
		claimed := make(chan *answer)
		go func() { claimed <- agent.post(ingest+"/claim/for/Shop", object{"waitSeconds": 50}) }()
		w.admin.runNow()
		run := (<-claimed).is(200)
		agent.post(ingest+"/run/"+run.text("runs/0/id")+"/complete", with(at(round), object{"lease": run.text("runs/0/lease")})).is(200)
		w.admin.get(ordersMark).has("lastFilterValue", round)
	}
	agent.reports(table("orders", "id int"))
	w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(201).has("exports/created", 1)
	for _, path := range []string{ingest + "/status", ingest + "/run", "/api/v3/audit", "/api/v3/key", "/metrics"} {
		w.admin.get(path).is(200)
	}
	lacks(t, "the log", w.log.String(), `"level":"error"`)
}

func TestStalledRequestsHoldUpOnlyTheirOwnToken(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	stalled := func(length int) *bufio.Reader {
		conn := must(net.Dial("tcp", strings.TrimPrefix(w.server.URL, "http://")))
		t.Cleanup(func() { conn.Close() })
		must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: ame\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n{", orders, w.admin.token, length))
		return bufio.NewReader(conn)
	}
	statusOf := func(answers *bufio.Reader) int {
		response, err := http.ReadResponse(answers, nil)
		check(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	equal(t, "the answer to a body that would be too large", statusOf(stalled(1<<30)), 413)
	w.admin.post(orders, strings.Repeat("[", 500_000)).is(413)
	first := stalled(10)
	agent.get(orders).is(200)
	for range 300 {
		stalled(1 << 20)
	}
	agent.post(ordersMark, at(1)).is(200)
	equal(t, "the answer to a body that never came", statusOf(first), 400)
}
