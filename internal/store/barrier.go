package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Freshness is the state of a system and a token at some moment after it was
// asked for.
type Freshness struct {
	// Stamp changes with every write in the system. It is 0 if there never was one.
	Stamp     int64
	TokenLive bool
}

type check struct {
	systemKey, tokenID string
	deadline           time.Time
	answer             Freshness
	done               chan error
}

// The subqueries hide the arrays' lengths, so that PostgreSQL plans this once.
const selectFreshness = `
	SELECT true, key, stamp FROM systems WHERE key = ANY ((SELECT $1::text[])::text[])
	UNION ALL
	SELECT false, id, 0 FROM tokens
	WHERE id = ANY ((SELECT $2::text[])::text[]) AND ` + tokenIsLive

const tokenIsLive = `revoked_at IS NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())`

// Check is the read barrier. Concurrent calls share one query, and that query
// starts after each of them did, so it sees every write that had finished.
func (s *Store) Check(systemKey, tokenID string) (Freshness, error) {
	c := &check{systemKey: systemKey, tokenID: tokenID, deadline: time.Now().Add(quickTimeout), done: make(chan error, 1)}
	s.barrier.add(c)
	err := <-c.done
	return c.answer, err
}

func (s *Store) runChecks(checks []*check) {
	systemKeys, tokenIDs := make([]string, len(checks)), make([]string, len(checks))
	for i, c := range checks {
		systemKeys[i], tokenIDs[i] = c.systemKey, c.tokenID
	}
	ctx, cancel := context.WithDeadline(context.Background(), checks[len(checks)-1].deadline)
	defer cancel()
	stamps, live, err := s.Stamps(ctx, systemKeys, tokenIDs)
	for _, c := range checks {
		c.answer = Freshness{Stamp: stamps[c.systemKey], TokenLive: live[c.tokenID]}
		c.done <- err
	}
}

// Stamps gives the stamp of each system, and which of the tokens are live.
func (s *Store) Stamps(ctx context.Context, systemKeys, tokenIDs []string) (stamps map[string]int64, live map[string]bool, err error) {
	stamps, live = make(map[string]int64, len(systemKeys)), map[string]bool{}
	err = s.read(ctx, func(ctx context.Context) error {
		var isSystem bool
		var key string
		var stamp int64
		rows, _ := s.pool.Query(ctx, selectFreshness, systemKeys, tokenIDs) // the rows carry the error
		_, err := pgx.ForEachRow(rows, []any{&isSystem, &key, &stamp}, func() error {
			if isSystem {
				stamps[key] = stamp
			} else {
				live[key] = true
			}
			return nil
		})
		return err
	})
	return stamps, live, err
}
