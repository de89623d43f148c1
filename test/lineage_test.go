package test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/ame/internal/server/settings"
)

// receiver is an OpenLineage endpoint that answers with status.
type receiver struct {
	*httptest.Server
	t       *testing.T
	status  atomic.Int32
	refused atomic.Int32

	mu     sync.Mutex
	events []string
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t}
	r.status.Store(http.StatusCreated)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		status := int(r.status.Load())
		if request.URL.Path != "/api/v1/lineage" || request.Header.Get("Authorization") != "Bearer lineage-key" {
			t.Errorf("an event came to %s with %v", request.URL, request.Header)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if w.WriteHeader(status); status == http.StatusCreated {
			r.events = append(r.events, string(body))
		} else {
			r.refused.Add(1)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) connect(s *settings.Settings) {
	s.OpenLineageURL, s.OpenLineageAPIKey = r.URL, "lineage-key"
}

func (r *receiver) await(count int) (events []string) {
	r.t.Helper()
	eventually(r.t, "the events have come", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.Clone(r.events)
		return len(events) >= count
	})
	return events
}

func TestLineageOutlastsItsReceiver(t *testing.T) {
	t.Parallel()
	receiver := newReceiver(t)
	receiver.status.Store(http.StatusServiceUnavailable)
	w := newWorld(t, receiver.connect)
	w.replica()
	agent := w.as("agent")
	w.admin.post(shopConnection, dbConnection()).is(201)
	w.admin.post(orders, dbExport(object{"retryDelaySeconds": 0})).is(201)

	id := w.admin.runNow()
	agent.report(agent.claim(), "fail", object{"error": "deadlock"}).is(200)
	agent.report(agent.claim(), "complete", object{"rows": 3, "bytes": 90, "files": 1}).is(200)
	w.admin.runNow()
	must(w.admin.Cancel(t.Context(), agent.claim().ID))
	w.admin.runNow()
	agent.claim()
	w.pass(2 * time.Minute) // no agent comes back, and the lease is ended all the same
	eventually(t, "the receiver has been tried", func() bool { return receiver.refused.Load() > 0 })
	receiver.status.Store(http.StatusCreated)

	var events []*answer
	var types []string
	for _, body := range receiver.await(8) {
		events = append(events, &answer{t: t, request: "the event", body: body})
		types = append(types, events[len(events)-1].text("eventType"))
	}
	equal(t, "the events", types, strings.Fields("START FAIL START COMPLETE START ABORT START FAIL"))
	events[0].has("run/runId", id).has("inputs/0", object{"namespace": "postgres://db.example.test:5432", "name": "shop.public.orders"})
	events[1].has("run/runId", id).has("run/facets/errorMessage/message", "deadlock")
	events[3].has("run/runId", events[2].text("run/runId")).has("outputs/0/outputFacets/outputStatistics/rowCount", 3)
	lacks(t, "the second attempt's event", events[2].body, id)
	checkAgainstPublishedSchemas(t, events)
}

// checkAgainstPublishedSchemas needs OpenLineage's own schemas, which are not
// part of AME: set AME_TEST_OPENLINEAGE_SPEC to its spec folder.
func checkAgainstPublishedSchemas(t *testing.T, events []*answer) {
	directory := os.Getenv("AME_TEST_OPENLINEAGE_SPEC")
	if directory == "" {
		t.Log("AME_TEST_OPENLINEAGE_SPEC is not set, so the events were not checked against OpenLineage's schemas")
		return
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for _, file := range append(must(filepath.Glob(filepath.Join(directory, "facets", "*.json"))), filepath.Join(directory, "OpenLineage.json")) {
		schema := must(jsonschema.UnmarshalJSON(strings.NewReader(readFile(t, file))))
		check(t, compiler.AddResource(schema.(object)["$id"].(string), schema))
	}
	for _, event := range events {
		check(t, must(compiler.Compile(event.text("schemaURL"))).Validate(event.at("")))
		for _, path := range []string{"run/facets", "outputs/0/outputFacets"} {
			facets, _ := event.at(path).(object)
			for _, facet := range facets {
				check(t, must(compiler.Compile(facet.(object)["_schemaURL"].(string))).Validate(facet))
			}
		}
	}
}

func TestARejectedEventIsKeptAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	receiver := newReceiver(t)
	receiver.status.Store(http.StatusBadRequest)
	w := newWorld(t, receiver.connect)
	agent := w.as("agent")
	w.admin.post(shopConnection, dbConnection()).is(201)
	w.admin.post(orders, dbExport()).is(201)
	w.admin.runNow()
	run := agent.claim()
	eventually(t, "the event is rejected", func() bool { return receiver.refused.Load() > 0 })
	receiver.status.Store(http.StatusCreated)
	agent.report(run, "complete").is(200)
	holds(t, "the next event", receiver.await(1)[0], "COMPLETE")
	eventually(t, "one event is left", func() bool { return strings.Contains(w.admin.get("/metrics").body, "ame_lineage_undelivered_events 1") })
}
