package test

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/store/testdb"
)

// connectionTo describes a test database as a source.
func connectionTo(databaseURL string) object {
	config := must(pgx.ParseConfig(databaseURL))
	return with(dbConnection(object{
		"DBNm": config.Database, "DBServerAddr": config.Host, "DBServerPort": config.Port, "DBUsr": config.User,
		"DBUsrPwd": cmp.Or(config.Password, shopPassword), "DBEncryptedConnection": "no",
	}), object{"operator": "postgresql"})
}

func postgresAgent(t *testing.T, address, token, landing string, flags ...string) *process {
	return launch(t, program("postgres-agent", []string{"AME_URL=" + address, "AME_TOKEN=" + token}, append(flags, "-system", "Shop", "-landing", landing)...))
}

// finished waits for a run to end.
func (u *user) finished(id string) (run api.Run) {
	u.t.Helper()
	eventually(u.t, "run "+id+" has ended", func() bool {
		run = must(u.Run(u.t.Context(), id))
		return !run.FinishedAt.IsZero()
	})
	return run
}

// landed gives the text of all the files that readers would see.
func landed(t *testing.T, landing string) (text string) {
	for _, file := range must(filepath.Glob(filepath.Join(landing, "[^.]*"))) {
		text += readFile(t, file) + "\n"
	}
	return text
}

func TestEveryRowLandsWhileAgentAndReplicaAreKilled(t *testing.T) {
	t.Parallel()
	source, landing := testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `CREATE TABLE orders (id bigserial PRIMARY KEY);
		CREATE VIEW slow_orders AS SELECT id FROM orders WHERE (SELECT true FROM pg_sleep(0.1))`)
	_, env := outsideDatabase(t)
	steady, doomed := serve(t, env...), serve(t, env...)
	admin := newUser(t, steady.url, stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "admin")))
	admin.post(shopConnection, connectionTo(source)).is(201)
	admin.post(orders, dbExport(object{"fromClause": "public.slow_orders", "suffix": "x", "maxAttempts": 100, "retryDelaySeconds": 0})).is(201)
	token := must(admin.CreateToken(t.Context(), api.TokenRequest{Name: "b", Role: api.RoleAgent, Systems: []string{"Shop"}})).Token

	// The balancer sends each request to either replica, dead or alive.
	var doomedURL atomic.Pointer[url.URL]
	doomedURL.Store(must(url.Parse(doomed.url)))
	balancer := httptest.NewServer(&httputil.ReverseProxy{ErrorLog: quietLog, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL([]*url.URL{must(url.Parse(steady.url)), doomedURL.Load()}[rand.IntN(2)])
	}})
	t.Cleanup(balancer.Close)

	const rounds, rowsEach = 30, 7
	random, writer := rand.New(rand.NewPCG(4, 4)), testdb.Connect(t, source)
	agent := postgresAgent(t, balancer.URL, token, landing, "-lease", "2s")
	for round := range rounds {
		admin.runNow()
		for range rowsEach {
			must(writer.Exec(t.Context(), `INSERT INTO orders DEFAULT VALUES`))
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		}
		switch random.IntN(5) + 5*(round%2) {
		case 0, 1:
			agent.end(syscall.SIGKILL)
			agent = postgresAgent(t, balancer.URL, token, landing, "-lease", "2s")
		case 5, 6:
			doomed.end(syscall.SIGKILL)
			doomed = serve(t, env...)
			doomedURL.Store(must(url.Parse(doomed.url)))
		}
	}
	admin.finished(admin.runNow())
	admin.get(ordersMark).has("lastFilterValue", rounds*rowsEach)

	records := must(client.All(func(paging ...client.Option) (api.Page[api.Run], error) {
		return admin.Runs(t.Context(), append(paging, client.Query("status", "succeeded"))...)
	}))
	slices.SortFunc(records, func(a, b api.Run) int { return a.FinishedAt.Compare(b.FinishedAt) })
	next, reached := 1, ""
	for _, run := range records {
		equal(t, "where a run starts", run.FromFilterValue, reached)
		for line := range strings.Lines(readFile(t, landing, run.Attempts[len(run.Attempts)-1].OutputFileName)) {
			var row struct{ ID int }
			check(t, json.Unmarshal([]byte(line), &row))
			equal(t, "the next row of the completed runs", row.ID, next)
			next, reached = next+1, strconv.Itoa(next)
		}
	}
	equal(t, "the rows landed", next-1, rounds*rowsEach)
}

func TestThePostgresAgentWritesCSVAndAnswersProbes(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"outputFormat": "csv", "filterColumn": "placed", "filterType": "timestamp"})
	source, landing := testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `CREATE TABLE orders AS SELECT 'a,"b"' AS note, timestamp '2026-08-12 14:30:45.123456' AS placed`)
	postgresAgent(t, agent.url, agent.token, landing)
	probe := func() api.Run {
		return w.admin.finished(must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindProbe)).ID)
	}

	w.admin.post(shopConnection, connectionTo(strings.Replace(source, "/ame_test_", "/missing_", 1))).is(200)
	holds(t, "the probe's error", probe().Attempts[0].Error, "does not exist")
	w.admin.post(shopConnection, connectionTo(source)).is(200)
	equal(t, "the probe", probe().Status, api.Succeeded)
	equal(t, "the watermark", w.admin.finished(w.admin.runNow()).LastFilterValue, "2026-08-12 14:30:45.123456")
	equal(t, "the file", landed(t, landing), "note,placed\n\"a,\"\"b\"\"\",2026-08-12 14:30:45.123456\n")
	equal(t, "the rows of the next run", *w.admin.finished(w.admin.runNow()).Rows, 0)
}

func TestThePythonAgentCopiesNewFiles(t *testing.T) {
	t.Parallel()
	w, drop, landing := newWorld(t), t.TempDir(), t.TempDir()
	w.admin.post(shopConnection, object{"Type": "FILE", "FILE": object{"StorageType": "LOCAL", "StorageBasePath": drop}}).is(201)
	w.admin.post(orders, with(parsed(t, readFile(t, "../examples/config/Drop/Drop.Invoices.json")), object{"filePath": "", "scheduleCycle": "never"})).is(201)
	agent := exec.Command("python3", "../examples/file-agent/agent.py", "Shop", landing)
	agent.Env = append(os.Environ(), "AME_URL="+w.server.URL, "AME_TOKEN="+w.as(api.RoleAgent).token)
	launch(t, agent)

	equal(t, "the probe", w.admin.finished(must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindProbe)).ID).Status, api.Succeeded)
	for _, name := range []string{"first.csv", "second.csv"} {
		time.Sleep(50 * time.Millisecond) // a file's time is coarser than the clock
		check(t, os.WriteFile(filepath.Join(drop, name), []byte(name), 0o600))
		check(t, os.WriteFile(filepath.Join(drop, "other.txt"), nil, 0o600))
		equal(t, "the files copied", *w.admin.finished(w.admin.runNow()).Files, 1)
	}
	equal(t, "what landed", slices.Sorted(strings.FieldsSeq(landed(t, landing))), []string{"first.csv", "second.csv"})
}

func TestTheDemoShowsTheTargetFollowTheSource(t *testing.T) {
	t.Parallel()
	output := stdout(t, program("demo", []string{"HOME=" + t.TempDir()}, "-agent", filepath.Join(binDir, "postgres-agent"), "-loader", filepath.Join(binDir, "postgres-loader")))
	holds(t, "the demo", output, `{"id":3,"total":58.50,"version":3}`, "version > 3 ", "The watermark is now 6.", "loader to merge", "loader to replace")
	equal(t, "the comparisons", strings.Count(output, "The target equals the source."), 4)
}
