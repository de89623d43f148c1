package service

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/maypok86/otter/v2"

	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/schedule"
)

const maxCachedSourceBytes = 4 << 20

// sourceCache has the connection that was last read of each system, by the system's key.
type sourceCache struct {
	defaultZone string
	entries     *otter.Cache[string, *knownSource]
}

type knownSource struct {
	model.Source
	// connection is the stored text. It names the system too, so it is all that Source depends on.
	connection string
	needs      model.Features
	blackouts  schedule.Blackouts
}

func newSourceCache(defaultZone string) *sourceCache {
	return &sourceCache{defaultZone: defaultZone, entries: otter.Must(&otter.Options[string, *knownSource]{
		MaximumWeight: maxCachedSourceBytes,
		Weigher:       func(_ string, source *knownSource) uint32 { return uint32(len(source.connection)) },
	})}
}

// of reads the connection of a system that has one.
func (c *sourceCache) of(system store.System) (model.Source, error) {
	known, err := c.read(system)
	return known.Source, err
}

func (c *sourceCache) read(system store.System) (*knownSource, error) {
	if known, found := c.entries.GetIfPresent(system.Key); found && known.connection == system.Connection {
		return known, nil
	}
	known := &knownSource{connection: system.Connection, needs: needsOf(system)}
	known.Source = model.Source{System: model.Name{Text: system.Name, Key: system.Key}, Operator: system.Operator, DefaultZone: c.defaultZone}
	if err := json.Unmarshal([]byte(system.Connection), &known.Connection); err != nil {
		return known, fmt.Errorf("read the stored connection of %s: %w", system.Name, err)
	}
	known.blackouts = instruction.BlackoutsOf(known.Source)
	c.entries.Set(system.Key, known)
	return known, nil
}

// readExport gives a stored export its plan, if it exists.
func (s *Service) readExport(system store.System, stored store.Queue) (export.Export, error) {
	var source model.Source
	if stored.Exists() {
		var err error
		if source, err = s.sources.of(system); err != nil {
			return export.Export{}, err
		}
	}
	return export.Read(stored.Definition, stored.State, source)
}

// exportView is an export that exists, read outside a write.
type exportView struct {
	export.Export
	system store.System
	stored store.Queue
}

func (s *Service) viewExport(t target) (view exportView, err error) {
	if view.system, view.stored, err = s.store.ViewExport(t.key()); err != nil {
		return view, err
	}
	if !view.stored.Exists() {
		return view, t.notFound()
	}
	view.Export, err = s.readExport(view.system, view.stored)
	return view, err
}
