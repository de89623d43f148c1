package handlers

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
)

const jsonType = "application/json"

type reply struct {
	status      int
	contentType string
	body        []byte
	etag        string
	// reusable lets a client keep the answer, provided that it asks again first.
	reusable bool
	// undelivered, if set, is called when the answer is known not to have arrived.
	undelivered func()
}

var noContent = reply{status: http.StatusNoContent}

func encoded[T any](value T, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	body, err := json.Marshal(value)
	return reply{status: http.StatusOK, contentType: jsonType, body: append(body, '\n')}, err
}

func tagged(answer *service.Answer, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusOK, contentType: jsonType, body: answer.Body, etag: answer.ETag, reusable: !answer.Secret}, nil
}

// Shared header values, to save an allocation for each on every answer.
var noStore, noCache, noSniff = []string{"no-store"}, []string{"private, no-cache"}, []string{"nosniff"}

func (a reply) write(w http.ResponseWriter, r *http.Request) {
	if a.undelivered != nil && r.Context().Err() != nil {
		// The runs go back, so a client that has only half closed must not get them.
		a.undelivered()
		a = reply{status: http.StatusOK, contentType: jsonType, body: []byte(`{"runs":[]}`)}
	}
	header := w.Header()
	header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
	if a.reusable {
		header["Cache-Control"] = noCache
	}
	if a.etag != "" {
		header["Etag"] = []string{a.etag}
		if r.Method == http.MethodGet && service.HasTag(r.Header.Get("If-None-Match"), a.etag) {
			a = reply{status: http.StatusNotModified}
		}
	}
	if a.contentType != "" {
		header["Content-Type"], header["Content-Length"] = []string{a.contentType}, []string{strconv.Itoa(len(a.body))}
	}
	w.WriteHeader(a.status)
	if _, err := w.Write(a.body); err != nil && a.undelivered != nil {
		a.undelivered()
	}
}

var statuses = map[model.Kind]int{
	model.Internal:        http.StatusInternalServerError,
	model.Unreadable:      http.StatusBadRequest,
	model.Unauthenticated: http.StatusUnauthorized,
	model.Forbidden:       http.StatusForbidden,
	model.NotFound:        http.StatusNotFound,
	model.WrongMethod:     http.StatusMethodNotAllowed,
	model.Conflict:        http.StatusConflict,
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
		problem.RequestID, record.code = record.requestID, coded.Faults[0].Code
		if status >= http.StatusInternalServerError {
			record.failure = err
		}
	}
	return problem
}

func writeProblem(w http.ResponseWriter, err error) {
	problem := Describe(w, err)
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem, jsontext.AllowInvalidUTF8(true)) // strings and a number cannot fail
	reply{status: problem.Status, contentType: "application/problem+json", body: append(body, '\n')}.write(w, nil)
}
