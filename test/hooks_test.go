package test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

const (
	notifiers = "/api/v3/notifier"
	onCall    = notifiers + "/on-call"
)

// hook is a receiver of a notifier's messages, on loopback.
type hook struct {
	*httptest.Server
	t *testing.T
	// refuse, if set, answers a message itself and reports whether it has.
	refuse  atomic.Pointer[func(http.ResponseWriter, *http.Request, string) bool]
	refused atomic.Int32

	mu    sync.Mutex
	taken []message
}

type message struct {
	*answer
	path string
}

func newHook(t *testing.T) *hook {
	h := &hook{t: t}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if refuse := h.refuse.Load(); refuse != nil && (*refuse)(w, r, string(body)) {
			h.refused.Add(1)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		h.taken = append(h.taken, message{&answer{t: t, request: "the message", header: r.Header, body: string(body)}, r.URL.RequestURI()})
	}))
	t.Cleanup(h.Close)
	return h
}

// answers has the receiver refuse every message with a status. headers alternate names and values.
func (h *hook) answers(status int, headers ...string) {
	h.refuse.Store(new(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		return true
	}))
}

func (h *hook) messages() []message {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.taken)
}

func (h *hook) await(count int) []message {
	h.t.Helper()
	eventually(h.t, "the messages have come", func() bool { return len(h.messages()) >= count })
	return h.messages()
}
