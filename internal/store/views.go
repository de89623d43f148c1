package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// View is a system and some of its exports, as they were at one moment.
type View struct {
	System  System
	Exports []Export
}

// ViewSystem reads a system alone.
func (s *Store) ViewSystem(ctx context.Context, systemKey string) (View, error) {
	return s.view(ctx, systemKey, false)
}

type exportView struct {
	key  ExportKey
	view View
	done chan error
}

// ViewExport reads a system and one export, unless that never existed. The view
// is no older than the call, or than the moment at which the system had stamp,
// if that is not 0. Concurrent calls share a query.
func (s *Store) ViewExport(key ExportKey, stamp int64) (View, error) {
	if view, found := s.known.view(key, stamp); found {
		return view, nil
	}
	wanted := &exportView{key: key, done: make(chan error, 1)}
	s.exportViews.add(wanted)
	err := <-wanted.done
	return wanted.view, err
}

// The subqueries hide the arrays' lengths, so that PostgreSQL plans these once.
const (
	viewSystems = `SELECT found.* FROM (SELECT DISTINCT unnest((SELECT $1::text[]))) wanted (system), LATERAL (` + selectSystems + `WHERE key = system LIMIT 1) found`
	viewExports = `SELECT found.* FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) wanted (system, alias),
		LATERAL (` + selectExports + `WHERE system_key = wanted.system AND alias_key = wanted.alias LIMIT 1) found`
)

func (s *Store) runExportViews(wanted []*exportView) {
	keys := make([]ExportKey, len(wanted))
	for i, w := range wanted {
		keys[i] = w.key
	}
	systemKeys, aliasKeys := splitKeys(keys)
	var systems []System
	var exports []Export
	err := s.snapshot(context.Background(), func(batch *pgx.Batch) {
		collect(batch.Queue(viewSystems, systemKeys), scanSystem, &systems)
		collect(batch.Queue(viewExports, systemKeys, aliasKeys), scanExport, &exports)
	})
	for _, w := range wanted {
		if i := slices.IndexFunc(systems, func(system System) bool { return system.Key == w.key.SystemKey }); i >= 0 {
			w.view.System = systems[i]
		}
		if i := slices.IndexFunc(exports, func(export Export) bool { return export.ExportKey == w.key }); i >= 0 {
			w.view.Exports = exports[i : i+1]
		}
		w.done <- err
	}
}

// ViewExports reads a system and all of its exports.
func (s *Store) ViewExports(ctx context.Context, systemKey string) (View, error) {
	return s.view(ctx, systemKey, true)
}

func (s *Store) view(ctx context.Context, systemKey string, withExports bool) (view View, err error) {
	var systems []System
	err = s.snapshot(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(selectSystems+`WHERE key = $1`, systemKey), scanSystem, &systems)
		if withExports {
			collect(batch.Queue(selectExports+ofSystem, systemKey), scanExport, &view.Exports)
		}
	})
	if len(systems) > 0 {
		view.System = systems[0]
	}
	return view, err
}
