package service

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/internal/store"
)

const (
	upkeepInterval = 2 * time.Second
	mendInterval   = time.Minute
	pruneInterval  = 10 * time.Minute
)

// KeepUp does what no request asks for, until ctx ends. Every replica runs it,
// and nothing depends on it for being right: a claim also ends an expired lease.
func (s *Service) KeepUp(ctx context.Context, log zerolog.Logger) {
	var pruned, mended time.Time
	failing := false
	for store.Pause(ctx, upkeepInterval) {
		err := errors.Join(s.sightings.flush(ctx, s.store), s.endExpiredLeases(ctx))
		if now := s.store.Now(); err == nil && now.Sub(pruned) >= min(pruneInterval, s.Retention) {
			pruned, err = now, s.store.Prune(ctx, s.Retention)
		}
		if err == nil && time.Since(mended) >= mendInterval {
			mended, err = time.Now(), s.store.MendHealthCounts(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn().Err(err).Msg("upkeep failed, and will be tried again")
		}
		failing = err != nil
	}
}

// endExpiredLeases keeps records and lineage true when no agent comes to claim.
func (s *Service) endExpiredLeases(ctx context.Context) error {
	keys, err := s.store.ExpiredLeases(ctx)
	for _, key := range keys {
		err = errors.Join(err, s.store.Write(ctx, store.Scope{Systems: []string{key.SystemKey}, Exports: []store.ExportKey{key}}, func(tx *store.Tx) error {
			return s.onQueue(tx, key, func(*liveExport) error { return nil })
		}))
	}
	return err
}
