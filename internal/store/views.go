package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// View is a system and some of its exports, as they were at one moment.
type View struct {
	System  System
	Exports []Export
}

// ViewSystem reads a system alone.
func (s *Store) ViewSystem(ctx context.Context, systemKey string) (View, error) {
	return s.view(ctx, systemKey, "")
}

// ViewExport reads a system and one export, unless that never existed.
func (s *Store) ViewExport(ctx context.Context, key ExportKey) (View, error) {
	return s.view(ctx, key.SystemKey, selectExports+`WHERE system_key = $1 AND alias_key = $2`, key.SystemKey, key.AliasKey)
}

// ViewExports reads a system and all of its exports.
func (s *Store) ViewExports(ctx context.Context, systemKey string) (View, error) {
	return s.view(ctx, systemKey, selectExports+ofSystem, systemKey)
}

func (s *Store) view(ctx context.Context, systemKey, exportsSQL string, args ...any) (view View, err error) {
	var systems []System
	err = s.snapshot(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(selectSystems+`WHERE key = $1`, systemKey), scanSystem, &systems)
		if exportsSQL != "" {
			collect(batch.Queue(exportsSQL, args...), scanExport, &view.Exports)
		}
	})
	if len(systems) > 0 {
		view.System = systems[0]
	}
	return view, err
}
