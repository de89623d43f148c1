package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
)

type pendingCheck struct {
	systemKey, tokenID string
	deadline           time.Time
	answer             access.Freshness
	done               chan error
}

// moment is the same in two queries only if no transaction has ended between them. It names
// the process too, since transaction ids can repeat after a crash. On a standby it is empty.
const moment = `CASE WHEN pg_is_in_recovery() THEN ''
	ELSE concat(pg_current_snapshot(), ' ', pg_backend_pid(), ' ', pg_postmaster_start_time()) END`

// The subqueries hide the arrays' lengths, so that PostgreSQL plans this once.
const selectFreshness = `
	SELECT 'moment', ` + moment + `, 0::bigint, 0::bigint
	UNION ALL
	SELECT 'system', key, config_stamp, run_stamp FROM systems WHERE key = ANY ((SELECT $1::text[])::text[])
	UNION ALL
	SELECT CASE WHEN expires_at <= clock_timestamp() + interval '1 minute' THEN 'expiring token' ELSE 'token' END, id, 0, 0 FROM tokens
	WHERE id = ANY ((SELECT $2::text[])::text[]) AND ` + tokenIsLive

const tokenIsLive = `revoked_at IS NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())`

// Check is the read barrier. Concurrent calls share one query, and that query
// starts after each of them did, so it sees every write that had finished.
func (s *Store) Check(systemKey, tokenID string) (access.Freshness, error) {
	c := &pendingCheck{systemKey: systemKey, tokenID: tokenID, deadline: time.Now().Add(quickTimeout), done: make(chan error, 1)}
	s.barrier.add(c)
	err := <-c.done
	return c.answer, err
}

// reading is some systems and tokens as they were at one moment.
type reading struct {
	moment string
	stamps map[string]model.Stamps
	// liveTokens says of each whether it lasts another minute.
	liveTokens map[string]bool
	began      time.Time
	// confirmed is set once a second query has found the same moment, so that the database is probably quiet.
	confirmed bool
}

// readingLifetime bounds a reading's size, and is well within its tokens' minute.
const readingLifetime = 2 * time.Second

func (r *reading) isRecent() bool { return time.Since(r.began) < readingLifetime }

func (r *reading) covers(checks []*pendingCheck) bool {
	return !slices.ContainsFunc(checks, func(c *pendingCheck) bool {
		_, hasSystem := r.stamps[c.systemKey]
		hasToken := c.tokenID == "" || r.liveTokens[c.tokenID]
		return !hasSystem || !hasToken
	})
}

func (s *Store) runChecks(checks []*pendingCheck) {
	ctx, cancel := context.WithDeadline(context.Background(), checks[len(checks)-1].deadline)
	defer cancel()
	present, err := s.presentReading(ctx, checks)
	for _, c := range checks {
		_, live := present.liveTokens[c.tokenID]
		c.answer = access.Freshness{Stamps: present.stamps[c.systemKey], TokenLive: live}
		c.done <- err
	}
}

// presentReading gives the last reading again if the database is still at its moment, which is cheaper to ask.
func (s *Store) presentReading(ctx context.Context, checks []*pendingCheck) (reading, error) {
	last := &s.lastReading
	if last.confirmed && last.isRecent() && last.covers(checks) {
		var now string
		err := s.retrying(ctx, func() error { return s.pool.QueryRow(ctx, `SELECT `+moment).Scan(&now) })
		if err != nil || now == last.moment {
			return *last, classify(err)
		}
	}
	systemKeys := make([]string, len(checks))
	tokenIDs := make([]string, len(checks))
	for i, c := range checks {
		systemKeys[i] = c.systemKey
		tokenIDs[i] = c.tokenID
	}
	present, err := s.readStamps(ctx, systemKeys, tokenIDs)
	switch {
	case err != nil:
	case present.moment == last.moment && last.isRecent():
		maps.Copy(last.stamps, present.stamps)
		maps.Copy(last.liveTokens, present.liveTokens)
		last.confirmed = true
	default:
		*last = present
	}
	return present, err
}

// readStamps reads the stamps of some systems, and which of some tokens are live.
func (s *Store) readStamps(ctx context.Context, systemKeys, tokenIDs []string) (r reading, err error) {
	err = s.retrying(ctx, func() error {
		// A second attempt must keep nothing of the first.
		r = reading{stamps: make(map[string]model.Stamps, len(systemKeys)), liveTokens: make(map[string]bool, len(tokenIDs)), began: time.Now()}
		for _, key := range systemKeys {
			r.stamps[key] = model.Stamps{}
		}
		var kind, key string
		var stamps model.Stamps
		rows, _ := s.pool.Query(ctx, selectFreshness, systemKeys, tokenIDs) // the rows carry the error
		_, err := pgx.ForEachRow(rows, []any{&kind, &key, &stamps.Config, &stamps.Runs}, func() error {
			switch kind {
			case "moment":
				r.moment = key
			case "system":
				r.stamps[key] = stamps
			default:
				r.liveTokens[key] = kind == "token"
			}
			return nil
		})
		if err == nil && r.moment == "" {
			return errStandby
		}
		return err
	})
	return r, classify(err)
}
