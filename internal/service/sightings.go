package service

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const (
	// sightingPrecision is how often an agent's sighting is stored at most, so
	// that a poll itself writes no row.
	sightingPrecision = 30 * time.Second
	maxSightings      = 100_000
)

type agentKey struct{ systemKey, name string }

// sightings gathers when agents were seen, to be stored together.
type sightings struct {
	mu       sync.Mutex
	latest   map[agentKey]store.Sighting
	unstored map[agentKey]bool
}

func newSightings() *sightings {
	return &sightings{latest: map[agentKey]store.Sighting{}, unstored: map[agentKey]bool{}}
}

// note records a request; supports is nil if it does not say what its agent can do.
func (s *sightings) note(systemKey, name string, supports *model.Features, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := agentKey{systemKey, name}
	last := s.latest[key]
	news := supports != nil && (last.Supports == nil || *supports != *last.Supports)
	if (news || now.Sub(last.LastSeen) >= sightingPrecision) && len(s.latest) < maxSightings {
		s.latest[key], s.unstored[key] = store.Sighting{SystemKey: systemKey, Name: name, LastSeen: now, Supports: cmp.Or(supports, last.Supports)}, true
	}
}

// ever reports whether any agent has been seen in a system.
func (s *sightings) ever(tx *store.Tx, systemKey string) (bool, error) {
	seen, err := tx.HasAgents(systemKey)
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.latest {
		if seen = seen || key.systemKey == systemKey; seen {
			break
		}
	}
	return seen, err
}

func (s *sightings) flush(ctx context.Context, db *store.Store) error {
	s.mu.Lock()
	var batch []store.Sighting
	for key, sighting := range s.latest {
		if s.unstored[key] {
			batch = append(batch, sighting)
		} else if db.Now().Sub(sighting.LastSeen) > sightingPrecision {
			delete(s.latest, key)
		}
	}
	clear(s.unstored)
	s.mu.Unlock()
	slices.SortFunc(batch, func(a, b store.Sighting) int {
		return cmp.Or(cmp.Compare(a.SystemKey, b.SystemKey), cmp.Compare(a.Name, b.Name))
	})
	return db.RecordSightings(ctx, batch)
}
