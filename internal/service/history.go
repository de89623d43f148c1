package service

import (
	"context"
	"strconv"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
)

type revisionDetail struct {
	Revision int64    `json:"revision"`
	Changed  []string `json:"changed,omitzero"`
	// Reached is the state of an export that is deleted, to go on from if that was a mistake.
	Reached *api.Watermark `json:"reached,omitzero"`
}

type notSecretDetail struct {
	Revision int64    `json:"revision"`
	Pointers []string `json:"pointers"`
}

func subjectOf(kind api.DocumentKind, t target) string {
	if kind == api.DefinitionDocument {
		return t.alias.Key
	}
	return ":" + string(kind)
}

// recordSave gives the result of replacing a document that is at a revision.
// If anything has changed, it records the next one.
func (w *writer) recordSave(kind api.DocumentKind, t target, existed bool, revision int64, sealed sealing.Document) api.SaveResult {
	result := api.SaveResult{Result: api.Unchanged, Revision: revision, Encrypted: sealed.Encrypted, Changes: sealed.Changes}
	switch {
	case !existed:
		result.Result = api.Created
	case len(sealed.Changes) > 0:
		result.Result = api.Updated
	default:
		return result
	}
	result.Revision++
	detail := revisionDetail{Revision: result.Revision}
	for _, change := range sealed.Changes {
		detail.Changed = append(detail.Changed, change.Pointer)
	}
	w.recordRevision(kind, t, result.Result, detail, sealed)
	if len(sealed.NotSecret) > 0 {
		audit(w, string(kind)+".notSecret", t, notSecretDetail{result.Revision, sealed.NotSecret})
	}
	return result
}

func (w *writer) recordDeletion(kind api.DocumentKind, t target, detail revisionDetail) {
	w.recordRevision(kind, t, api.Deleted, detail, sealing.Document{})
}

func (w *writer) recordRevision(kind api.DocumentKind, t target, action api.Outcome, detail revisionDetail, sealed sealing.Document) {
	w.tx.AddRevision(store.Revision{
		SystemKey:      t.system.Key,
		Subject:        subjectOf(kind, t),
		Number:         detail.Revision,
		Actor:          w.caller.Name,
		Action:         action,
		Document:       sealed.Masked,
		ChangedSecrets: sealed.ChangedSecrets,
	})
	audit(w, string(kind)+"."+string(action), t, detail)
}

// ConnectionHistory lists a connection's revisions, newest first.
func (s *Service) ConnectionHistory(ctx context.Context, caller *access.Caller, system string, paging Paging) (page api.Page[api.Revision], err error) {
	t, err := authoriseSystem(caller, system, access.View)
	if err != nil {
		return page, err
	}
	return s.history(ctx, api.ConnectionDocument, t, paging)
}

// SelectionHistory lists a selection's revisions, newest first.
func (s *Service) SelectionHistory(ctx context.Context, caller *access.Caller, system string, paging Paging) (page api.Page[api.Revision], err error) {
	t, err := authoriseSystem(caller, system, access.View)
	if err != nil {
		return page, err
	}
	page, err = s.history(ctx, api.SelectionDocument, t, paging)
	if model.KindOf(err) == model.NotFound {
		err = noSelection(t)
	}
	return page, err
}

// DefinitionHistory lists a definition's revisions, newest first, also after
// it was deleted.
func (s *Service) DefinitionHistory(ctx context.Context, caller *access.Caller, ref ExportRef, paging Paging) (page api.Page[api.Revision], err error) {
	t, err := authoriseExport(caller, ref, access.View)
	if err != nil {
		return page, err
	}
	return s.history(ctx, api.DefinitionDocument, t, paging)
}

func (s *Service) history(ctx context.Context, kind api.DocumentKind, t target, paging Paging) (page api.Page[api.Revision], err error) {
	before, err := paging.beforeNumber()
	if err != nil {
		return page, err
	}
	rows, err := s.store.Revisions(ctx, t.system.Key, subjectOf(kind, t), before-1, paging.size()+1)
	if err != nil {
		return page, err
	}
	if len(rows) == 0 && paging.Cursor == "" {
		return page, t.notFound()
	}
	revisions, err := describeRevisions(rows)
	return pageOf(paging, revisions, same, func(r api.Revision) string { return strconv.FormatInt(r.Revision, 10) }), err
}

// describeRevisions compares each revision with the one that follows it in rows.
func describeRevisions(rows []store.Revision) ([]api.Revision, error) {
	revisions := make([]api.Revision, len(rows))
	var before *document.Node
	for i := len(rows) - 1; i >= 0; i-- {
		row := rows[i]
		after, err := sealing.ParseStored(row.Document)
		if err != nil {
			return nil, err
		}
		revisions[i] = api.Revision{Revision: row.Number, At: row.At, Actor: row.Actor, Action: row.Action, Purged: row.Purged}
		if after != nil {
			revisions[i].Document = after.JSON()
		}
		if before != nil && after != nil {
			revisions[i].Changes = sealing.Changes(before, after, row.ChangedSecrets)
		}
		before = after
	}
	return revisions, nil
}
