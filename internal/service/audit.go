package service

import (
	"context"
	"strconv"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/store"
)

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
func (s *Service) Audit(ctx context.Context, caller *access.Caller, query AuditQuery) (page api.Page[api.AuditEntry], err error) {
	filter := store.AuditFilter{Actor: query.Actor, Action: query.Action, Limit: query.size() + 1}
	if filter.Place, err = authorisePlace(caller, query.System, query.Alias, access.Administer); err != nil {
		return page, err
	}
	if filter.From, filter.To, err = query.read(); err != nil {
		return page, err
	}
	var id string
	if filter.BeforeAt, id, err = query.afterTime(); err != nil {
		return page, err
	}
	if filter.BeforeID, err = strconv.ParseInt(id, 10, 64); err != nil && query.Cursor != "" {
		return page, errCursor
	}
	entries, err := s.store.Audit(ctx, filter)
	return pageOf(query.Paging, entries, same, func(e api.AuditEntry) string { return timePosition(e.At, strconv.FormatInt(e.ID, 10)) }), err
}
