package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// System is a source system and its connection.
type System struct {
	Key         string `json:"key"`
	Name        string `json:"name"`
	Deleted     bool   `json:"deleted"`
	Description string `json:"description"`
	Revision    int64  `json:"revision"`
	Stamp       int64  `json:"stamp"`
	// Operator and Connection are empty while the system has no connection.
	Operator           string `json:"operator,omitzero"`
	Connection         string `json:"connection,omitzero"`
	ConnectionRevision int64  `json:"connection_revision"`
	Exports            int64  `json:"exports"`
	Paused             bool   `json:"paused"`
}

// Exists reports whether the system was created and not deleted since.
func (s System) Exists() bool { return s.Name != "" && !s.Deleted }

const (
	systemColumns      = `name, deleted, description, revision, stamp, operator, connection, connection_revision, exports, paused`
	selectSystems      = `SELECT key, ` + systemColumns + ` FROM systems `
	selectSystemsByKey = selectSystems + `WHERE key = ANY ($1)`

	updateStamps = `UPDATE systems SET stamp = $2 WHERE key = ANY ($1)`
)

var upsertSystems = upsertRows("systems", "key", systemColumns)

func scanSystem(row pgx.CollectableRow) (s System, err error) {
	err = row.Scan(&s.Key, &s.Name, &s.Deleted, &s.Description, &s.Revision, &s.Stamp,
		(*zeronull.Text)(&s.Operator), (*zeronull.Text)(&s.Connection), &s.ConnectionRevision, &s.Exports, &s.Paused)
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

func (tx *Tx) flushSystems(out *rowWriter) {
	stamp := newStamp()
	var changed []System
	var touched []string
	for key, system := range tx.systems.changed {
		if system == tx.systems.loaded[key] {
			touched = append(touched, key)
			continue
		}
		system.Stamp = stamp
		changed = append(changed, system)
	}
	queueRows(out, upsertSystems, changed)
	if len(touched) > 0 {
		out.batch.Queue(updateStamps, touched, stamp)
	}
}

// SystemFilter picks a page of systems.
type SystemFilter struct {
	// Keys limits the answer, unless it is empty.
	Keys  []string
	After string
	Limit int
}

// Systems lists the systems that exist, by key.
func (s *Store) Systems(ctx context.Context, filter SystemFilter) ([]System, error) {
	var q query
	q.where("NOT deleted AND key > ?", filter.After)
	q.whereAny("key", filter.Keys)
	return list(ctx, s, scanSystem, q.sql(selectSystems, "key", filter.Limit), q.arguments()...)
}
