package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/model"
)

// System is a source system and its connection.
type System struct {
	Key         string
	Name        string
	Deleted     bool
	Description string
	Revision    int64
	// Operator and Connection are empty while the system has no connection.
	Operator           string
	Connection         string
	ConnectionRevision int64
	// FormerSecrets are the envelopes that were replaced last, each in quotes.
	FormerSecrets string
	Paused        bool
	// CatalogRevision is 0 until an agent has reported one.
	CatalogRevision, SelectionRevision int64
	// RefreshSeconds is the time between discoveries; 0 is never.
	RefreshSeconds int64
	// Environment is the one that the system was last applied with, or "".
	Environment string
	// ProtectionStamp changes with its protected columns, and is 0 while it has none.
	ProtectionStamp int64
	// MaxRuns is its connection's maxConcurrentRuns. Whoever sets it must call RecountLiveRuns.
	MaxRuns int64

	// The store keeps the rest itself. It counts LiveRuns only while there is a limit.
	Exports  int64
	LiveRuns int64
	Stamps   model.Stamps
	id       int64
}

// Exists reports whether the system was created and not deleted since.
func (s System) Exists() bool { return s.Name != "" && !s.Deleted }

const selectSystems = `SELECT key, id, name, deleted, description, revision, config_stamp, run_stamp,
	operator, connection, connection_revision, former_secrets, exports, paused,
	catalog_revision, selection_revision, refresh_seconds, environment, protection_stamp, max_runs, live_runs FROM systems `

var stampColumns = []column[System]{
	text("key", func(r *System) string { return r.Key }),
	number("config_stamp", func(r *System) int64 { return r.Stamps.Config }),
	number("run_stamp", func(r *System) int64 { return r.Stamps.Runs }),
	number("live_runs", func(r *System) int64 { return r.LiveRuns }),
}

// stampsTable is for a system of which nothing else has changed than what comes with runs.
var stampsTable = newTable("systems", 1, stampColumns...)

var systemsTable = newTable("systems", 1, append(stampColumns,
	number("id", func(r *System) int64 { return r.id }),
	text("name", func(r *System) string { return r.Name }),
	flag("deleted", func(r *System) bool { return r.Deleted }),
	text("description", func(r *System) string { return r.Description }),
	number("revision", func(r *System) int64 { return r.Revision }),
	optional("operator", func(r *System) string { return r.Operator }),
	optional("connection", func(r *System) string { return r.Connection }),
	number("connection_revision", func(r *System) int64 { return r.ConnectionRevision }),
	optional("former_secrets", func(r *System) string { return r.FormerSecrets }),
	number("exports", func(r *System) int64 { return r.Exports }),
	flag("paused", func(r *System) bool { return r.Paused }),
	number("catalog_revision", func(r *System) int64 { return r.CatalogRevision }),
	number("selection_revision", func(r *System) int64 { return r.SelectionRevision }),
	number("refresh_seconds", func(r *System) int64 { return r.RefreshSeconds }),
	optional("environment", func(r *System) string { return r.Environment }),
	number("protection_stamp", func(r *System) int64 { return r.ProtectionStamp }),
	number("max_runs", func(r *System) int64 { return r.MaxRuns }),
)...)

func scanSystem(row pgx.CollectableRow) (s System, err error) {
	err = row.Scan(&s.Key, &s.id, &s.Name, &s.Deleted, &s.Description, &s.Revision, &s.Stamps.Config, &s.Stamps.Runs,
		nullText(&s.Operator), nullText(&s.Connection), &s.ConnectionRevision, nullText(&s.FormerSecrets), &s.Exports, &s.Paused,
		&s.CatalogRevision, &s.SelectionRevision, &s.RefreshSeconds, nullText(&s.Environment), &s.ProtectionStamp, &s.MaxRuns, &s.LiveRuns)
	return s, err
}

func (tx *Tx) loadSystems(query *pgx.QueuedQuery) {
	query.Query(func(rows pgx.Rows) error {
		systems, err := pgx.CollectRows(rows, scanSystem)
		for _, system := range systems {
			tx.systems.loaded[system.Key] = system
		}
		return err
	})
}

// isLocked reports whether the transaction holds a system's row. One that it has yet to create has none.
func (tx *Tx) isLocked(systemKey string) bool {
	_, locked := tx.systems.loaded[systemKey]
	return locked
}

// System gives a system in the write's scope; it may not exist.
func (tx *Tx) System(key string) System {
	system, _ := tx.systems.get(key)
	system.Key = key
	return system
}

// PutSystem stores a system.
func (tx *Tx) PutSystem(system System) {
	present := tx.System(system.Key)
	system.Exports = present.Exports
	system.LiveRuns = present.LiveRuns
	system.Stamps = present.Stamps
	system.id = present.id
	if system.id == 0 {
		system.id = randomID()
	}
	tx.systems.put(tx, system.Key, system)
}

func (tx *Tx) countExports(systemKey string, change int64) {
	system := tx.System(systemKey)
	system.Exports += change
	tx.systems.put(tx, systemKey, system)
}

func (tx *Tx) countLiveRuns(systemKey string, change int64) {
	if system := tx.System(systemKey); system.MaxRuns > 0 {
		system.LiveRuns += change
		tx.systems.put(tx, systemKey, system)
	}
}

// RecountLiveRuns counts those of a system that has got a limit. It is for a write with
// its own transaction, which must not be in the middle of a change to a queue.
func (tx *Tx) RecountLiveRuns(systemKey string) error {
	if err := tx.Flush(); err != nil {
		return err
	}
	counts, err := fetch(tx, pgx.RowTo[int64], `SELECT count(*) FROM export_states WHERE system_key = $1 AND live_run_id IS NOT NULL`, systemKey)
	if err == nil {
		tx.countLiveRuns(systemKey, counts[0]-tx.System(systemKey).LiveRuns)
	}
	return err
}

// sameBesideRuns reports whether two rows differ at most in their live runs.
func sameBesideRuns(a, b System) bool {
	a.LiveRuns = b.LiveRuns
	return a == b
}

func (tx *Tx) flushSystems(batch *pgx.Batch) {
	var rows changes[System]
	var stamped []System
	for key, effect := range tx.effects {
		system := tx.System(key)
		before, stored := tx.systems.loaded[key]
		onlyStamps := sameBesideRuns(system, before)
		if effect.changesAnswers() {
			system.Stamps.Config = tx.stamp
		}
		if effect.soonerWork {
			system.Stamps.Runs = tx.stamp
		}
		switch {
		case !onlyStamps:
			rows.put(system, stored)
		case system != before:
			stamped = append(stamped, system)
		}
		tx.systems.loaded[key] = system
	}
	clear(tx.systems.changed)
	systemsTable.write(batch, rows)
	stampsTable.write(batch, changes[System]{updated: stamped})
}

// SystemFilter picks a page of systems.
type SystemFilter struct {
	// Keys limits the answer, unless it is empty.
	Keys []string
	// Search is text that a key must contain.
	Search string
	After  string
	Limit  int
}

// Systems lists the systems that exist, by key.
func (s *Store) Systems(ctx context.Context, filter SystemFilter) ([]System, error) {
	var q query
	q.where("NOT deleted AND key > ?", filter.After)
	whereAny(&q, "key", filter.Keys)
	q.whereIf(filter.Search != "", "strpos(key, ?) > 0", filter.Search)
	return list(ctx, s, scanSystem, q.sql(selectSystems, "key", filter.Limit), q.values...)
}
