package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "ame"
	// maxPayload is below NOTIFY's limit of 8000 bytes.
	maxPayload = 7000
	// notifyPause gathers changes, since NOTIFY takes a database-wide lock.
	notifyPause = 15 * time.Millisecond
	// A notification is only a hint, over a slow poll. Where none arrives, as
	// through PgBouncer in transaction mode, the poll does the whole job.
	slowPoll = 2 * time.Second
	fastPoll = 50 * time.Millisecond
)

// Relay carries changes to and from the other replicas until ctx ends. It
// also lets them see which keys this one has.
func (s *Store) Relay(ctx context.Context, keyIDs []string) {
	var loops sync.WaitGroup
	loops.Go(func() { s.notify(ctx) })
	loops.Go(func() {
		for ctx.Err() == nil {
			s.listen(ctx, keyIDs)
			pause(ctx, time.Second)
		}
	})
	for last := time.Now(); pause(ctx, fastPoll); {
		if !s.hub.hearing.Load() || time.Since(last) >= slowPoll {
			s.poll(ctx)
			last = time.Now()
		}
	}
	loops.Wait()
}

// PollInterval is how often a request must look for a change that no stamp shows.
func (s *Store) PollInterval() time.Duration {
	if s.hub.hearing.Load() {
		return slowPoll
	}
	return fastPoll
}

// pause waits, and reports whether ctx still lives.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Store) notify(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.hub.pending:
		}
		s.hub.mu.Lock()
		topics := strings.Join(slices.Collect(maps.Keys(s.hub.unsent)), " ")
		clear(s.hub.unsent)
		s.hub.mu.Unlock()
		if len(topics) > maxPayload {
			topics = everyTopic
		}
		attempt, cancel := context.WithTimeout(ctx, quickTimeout)
		_, _ = s.pool.Exec(attempt, `SELECT pg_notify($1, $2)`, channel, s.hub.sender+" "+topics) // the poll makes up for a lost one
		cancel()
		pause(ctx, notifyPause)
	}
}

func (s *Store) listen(ctx context.Context, keyIDs []string) {
	config := s.pool.Config().ConnConfig
	config.OnNotification = nil
	// PostgreSQL keeps 63 bytes of the name, which is room for six keys.
	config.RuntimeParams["application_name"] = replicaLabel + strings.Join(keyIDs[:min(len(keyIDs), 6)], " ")
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(ctx)
	defer s.hub.hearing.Store(false)
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return
	}
	signal(s.hub.pending) // hearing its own notification proves that they arrive
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		s.hub.hearing.Store(true)
		if sender, topics, _ := strings.Cut(notification.Payload, " "); sender != s.hub.sender {
			s.hub.wake(strings.Fields(topics))
		}
	}
}

// poll wakes the watches that are outdated, and all of them if the database is unavailable.
func (s *Store) poll(ctx context.Context) {
	s.hub.mu.Lock()
	watches := slices.Collect(maps.Keys(s.hub.watches[everyTopic]))
	s.hub.mu.Unlock()
	if len(watches) == 0 {
		return
	}
	systemKeys, tokenIDs := map[string]bool{}, map[string]bool{}
	for _, w := range watches {
		systemKeys[w.systemKey] = true
		tokenIDs[w.tokenID] = true
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	present, err := s.readStamps(ctx, slices.Collect(maps.Keys(systemKeys)), slices.Collect(maps.Keys(tokenIDs)))
	for _, w := range watches {
		if err != nil || w.isOutdated(present) {
			signal(w.Woken)
		}
	}
}
