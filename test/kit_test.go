package test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/agent"
	"example.com/ame/internal/store/testdb"
)

// startKit runs an agent within the test. stop returns when that has ended.
func (w *world) startKit(kit agent.Agent, worker client.Worker) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	worker.System = "Shop"
	if worker.Client == nil {
		worker.Client = w.as(api.RoleAgent).Client
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := kit.Run(ctx, worker); err != nil {
			w.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestTheWorkerCompletesRunsThatEndTogetherInOneRequest(t *testing.T) {
	t.Parallel()
	const exports = 20
	w, holder := newShop(t)
	var ids []string
	for i := range exports {
		alias := fmt.Sprint("Part", i)
		w.admin.post(shopExports+"/"+alias, dbExport()).is(201)
		ids = append(ids, w.admin.post(runs+"/for/Shop/"+alias, nil).text("id"))
	}
	var done, requests atomic.Int64
	holder.HTTP = &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		if strings.Contains(request.URL.Path, "complete") {
			requests.Add(1)
			eventually(t, "all runs are done", func() bool { return done.Load() == exports })
			time.Sleep(200 * time.Millisecond) // for the last to come from its function
		}
		return http.DefaultTransport.RoundTrip(request)
	})}

	w.startKit(agent.Agent{Landing: agent.Directory(t.TempDir()), Do: func(_ context.Context, job *agent.Job) error {
		defer done.Add(1)
		if job.Alias == "Part7" {
			job.SetCursor("no number")
		}
		return nil
	}}, client.Worker{Client: holder.Client, Parallel: exports})

	for i, id := range ids {
		if i != 7 {
			equal(t, "the run", w.admin.finished(id).Status, api.Succeeded)
		}
	}
	eventually(t, "the refused one has failed alone", func() bool { return strings.Contains(w.admin.get(runs+"/"+ids[7]).body, "number") })
	if requests.Load() > 3 {
		t.Errorf("it took %d requests", requests.Load())
	}
}

func TestTheWorkerThatStopsFinishesOrHandsBackItsRun(t *testing.T) {
	t.Parallel()
	for grace, want := range map[time.Duration]api.RunStatus{time.Minute: api.Succeeded, 0: api.Queued} {
		w, _ := newShop(t, object{"maxAttempts": 1})
		landing, began := t.TempDir(), make(chan struct{})
		var acknowledged atomic.Bool
		stop := w.startKit(agent.Agent{Landing: agent.Directory(landing), Do: func(ctx context.Context, job *agent.Job) error {
			job.Afterwards(func() { acknowledged.Store(true) })
			write, err := job.Rows([]agent.Column{{Name: "id", Type: agent.Integer}})
			close(began)
			if err != nil {
				return err
			}
			if grace == 0 {
				<-ctx.Done()
			}
			time.Sleep(300 * time.Millisecond)
			return write([][]byte{[]byte("1")})
		}}, client.Worker{Grace: grace})
		id := w.admin.runNow()
		<-began

		stop()

		w.admin.get(runs+"/"+id).has("status", want)
		equal(t, "whether its messages were acknowledged", acknowledged.Load(), want == api.Succeeded)
		equal(t, "whether any file is left", len(must(filepath.Glob(filepath.Join(landing, "*")))) > 0, want == api.Succeeded)
	}
}

func TestTheKitMasksEachFieldThatAPathMayMean(t *testing.T) {
	t.Parallel()
	w, landing := newWorld(t), t.TempDir()
	w.admin.post(shopConnection, restConnection()).is(201)
	w.admin.post(orders, object{"apiPath": "/orders", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]", "exclColumns": "note", "masks": redacted("buyer.email")}).is(201)
	records := make(chan string, 1)
	w.startKit(agent.Agent{Landing: agent.Directory(landing), Do: func(_ context.Context, job *agent.Job) error {
		return job.Record([]byte(<-records))
	}}, client.Worker{})

	for record, want := range map[string]string{
		`{"buyer":{"email":"a"},"note":1,"total":1.10}`: `{"buyer":{"email":"[REDACTED]"},"total":1.10}`,
		`{"Buyer":[{"EMAIL":["a"]},{"email":null}]}`:    `{"Buyer":[{"EMAIL":"[REDACTED]"},{"email":null}]}`,
		`{"buyer.email":"a","buyer":null}`:              `{"buyer":null,"buyer.email":"[REDACTED]"}`,
		`{"buyer":{"mail":"a"}}`:                        "the masked field buyer.email is not in a record",
		`["a"]`:                                         "a record is no JSON object",
	} {
		records <- record
		run := w.admin.finished(w.admin.runNow())
		got := run.Attempts[0].Error
		if run.Status == api.Succeeded {
			got = readFile(t, landing, run.Outputs[0].Name)
		}
		equal(t, "what becomes of "+record, got, want)
	}
}

func TestTheSQLExampleReadsOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.t (id bigint PRIMARY KEY, total decimal(30, 10), email text, "library" int)`,
			insert(`(9007199254740993, 12345678901234567890.0123456789, 'é@example.test', 1), (2, NULL, NULL, 2), (1, -0.5, '', 3)`))
		w := newWorld(t)
		landing := s.exampleAgent(w, "-checkpoint-rows", "2")
		export := dbExport(object{"fromClause": "s.t", "inclColumns": []string{"id", "total", "email", "library"}, "masks": redacted("email")})
		w.admin.post(orders, export).is(201)

		run := w.admin.finished(w.admin.runNow())

		equal(t, "the files, one of them a checkpoint's", len(run.Outputs), 2)
		equal(t, "what has landed", landed(t, landing), `{"id":1,"total":-0.5000000000,"email":"[REDACTED]","library":3}
{"id":2,"total":null,"email":null,"library":2}
{"id":9007199254740993,"total":12345678901234567890.0123456789,"email":"[REDACTED]","library":1}
`)
		w.admin.get(ordersMark).has("lastFilterValue", "9007199254740993")

		w.admin.post(orders, with(export, object{"outputFormat": "parquet"})).is(200)
		s.exec(insert(`(9007199254740995, 0.1, 'x', 4)`))
		type row struct {
			ID    *int64  `parquet:"id"`
			Total *string `parquet:"total"`
			Email *string `parquet:"email"`
		}
		rows := must(parquet.ReadFile[row](filepath.Join(landing, w.admin.finished(w.admin.runNow()).Outputs[0].Name)))
		equal(t, "the row in Parquet", rows[len(rows)-1], row{new(int64(9007199254740995)), new("0.1000000000"), new("[REDACTED]")})
	})
}

func TestTheExamplesKeepATargetEqualOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.t (id int PRIMARY KEY, ratio float4, changed timestamp(6))`, insert(`(1, 16777216, '2026-08-12 14:30:45.123456')`))
		p := &warehouse{world: newWorld(t), target: testdb.New(t)}
		p.landing = s.exampleAgent(p.world)
		p.startLoader()
		p.discover()
		p.admin.post(orders, dbExport(object{"fromClause": "s.t", "filterColumn": "changed"})).is(201)

		p.run("Shop.Orders", api.RunRequest{})

		holds(t, "the target", p.loaded("Shop.Orders")[0], "16777216", "14:30:45.123456")
		holds(t, "the watermark", p.admin.get(ordersMark).text("lastFilterValue"), "14:30:45.123456")
	})
}

func TestTheSQLExampleListsWhatItCanReadOnEachSource(t *testing.T) {
	onEachSource(t, func(t *testing.T, s *sourceDB) {
		s.exec(`CREATE TABLE s.whole (id int PRIMARY KEY)`, `CREATE TABLE s.people (id int, salary int)`, `CREATE TABLE s.closed (id int)`, `INSERT INTO s.people VALUES (1, 9)`)
		if s.isPostgres() {
			s.exec(`REVOKE SELECT ON s.people, s.closed FROM reader`, `GRANT SELECT (id) ON s.people TO reader`)
		} else {
			s.exec(`REVOKE SELECT ON s.* FROM reader@localhost`, `GRANT SELECT ON s.whole TO reader@localhost`, `GRANT SELECT (id) ON s.people TO reader@localhost`)
		}
		w := newWorld(t)
		landing := s.exampleAgent(w)

		w.admin.finished(must(w.admin.TriggerSystem(t.Context(), "Shop", api.KindDiscover)).ID)

		var tables []string
		for _, table := range must(w.admin.Catalog(t.Context(), "Shop")).Tables {
			tables = append(tables, fmt.Sprint(table.Name, table.PrimaryKey, len(table.Columns), table.Partial))
		}
		equal(t, "the catalog", tables, []string{"people[] 1 true", "whole[id] 1 false"})
		w.admin.post(shopSelection, `{"tables":["s.people"]}`).is(201)
		w.admin.finished(w.admin.post(runs+"/for/Shop/Shop.s.people", nil).text("id"))
		equal(t, "what has landed of a table with one readable column", landed(t, landing), "{\"id\":1}\n")
	})
}
