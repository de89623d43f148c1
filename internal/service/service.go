// Package service holds the use cases. Each one authorises, validates, seals
// and writes, so the API, the pages and the CLI follow the same rules.
package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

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
}

// Service carries out the use cases.
type Service struct {
	Config
	store      *store.Store
	answers    *answerCache
	principals *otter.Cache[string, *access.Principal]
	sources    *otter.Cache[string, model.Source]
	// runKeys saves a report the query that finds its run's export, which never changes.
	runKeys   *otter.Cache[string, store.ExportKey]
	sightings *sightings

	stopping    chan struct{}
	stopWaiting func()
}

// New makes a Service.
func New(db *store.Store, config Config) *Service {
	stopping := make(chan struct{})
	return &Service{
		Config:  config,
		store:   db,
		answers: newAnswerCache(config.CacheBytes),
		principals: otter.Must(&otter.Options[string, *access.Principal]{
			MaximumSize: maxCachedTokens,
			// A provider may have retired the key that a token was verified with.
			ExpiryCalculator: otter.ExpiryCreatingFunc(func(entry otter.Entry[string, *access.Principal]) time.Duration {
				if entry.Value.TokenID == "" {
					return 5 * time.Minute
				}
				return 24 * time.Hour
			}),
		}),
		sources: otter.Must(&otter.Options[string, model.Source]{
			MaximumWeight: maxCachedSourceBytes, Weigher: func(text string, _ model.Source) uint32 { return uint32(len(text)) },
		}),
		runKeys:     otter.Must(&otter.Options[string, store.ExportKey]{MaximumSize: maxCachedRuns}),
		sightings:   newSightings(),
		stopping:    stopping,
		stopWaiting: sync.OnceFunc(func() { close(stopping) }),
	}
}

// Now is the time by which schedules go.
func (s *Service) Now() time.Time { return s.store.Now() }

// Ready reports whether the database answers.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ready(ctx) }

// ExportRef names an export as a request does.
type ExportRef struct{ System, Alias string }

// target is a checked ExportRef.
type target struct{ system, alias model.Name }

func (t target) key() store.ExportKey {
	return store.ExportKey{SystemKey: t.system.Key, AliasKey: t.alias.Key}
}

func (t target) scope() store.Scope {
	if t.alias.Key == "" {
		return store.Scope{Systems: []string{t.system.Key}}
	}
	return store.Scope{Systems: []string{t.system.Key}, Exports: []store.ExportKey{t.key()}}
}

func targetOf(system store.System, export store.Export) target {
	return target{model.Name{Text: system.Name, Key: system.Key}, model.Name{Text: export.Alias, Key: export.AliasKey}}
}

func (t target) notFound() error {
	if t.alias.Key == "" {
		return model.Errorf(model.NotFound, api.CodeNotFound, "There is no system %s. POST its connection to create it.", t.system.Text)
	}
	return model.Errorf(model.NotFound, api.CodeNotFound, "%s has no export %s. List the system's definitions to see its aliases.", t.system.Text, t.alias.Text)
}

var errDryRun = errors.New("dry run")

// write runs decide, and with dryRun stores nothing of it.
func (s *Service) write(ctx context.Context, caller *Caller, scope store.Scope, dryRun bool, decide func(*store.Tx) error) error {
	if caller.expired() {
		return access.ErrInvalidToken
	}
	caller.seen, scope.TokenID = nil, caller.TokenID
	err := s.store.Write(ctx, scope, func(tx *store.Tx) error {
		if err := decide(tx); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	switch {
	case err == nil || errors.Is(err, errDryRun):
		caller.unconfirmed = false
		return nil
	case errors.Is(err, store.ErrTokenEnded):
		return access.ErrInvalidToken
	default:
		return err
	}
}
