// Package middleware is what the API and the pages share of a request: its id,
// its log line and metrics, and what its caller may see of an error.
package middleware

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
)

const requestIDHeader = "X-Request-Id"

var requestIDPattern = regexp.MustCompile(`^[\w.-]{1,64}$`)

// recorder keeps what the log and the metrics want to know of a request.
type recorder struct {
	http.ResponseWriter
	requestID string
	status    int
	actor     string
	// code is that of the first fault; failure is an error that is AME's own.
	code    string
	failure error
	// idle is set for a claim that found nothing.
	idle bool
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Identify names the caller in the request's log line, and the request in the
// caller's audit entries.
func Identify(w http.ResponseWriter, caller *access.Caller) {
	if record, ok := w.(*recorder); ok {
		record.actor = caller.Name
		caller.RequestID = record.requestID
	}
}

// MarkIdle has a request that found nothing to do logged like a poll.
func MarkIdle(w http.ResponseWriter) {
	if record, ok := w.(*recorder); ok {
		record.idle = true
	}
}

// Observe gives each request an id, survives its panic, counts it and logs it.
func Observe(log zerolog.Logger, registry *prometheus.Registry) func(http.Handler) http.Handler {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "ame_http_request_duration_seconds", Help: "Time taken to answer requests.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
	}, []string{"method", "route", "status"})
	registry.MustRegister(durations)

	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			record := &recorder{ResponseWriter: w, requestID: r.Header.Get(requestIDHeader), status: http.StatusOK}
			if record.requestID == "" || !requestIDPattern.MatchString(record.requestID) {
				record.requestID = strconv.FormatUint(rand.Uint64(), 36)
			}
			w.Header()[requestIDHeader] = []string{record.requestID}
			defer func() {
				if reason := recover(); reason != nil {
					WriteProblem(record, model.Panicked(reason))
				}
				took := time.Since(began)
				method, route := r.Method, ""
				if patterns := chi.RouteContext(r.Context()).RoutePatterns; len(patterns) > 0 {
					route = patterns[0]
				} else {
					method = "" // anyone can invent methods, and each would be a new series
				}
				durations.WithLabelValues(cmp.Or(method, "other"), cmp.Or(route, "unmatched"), strconv.Itoa(record.status)).Observe(took.Seconds())
				record.log(log, r, took)
			}()
			next.ServeHTTP(record, r)
		})
	}
}

// log never writes a body, a query or a fault's message: any may hold a secret.
func (r *recorder) log(log zerolog.Logger, request *http.Request, took time.Duration) {
	level := zerolog.InfoLevel
	switch {
	case r.failure != nil:
		level = zerolog.ErrorLevel
	case r.status < http.StatusBadRequest && (request.Method == http.MethodGet || r.idle):
		level = zerolog.DebugLevel // polls would drown everything else
	}
	event := log.WithLevel(level)
	if !event.Enabled() {
		return
	}
	event.Str("request", r.requestID).Str("method", request.Method).Str("path", request.URL.EscapedPath()).Int("status", r.status).Dur("ms", took)
	if r.actor != "" {
		event.Str("actor", r.actor)
	}
	if r.code != "" {
		event.Str("code", r.code)
	}
	event.Err(r.failure).Msg("request")
}
