package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// System is a source system and its connection.
type System struct {
	Key         string
	Name        string
	Deleted     bool
	Description string
	Revision    int64
	Stamp       int64
	// Operator and Connection are empty while the system has no connection.
	Operator           string
	Connection         string
	ConnectionRevision int64
	// FormerSecrets are the envelopes that were replaced last, each in quotes.
	FormerSecrets string
	Exports       int64
	Paused        bool
	// CatalogRevision is 0 until an agent has reported one.
	CatalogRevision, SelectionRevision int64
	// RefreshSeconds is the time between discoveries; 0 is never.
	RefreshSeconds int64
}

// Exists reports whether the system was created and not deleted since.
func (s System) Exists() bool { return s.Name != "" && !s.Deleted }

const (
	systemColumns = `name, deleted, description, revision, stamp, operator, connection, connection_revision, former_secrets, exports, paused,
		catalog_revision, selection_revision, refresh_seconds`
	selectSystems      = `SELECT key, ` + systemColumns + ` FROM systems `
	selectSystemsByKey = selectSystems + `WHERE key = ANY ($1)`

	updateStamps = `UPDATE systems SET stamp = $2 WHERE key = ANY ($1)`
)

var systemsTable = newTable("systems", 1,
	text("key", func(r *System) string { return r.Key }),
	text("name", func(r *System) string { return r.Name }),
	flag("deleted", func(r *System) bool { return r.Deleted }),
	text("description", func(r *System) string { return r.Description }),
	number("revision", func(r *System) int64 { return r.Revision }),
	number("stamp", func(r *System) int64 { return r.Stamp }),
	optional("operator", func(r *System) string { return r.Operator }),
	optional("connection", func(r *System) string { return r.Connection }),
	number("connection_revision", func(r *System) int64 { return r.ConnectionRevision }),
	optional("former_secrets", func(r *System) string { return r.FormerSecrets }),
	number("exports", func(r *System) int64 { return r.Exports }),
	flag("paused", func(r *System) bool { return r.Paused }),
	number("catalog_revision", func(r *System) int64 { return r.CatalogRevision }),
	number("selection_revision", func(r *System) int64 { return r.SelectionRevision }),
	number("refresh_seconds", func(r *System) int64 { return r.RefreshSeconds }),
)

func scanSystem(row pgx.CollectableRow) (s System, err error) {
	err = row.Scan(&s.Key, &s.Name, &s.Deleted, &s.Description, &s.Revision, &s.Stamp,
		(*zeronull.Text)(&s.Operator), (*zeronull.Text)(&s.Connection), &s.ConnectionRevision, (*zeronull.Text)(&s.FormerSecrets), &s.Exports, &s.Paused,
		&s.CatalogRevision, &s.SelectionRevision, &s.RefreshSeconds)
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

// System gives a system in the write's scope; it may not exist.
func (tx *Tx) System(key string) System {
	system := tx.systems.get(key)
	system.Key = key
	return system
}

// PutSystem stores a system.
func (tx *Tx) PutSystem(system System) { tx.systems.put(tx, system.Key, system) }

// touch gives a system a new stamp, which outdates what replicas have cached of it.
func (tx *Tx) touch(systemKey string) {
	if _, touched := tx.systems.changed[systemKey]; !touched {
		tx.PutSystem(tx.System(systemKey))
	}
}

func (tx *Tx) flushSystems(batch *pgx.Batch) (touched []string) {
	var changed changes[System]
	for key, system := range tx.systems.changed {
		before := tx.systems.loaded[key]
		same := system == before
		system.Stamp = tx.stamp
		if tx.systems.changed[key] = system; same {
			touched = append(touched, key)
		} else {
			changed.put(system, before.Key != "")
		}
	}
	systemsTable.write(batch, changed)
	return touched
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
	q.whereAny("key", filter.Keys)
	q.whereIf(filter.Search != "", "strpos(key, ?) > 0", filter.Search)
	return list(ctx, s, scanSystem, q.sql(selectSystems, "key", filter.Limit), q.arguments()...)
}
