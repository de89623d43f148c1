package test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

// warehouse is a source, the example agent, AME, the example loader and a target.
type warehouse struct {
	*world
	source, target, landing string
	loader                  *process
}

func newWarehouse(t *testing.T, tables string) *warehouse {
	p := &warehouse{world: newWorld(t), source: testdb.New(t), target: testdb.New(t), landing: t.TempDir()}
	p.change(tables)
	p.admin.post(shopConnection, connectionTo(p.source)).is(201)
	postgresAgent(t, p.server.URL, p.as(api.RoleAgent).token, p.landing)
	p.startLoader()
	return p
}

func (p *warehouse) startLoader() {
	env := []string{"AME_URL=" + p.server.URL, "AME_TOKEN=" + p.as(api.RoleViewer).token, "TARGET_URL=" + p.target}
	p.loader = launch(p.t, program("postgres-loader", env, "-landing", p.landing))
}

func (p *warehouse) change(statements string) { testdb.Exec(p.t, p.source, statements) }

func (p *warehouse) run(alias string, request api.RunRequest) {
	p.t.Helper()
	run := p.admin.finished(must(p.admin.Trigger(p.t.Context(), "Shop", alias, request)).ID)
	equal(p.t, "the run", run.Status, api.Succeeded)
}

func (p *warehouse) discover() {
	p.admin.finished(must(p.admin.TriggerSystem(p.t.Context(), "Shop", api.KindDiscover)).ID)
}

func rowsOf(t *testing.T, database, table string) []string {
	return testdb.Column[string](t, database, `SELECT jsonb_strip_nulls(to_jsonb(t))::text FROM `+table+` t ORDER BY 1`)
}

// loaded waits for the loader to reach the end of the feed, and gives an export's rows in the target.
func (p *warehouse) loaded(alias string) []string {
	p.t.Helper()
	deliveries := must(p.admin.Events(p.t.Context(), api.CursorNow)).Next
	eventually(p.t, "the loader has caught up", func() bool {
		select {
		case <-p.loader.ended:
			p.t.Fatalf("the loader ended:\n%s", p.loader.output)
		default:
		}
		begun := testdb.Column[bool](p.t, p.target, `SELECT to_regclass('ame_loader') IS NOT NULL`)[0]
		return begun && slices.Contains(testdb.Column[string](p.t, p.target, `SELECT cursor FROM ame_loader`), deliveries)
	})
	return rowsOf(p.t, p.target, `"Shop"."`+alias+`"`)
}

func TestTheTargetEqualsTheSourceWhileTheLoaderIsKilled(t *testing.T) {
	t.Parallel()
	p := newWarehouse(t, `CREATE TABLE orders (id serial PRIMARY KEY, total numeric(8, 2), placed timestamptz DEFAULT now(), version bigserial);
		CREATE TABLE visits (id serial, page text)`)
	p.discover()
	p.admin.post(shopExports+"/orders", dbExport(object{"filterColumn": "version", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]"})).is(201)
	// A delivery that was loaded twice would show here, since nothing merges it.
	p.admin.post(shopExports+"/visits", dbExport(object{"fromClause": "public.visits", "refreshType": "none", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]"})).is(201)

	random := rand.New(rand.NewPCG(testSeed(), 15))
	for round := range 16 {
		p.change(fmt.Sprintf(`INSERT INTO orders (total) SELECT n / 7.0 FROM generate_series(1, 300) n;
			UPDATE orders SET total = total + 1, version = DEFAULT WHERE id %% 9 = %d;
			INSERT INTO visits (page) SELECT 'it''s "' || n || E'"\n\\' FROM generate_series(1, 300) n`, round%9))
		switch round {
		case 5:
			p.change(`ALTER TABLE orders ADD note text; UPDATE orders SET note = 'é', version = DEFAULT WHERE id < 5`)
			p.discover()
		case 10:
			p.change(`DELETE FROM orders WHERE id % 4 = 0`)
			p.run("orders", api.RunRequest{Full: true})
		}
		p.run("orders", api.RunRequest{})
		p.run("visits", api.RunRequest{})
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		p.loader.end(syscall.SIGKILL)
		p.startLoader()
	}
	equal(t, "the orders", p.loaded("orders"), rowsOf(t, p.source, "orders"))
	equal(t, "the visits", p.loaded("visits"), rowsOf(t, p.source, "visits"))
}

func TestATargetIsExtendedOrClonedAndLosesNoValue(t *testing.T) {
	t.Parallel()
	p := newWarehouse(t, `CREATE TABLE orders (id serial PRIMARY KEY, total int, code int, old text); INSERT INTO orders VALUES (DEFAULT, 1, 2, 'x')`)
	p.discover()
	p.admin.post(shopSelection, `{"tables":["public.orders"],"defaults":{"filterColumn":"id","schemaPolicy":["add","remove","extend","clone"]}}`).is(201)
	const alias = "Shop.public.orders"
	p.run(alias, api.RunRequest{})
	p.change(`ALTER TABLE orders ALTER total TYPE bigint, ALTER code TYPE date USING NULL, DROP old;
		INSERT INTO orders VALUES (DEFAULT, 5000000000, '2026-08-12')`)
	p.discover()
	p.run(alias, api.RunRequest{})
	equal(t, "the target", p.loaded(alias), []string{
		`{"id": 1, "old": "x", "code": 2, "total": 1}`,
		`{"id": 2, "total": 5000000000, "code_2": "2026-08-12"}`,
	})
}

func TestRowsThatAreReadAgainAreNotDoubledByDeleteInsert(t *testing.T) {
	t.Parallel()
	p := newWarehouse(t, `CREATE TABLE orders (item text, changed timestamp); INSERT INTO orders VALUES ('a', '2026-01-01'), ('b', '2026-01-02')`)
	p.discover()
	alias := strings.Repeat("a_long_name_", 6)
	p.admin.post(shopExports+"/"+alias, dbExport(object{"filterColumn": "changed", "refreshType": "timestamp", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]"})).is(201)
	for _, row := range []string{`('c', '2026-01-02')`, `('c', '2026-01-02')`, `('d', '2026-01-03')`} {
		p.run(alias, api.RunRequest{})
		p.change(`INSERT INTO orders VALUES ` + row)
	}
	p.run(alias, api.RunRequest{})
	digest := sha256.Sum256([]byte(alias))
	equal(t, "the target", p.loaded(fmt.Sprintf("%.50s_%x", alias, digest[:6])), rowsOf(t, p.source, "orders"))
}
