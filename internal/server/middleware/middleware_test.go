package middleware

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

func serve(t *testing.T, method, requestID string, handle http.HandlerFunc) (answer *httptest.ResponseRecorder, logged string) {
	var log bytes.Buffer
	router := chi.NewRouter()
	router.Use(Observe(zerolog.New(&log), prometheus.NewRegistry()))
	router.Handle("/", handle)
	request := httptest.NewRequestWithContext(t.Context(), method, "/?key=marker-query", nil)
	request.Header.Set(requestIDHeader, requestID)
	answer = httptest.NewRecorder()
	router.ServeHTTP(answer, request)
	return answer, log.String()
}

func TestWhatTheCallerAndTheLogAreToldOfARequest(t *testing.T) {
	failing := func(err error) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { WriteProblem(w, err) }
	}
	for name, c := range map[string]struct {
		method string
		handle http.HandlerFunc
		status int
		level  string
	}{
		"a read":         {http.MethodGet, func(http.ResponseWriter, *http.Request) {}, 200, "debug"},
		"a write":        {http.MethodPost, func(http.ResponseWriter, *http.Request) {}, 200, "info"},
		"an empty claim": {http.MethodPost, func(w http.ResponseWriter, _ *http.Request) { MarkIdle(w) }, 200, "debug"},
		"a refusal":      {http.MethodGet, failing(model.Errorf(model.Conflict, api.CodeConflict, "marker-message")), 409, "info"},
		"a failure":      {http.MethodGet, failing(errors.New("inner cause")), 500, "error"},
		"a panic":        {http.MethodGet, func(http.ResponseWriter, *http.Request) { panic("inner cause") }, 500, "error"},
	} {
		answer, logged := serve(t, c.method, "", c.handle)
		if answer.Code != c.status || strings.Contains(answer.Body.String(), "inner cause") {
			t.Errorf("%s was answered with %d %s", name, answer.Code, answer.Body)
		}
		if !strings.Contains(logged, `"level":"`+c.level) || strings.Contains(logged, "marker") || strings.Contains(logged, "inner cause") != (c.status == 500) {
			t.Errorf("%s was logged as %s", name, logged)
		}
	}
}

func TestOnlyAPlainRequestIDIsTakenOver(t *testing.T) {
	for id, taken := range map[string]bool{"job-7.a_b": true, "": false, `a"b`: false, strings.Repeat("x", 65): false} {
		answer, _ := serve(t, http.MethodGet, id, func(http.ResponseWriter, *http.Request) {})
		if got := answer.Header().Get(requestIDHeader); got == "" || (got == id) != taken {
			t.Errorf("%q became %q", id, got)
		}
	}
}

func TestEveryKindOfErrorHasAStatus(t *testing.T) {
	for kind := model.Internal; kind <= model.Unavailable; kind++ {
		if statuses[kind] == 0 {
			t.Errorf("kind %d has none", kind)
		}
	}
}
