package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/model"
)

// Sighting is an agent's latest request.
type Sighting struct {
	SystemKey string
	Name      string
	LastSeen  time.Time
	// Supports is nil for a request that does not say, which keeps what is stored.
	Supports *model.Features
	// System is filled in when sightings are listed.
	System string
}

var agentsTable = newTable("agents", 2,
	text("system_key", func(r *Sighting) string { return r.SystemKey }),
	text("name", func(r *Sighting) string { return r.Name }),
	instant("last_seen", func(r *Sighting) time.Time { return r.LastSeen }),
	typed("supports", "integer", func(r *Sighting) *int32 { return (*int32)(r.Supports) }),
)

var upsertSightings = agentsTable.insert + `
	ON CONFLICT (system_key, name) DO UPDATE
	SET last_seen = greatest(agents.last_seen, EXCLUDED.last_seen), supports = coalesce(EXCLUDED.supports, agents.supports)`

// RecordSightings stores sightings. They must be in the order of their keys,
// so that two replicas cannot deadlock.
func (s *Store) RecordSightings(ctx context.Context, sightings []Sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	var batch pgx.Batch
	agentsTable.queue(&batch, upsertSightings, sightings)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return classify(s.pool.SendBatch(ctx, &batch).Close())
}

// Sightings lists agents, the most lately seen first.
func (s *Store) Sightings(ctx context.Context, systemKeys []string, limit int) ([]Sighting, error) {
	var q query
	q.where("NOT deleted")
	q.whereAny("system_key", systemKeys)
	return list(ctx, s, pgx.RowToStructByPos[Sighting],
		q.sql(`SELECT system_key, agents.name, last_seen, coalesce(supports, 0), systems.name FROM agents JOIN systems ON key = system_key`, "last_seen DESC", limit), q.arguments()...)
}

// HasAgents reports whether a system has a stored sighting, at the cost of a round trip.
func (tx *Tx) HasAgents(systemKey string) (bool, error) {
	var found []bool
	err := tx.loadMore(func(batch *pgx.Batch) {
		collect(batch.Queue(`SELECT true FROM agents WHERE system_key = $1 LIMIT 1`, systemKey), pgx.RowTo[bool], &found)
	})
	return len(found) > 0, err
}
