package service

import (
	"context"
	"math"
	"strconv"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
)

type revisionDetail struct {
	Revision int64    `json:"revision"`
	Changed  []string `json:"changed,omitzero"`
}

func subjectOf(kind api.DocumentKind, t target) string {
	if kind == api.DefinitionDocument {
		return t.alias.Key
	}
	return ":" + string(kind)
}

// recordSave gives the result of replacing a document that is at *revision.
// If anything changed, it counts the revision up and records it.
func recordSave(tx *store.Tx, caller *Caller, kind api.DocumentKind, t target, existed bool, revision *int64, sealed sealedDocument) api.SaveResult {
	result := api.SaveResult{Result: api.Updated, Encrypted: sealed.encrypted, Changes: sealed.changes}
	switch {
	case !existed:
		result.Result = api.Created
	case len(sealed.changes) == 0:
		result.Result = api.Unchanged
	}
	if result.Result != api.Unchanged {
		*revision++
		recordRevision(tx, caller, kind, t, result.Result, *revision, sealed)
	}
	result.Revision = *revision
	return result
}

func recordRevision(tx *store.Tx, caller *Caller, kind api.DocumentKind, t target, action api.Outcome, revision int64, sealed sealedDocument) {
	tx.AddRevision(store.Revision{
		SystemKey: t.system.Key, Subject: subjectOf(kind, t), Number: revision,
		Actor: caller.Name, Action: action, Document: sealed.masked, ChangedSecrets: sealed.changedSecrets,
	})
	detail := revisionDetail{Revision: revision}
	for _, change := range sealed.changes {
		detail.Changed = append(detail.Changed, change.Pointer)
	}
	audit(tx, caller, string(kind)+"."+string(action), t, detail)
}

// changesBetween compares two documents whose secrets are masked.
func changesBetween(before, after *document.Node, changedSecrets []string) []api.Change {
	var changes []api.Change
	for _, difference := range document.Diff(before, after) {
		change := api.Change{Pointer: difference.Pointer}
		switch {
		case difference.To.Value() == model.Mask:
			change.Note = "secret added"
		case difference.From.Value() == model.Mask:
			change.Note = "secret removed"
		default:
			change.From, change.To = encodeIfSet(difference.From), encodeIfSet(difference.To)
		}
		changes = append(changes, change)
	}
	for _, pointer := range changedSecrets {
		changes = append(changes, api.Change{Pointer: pointer, Note: "secret changed"})
	}
	return changes
}

func encodeIfSet(node *document.Node) []byte {
	if node == nil {
		return nil
	}
	return node.JSON()
}

// ConnectionHistory lists a connection's revisions, newest first.
func (s *Service) ConnectionHistory(ctx context.Context, caller *Caller, system string, paging Paging) (page api.Page[api.Revision], err error) {
	t, err := caller.system(system, access.View)
	if err != nil {
		return page, err
	}
	return s.history(ctx, api.ConnectionDocument, t, paging)
}

// DefinitionHistory lists a definition's revisions, newest first, also after
// it was deleted.
func (s *Service) DefinitionHistory(ctx context.Context, caller *Caller, ref ExportRef, paging Paging) (page api.Page[api.Revision], err error) {
	t, err := caller.export(ref, access.View)
	if err != nil {
		return page, err
	}
	return s.history(ctx, api.DefinitionDocument, t, paging)
}

func (s *Service) history(ctx context.Context, kind api.DocumentKind, t target, paging Paging) (page api.Page[api.Revision], err error) {
	position, err := paging.after()
	before := int64(math.MaxInt64)
	if position != "" {
		before, err = strconv.ParseInt(position, 10, 64)
	}
	if err != nil {
		return page, errCursor
	}
	rows, err := s.store.Revisions(ctx, t.system.Key, subjectOf(kind, t), before-1, paging.size()+1)
	if err != nil {
		return page, err
	}
	if len(rows) == 0 && position == "" {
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
		after, err := parseStored(row.Document)
		if err != nil {
			return nil, err
		}
		revisions[i] = api.Revision{Revision: row.Number, At: row.At, Actor: row.Actor, Action: row.Action, Document: encodeIfSet(after)}
		if before != nil && after != nil {
			revisions[i].Changes = changesBetween(before, after, row.ChangedSecrets)
		}
		before = after
	}
	return revisions, nil
}

func same[T any](item T) T { return item }
