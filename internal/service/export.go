package service

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const maxCachedSourceBytes = 2 << 20

// liveExport is a stored export with its documents read.
type liveExport struct {
	store.Export
	target
	// plan is nil for a system's own queue and for a deleted export.
	plan *instruction.Export
	// queue is set within a write.
	queue dispatch.Queue
}

// source reads the connection of a system that has one. The text names the
// system too, so it is all that the result depends on.
func (s *Service) source(system store.System) (model.Source, error) {
	source, known := s.sources.GetIfPresent(system.Connection)
	if known {
		return source, nil
	}
	source = model.Source{System: model.Name{Text: system.Name, Key: system.Key}, Operator: system.Operator, DefaultZone: s.DefaultZone}
	if err := json.Unmarshal([]byte(system.Connection), &source.Connection); err != nil {
		return source, fmt.Errorf("read the stored connection of %s: %w", system.Name, err)
	}
	s.sources.Set(system.Connection, source)
	return source, nil
}

// read gives an export its plan, if it exists.
func (s *Service) read(system store.System, stored store.Export) (*liveExport, error) {
	export := &liveExport{Export: stored, target: targetOf(system, stored)}
	if !stored.Exists() {
		return export, nil
	}
	source, err := s.source(system)
	if err != nil {
		return nil, err
	}
	definition := &api.Definition{SourceSystem: system.Name, Alias: stored.Alias}
	if err := json.Unmarshal([]byte(stored.Document), definition); err != nil {
		return nil, fmt.Errorf("read the stored definition of %s: %w", stored.Alias, err)
	}
	export.plan = instruction.New(definition, source, stored.ScheduledSince)
	if stored.Resolution != "" {
		err = json.Unmarshal([]byte(stored.Resolution), &export.plan.Resolution)
	}
	return export, err
}

// queueIn reads an export in a write's scope, whether or not it exists.
func (s *Service) queueIn(tx *store.Tx, key store.ExportKey) (*liveExport, error) {
	export, err := s.read(tx.System(key.SystemKey), tx.Export(key))
	if err != nil {
		return nil, err
	}
	export.queue = dispatch.Queue{Tx: tx, Export: &export.Export, Plan: export.plan}
	if s.Lineage {
		export.queue.Observe = func(run store.Run, plan *instruction.Export) {
			event, err := events.Event(run.Run, plan)
			if err != nil {
				panic(err) // an event holds only checked text and numbers; Tx.Try fails the write
			}
			tx.AddEvent(event)
		}
	}
	return export, nil
}

// onExport changes an export that must exist, and stores it.
func (s *Service) onExport(tx *store.Tx, t target, change func(*liveExport) error) error {
	if !tx.Export(t.key()).Exists() {
		return t.notFound()
	}
	return s.onQueue(tx, t.key(), change)
}

// onEveryExport changes all of a system's exports, in a write that runs alone.
func (s *Service) onEveryExport(tx *store.Tx, systemKey string, change func(*liveExport) error) error {
	exports, err := tx.AllExports(systemKey)
	for i := 0; i < len(exports) && err == nil; i++ {
		err = s.onQueue(tx, exports[i].ExportKey, change)
	}
	return err
}

// viewExport reads an export outside a write, and gives its system too. stamp
// is one that the system had during the request, or 0.
func (s *Service) viewExport(t target, stamp int64) (*liveExport, store.System, error) {
	view, err := s.store.ViewExport(t.key(), stamp)
	if err != nil {
		return nil, view.System, err
	}
	if len(view.Exports) == 0 || !view.Exports[0].Exists() {
		return nil, view.System, t.notFound()
	}
	export, err := s.read(view.System, view.Exports[0])
	return export, view.System, err
}
