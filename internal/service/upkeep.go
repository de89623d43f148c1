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
	"example.com/ame/internal/store"
)

const (
	upkeepInterval   = 2 * time.Second
	followUpPatience = 250 * time.Millisecond
	// mostUpkeepRounds bounds how often a chore goes on at once after a search that was cut short.
	mostUpkeepRounds = 50
	pruneInterval    = 10 * time.Minute
)

// KeepUp does what no request asks for, until ctx ends. Every replica runs it.
// Any other write to a queue does the same for that queue: a claim also ends an expired lease.
func (s *Service) KeepUp(ctx context.Context, log zerolog.Logger) {
	var chores sync.WaitGroup
	for _, chore := range []func(context.Context) error{
		s.storeVisits,
		s.settling(s.store.ExpiredLeases),
		s.settling(s.aheadOfTheClock),
		s.settling(s.store.ChangedByTheClock),
		s.settling(s.store.WaitingInVain),
		s.settleAllGroups,
		s.watchingAgents(),
	} {
		chores.Go(func() { repeat(ctx, log, upkeepInterval, chore) })
	}
	var pruned time.Time
	repeat(ctx, log, upkeepInterval, func(ctx context.Context) error {
		if s.Now().Sub(pruned) < min(pruneInterval, s.Retention) {
			return nil
		}
		pruned = s.Now()
		return s.store.Prune(ctx, s.Retention)
	})
	chores.Wait()
}

// repeat does a chore until ctx ends, and logs when it begins to fail.
func repeat(ctx context.Context, log zerolog.Logger, interval time.Duration, chore func(context.Context) error) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn().Err(err).Msg("upkeep failed, and will be tried again")
		}
		failing = err != nil
	}
}

func upkeepCaller() *access.Caller { return access.LocalAdmin("upkeep") }

// settling makes a chore that settles the queues which a search finds, so that records and events are true when no request comes.
func (s *Service) settling(find func(context.Context) ([]dispatch.Key, error)) func(context.Context) error {
	return func(ctx context.Context) error {
		for range mostUpkeepRounds {
			keys, err := find(ctx)
			if err = errors.Join(err, s.settle(ctx, keys)); err != nil || len(keys) < store.MostFound {
				return err
			}
		}
		return nil
	}
}

// aheadOfTheClock finds the exports that a step of the clock has left in the future, where no claim would find them due.
func (s *Service) aheadOfTheClock(ctx context.Context) ([]dispatch.Key, error) {
	return s.store.AheadOfTheClock(ctx, export.ClockTolerance)
}

// followUp does what a commit has made possible in other systems, whose locks it did not have. It is
// waited for only briefly, and upkeep does the same a little later if this replica dies first.
func (w *writer) followUp(ctx context.Context) {
	var released []dispatch.Key
	for _, key := range w.advanced {
		released = append(released, w.tx.Released(key)...)
	}
	if len(released)+len(w.touchedGroups) == 0 {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx := context.WithoutCancel(ctx)
		_ = w.settleTouchedGroups(ctx, w.touchedGroups)
		_ = w.settle(ctx, released[:min(len(released), store.MostFound)])
	}()
	select {
	case <-done:
	case <-time.After(followUpPatience):
	}
}

// settle brings queues up to date with the clock.
func (s *Service) settle(ctx context.Context, keys []dispatch.Key) error {
	// A system that is locked is left for the next round, so that it holds up no other.
	round, cancel := context.WithTimeout(ctx, upkeepInterval)
	defer cancel()
	var writes errgroup.Group
	for _, key := range keys {
		writes.Go(func() error {
			err := s.write(round, upkeepCaller(), queueScope(key), func(w *writer) error { return w.onQueue(key, settleOnly) })
			if round.Err() != nil {
				return nil
			}
			return err
		})
	}
	return writes.Wait()
}
