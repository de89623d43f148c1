package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"example.com/ame/api"
)

// Audit is a new row of the audit log.
type Audit struct {
	At        time.Time
	Actor     string
	TokenID   string
	Action    string
	SystemKey string
	System    string
	AliasKey  string
	Alias     string
	Detail    json.RawMessage
	RequestID string
}

var auditTable = newTable("audit", 0,
	instant("at", func(r *Audit) time.Time { return r.At }),
	text("actor", func(r *Audit) string { return r.Actor }),
	optional("token_id", func(r *Audit) string { return r.TokenID }),
	text("action", func(r *Audit) string { return r.Action }),
	optional("system_key", func(r *Audit) string { return r.SystemKey }),
	optional("system", func(r *Audit) string { return r.System }),
	optional("alias_key", func(r *Audit) string { return r.AliasKey }),
	optional("alias", func(r *Audit) string { return r.Alias }),
	text("detail", func(r *Audit) string { return string(r.Detail) }),
	optional("request_id", func(r *Audit) string { return r.RequestID }),
)

// AddAudit records who did what.
func (tx *Tx) AddAudit(entry Audit) {
	entry.At = tx.Now
	appendRow(tx, &tx.audit, entry)
}

// AuditFilter picks a page of the audit log. Zero fields match everything.
type AuditFilter struct {
	SystemKeys []string
	AliasKey   string
	Actor      string
	Actions    []string
	From, To   time.Time
	// BeforeAt and BeforeID are those of the last entry of the page before.
	BeforeAt time.Time
	BeforeID int64
	Limit    int
}

// Audit lists entries, newest first.
func (s *Store) Audit(ctx context.Context, filter AuditFilter) ([]api.AuditEntry, error) {
	var q query
	q.whereExport(filter.SystemKeys, filter.AliasKey)
	q.whereAny("action", filter.Actions)
	q.whereIf(filter.Actor != "", "actor = ?", filter.Actor)
	q.whereIf(!filter.From.IsZero(), "at >= ?", filter.From)
	q.whereIf(!filter.To.IsZero(), "at < ?", filter.To)
	q.whereIf(!filter.BeforeAt.IsZero(), "(at, id) < (?, ?)", filter.BeforeAt, filter.BeforeID)
	sql := q.sql(`SELECT id, at, actor, token_id, action, system, alias, detail, request_id FROM audit`, "at DESC, id DESC", filter.Limit)
	return list(ctx, s, func(row pgx.CollectableRow) (e api.AuditEntry, err error) {
		err = row.Scan(&e.ID, &e.At, &e.Actor, (*zeronull.Text)(&e.TokenID), &e.Action,
			(*zeronull.Text)(&e.System), (*zeronull.Text)(&e.Alias), (*[]byte)(&e.Detail), (*zeronull.Text)(&e.RequestID))
		return e, err
	}, sql, q.arguments()...)
}
