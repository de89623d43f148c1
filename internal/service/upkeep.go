package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
)

const (
	upkeepInterval = 2 * time.Second
	pruneInterval  = 10 * time.Minute
)

// KeepUp does what no request asks for, until ctx ends. Every replica runs it.
// Any other write to a queue does the same for that queue: a claim also ends an expired lease.
func (s *Service) KeepUp(ctx context.Context, log zerolog.Logger) {
	var chores sync.WaitGroup
	chores.Go(func() { repeat(ctx, log, s.storeVisits) })
	chores.Go(func() { repeat(ctx, log, s.endExpiredLeases) })
	chores.Go(func() { repeat(ctx, log, s.followClock) })
	var pruned time.Time
	repeat(ctx, log, func(ctx context.Context) error {
		if s.Now().Sub(pruned) < min(pruneInterval, s.Retention) {
			return nil
		}
		pruned = s.Now()
		return s.store.Prune(ctx, s.Retention)
	})
	chores.Wait()
}

// repeat does a chore until ctx ends, and logs when it begins to fail.
func repeat(ctx context.Context, log zerolog.Logger, chore func(context.Context) error) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(upkeepInterval):
		}
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn().Err(err).Msg("upkeep failed, and will be tried again")
		}
		failing = err != nil
	}
}

// endExpiredLeases keeps records and lineage true when no agent comes to claim.
func (s *Service) endExpiredLeases(ctx context.Context) error {
	keys, err := s.store.ExpiredLeases(ctx)
	return errors.Join(err, s.settle(ctx, keys))
}

// followClock mends the exports that a step of the clock has left in the future, where no claim would find them due.
func (s *Service) followClock(ctx context.Context) error {
	keys, err := s.store.AheadOfTheClock(ctx, export.ClockTolerance)
	return errors.Join(err, s.settle(ctx, keys))
}

// settle brings queues up to date with the clock.
func (s *Service) settle(ctx context.Context, keys []dispatch.Key) error {
	// A system that is locked is left for the next round, so that it holds up no other.
	round, cancel := context.WithTimeout(ctx, upkeepInterval)
	defer cancel()
	var writes errgroup.Group
	for _, key := range keys {
		writes.Go(func() error {
			err := s.write(round, access.LocalAdmin("upkeep"), queueScope(key), func(w *writer) error { return w.onQueue(key, settleOnly) })
			if round.Err() != nil {
				return nil
			}
			return err
		})
	}
	return writes.Wait()
}
