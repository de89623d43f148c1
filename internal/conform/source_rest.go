package conform

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/ame/api"
)

// restSource is an API behind OAuth 2.0, with a route for each table.
type restSource struct {
	// elsewhere is the address of a second server, which no credential is to reach.
	url, elsewhere string
	servers        []*http.Server

	mu     sync.Mutex
	tokens tokenIssuer
	tables map[string]*restTable
	// leaked is set once a credential has come to elsewhere.
	leaked bool
}

type restTable struct {
	rows []row
	// paging is zero for one that answers with a plain list.
	paging api.Paging
	// leadsElsewhere has its links name the second server.
	leadsElsewhere bool
	// redirects sends each request there.
	redirects         bool
	refusesLaterPages bool
	// gate, if set, is closed when requests may go on.
	gate chan struct{}
	// failure, if set, is the text of a refusal.
	failure string
	// isBusy has each request refused that comes before busyUntil, or first. Each refusal starts the wait anew.
	isBusy    bool
	busyUntil time.Time
	asked     int
	lastQuery url.Values
}

const (
	retryAfter = time.Second
	keyHeader  = "X-Api-Key"
)

func startREST(secret string) (*restSource, error) {
	s := &restSource{tables: map[string]*restTable{}, tokens: newTokenIssuer(secret)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", s.serveToken)
	routes.HandleFunc("GET /api/{table...}", s.serveTable)
	routes.HandleFunc("GET /api", s.serveTable)
	var homeErr, elsewhereErr error
	s.url, homeErr = s.serve(routes)
	s.elsewhere, elsewhereErr = s.serve(http.HandlerFunc(s.serveElsewhere))
	return s, errors.Join(homeErr, elsewhereErr)
}

func (s *restSource) serve(handler http.Handler) (address string, err error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: patience}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(listener) }() // until close
	return "http://" + listener.Addr().String(), nil
}

func (s *restSource) close() {
	for _, server := range s.servers {
		server.Close()
	}
}

func (s *restSource) connection(secret string) api.Connection {
	return api.Connection{Type: api.TypeAPI, API: &api.HTTPConnection{
		URL: s.url + "/api", AuthMethod: "OAuth 2.0", TokenURL: s.url + "/token",
		Headers:    map[string]string{"Accept": "application/json"},
		Properties: map[string]string{"grant_type": "client_credentials", "client_id": clientID, "client_secret": secret},
	}}
}

func (s *restSource) unreachable() api.Connection { return s.connection("a wrong secret") }

// change lets a check reach into the source.
func (s *restSource) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *restSource) create(_ context.Context, table string) (api.Definition, error) {
	s.change(func() { s.tables[table] = new(restTable) })
	definition := baseDefinition()
	definition.APIPath = "/" + table
	definition.FilterCondition = map[string]string{"since": "[__LASTEXECUTION_AS_EPOCHMS__]", "until": "[__SCHEDULEDTIME_AS_EPOCHMS__]"}
	return definition, nil
}

func (s *restSource) add(_ context.Context, table string, rows []row) error {
	s.change(func() { s.tables[table].rows = append(s.tables[table].rows, rows...) })
	return nil
}

func (s *restSource) hold(_ context.Context, table string) (release func(), err error) {
	gate := make(chan struct{})
	s.change(func() { s.tables[table].gate = gate })
	return sync.OnceFunc(func() { close(gate) }), nil
}

func (s *restSource) spoil(_ context.Context, table, secret string, _ *api.Definition) error {
	s.change(func() { s.tables[table].failure = "the client with " + secret + " may not read this" })
	return nil
}

func (s *restSource) serveElsewhere(w http.ResponseWriter, r *http.Request) {
	s.change(func() { s.leaked = s.leaked || r.Header.Get("Authorization")+r.Header.Get(keyHeader) != "" })
	http.Error(w, "this is another server", http.StatusForbidden)
}

// takeLeak reports whether a credential has come to the second server since it was last asked.
func (s *restSource) takeLeak() (leaked bool) {
	s.change(func() { leaked, s.leaked = s.leaked, false })
	return leaked
}

func (s *restSource) serveTable(w http.ResponseWriter, r *http.Request) {
	s.awaitGate(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch table := s.tables[r.PathValue("table")]; {
	case !s.tokens.use(token):
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": "the access token is missing or has expired"})
	case r.PathValue("table") == "":
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	case table == nil:
		writeJSON(w, http.StatusNotFound, map[string]string{"error": "there is no such route"})
	case table.failure != "":
		writeJSON(w, http.StatusForbidden, map[string]string{"error": table.failure + " as " + token})
	case table.refusesLaterPages && r.URL.Query().Has("step"):
		writeJSON(w, http.StatusForbidden, map[string]string{"error": "the daily quota is used up"})
	case table.redirects:
		http.Redirect(w, r, s.elsewhere+"/moved", http.StatusTemporaryRedirect)
	case table.refusesAsBusy():
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		writeJSON(w, http.StatusTooManyRequests, map[string]string{"error": "too many requests"})
	default:
		table.asked++
		table.lastQuery = r.URL.Query()
		server := s.url
		if table.leadsElsewhere {
			server = s.elsewhere
		}
		table.writePage(w, server, *r.URL)
	}
}

func (s *restSource) awaitGate(r *http.Request) {
	var gate chan struct{}
	s.change(func() {
		if table := s.tables[r.PathValue("table")]; table != nil {
			gate = table.gate
		}
	})
	if gate != nil {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	}
}

func (t *restTable) refusesAsBusy() bool {
	const leeway = 100 * time.Millisecond
	if t.isBusy = t.isBusy && (t.busyUntil.IsZero() || time.Now().Before(t.busyUntil)); t.isBusy {
		t.busyUntil = time.Now().Add(retryAfter - leeway)
	}
	return t.isBusy
}

// matching gives the rows that a request's parameters select.
func (t *restTable) matching(query url.Values) []row {
	bound := func(name string, otherwise int64) int64 {
		if value, err := strconv.ParseInt(query.Get(name), 10, 64); err == nil {
			return value
		}
		return otherwise
	}
	const open = 1<<63 - 1
	since, until, afterID := bound("since", -open), bound("until", open), bound("after_id", -open)
	changedFrom, _ := time.Parse(time.RFC3339, query.Get("changed_from")) // left out, it is before all
	return slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool {
		id, _ := strconv.ParseInt(r.id, 10, 64) // rowsOf has written it
		inWindow := r.changed.UnixMilli() > since && r.changed.UnixMilli() <= until
		return !inWindow || id <= afterID || r.changed.Before(changedFrom) || r.code <= query.Get("after_code")
	})
}

// record is a row as the API writes it.
type record struct {
	ID      json.Number  `json:"id"`
	Name    *string      `json:"name"`
	Amount  *json.Number `json:"amount"`
	Email   *string      `json:"email"`
	Code    string       `json:"code"`
	Changed time.Time    `json:"changed"`
}

func recordsOf(rows []row) []record {
	records := make([]record, len(rows))
	for i, r := range rows {
		records[i] = record{json.Number(r.id), unlessEmpty(r.name), unlessEmpty(json.Number(r.amount)), unlessEmpty(r.email), r.code, r.changed.UTC()}
	}
	return records
}

func unlessEmpty[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	if text == emptyText {
		return new(T)
	}
	return &text
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the agent may have gone
}
