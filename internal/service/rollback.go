package service

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// RollBackConnection saves an earlier revision again, with the present secrets.
func (s *Service) RollBackConnection(ctx context.Context, caller *Caller, system string, body []byte, options WriteOptions) (api.SaveResult, error) {
	t, err := caller.system(system, access.Edit)
	if err != nil {
		return api.SaveResult{}, err
	}
	return s.rollBack(ctx, caller, api.ConnectionDocument, t, body, options)
}

// RollBackDefinition saves an earlier revision again, also of a deleted export.
func (s *Service) RollBackDefinition(ctx context.Context, caller *Caller, ref ExportRef, body []byte, options WriteOptions) (api.SaveResult, error) {
	t, err := caller.export(ref, access.Edit)
	if err != nil {
		return api.SaveResult{}, err
	}
	return s.rollBack(ctx, caller, api.DefinitionDocument, t, body, options)
}

func (s *Service) rollBack(ctx context.Context, caller *Caller, kind api.DocumentKind, t target, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	request, err := validate.Request[api.Rollback](body, validate.RollbackFields)
	if err != nil {
		return result, err
	}
	found, err := s.store.Revisions(ctx, t.system.Key, subjectOf(kind, t), request.Revision, 1)
	switch {
	case err != nil:
		return result, err
	case len(found) == 0 || found[0].Number != request.Revision:
		return result, model.ErrorAt(model.NotFound, "/revision", api.CodeNotFound, "There is no revision %d. The history lists those that there are.", request.Revision)
	case found[0].Document == "":
		return result, model.ErrorAt(model.Invalid, "/revision", api.CodeDeleted, "Revision %d is the deletion. To restore the document, roll back to %d.", request.Revision, request.Revision-1)
	}
	scope := t.scope()
	scope.Alone = true
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		system, export := tx.System(t.system.Key), tx.Export(t.key())
		present := export.Document
		if kind == api.ConnectionDocument {
			present = system.Connection
		}
		typed, err := withSecrets(found[0].Document, present, request.Secrets)
		switch {
		case err != nil:
			return err
		case kind == api.ConnectionDocument:
			result, err = s.putConnection(tx, caller, t.system, typed, options)
			err = cmp.Or(err, s.followConnection(tx, system, &result.Warnings))
		default:
			t.alias.Text = cmp.Or(export.Alias, t.alias.Text)
			_, result, err = s.putDefinition(tx, caller, t, typed, options)
		}
		if result.Result != api.Unchanged {
			audit(tx, caller, string(kind)+".rolledBack", t, revisionDetail{Revision: request.Revision})
		}
		return err
	})
	return result, explainBinding(err, request.Secrets)
}

// explainBinding rewords the refusal of an envelope that the caller never sent.
func explainBinding(err error, given map[string]string) error {
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok || refusal.Kind != model.Invalid {
		return err
	}
	var report model.Report
	for _, fault := range refusal.Faults {
		if fault.Code == api.CodeEnvelopeBound && given[fault.Pointer] == "" {
			fault.Message = "The revision has another host, port, URL or certificate check, so the present secret is not sent there. Give it again" + bySecrets
		}
		report.Fail(fault.Pointer, fault.Code, "%s", fault.Message)
	}
	return report.Err()
}

const bySecrets = " by this pointer: under secrets, or with ame rollback --secret."

// withSecrets fills the masks of a revision: from given, else from the present document.
func withSecrets(revision, present string, given map[string]string) (*document.Node, error) {
	typed, revisionErr := parseStored(revision)
	current, err := parseStored(present)
	if err := cmp.Or(revisionErr, err); err != nil {
		return nil, err
	}
	envelopes := maskEnvelopes(current, present)
	var report model.Report
	typed.Strings("", func(pointer string, node *document.Node) {
		// Elsewhere a row of asterisks is only text.
		if node.Text != model.Mask || !operator.MayBeSecret(pointer) {
			return
		}
		if node.Text = cmp.Or(given[pointer], envelopes[pointer]); node.Text == "" {
			report.Fail(pointer, api.CodeRequired, "History holds no secrets, and this one is not stored now. Give it"+bySecrets)
		}
	})
	for pointer := range given {
		if _, exact := typed.Nearest(pointer); !exact || !strings.HasPrefix(pointer, "/") {
			report.Fail("/secrets", api.CodeUnknown, "The revision has no secret at %s. Give its whole pointer, such as /DB/DBUsrPwd.", pointer)
		}
	}
	return typed, report.Err()
}
