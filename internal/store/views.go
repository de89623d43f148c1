package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
)

// ViewSystem reads a system, which may not exist.
func (s *Store) ViewSystem(ctx context.Context, systemKey string) (System, error) {
	system, _, err := lookUp(ctx, s, scanSystem, selectSystems+`WHERE key = $1`, systemKey)
	return system, err
}

// ViewExports reads a system and all of its exports, as they were at one moment.
func (s *Store) ViewExports(ctx context.Context, systemKey string) (system System, exports []Queue, err error) {
	return s.viewExports(ctx, systemKey, func(*pgx.Batch) {})
}

func (s *Store) viewExports(ctx context.Context, systemKey string, more func(*pgx.Batch)) (system System, exports []Queue, err error) {
	var systems []System
	err = s.snapshot(ctx, func(batch *pgx.Batch) {
		more(batch)
		collect(batch.Queue(selectSystems+`WHERE key = $1`, systemKey), scanSystem, &systems)
		collect(batch.Queue(selectQueues+`WHERE system_key = $1 AND document IS NOT NULL ORDER BY alias_key`, systemKey), scanQueue, &exports)
	})
	if err != nil || len(systems) == 0 {
		return system, nil, err
	}
	return systems[0], exports, nil
}

type exportView struct {
	key    dispatch.Key
	system System
	export Queue
	done   chan error
}

// ViewExport reads a system and one export, as they were at one moment. Either
// may not exist. Concurrent calls share a query.
func (s *Store) ViewExport(key dispatch.Key) (System, Queue, error) {
	view := &exportView{key: key, done: make(chan error, 1)}
	s.exportViews.add(view)
	err := <-view.done
	return view.system, view.export, err
}

// The subqueries hide the arrays' lengths, so that PostgreSQL plans these once.
const (
	viewSystems = `SELECT found.* FROM (SELECT DISTINCT unnest((SELECT $1::text[]))) wanted (system),
		LATERAL (` + selectSystems + `WHERE key = system LIMIT 1) found`
	viewExports = `SELECT found.* FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) wanted (system, alias),
		LATERAL (` + selectQueues + `WHERE system_key = wanted.system AND alias_key = wanted.alias LIMIT 1) found`
)

func (s *Store) runExportViews(views []*exportView) {
	keys := make([]dispatch.Key, len(views))
	for i, view := range views {
		keys[i] = view.key
	}
	systemKeys, aliasKeys, _ := splitKeys(keys)
	var systems []System
	var exports []Queue
	err := s.snapshot(context.Background(), func(batch *pgx.Batch) {
		collect(batch.Queue(viewSystems, systemKeys), scanSystem, &systems)
		collect(batch.Queue(viewExports, systemKeys, aliasKeys), scanQueue, &exports)
	})
	systemAt := make(map[string]*System, len(systems))
	for i := range systems {
		systemAt[systems[i].Key] = &systems[i]
	}
	exportAt := make(map[dispatch.Key]*Queue, len(exports))
	for i := range exports {
		exportAt[exports[i].Key] = &exports[i]
	}
	for _, view := range views {
		if system := systemAt[view.key.SystemKey]; system != nil {
			view.system = *system
		}
		if export := exportAt[view.key]; export != nil {
			view.export = *export
		}
		view.done <- err
	}
}
