package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// Actor is who has done something, and in which request.
type Actor struct {
	Name      string
	TokenID   string
	RequestID string
}

// Audit is a new entry of the audit log that is kept for good.
type Audit struct {
	Actor
	Action    string
	SystemKey string
	System    string
	AliasKey  string
	Alias     string
	Detail    json.RawMessage

	at time.Time
}

var auditTable = newTable("audit", 0,
	instant("at", func(r *Audit) time.Time { return r.at }),
	text("actor", func(r *Audit) string { return r.Name }),
	optional("token_id", func(r *Audit) string { return r.TokenID }),
	text("action", func(r *Audit) string { return r.Action }),
	optional("system_key", func(r *Audit) string { return r.SystemKey }),
	optional("system", func(r *Audit) string { return r.System }),
	optional("alias_key", func(r *Audit) string { return r.AliasKey }),
	optional("alias", func(r *Audit) string { return r.Alias }),
	text("detail", func(r *Audit) string { return string(r.Detail) }),
	optional("request_id", func(r *Audit) string { return r.RequestID }),
)

// AddAudit records who changed what.
func (tx *Tx) AddAudit(entry Audit) {
	entry.at = tx.Now
	appendRow(tx, &tx.audit, entry)
}

// AuditFilter picks a page of the audit log. Zero fields match everything.
type AuditFilter struct {
	Place
	Actor    string
	Action   string
	From, To time.Time
	// BeforeAt and BeforeID are those of the last entry of the page before.
	BeforeAt time.Time
	BeforeID int64
	Limit    int
}

// page adds the conditions that audit and activity both take, and gives the statement.
func (f AuditFilter) page(q *query, selectFrom string) string {
	q.whereIf(f.Action != "", "action = ?", f.Action)
	q.whereIf(f.Actor != "", "actor = ?", f.Actor)
	q.whereIf(!f.From.IsZero(), "at >= ?", f.From)
	q.whereIf(!f.To.IsZero(), "at < ?", f.To)
	q.whereIf(!f.BeforeAt.IsZero(), "(at, id) < (?, ?)", f.BeforeAt, f.BeforeID)
	return q.sql(selectFrom, "at DESC, id DESC", f.Limit)
}

// Audit lists the entries of both audit and activity, newest first.
func (s *Store) Audit(ctx context.Context, filter AuditFilter) ([]api.AuditEntry, error) {
	var byKey query
	byKey.whereKeys(filter.Place)
	byID, err := s.queryByID(ctx, filter.Place)
	if err != nil {
		return nil, err
	}
	auditSQL := filter.page(&byKey, `SELECT id, at, actor, token_id, action, system, alias, detail, request_id, NULL::bigint, NULL::timestamptz FROM audit`)
	// An entry that began before the period may count reads within it.
	byID.whereIf(!filter.From.IsZero(), "coalesce(last_at, at) >= ?", filter.From)
	widened := filter
	widened.From = filter.From.Truncate(readsSpan)
	activitySQL := selectActivity(widened.page(&byID, `SELECT * FROM activity`))

	var changes, activity []api.AuditEntry
	err = s.search(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(auditSQL, byKey.values...), scanAuditEntry, &changes)
		if filter.Action == "" || slices.Contains(activityActions, ActivityAction(filter.Action)) {
			collect(batch.Queue(activitySQL, byID.values...), scanAuditEntry, &activity)
		}
	})
	if err != nil {
		return nil, err
	}
	return firstOf(filter.Limit, changes, activity, func(a, b api.AuditEntry) int {
		return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID))
	}), nil
}

func scanAuditEntry(row pgx.CollectableRow) (e api.AuditEntry, err error) {
	err = row.Scan(&e.ID, &e.At, &e.Actor, nullText(&e.TokenID), &e.Action, nullText(&e.System), nullText(&e.Alias),
		(*[]byte)(&e.Detail), nullText(&e.RequestID), nullNumber(&e.Count), nullTime(&e.LastAt))
	return e, err
}
