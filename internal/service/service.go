// Package service holds the use cases. Each one authorises, validates, seals
// and writes, so the API, the pages and the CLI follow the same rules.
package service

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/maypok86/otter/v2"

	"example.com/ame/api"
	"example.com/ame/internal/auth"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// Config is what a Service needs besides its store.
type Config struct {
	// Keys may be nil for a service that only manages tokens.
	Keys        *crypto.Keyring
	DefaultZone string
	CacheBytes  uint64
}

// Service carries out the use cases.
type Service struct {
	Config
	store      *store.Store
	answers    *answerCache
	principals *otter.Cache[string, *auth.Principal]
}

// New makes a Service.
func New(db *store.Store, config Config) *Service {
	return &Service{
		Config:     config,
		store:      db,
		answers:    newAnswerCache(config.CacheBytes),
		principals: otter.Must(&otter.Options[string, *auth.Principal]{MaximumSize: maxCachedTokens}),
	}
}

// Ready reports whether the database answers.
func (s *Service) Ready() error {
	_, err := s.store.Check("", "")
	return err
}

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
		return model.Errorf(model.NotFound, "not_found", "There is no system %s. POST its connection to create it.", t.system.Text)
	}
	return model.Errorf(model.NotFound, "not_found", "%s has no export %s. List the system's definitions to see its aliases.", t.system.Text, t.alias.Text)
}

var errDryRun = errors.New("dry run")

// write runs decide, and with dryRun stores nothing of it.
func (s *Service) write(ctx context.Context, caller *Caller, scope store.Scope, dryRun bool, decide func(*store.Tx) error) error {
	caller.seen = nil
	err := s.store.Write(ctx, scope, func(tx *store.Tx) error {
		if err := decide(tx); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// source reads the connection of a system that has one.
func (s *Service) source(system store.System) (model.Source, error) {
	source := model.Source{System: model.Name{Text: system.Name, Key: system.Key}, Operator: system.Operator, DefaultZone: s.DefaultZone}
	if err := json.Unmarshal([]byte(system.Connection), &source.Connection); err != nil {
		return source, fmt.Errorf("read the stored connection of %s: %w", system.Name, err)
	}
	return source, nil
}

// liveExport is an export that exists, with its documents read.
type liveExport struct {
	store.Export
	target
	plan *instruction.Export
}

func (s *Service) live(t target, system store.System, export store.Export) (*liveExport, error) {
	if !export.Exists() {
		return nil, t.notFound()
	}
	source, err := s.source(system)
	if err != nil {
		return nil, err
	}
	return liveUnder(source, export)
}

func liveUnder(source model.Source, export store.Export) (*liveExport, error) {
	definition := &api.Definition{SourceSystem: source.System.Text, Alias: export.Alias}
	if err := json.Unmarshal([]byte(export.Document), definition); err != nil {
		return nil, fmt.Errorf("read the stored definition of %s: %w", export.Alias, err)
	}
	t := target{source.System, model.Name{Text: export.Alias, Key: export.AliasKey}}
	return &liveExport{export, t, instruction.New(definition, source, export.ScheduledSince)}, nil
}

func (s *Service) liveIn(tx *store.Tx, t target) (*liveExport, error) {
	return s.live(t, tx.System(t.system.Key), tx.Export(t.key()))
}

// viewExport reads an export outside a write, and gives its system too.
func (s *Service) viewExport(ctx context.Context, t target) (*liveExport, store.System, error) {
	view, err := s.store.ViewExport(ctx, t.key())
	if err != nil {
		return nil, view.System, err
	}
	if len(view.Exports) == 0 {
		return nil, view.System, t.notFound()
	}
	export, err := s.live(t, view.System, view.Exports[0])
	return export, view.System, err
}
