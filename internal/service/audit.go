package service

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// audit records an action, with a detail that holds no secret.
func audit[D any](tx *store.Tx, caller *Caller, action string, t target, detail D) {
	encoded, err := json.Marshal(detail)
	if err != nil {
		panic(err) // every detail is a struct of checked text and numbers; Tx.Try fails the write
	}
	tx.AddAudit(store.Audit{
		Actor: caller.Name, TokenID: caller.TokenID, RequestID: caller.RequestID, Action: action, Detail: encoded,
		SystemKey: t.system.Key, System: t.system.Text, AliasKey: t.alias.Key, Alias: t.alias.Text,
	})
}

// Period is a span of time, as a request gives it. Either end may be open.
type Period struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (p Period) read(zone *time.Location) (from, to time.Time, err error) {
	var report model.Report
	if p.From != "" {
		from = validate.ReadTime(p.From, "/from", zone, &report)
	}
	if p.To != "" {
		to = validate.ReadTime(p.To, "/to", zone, &report)
	}
	if !from.IsZero() && !to.IsZero() && !from.Before(to) {
		report.Fail("/to", api.CodeInvalid, "to must be later than from.")
	}
	return from, to, report.Err()
}

// AuditQuery filters the audit log.
type AuditQuery struct {
	Paging
	Period
	System string `json:"system"`
	Alias  string `json:"alias"`
	Actor  string `json:"actor"`
	Action string `json:"action"`
}

// Audit lists who did what, newest first.
func (s *Service) Audit(ctx context.Context, caller *Caller, query AuditQuery) (page api.Page[api.AuditEntry], err error) {
	filter := store.AuditFilter{AliasKey: model.NameKey(query.Alias), Actor: query.Actor}
	if filter.SystemKeys, err = caller.within(query.System, access.Administer); err != nil {
		return page, err
	}
	if filter.From, filter.To, err = query.read(time.UTC); err != nil {
		return page, err
	}
	if query.Action != "" {
		filter.Actions = []string{query.Action}
	}
	return s.auditPage(ctx, filter, query.Paging)
}

func (s *Service) auditPage(ctx context.Context, filter store.AuditFilter, paging Paging) (page api.Page[api.AuditEntry], err error) {
	var id string
	if filter.BeforeAt, id, err = paging.afterTime(); err != nil {
		return page, err
	}
	if filter.BeforeID, err = strconv.ParseInt(id, 10, 64); err != nil && paging.Cursor != "" {
		return page, errCursor
	}
	filter.Limit = paging.size() + 1
	entries, err := s.store.Audit(ctx, filter)
	return pageOf(paging, entries, same, func(e api.AuditEntry) string { return timePosition(e.At, strconv.FormatInt(e.ID, 10)) }), err
}
