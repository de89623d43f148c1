package middleware

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

var statuses = map[model.Kind]int{
	model.Internal:        http.StatusInternalServerError,
	model.Unreadable:      http.StatusBadRequest,
	model.Unauthenticated: http.StatusUnauthorized,
	model.Forbidden:       http.StatusForbidden,
	model.NotFound:        http.StatusNotFound,
	model.WrongMethod:     http.StatusMethodNotAllowed,
	model.Conflict:        http.StatusConflict,
	model.Gone:            http.StatusGone,
	model.StaleRevision:   http.StatusPreconditionFailed,
	model.TooLarge:        http.StatusRequestEntityTooLarge,
	model.Invalid:         http.StatusUnprocessableEntity,
	model.Busy:            http.StatusTooManyRequests,
	model.Unavailable:     http.StatusServiceUnavailable,
}

var errInternal = model.Errorf(model.Internal, api.CodeInternal, "AME failed. The cause is in its log, under this requestId.")

// Describe gives what a caller may see of an error, and has the rest logged
// with the request.
func Describe(w http.ResponseWriter, err error) api.Problem {
	coded, ok := errors.AsType[*model.Error](err)
	if !ok {
		coded = errInternal
	}
	status := statuses[coded.Kind]
	problem := api.Problem{Title: http.StatusText(status), Status: status, Detail: coded.Detail, Errors: coded.Faults}
	if record, ok := w.(*recorder); ok {
		problem.RequestID = record.requestID
		record.code = coded.Faults[0].Code
		if status >= http.StatusInternalServerError {
			record.failure = err
		}
	}
	return problem
}

// WriteProblem answers with an error, as a problem document.
func WriteProblem(w http.ResponseWriter, err error) {
	problem := Describe(w, err)
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem, jsontext.AllowInvalidUTF8(true)) // strings and a number cannot fail
	body = append(body, '\n')
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Type", "application/problem+json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(problem.Status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}
