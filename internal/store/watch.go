package store

import (
	"crypto/rand"
	"sync"
	"sync/atomic"

	"example.com/ame/internal/model"
)

const everyTopic = "*"

// Interest is which of a system's stamps a Watch follows. Its value starts a topic,
// and no system's key starts with it.
type Interest string

// A poll for definitions watches the configuration, and a claim the runs. A reader of the feed names no system.
const (
	WatchConfig Interest = "="
	WatchRuns   Interest = ">"
	WatchEvents Interest = "+"
)

func (i Interest) topic(systemKey string) string { return string(i) + systemKey }

func (i Interest) stamp(stamps model.Stamps) int64 {
	if i == WatchRuns {
		return stamps.Runs
	}
	return stamps.Config
}

// Watch wakes a waiting request. It holds no database connection.
type Watch struct {
	// Woken receives when the system or the token may have changed.
	Woken chan struct{}

	interest           Interest
	systemKey, tokenID string
	stamp              atomic.Int64
	hub                *hub
}

// hub passes changes between this replica's writes, its watches and the other replicas.
type hub struct {
	// sender tells this replica's notifications from the others'.
	sender string
	// hearing is set while notifications are known to arrive.
	hearing atomic.Bool
	pending chan struct{}

	mu      sync.Mutex
	watches map[string]map[*Watch]bool
	unsent  map[string]bool
}

func newHub() *hub {
	return &hub{sender: rand.Text()[:8], pending: make(chan struct{}, 1), watches: map[string]map[*Watch]bool{}, unsent: map[string]bool{}}
}

// No system's key has an exclamation mark.
func tokenTopic(id string) string { return "!" + id }

// Watch begins to watch a system and a token. Call it before reading what is
// waited for, so that no change falls between the two.
func (s *Store) Watch(interest Interest, systemKey, tokenID string) *Watch {
	w := &Watch{Woken: make(chan struct{}, 1), interest: interest, systemKey: systemKey, tokenID: tokenID, hub: s.hub}
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for _, topic := range w.topics() {
		if s.hub.watches[topic] == nil {
			s.hub.watches[topic] = map[*Watch]bool{}
		}
		s.hub.watches[topic][w] = true
	}
	return w
}

// Waiting counts the requests that are being held.
func (s *Store) Waiting() int {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	return len(s.hub.watches[everyTopic])
}

func (w *Watch) topics() []string {
	return []string{w.interest.topic(w.systemKey), tokenTopic(w.tokenID), everyTopic}
}

// ActedOn tells the poll which stamps the request has acted on.
func (w *Watch) ActedOn(stamps model.Stamps) { w.stamp.Store(w.interest.stamp(stamps)) }

// isOutdated reports whether the system has changed since then, or the token has ended.
func (w *Watch) isOutdated(present reading) bool {
	_, live := present.liveTokens[w.tokenID]
	tokenEnded := w.tokenID != "" && !live
	return tokenEnded || w.interest.stamp(present.stamps[w.systemKey]) != w.stamp.Load()
}

// Close ends the watch.
func (w *Watch) Close() {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	for _, topic := range w.topics() {
		delete(w.hub.watches[topic], w)
		if len(w.hub.watches[topic]) == 0 {
			delete(w.hub.watches, topic)
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (h *hub) wake(topics []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range topics {
		for w := range h.watches[topic] {
			signal(w.Woken)
		}
	}
}

// announce tells of a commit: here at once, and the other replicas shortly.
func (h *hub) announce(topics []string) {
	if len(topics) == 0 {
		return
	}
	h.wake(topics)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, topic := range topics {
		h.unsent[topic] = true
	}
	signal(h.pending)
}
