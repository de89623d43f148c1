package test

import (
	"bufio"
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/store/testdb"
)

// checkpointGate stands before AME, and hands each checkpoint to the test. The test's answer says whether it may pass.
func checkpointGate(t *testing.T, ame string) (address string, checkpoints chan chan bool) {
	checkpoints = make(chan chan bool)
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(ame)))
	forward.ErrorLog = quietLog
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // AME refuses half of one
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"checkpoint":`)) {
			mayPass := make(chan bool)
			select {
			case checkpoints <- mayPass:
			case <-r.Context().Done():
				return
			}
			if !<-mayPass {
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(gate.Close)
	return gate.URL, checkpoints
}

// idsIn gives those of a file's whole lines.
func idsIn(t *testing.T, path string) (ids []int) {
	for lines := bufio.NewScanner(strings.NewReader(readFile(t, path))); lines.Scan(); {
		if digits, _, isWhole := strings.Cut(strings.TrimPrefix(lines.Text(), `{"id":`), ","); isWhole {
			ids = append(ids, must(strconv.Atoi(digits)))
		}
	}
	return ids
}

func TestAFirstLoadOfAMillionRowsOutlastsAnyNumberOfKills(t *testing.T) {
	t.Parallel()
	const rows, checkpointRows = 1_000_000, 25_000
	w, source, landing := newWorld(t), testdb.New(t), t.TempDir()
	testdb.Exec(t, source, `CREATE UNLOGGED TABLE orders AS SELECT id, id % 7 AS total FROM generate_series(1000000, 1, -1) id; ALTER TABLE orders ADD PRIMARY KEY (id)`)
	w.admin.post(shopConnection, connectionTo(source)).is(201)
	w.admin.post(orders, dbExport()).is(201)
	address, checkpoints := checkpointGate(t, w.server.URL)
	token, id := w.as(api.RoleAgent).token, w.admin.runNow()
	start := func() *process {
		return postgresAgent(t, address, token, landing, "-checkpoint-rows", strconv.Itoa(checkpointRows))
	}

	seen := map[string]bool{}
	// highestRead looks at the files that are new, also the unfinished.
	highestRead := func() (highest int) {
		for _, path := range must(filepath.Glob(filepath.Join(landing, "*"))) {
			if !seen[path] {
				highest = slices.Max(append(idsIn(t, path), highest))
			}
			seen[path] = true
		}
		return highest
	}

	// Each attempt dies at its second or third checkpoint: before AME has it, about then, or in the file after.
	random, kills := rand.New(rand.NewPCG(testSeed(), 16)), 0
	agent, left := start(), 1
	for deadline := time.Now().Add(10 * time.Minute); must(w.admin.Run(t.Context(), id)).FinishedAt.IsZero(); {
		var mayPass chan bool
		select {
		case mayPass = <-checkpoints:
		case <-time.After(200 * time.Millisecond):
			if time.Now().After(deadline) {
				t.Fatalf("the run has not ended:\n%s", agent.output)
			}
			continue
		}
		mayPass <- left > 0 || random.IntN(3) > 0
		if left--; left < 0 {
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			agent.end(syscall.SIGKILL)
			kills++
			if again := highestRead() - must(strconv.Atoi(w.admin.get(ordersMark).text("lastFilterValue"))); again > checkpointRows {
				t.Errorf("after kill %d, %d rows lie beyond the checkpoint", kills, again)
			}
			w.pass(2 * time.Minute)
			agent, left = start(), 1+random.IntN(2)
		}
	}

	_, files := w.admin.lastDelivery()
	delivered, read := map[int]bool{}, 0
	for _, name := range files {
		for _, id := range idsIn(t, filepath.Join(landing, name)) {
			delivered[id] = true
		}
	}
	for _, file := range must(os.ReadDir(landing)) {
		read += len(idsIn(t, filepath.Join(landing, file.Name())))
	}
	equal(t, "the rows that were delivered", len(delivered), rows)
	t.Logf("%d kills, and %d rows were read again", kills, read-rows)
	if kills < 10 || read-rows > kills*checkpointRows {
		t.Errorf("after %d kills, %d rows were read again", kills, read-rows)
	}
}

func TestALoaderEndsUpWithEachRowOnceAfterSeveralAttempts(t *testing.T) {
	t.Parallel()
	const updates = `UPDATE orders SET total = -1, version = 99 WHERE id IN (3, 10, 30)`
	const adds = `INSERT INTO orders VALUES (51, 0, 99)`
	for name, c := range map[string]struct {
		export    object
		meanwhile string
	}{
		"a key":                {object{"primaryKey": "id"}, updates},
		"no key":               {nil, adds},
		"a key that is no key": {object{"primaryKey": "total", "refreshType": "none"}, adds},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &warehouse{world: newWorld(t), source: testdb.New(t), target: testdb.New(t), landing: t.TempDir()}
			p.change(`CREATE TABLE orders AS SELECT id, id % 2 AS total, nullif(id / 3, 9) AS version FROM generate_series(1, 50) id`)
			p.admin.post(shopConnection, connectionTo(p.source)).is(201)
			address, checkpoints := checkpointGate(t, p.server.URL)
			token := p.as(api.RoleAgent).token
			agent := postgresAgent(t, address, token, p.landing, "-checkpoint-rows", "10")
			p.discover()
			p.admin.post(orders, dbExport(object{"filterColumn": "version"}, c.export)).is(201)
			id := p.admin.runNow()
			<-checkpoints <- true
			second := <-checkpoints
			agent.end(syscall.SIGKILL)
			second <- false

			p.change(c.meanwhile)
			p.pass(2 * time.Minute)
			postgresAgent(t, p.server.URL, token, p.landing, "-checkpoint-rows", "10")
			p.admin.finished(id)
			p.startLoader()

			equal(t, "the target", p.loaded("Shop.Orders"), rowsOf(t, p.source, "orders"))
		})
	}
}
