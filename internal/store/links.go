package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// MostFound bounds the queues that one search for upkeep gives.
const MostFound = 1000

// mostReleased bounds those that one export's commit finds. Upkeep finds the rest.
const mostReleased = "200"

func exportKeyText(key dispatch.Key) string { return key.SystemKey + "/" + key.AliasKey }

// Upstreams gives how far some exports of any system have got. The first that is not at hand costs a round trip.
// One of another system is read without its lock: a commit that changes it releases those that wait for it afterwards.
func (tx *Tx) Upstreams(names []model.ExportName) ([]dispatch.Upstream, error) {
	var missing []dispatch.Key
	for _, name := range names {
		key := dispatch.ExportKey(name.System.Key, name.Alias.Key)
		if _, known := tx.upstreams[key]; !known && !tx.isAtHand(key) {
			tx.upstreams[key] = dispatch.Upstream{}
			missing = append(missing, key)
		}
	}
	err := tx.loadUpstreams(missing)
	upstreams := make([]dispatch.Upstream, len(names))
	for i, name := range names {
		key := dispatch.ExportKey(name.System.Key, name.Alias.Key)
		upstreams[i] = tx.upstreams[key]
		if queue, _ := tx.queues.get(key); tx.isAtHand(key) {
			upstreams[i] = dispatch.Upstream{Exists: queue.Exists(), OwedSlot: queue.OwedSlot}
		}
		upstreams[i].Name = name
	}
	return upstreams, err
}

// isAtHand reports whether a queue is loaded as it is stored. One that another replica holds is loaded as empty.
func (tx *Tx) isAtHand(key dispatch.Key) bool {
	return tx.IsLoaded(key) && !tx.missedLocks[key.SystemKey]
}

func (tx *Tx) loadUpstreams(keys []dispatch.Key) error {
	if len(keys) == 0 {
		return nil
	}
	systemKeys, aliasKeys, _ := splitKeys(keys)
	_, err := fetch(tx, func(row pgx.CollectableRow) (struct{}, error) {
		key := dispatch.Key{Kind: api.KindExport}
		upstream := dispatch.Upstream{Exists: true}
		err := row.Scan(&key.SystemKey, &key.AliasKey, nullTime(&upstream.OwedSlot))
		tx.upstreams[key] = upstream
		return struct{}{}, err
	}, `SELECT system, alias, owed_slot FROM unnest($1::text[], $2::text[]) wanted (system, alias), LATERAL (
		SELECT owed_slot FROM export_states WHERE (system_key, alias_key, kind) = (system, alias, 'export') AND health IS NOT NULL LIMIT 1) found`,
		systemKeys, aliasKeys)
	return err
}

// awaitingCleared picks the exports that wait for upstream.key, and whose slot lies before upstream.owed_slot.
const awaitingCleared = `SELECT system_key, alias_key, kind FROM export_states
	WHERE awaits = upstream.key AND next_slot < coalesce(upstream.owed_slot, 'infinity')`

// findReleased has the flush note which exports no longer need to wait for one that has changed.
func (tx *Tx) findReleased(batch *pgx.Batch) {
	var keys []string
	var owedSlots []time.Time
	for key, after := range tx.queues.changed {
		if before := tx.queues.loaded[key]; after.Exists() && (!before.Exists() || !after.OwedSlot.Equal(before.OwedSlot)) {
			keys = append(keys, exportKeyText(key))
			owedSlots = append(owedSlots, after.OwedSlot)
		}
	}
	if len(keys) == 0 {
		return
	}
	batch.Queue(`SELECT upstream.key, waiting.*
		FROM (SELECT unnest($1::text[]), nullif(unnest($2::timestamptz[]), '0001-01-01 00:00:00+00')) upstream (key, owed_slot),
		LATERAL (`+awaitingCleared+` LIMIT `+mostReleased+`) waiting`, keys, owedSlots,
	).Query(func(rows pgx.Rows) error {
		var upstream string
		var waiting dispatch.Key
		_, err := pgx.ForEachRow(rows, []any{&upstream, &waiting.SystemKey, &waiting.AliasKey, nullText(&waiting.Kind)}, func() error {
			tx.released[upstream] = append(tx.released[upstream], waiting)
			return nil
		})
		return err
	})
}

// Released gives, after the commit, exports that have waited for one which it has changed.
func (tx *Tx) Released(upstream dispatch.Key) []dispatch.Key {
	if len(tx.released) == 0 {
		return nil
	}
	return tx.released[exportKeyText(upstream)]
}

// WaitingInVain lists exports that wait for one which has cleared their slot.
func (s *Store) WaitingInVain(ctx context.Context) ([]dispatch.Key, error) {
	return list(ctx, s, pgx.RowToStructByPos[dispatch.Key], `
		SELECT waiting.* FROM (SELECT DISTINCT awaits AS key FROM export_states WHERE awaits IS NOT NULL) awaited,
		LATERAL (SELECT key, owed_slot FROM export_states
			WHERE (system_key, alias_key, kind) = (split_part(key, '/', 1), split_part(key, '/', 2), 'export') AND health IS NOT NULL LIMIT 1) upstream,
		LATERAL (`+awaitingCleared+` LIMIT $1) waiting LIMIT $1`, MostFound)
}

// Links are what an export has to do with others.
type Links struct {
	Key       dispatch.Key
	Upstreams []model.ExportName
	Groups    []model.Name
	Scheduled bool
}

type dependencyRow struct {
	key      dispatch.Key
	place    int64
	upstream model.ExportName
}

var dependenciesTable = newTable("dependencies", 3,
	text("system_key", func(r *dependencyRow) string { return r.key.SystemKey }),
	text("alias_key", func(r *dependencyRow) string { return r.key.AliasKey }),
	number("place", func(r *dependencyRow) int64 { return r.place }),
	text("upstream_system", func(r *dependencyRow) string { return r.upstream.System.Key }),
	text("upstream_alias", func(r *dependencyRow) string { return r.upstream.Alias.Key }),
	text("upstream", func(r *dependencyRow) string { return r.upstream.String() }),
)

// PutLinks replaces those of an export of a system in scope.
func (tx *Tx) PutLinks(links Links) { tx.links.put(tx, links.Key, links) }

func (tx *Tx) flushLinks(batch *pgx.Batch) {
	if len(tx.links.changed) == 0 {
		return
	}
	var keys []dispatch.Key
	var rows []dependencyRow
	for key, links := range tx.links.changed {
		keys = append(keys, key)
		for i, upstream := range links.Upstreams {
			rows = append(rows, dependencyRow{key, int64(i), upstream})
		}
	}
	systemKeys, aliasKeys, _ := splitKeys(keys)
	batch.Queue(`DELETE FROM dependencies USING unnest($1::text[], $2::text[]) changed (system, alias)
		WHERE system_key = system AND alias_key = alias`, systemKeys, aliasKeys)
	dependenciesTable.add(batch, rows)
	tx.flushMembers(batch)
}

// Dependency is one name in an export's after.
type Dependency struct {
	Export, Upstream model.ExportName
	// Place is the name's index in after.
	Place int
	// UpstreamExists is set if the name is an export's, and UpstreamScheduled if that one has slots.
	UpstreamExists, UpstreamScheduled bool
}

// describedDependencies adds the names and the upstream's state to the rows of picked.
const describedDependencies = `
	SELECT s.name, picked.system_key, d.alias, picked.alias_key, upstream, place, u.health IS NOT NULL, u.next_slot IS NOT NULL FROM picked
	JOIN LATERAL (SELECT name FROM systems WHERE key = picked.system_key LIMIT 1) s ON true
	JOIN LATERAL (SELECT alias FROM definitions WHERE (system_key, alias_key) = (picked.system_key, picked.alias_key) LIMIT 1) d ON true
	LEFT JOIN LATERAL (SELECT health, next_slot FROM export_states
		WHERE (system_key, alias_key, kind) = (upstream_system, upstream_alias, 'export') LIMIT 1) u ON true`

const selectOnward = `
	WITH RECURSIVE reached (system, alias) AS (
		SELECT unnest($1::text[]) COLLATE "C", unnest($2::text[]) COLLATE "C"
		UNION
		SELECT upstream_system, upstream_alias FROM reached JOIN dependencies ON system_key = system AND alias_key = alias),
	picked AS (SELECT dependencies.* FROM reached JOIN dependencies ON system_key = system AND alias_key = alias)` + describedDependencies

// DependenciesFrom gives all that lead on from some exports.
func (s *Store) DependenciesFrom(ctx context.Context, from []dispatch.Key) ([]Dependency, error) {
	systemKeys, aliasKeys, _ := splitKeys(from)
	return list(ctx, s, scanDependency, selectOnward, systemKeys, aliasKeys)
}

func scanDependency(row pgx.CollectableRow) (d Dependency, err error) {
	var upstream string
	err = row.Scan(&d.Export.System.Text, &d.Export.System.Key, &d.Export.Alias.Text, &d.Export.Alias.Key, &upstream, &d.Place, &d.UpstreamExists, &d.UpstreamScheduled)
	d.Upstream, _ = model.ReadExportName(upstream, model.Name{}) // checked when it was saved
	return d, err
}

// Dependencies gives all that lead on from some exports, and those that lead to some others. It is for a
// write with its own transaction, at its end: from here on it keeps every other such write waiting, so that two
// saves in different systems cannot make a cycle, or one name what the other deletes.
func (tx *Tx) Dependencies(from, to []dispatch.Key) (onward, incoming []Dependency, err error) {
	if err := tx.Flush(); err != nil {
		return nil, nil, err
	}
	fromSystems, fromAliases, _ := splitKeys(from)
	toSystems, toAliases, _ := splitKeys(to)
	err = tx.send(func(batch *pgx.Batch) {
		batch.Queue(`SELECT pg_advisory_xact_lock($1, $2)`, lockClass, dependenciesLock)
		collect(batch.Queue(selectOnward, fromSystems, fromAliases), scanDependency, &onward)
		collect(batch.Queue(`
			WITH picked AS (SELECT found.* FROM unnest($1::text[], $2::text[]) wanted (system, alias),
				LATERAL (SELECT * FROM dependencies WHERE upstream_system = system AND upstream_alias = alias LIMIT 5) found)`+describedDependencies,
			toSystems, toAliases), scanDependency, &incoming)
	})
	return onward, incoming, err
}

// Aliases gives some of the aliases of any system, at the cost of a round trip.
func (tx *Tx) Aliases(systemKey string) ([]string, error) {
	return fetch(tx, pgx.RowTo[string], `SELECT alias FROM definitions WHERE system_key = $1 AND document IS NOT NULL LIMIT 20000`, systemKey)
}
