package test

import (
	"bytes"
	"cmp"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

// world is one database with a server on it, and perhaps more replicas.
type world struct {
	t        *testing.T
	settings settings.Settings
	server   *server.Server
	log      *sharedBuffer
	admin    *user
	// shift moves the clock that every replica sees.
	shift atomic.Int64
}

func newWorld(t *testing.T, adjust ...func(*settings.Settings)) *world {
	t.Helper()
	w := &world{t: t, log: &sharedBuffer{}}
	w.settings = must(settings.Defaults())
	w.settings.Listen, w.settings.DatabaseURL, w.settings.Keys = "127.0.0.1:0", testdb.New(t), crypto.GenerateKey()
	for _, change := range adjust {
		change(&w.settings)
	}
	t.Cleanup(w.checkHealthCounts)
	// Work in the background only logs a statement that PostgreSQL cannot make sense of.
	t.Cleanup(func() { lacks(t, "the log", w.log.String(), "(SQLSTATE 42") })
	w.server = w.replica()
	w.admin = w.as(api.RoleAdmin)
	return w
}

// replica starts another server on the same database.
func (w *world) replica(adjust ...func(*settings.Settings)) *server.Server {
	w.t.Helper()
	config := w.settings
	config.ClockShift = func() time.Duration { return time.Duration(w.shift.Load()).Truncate(time.Microsecond) }
	for _, change := range adjust {
		change(&config)
	}
	running, err := server.Start(w.t.Context(), config, zerolog.New(w.log))
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { check(w.t, running.Stop()) })
	return running
}

// as makes a token. An agent's is for Shop, unless systems say otherwise.
func (w *world) as(role api.Role, systems ...string) *user {
	if role == api.RoleAgent && len(systems) == 0 {
		systems = []string{"Shop"}
	}
	return w.holder(api.TokenRequest{Name: "test-" + string(role), Role: role, Systems: systems})
}

func (w *world) holder(request api.TokenRequest) *user {
	w.t.Helper()
	token, err := w.server.Service.CreateToken(w.t.Context(), access.LocalAdmin("test"), request)
	check(w.t, err)
	u := newUser(w.t, w.server.URL, token.Token)
	u.tokenID = token.ID
	return u
}

// dump gives every row of every table as text.
func (w *world) dump() string {
	var rows []string
	url := w.settings.DatabaseURL
	for _, table := range testdb.Column[string](w.t, url, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1`) {
		rows = append(rows, testdb.Column[string](w.t, url, `SELECT to_json(t)::text FROM `+table+` t ORDER BY 1`)...)
	}
	return strings.Join(rows, "\n")
}

// checkHealthCounts compares the counts that a test's writes have kept with a fresh one.
func (w *world) checkHealthCounts() {
	equal(w.t, "what the health counts are off by", testdb.Column[string](w.t, w.settings.DatabaseURL, `
		SELECT concat_ws(' ', system_key, health, sum(exports)) FROM (
			SELECT system_key, health, exports FROM health_counts
			UNION ALL SELECT system_key, health, -1 FROM export_states) both_sides
		WHERE health IS NOT NULL GROUP BY system_key, health HAVING sum(exports) <> 0`, pgx.QueryExecModeSimpleProtocol), nil)
	equal(w.t, "the systems whose live runs are miscounted", testdb.Column[string](w.t, w.settings.DatabaseURL, `
		SELECT key FROM systems WHERE max_runs > 0
		AND live_runs <> (SELECT count(live_run_id) FROM export_states WHERE system_key = key)`, pgx.QueryExecModeSimpleProtocol), nil)
}

// holdsNo fails if the database or the log has any of the secrets.
func (w *world) holdsNo(secrets ...string) {
	w.t.Helper()
	lacks(w.t, "the database", w.dump(), secrets...)
	lacks(w.t, "the log", w.log.String(), secrets...)
}

const (
	shopPassword = "marker-Shop-password"

	shopConnection = "/api/v3/ingest/connection/for/Shop"
	ingest         = "/api/v3.1/ingest"
	shopExports    = ingest + "/definition/for/Shop"
	orders         = shopExports + "/Shop.Orders"
	ordersMark     = ingest + "/watermark/for/Shop/Shop.Orders"
)

// object is a JSON document that a test builds or reads.
type object = map[string]any

// with gives base with the members of changes in place of its own.
func with(base object, changes ...object) object {
	merged := object{}
	for _, source := range append([]object{base}, changes...) {
		for key, value := range source {
			merged[key] = value
		}
	}
	return merged
}

func dbConnection(changes ...object) object {
	return object{"Type": "DB", "timezone": "UTC", "DB": with(object{
		"DBNm": "shop", "DBServerAddr": "db.example.test", "DBServerPort": "5432", "DBUsr": "ingest", "DBUsrPwd": shopPassword,
	}, changes...)}
}

func dbExport(changes ...object) object {
	return with(object{
		"fromClause": "public.orders", "filterColumn": "id", "suffix": "[__SCHEDULEDTIME_AS_EPOCH__]", "scheduleCycle": "never",
	}, changes...)
}

// newShop is a world with the system Shop, its export Shop.Orders, and its agent.
func newShop(t *testing.T, changes ...object) (*world, *user) {
	t.Helper()
	w := newWorld(t)
	return w, w.openShop(changes...)
}

// openShop saves Shop with its export of orders, and gives an agent.
func (w *world) openShop(changes ...object) *user {
	w.t.Helper()
	w.admin.post(shopConnection, dbConnection()).is(201)
	w.admin.post(orders, dbExport(changes...)).is(201)
	return w.as(api.RoleAgent)
}

type sharedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors(), gocmp.AllowUnexported(claimResult{})); diff != "" {
		t.Fatalf("%s differs (-want +got):\n%s", what, diff)
	}
}

func holds(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func lacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("%s holds %q: …%s…", what, part, text[max(0, at-150):min(len(text), at+150)])
		}
	}
}

// eventually waits for something that another process or goroutine brings about.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func testSeed() uint64 { return must(strconv.ParseUint(cmp.Or(os.Getenv("RAPID_SEED"), "1"), 10, 64)) }
