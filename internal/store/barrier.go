package store

import (
	"context"
	"maps"
	"slices"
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

// moment is the same in two queries only if no transaction has ended between
// them. It names the process too, since transaction ids can repeat after a crash.
const moment = `concat(pg_current_snapshot(), ' ', pg_backend_pid(), ' ', pg_postmaster_start_time())`

// The subqueries hide the arrays' lengths, so that PostgreSQL plans this once.
const selectFreshness = `
	SELECT 'moment', ` + moment + `, 0::bigint
	UNION ALL
	SELECT 'system', key, stamp FROM systems WHERE key = ANY ((SELECT $1::text[])::text[])
	UNION ALL
	SELECT 'token', id, (expires_at IS NULL OR expires_at > clock_timestamp() + interval '1 minute')::int FROM tokens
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

// sight is some systems and tokens as they were at one moment.
type sight struct {
	moment string
	stamps map[string]int64
	// tokens has those that were live, and says of each whether it lasts another minute.
	tokens map[string]bool
	// began is when it was first seen, and steady is set once it has been seen again.
	began  time.Time
	steady bool
}

// sightLifetime bounds a sight's size, and is well within its tokens' minute.
const sightLifetime = 2 * time.Second

func (v *sight) answers(checks []*check) bool {
	return v.steady && time.Since(v.began) < sightLifetime && !slices.ContainsFunc(checks, func(c *check) bool {
		_, seen := v.stamps[c.systemKey]
		return !seen || c.tokenID != "" && !v.tokens[c.tokenID]
	})
}

func (s *Store) runChecks(checks []*check) {
	ctx, cancel := context.WithDeadline(context.Background(), checks[len(checks)-1].deadline)
	defer cancel()
	seen, err := s.see(ctx, checks)
	for _, c := range checks {
		_, live := seen.tokens[c.tokenID]
		c.answer = Freshness{Stamp: seen.stamps[c.systemKey], TokenLive: live}
		c.done <- err
	}
}

// see looks nothing up if the database shows that it is still at the moment of the last sight.
func (s *Store) see(ctx context.Context, checks []*check) (sight, error) {
	last := &s.lastSight
	if last.answers(checks) {
		now, err := lookUp(ctx, s, pgx.RowTo[string], `SELECT `+moment)
		if err != nil || now[0] == last.moment {
			return *last, err
		}
	}
	systemKeys, tokenIDs := make([]string, len(checks)), make([]string, len(checks))
	for i, c := range checks {
		systemKeys[i], tokenIDs[i] = c.systemKey, c.tokenID
	}
	seen, err := s.look(ctx, systemKeys, tokenIDs)
	switch {
	case err != nil:
	case seen.moment == last.moment && time.Since(last.began) < sightLifetime:
		maps.Copy(last.stamps, seen.stamps)
		maps.Copy(last.tokens, seen.tokens)
		last.steady = true
	default:
		*last = seen
	}
	return seen, err
}

// look reads the stamp of each system, and which of the tokens are live.
func (s *Store) look(ctx context.Context, systemKeys, tokenIDs []string) (seen sight, err error) {
	err = s.read(ctx, func(ctx context.Context) error {
		// A second attempt must keep nothing of the first.
		seen = sight{stamps: make(map[string]int64, len(systemKeys)), tokens: make(map[string]bool, len(tokenIDs)), began: time.Now()}
		for _, key := range systemKeys {
			seen.stamps[key] = 0
		}
		var kind, key string
		var value int64
		rows, _ := s.pool.Query(ctx, selectFreshness, systemKeys, tokenIDs) // the rows carry the error
		_, err := pgx.ForEachRow(rows, []any{&kind, &key, &value}, func() error {
			switch kind {
			case "moment":
				seen.moment = key
			case "system":
				seen.stamps[key] = value
			default:
				seen.tokens[key] = value == 1
			}
			return nil
		})
		return err
	})
	return seen, err
}
