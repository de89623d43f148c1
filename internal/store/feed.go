package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/events"
)

// Events are numbered by a sequence, and their transactions commit in any order. So before a write draws positions,
// it takes a shared advisory lock whose key has the sequence's last value: all that it draws lie above that. A reader
// goes no further than the lowest such key. The lock is only a mark. Nobody waits for it, and a transaction that
// writes no event has none.
const (
	// markTag is the top 16 bits of a mark's key, and sets it apart from other programs' locks.
	markTag       = "16717"
	markPositions = `SELECT pg_advisory_xact_lock_shared((` + markTag + `::bigint << 48) + last_value) FROM outbox_positions`
	lowestMark    = `SELECT min(((classid::bigint & 65535) << 32) + objid::bigint) FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 1 AND classid::bigint >> 16 = ` + markTag + `
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

	inFeed = `type <> '` + lineageType + `'`
	// The statement's snapshot is taken before the locks are read. So whatever it lacks
	// below its last event either still has its mark, or has ended and is seen by the next statement.
	selectFeedEnd = `
		SELECT coalesce(last.position, start.position), last.at,
			coalesce((SELECT position FROM outbox WHERE ` + inFeed + ` ORDER BY position DESC LIMIT 1), 0)
		FROM outbox_start start LEFT JOIN (
			SELECT position, at FROM outbox WHERE ` + inFeed + ` AND position <= coalesce((` + lowestMark + `), 1::bigint << 62)
			ORDER BY position DESC LIMIT 1) last ON true`

	// feedPatience is how long a reader waits for a commit that keeps it from a later one.
	feedPatience = 50 * time.Millisecond
	// maxPageBytes ends a page of large events early.
	maxPageBytes = 8 << 20
)

// FeedEnd is how far the feed can be read.
type FeedEnd struct {
	events.Cursor
	// HeldBack is set if there are later events, behind a transaction that has not ended.
	HeldBack bool
}

// FeedEnd gives the last event before which none is missing.
func (s *Store) FeedEnd(ctx context.Context) (end FeedEnd, err error) {
	var wanted int64
	for began := time.Now(); ; {
		var newest int64
		err = s.read(ctx, func(batch *pgx.Batch) {
			batch.Queue(selectFeedEnd).QueryRow(func(row pgx.Row) error { return row.Scan(&end.Position, nullTime(&end.At), &newest) })
		})
		end.HeldBack = newest > end.Position
		if wanted == 0 {
			wanted = newest // so that a caller sees the events of a write that it has made
		}
		if err != nil || end.Position >= wanted || time.Since(began) > feedPatience || !pause(ctx, time.Millisecond) {
			return end, err
		}
	}
}

// FeedFilter picks a page of events.
type FeedFilter struct {
	// After and UpTo are positions. Only, if set, narrows them to some.
	After, UpTo int64
	Only        []int64
	Types       []api.EventType
	// SystemKeys, if set, keeps the events of these systems, and those of groups that have a member there.
	SystemKeys []string
	// Reach, if set, leaves out the events of groups that have a member in any other system.
	Reach []string
	Limit int
}

func (f FeedFilter) statement() (sql string, values []any) {
	var q query
	q.where(inFeed+" AND position > ? AND position <= ?", f.After, f.UpTo)
	q.whereIf(f.Only != nil, "position = ANY (?)", f.Only)
	whereAny(&q, "type", f.Types)
	picked := q.sql(`SELECT * FROM outbox`, "position", f.Limit)
	if len(f.SystemKeys) > 0 {
		// Each part has an index that gives its order.
		common := len(q.conditions)
		whereAny(&q, "system_key", f.SystemKeys)
		ofSystems := q.sql(`SELECT * FROM outbox`, "position", f.Limit)
		q.conditions = q.conditions[:common]
		q.where("type = ANY (?) AND string_to_array(group_systems, ' ') && ?", []api.EventType{api.GroupCompleted, api.GroupFailed}, f.SystemKeys)
		q.whereIf(len(f.Reach) > 0, "string_to_array(group_systems, ' ') <@ ?", f.Reach)
		picked = new(query).sql(`(`+ofSystems+`) UNION ALL (`+q.sql(`SELECT * FROM outbox`, "position", f.Limit)+`)`, "position", f.Limit)
	}
	return `SELECT position, at, type, event, run::text, (SELECT form FROM event_forms WHERE digest = picked.form),
		(SELECT document FROM target_schemas s WHERE (s.export_id, version) = (picked.export_id, schema_version))
		FROM (` + picked + `) picked ORDER BY position`, q.values
}

// FeedPage is some events, and what a reader must know of the place that they follow.
type FeedPage struct {
	Events []events.Placed
	// Full is set if more events may match up to the filter's end.
	Full bool
	// Start is the position of the last event that was pruned.
	Start int64
	// AfterAt is the time of the event at the filter's After, or zero if there is none.
	AfterAt time.Time
}

// Feed reads events, oldest first. The filter's UpTo must come from an earlier FeedEnd.
func (s *Store) Feed(ctx context.Context, filter FeedFilter) (page FeedPage, err error) {
	sql, values := filter.statement()
	err = s.snapshot(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`) // whether a filter is rare decides which index is right
		batch.Queue(`SELECT position, (SELECT at FROM outbox WHERE position = $1) FROM outbox_start`, filter.After).
			QueryRow(func(row pgx.Row) error { return row.Scan(&page.Start, nullTime(&page.AfterAt)) })
		batch.Queue(sql, values...).Query(func(rows pgx.Rows) (err error) {
			page.Events, page.Full, err = scanEvents(rows)
			page.Full = page.Full || len(page.Events) == filter.Limit
			return err
		})
	})
	return page, err
}

func scanEvents(rows pgx.Rows) (found []events.Placed, cutShort bool, err error) {
	size := 0
	for rows.Next() {
		if size > maxPageBytes {
			return found, true, nil
		}
		var place events.Cursor
		var row eventRow
		var schema []byte
		err := rows.Scan(&place.Position, nullTime(&place.At), &row.kind, &row.text, nullText(&row.run), nullText(&row.form.form), &schema)
		if err != nil {
			return nil, false, err
		}
		fact, err := row.fact()
		if err == nil && schema != nil {
			err = json.Unmarshal(schema, &fact.Data.Schema)
		}
		if err != nil {
			return nil, false, err
		}
		size += len(row.text) + len(row.form.form) + len(schema)
		found = append(found, fact.At(place))
	}
	return found, false, rows.Err()
}

// selectLastUpTo halves the positions until one is left. Times rise with them, and so need no index of their own.
const selectLastUpTo = `
	WITH RECURSIVE span (low, high) AS (
		SELECT position, (SELECT max(position) FROM outbox) FROM outbox_start
		UNION ALL
		SELECT CASE WHEN early THEN middle ELSE low END, CASE WHEN early THEN high ELSE middle - 1 END
		FROM span, LATERAL (SELECT (low + high + 1) / 2 AS middle) halved,
			LATERAL (SELECT at <= $1 AS early FROM outbox WHERE position >= middle ORDER BY position LIMIT 1) probed
		WHERE low < high)
	SELECT coalesce(last.position, start.position), last.at FROM outbox_start start LEFT JOIN (
		SELECT position, at FROM outbox WHERE ` + inFeed + ` AND position <= (SELECT max(low) FROM span)
		ORDER BY position DESC LIMIT 1) last ON true`

// LastEventUpTo gives the place of the last event that is no later than a time, or else the start of the feed.
func (s *Store) LastEventUpTo(ctx context.Context, at time.Time) (events.Cursor, error) {
	cursor, _, err := lookUp(ctx, s, func(row pgx.CollectableRow) (c events.Cursor, err error) {
		err = row.Scan(&c.Position, nullTime(&c.At))
		return c, err
	}, selectLastUpTo, at)
	return cursor, err
}

// pruneOutbox deletes a few thousand of the oldest events, up to the first that is too young, so that the feed has no holes.
const pruneOutbox = `
	WITH oldest AS (SELECT position, at FROM outbox WHERE position <= coalesce((` + lowestMark + `), 1::bigint << 62) ORDER BY position LIMIT 5000),
	old AS (SELECT position FROM oldest WHERE position < coalesce((SELECT min(position) FROM oldest WHERE at >= $1), 1::bigint << 62)),
	pruned AS (DELETE FROM outbox WHERE position = ANY (ARRAY(SELECT position FROM old)) RETURNING position, type)
	UPDATE outbox_start SET position = greatest(position, (SELECT max(position) FROM pruned WHERE ` + inFeed + `)) WHERE EXISTS (SELECT FROM pruned)`
