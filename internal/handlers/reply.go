package handlers

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"

	"example.com/ame/internal/server/middleware"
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
	// Without a tag, a client could not ask whether its copy is still right.
	reusable := answer.ETag != "" && !answer.Secret
	return reply{status: http.StatusOK, contentType: jsonType, body: answer.Body, etag: answer.ETag, reusable: reusable}, nil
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
	header["Cache-Control"] = noStore
	header["X-Content-Type-Options"] = noSniff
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
		header["Content-Type"] = []string{a.contentType}
		header["Content-Length"] = []string{strconv.Itoa(len(a.body))}
	}
	w.WriteHeader(a.status)
	if err := middleware.SendBody(w, r, a.body); err != nil && a.undelivered != nil {
		a.undelivered()
	}
}
