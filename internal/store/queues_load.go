package store

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/dispatch"
)

// These bound the memory of a write to very many exports. The bytes are their documents'.
const (
	maxHeldQueues = 12_000
	maxHeldBytes  = 16 << 20
)

const (
	// Of a long backfill only the next few runs are loaded, so that a claim does not read them all.
	ofThisQueue         = `SELECT record FROM open_runs r WHERE (r.system_key, r.alias_key, r.kind) = (s.system_key, s.alias_key, s.kind)`
	selectQueuesAndRuns = `SELECT ` + queueColumns + `, live_run,
		CASE WHEN open_runs > (live_run_id IS NOT NULL)::int THEN ARRAY(
			(` + ofThisQueue + ` AND (backfill IS NOT NULL) = false)
			UNION ALL
			(` + ofThisQueue + ` AND (backfill IS NOT NULL) = true ORDER BY available_at, scheduled_time LIMIT 3)) END` + fromQueues

	selectQueuesByKey = `
		SELECT queue.* FROM unnest($1::text[], $2::text[], $3::text[]) wanted (system, alias, kind),
		LATERAL (` + selectQueuesAndRuns + `WHERE (system_key, alias_key, s.kind) = (wanted.system, wanted.alias, wanted.kind) LIMIT 1) queue`
)

func splitKeys(keys []dispatch.Key) (systemKeys, aliasKeys, kinds []string) {
	for _, key := range keys {
		systemKeys = append(systemKeys, key.SystemKey)
		aliasKeys = append(aliasKeys, key.AliasKey)
		kinds = append(kinds, string(key.Kind))
	}
	return systemKeys, aliasKeys, kinds
}

// queueByKey loads queues. One that has no row is then known to be empty.
func (tx *Tx) queueByKey(batch *pgx.Batch, keys []dispatch.Key) {
	for _, key := range keys {
		tx.queues.loaded[key] = Queue{Key: key}
	}
	systemKeys, aliasKeys, kinds := splitKeys(keys)
	tx.loadQueues(batch.Queue(selectQueuesByKey, systemKeys, aliasKeys, kinds), func(dispatch.Key) {})
}

// loadQueues keeps the rows of a query on selectQueuesAndRuns, and tells loaded of each.
func (tx *Tx) loadQueues(query *pgx.QueuedQuery, loaded func(dispatch.Key)) {
	query.Query(func(rows pgx.Rows) error {
		var queue Queue
		var live []byte
		var records [][]byte
		_, err := pgx.ForEachRow(rows, append(queue.targets(), &live, &records), func() error {
			if !tx.isLocked(queue.SystemKey) {
				return nil // another replica holds the system, or has only just created it
			}
			tx.queues.loaded[queue.Key] = queue
			tx.documentBytes += len(queue.Document)
			loaded(queue.Key)
			if live != nil {
				records = append(records, live)
			}
			for _, record := range records {
				run, err := readRecord(record, queue.Key, queue.Generation)
				if err != nil {
					return err
				}
				tx.keepRun(run)
			}
			return nil
		})
		return err
	})
}

// Queue gives a queue of a system in scope, which may be empty. One that was
// neither in the scope nor preloaded costs a round trip.
func (tx *Tx) Queue(key dispatch.Key) (Queue, error) {
	queue, loaded := tx.queues.get(key)
	if loaded {
		return queue, nil
	}
	err := tx.send(func(batch *pgx.Batch) { tx.queueByKey(batch, []dispatch.Key{key}) })
	return tx.queues.loaded[key], err
}

// IsLoaded reports whether Queue would cost no round trip.
func (tx *Tx) IsLoaded(key dispatch.Key) bool {
	_, loaded := tx.queues.loaded[key]
	return loaded
}

// Preload loads queues in one round trip. If a write with its own transaction holds very
// many, those are written out and forgotten first, so none may be waiting to be put.
func (tx *Tx) Preload(keys []dispatch.Key) error {
	missing := slices.DeleteFunc(slices.Clone(keys), tx.IsLoaded)
	if len(missing) == 0 {
		return nil
	}
	if tx.own && (len(tx.queues.loaded) >= maxHeldQueues || tx.documentBytes >= maxHeldBytes) {
		missing = keys
		if err := tx.Flush(); err != nil {
			return err
		}
	}
	return tx.send(func(batch *pgx.Batch) { tx.queueByKey(batch, missing) })
}

// ExportKeys lists the exports that exist in a system in scope, by alias, at the cost of a round trip.
func (tx *Tx) ExportKeys(systemKey string) ([]dispatch.Key, error) {
	return tx.exportKeys(systemKey, "")
}

func (tx *Tx) exportKeys(systemKey, condition string, values ...any) ([]dispatch.Key, error) {
	if tx.System(systemKey).Exports == 0 {
		return nil, nil
	}
	keys, err := fetch(tx, func(row pgx.CollectableRow) (dispatch.Key, error) {
		aliasKey, err := pgx.RowTo[string](row)
		return dispatch.ExportKey(systemKey, aliasKey), err
	}, `SELECT alias_key FROM definitions WHERE system_key = $1 AND document IS NOT NULL `+condition, append([]any{systemKey}, values...)...)

	keys = slices.DeleteFunc(append(keys, tx.created[systemKey]...), func(key dispatch.Key) bool {
		queue, loaded := tx.queues.get(key)
		return loaded && !queue.Exists()
	})
	return sortedKeys(keys), err
}

func sortedKeys(keys []dispatch.Key) []dispatch.Key {
	slices.SortFunc(keys, func(a, b dispatch.Key) int { return strings.Compare(a.AliasKey, b.AliasKey) })
	return slices.Compact(keys)
}
