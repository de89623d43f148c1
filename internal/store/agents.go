package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/model"
)

// AgentVisit is an agent's latest request.
type AgentVisit struct {
	SystemKey string
	Name      string
	LastSeen  time.Time
	// Supports is nil for a request that does not say, which keeps what is stored.
	Supports *model.Features
	// System is filled in when visits are listed.
	System string
}

var agentsTable = newTable("agents", 2,
	text("system_key", func(r *AgentVisit) string { return r.SystemKey }),
	text("name", func(r *AgentVisit) string { return r.Name }),
	instant("last_seen", func(r *AgentVisit) time.Time { return r.LastSeen }),
	typed("supports", "integer", func(r *AgentVisit) *int32 { return (*int32)(r.Supports) }),
)

var upsertAgentVisits = agentsTable.insert + `
	ON CONFLICT (system_key, name) DO UPDATE
	SET last_seen = greatest(agents.last_seen, EXCLUDED.last_seen), supports = coalesce(EXCLUDED.supports, agents.supports)`

// RecordAgentVisits stores visits. They must be in the order of their keys,
// so that two replicas cannot deadlock.
func (s *Store) RecordAgentVisits(ctx context.Context, visits []AgentVisit) error {
	if len(visits) == 0 {
		return nil
	}
	var batch pgx.Batch
	agentsTable.queue(&batch, upsertAgentVisits, visits)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return classify(s.pool.SendBatch(ctx, &batch).Close())
}

// AgentVisits lists agents, the most lately seen first.
func (s *Store) AgentVisits(ctx context.Context, systemKeys []string, limit int) ([]AgentVisit, error) {
	var q query
	q.where("NOT deleted")
	whereAny(&q, "system_key", systemKeys)
	return list(ctx, s, pgx.RowToStructByPos[AgentVisit],
		q.sql(`SELECT system_key, agents.name, last_seen, coalesce(supports, 0), systems.name FROM agents JOIN systems ON key = system_key`, "last_seen DESC", limit), q.values...)
}

// HasAgents reports whether a system has a stored visit, at the cost of a round trip.
func (tx *Tx) HasAgents(systemKey string) (bool, error) {
	found, err := fetch(tx, pgx.RowTo[bool], `SELECT true FROM agents WHERE system_key = $1 LIMIT 1`, systemKey)
	return len(found) > 0, err
}
