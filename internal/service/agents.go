package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const (
	// visitPrecision is how often an agent's visit is stored at most, so that a poll itself writes no row.
	visitPrecision  = 30 * time.Second
	maxKnownAgents  = 100_000
	maxListedAgents = 1000
	// agentSilence is three times the longest that a claim waits. After a start, agents have agentsReturn to find AME again.
	agentSilence = 15 * time.Minute
	agentsReturn = 45 * time.Second
)

// Agents lists a system's agents, the most lately seen first.
func (s *Service) Agents(ctx context.Context, caller *access.Caller, system string) ([]api.Agent, error) {
	systemKeys, err := caller.Within(system, access.View)
	if err != nil {
		return nil, err
	}
	return s.agents(ctx, systemKeys, maxListedAgents)
}

func (s *Service) agents(ctx context.Context, systemKeys []string, limit int) (agents []api.Agent, err error) {
	_ = s.storeVisits(ctx) // without the newest visits the list is only a little older
	visits, err := s.store.AgentVisits(ctx, systemKeys, limit)
	for _, visit := range visits {
		agents = append(agents, api.Agent{System: visit.System, Name: visit.Name, LastSeen: visit.LastSeen, Supports: visit.Supports.Names()})
	}
	return agents, err
}

func (s *Service) storeVisits(ctx context.Context) error {
	return s.store.RecordAgentVisits(ctx, s.visits.takeUnstored(s.Now()))
}

// watchingAgents makes the chore that tells of each system to which no agent comes any more.
func (s *Service) watchingAgents() func(context.Context) error {
	started := s.Now()
	return func(ctx context.Context) error {
		if s.Now().Sub(started) < agentsReturn {
			return nil // it may be AME that was away
		}
		silent, err := s.store.SilentAgents(ctx, s.Now().Add(-agentSilence))
		for _, visit := range silent {
			err = errors.Join(err, s.write(ctx, upkeepCaller(), store.Scope{OwnTransaction: true}, func(w *writer) error { return w.tellOfSilence(visit) }))
		}
		return err
	}
}

func (w *writer) tellOfSilence(visit store.AgentVisit) error {
	if isNews, err := w.tx.MarkSilent(visit); !isNews {
		return err
	}
	message := "No agent has asked for work since " + visit.LastSeen.Format(time.RFC3339) + ". Check that one is running, and can reach AME."
	data := api.EventData{Agent: visit.Name, LastSeen: visit.LastSeen, Message: message}
	return w.tx.AddEvent(events.Fact{Type: api.AgentSilent, System: visit.System, Data: data}, store.EventScope{SystemKey: visit.SystemKey})
}

// hasAgents reports whether any agent has been seen in a system.
func (w *writer) hasAgents(systemKey string) (bool, error) {
	if w.visits.anyIn(systemKey) {
		return true, nil
	}
	return w.tx.HasAgents(systemKey)
}

type agentKey struct{ systemKey, name string }

// agentVisits gathers when agents were seen, to be stored together.
type agentVisits struct {
	mu       sync.Mutex
	latest   map[agentKey]store.AgentVisit
	unstored map[agentKey]bool
}

func newAgentVisits() *agentVisits {
	return &agentVisits{latest: map[agentKey]store.AgentVisit{}, unstored: map[agentKey]bool{}}
}

// note records a request; supports is nil if it does not say what its agent can do.
func (v *agentVisits) note(systemKey, name string, supports *model.Features, now time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := agentKey{systemKey, name}
	last := v.latest[key]
	newFeatures := supports != nil && (last.Supports == nil || *supports != *last.Supports)
	worthStoring := newFeatures || now.Sub(last.LastSeen) >= visitPrecision
	if worthStoring && len(v.latest) < maxKnownAgents {
		v.latest[key] = store.AgentVisit{SystemKey: systemKey, Name: name, LastSeen: now, Supports: cmp.Or(supports, last.Supports)}
		v.unstored[key] = true
	}
}

func (v *agentVisits) anyIn(systemKey string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for key := range v.latest {
		if key.systemKey == systemKey {
			return true
		}
	}
	return false
}

// takeUnstored gives the visits to store, in the order of their keys, and forgets the old ones.
func (v *agentVisits) takeUnstored(now time.Time) (visits []store.AgentVisit) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for key, visit := range v.latest {
		if v.unstored[key] {
			visits = append(visits, visit)
		} else if now.Sub(visit.LastSeen) > visitPrecision {
			delete(v.latest, key)
		}
	}
	clear(v.unstored)
	slices.SortFunc(visits, func(a, b store.AgentVisit) int {
		return cmp.Or(cmp.Compare(a.SystemKey, b.SystemKey), cmp.Compare(a.Name, b.Name))
	})
	return visits
}
