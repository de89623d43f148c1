// Package service holds the use cases, which the API, the pages and the commands
// share. Each one authorises, validates, loads, has a package under core decide,
// and stores the result. The rules themselves are in those packages.
package service

import (
	"context"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/store"
)

const maxCachedRuns = 20_000

// Config is what a Service needs besides its store.
type Config struct {
	// Keys may be nil for a service that only manages tokens.
	Keys *crypto.Keyring
	// OIDC is nil if no provider is trusted.
	OIDC        *access.OIDC
	DefaultZone string
	CacheBytes  uint64
	// Retention is how long ended runs are kept.
	Retention time.Duration
	// Lineage has runs put OpenLineage events in the outbox.
	Lineage bool
	// SiteURL is where people reach AME, for the links in chat messages.
	SiteURL string
}

// Service carries out the use cases.
type Service struct {
	Config
	// Gate gives the caller that each use case takes.
	Gate *access.Gate

	store   *store.Store
	answers *answerCache
	sources *sourceCache
	// registries has the protected columns that were last read of each system, by the system's key.
	registries *otter.Cache[string, knownRegistry]
	// runKeys saves a report the query that finds its run's queue, which only a rename changes.
	runKeys *otter.Cache[string, dispatch.Key]
	visits  *agentVisits

	stopping    chan struct{}
	stopWaiting func()
}

// New makes a Service.
func New(db *store.Store, config Config) *Service {
	stopping := make(chan struct{})
	return &Service{
		Config:      config,
		Gate:        access.NewGate(db, config.OIDC),
		store:       db,
		answers:     newAnswerCache(config.CacheBytes),
		sources:     newSourceCache(config.DefaultZone),
		registries:  newRegistryCache(),
		runKeys:     otter.Must(&otter.Options[string, dispatch.Key]{MaximumSize: maxCachedRuns}),
		visits:      newAgentVisits(),
		stopping:    stopping,
		stopWaiting: sync.OnceFunc(func() { close(stopping) }),
	}
}

// Now is the time by which schedules go.
func (s *Service) Now() time.Time { return s.store.Now() }

// Ready reports whether the database answers.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ready(ctx) }

func (s *Service) sealer(systemKey string) sealing.Sealer {
	return sealing.Sealer{Keys: s.Keys, SystemKey: systemKey}
}
