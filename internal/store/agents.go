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

// silentAgents picks the agent last seen of each system that has work, if that was before $1 and has not been told of.
const silentAgents = `SELECT key, last.name, last_seen, systems.name FROM systems,
	LATERAL (SELECT name, last_seen, silent_since FROM agents WHERE system_key = key ORDER BY last_seen DESC, name LIMIT 1) last
	WHERE exports > 0 AND NOT paused AND last_seen < $1 AND silent_since IS DISTINCT FROM last_seen
	AND NOT EXISTS (SELECT FROM export_states s WHERE s.system_key = key AND live_run_id IS NOT NULL)`

func scanSilentAgent(row pgx.CollectableRow) (visit AgentVisit, err error) {
	err = row.Scan(&visit.SystemKey, &visit.Name, &visit.LastSeen, &visit.System)
	return visit, err
}

// SilentAgents lists the last visit to each system that no agent has come to since a time, and whose silence is news.
func (s *Store) SilentAgents(ctx context.Context, since time.Time) ([]AgentVisit, error) {
	return list(ctx, s, scanSilentAgent, silentAgents, since)
}

// MarkSilent notes that the silence after a visit is told of, and reports whether it was still to be. It is for a write with its own transaction.
func (tx *Tx) MarkSilent(visit AgentVisit) (bool, error) {
	marked, err := fetch(tx, pgx.RowTo[bool], `UPDATE agents SET silent_since = last_seen
		WHERE (system_key, name, last_seen) = ($1, $2, $3) AND silent_since IS DISTINCT FROM last_seen RETURNING true`, visit.SystemKey, visit.Name, visit.LastSeen)
	return len(marked) > 0, err
}

// OwnClockAgentLacking finds an agent that has read definitions since a time without claiming, and lacks some features. It costs a round trip.
func (tx *Tx) OwnClockAgentLacking(systemKey string, needs model.Features, since time.Time) (name string, found bool, err error) {
	names, err := fetch(tx, pgx.RowTo[string], `SELECT name FROM agents
		WHERE system_key = $1 AND last_seen > $2 AND supports & $3 = 0 AND supports & $4 <> $4 LIMIT 1`, systemKey, since, model.Claims, needs)
	if len(names) == 0 {
		return "", false, err
	}
	return names[0], true, nil
}
