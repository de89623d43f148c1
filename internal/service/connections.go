package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

func noConnection(kind model.Kind, system model.Name) error {
	return model.Errorf(kind, api.CodeNoConnection, "%s has no connection. POST one to /api/v3/ingest/connection/for/%[1]s first.", system.Text)
}

// Connection gives a connection with its secrets in envelopes.
func (s *Service) Connection(ctx context.Context, caller *access.Caller, system string) (*Answer, error) {
	t, err := authoriseSystem(caller, system, access.View)
	if err != nil {
		return nil, err
	}
	return s.sealedConnection(ctx, caller, t)
}

func (s *Service) sealedConnection(ctx context.Context, caller *access.Caller, t target) (*Answer, error) {
	key := answerKey{kind: connectionAnswer, systemKey: t.system.Key}
	return s.cached(ctx, caller, key, func(ctx context.Context) (*Answer, model.Stamps, error) {
		system, err := s.store.ViewSystem(ctx, t.system.Key)
		if err == nil && system.Connection == "" {
			err = noConnection(model.NotFound, t.system)
		}
		return newAnswer([]byte(system.Connection), system.ConnectionRevision), system.Stamps, err
	})
}

// DecryptedConnection gives an agent its connection with the secrets open.
func (s *Service) DecryptedConnection(ctx context.Context, caller *access.Caller, system string) (*Answer, error) {
	t, err := authoriseSystem(caller, system, access.Execute)
	if err != nil {
		return nil, err
	}
	sealed, err := s.sealedConnection(ctx, caller, t)
	if err != nil {
		return nil, err
	}
	return s.reveal(ctx, caller, store.ConnectionDecrypted, t, sealed, sealed.revision)
}

// reveal opens an agent's copy of an answer. The read is in the audit log before the agent has it.
func (s *Service) reveal(ctx context.Context, caller *access.Caller, action store.ActivityAction, t target, sealed *Answer, revision int64) (*Answer, error) {
	body, err := s.sealer(t.system.Key).Reveal(sealed.Body)
	if err != nil {
		return nil, err
	}
	err = s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		w.auditRead(action, t, revision)
		return nil
	})
	// The tag is made from the sealed text, so it tells nothing of a password.
	return &Answer{Body: body, ETag: sealed.ETag, Secret: true}, err
}

// SaveConnection replaces a system's connection, creating the system if need be.
func (s *Service) SaveConnection(ctx context.Context, caller *access.Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseSystem(caller, system, access.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	return s.save(ctx, caller, t.longScope(), options, func(w *writer) (api.SaveResult, error) { return w.saveConnection(t.system, typed, options) })
}

func (w *writer) saveConnection(name model.Name, typed *document.Node, options WriteOptions) (api.SaveResult, error) {
	before := w.tx.System(name.Key)
	result, err := w.putConnection(name, typed, options)
	if err != nil {
		return result, err
	}
	err = w.followConnection(before, options.Watermark, func(_ *dispatch.Queue, choice export.Choice, _ string) { result.Watermark = string(choice) })
	return result, err
}

// putConnection stores a connection. Its exports must then follow it.
func (w *writer) putConnection(name model.Name, typed *document.Node, options WriteOptions) (result api.SaveResult, err error) {
	if !w.tx.System(name.Key).Exists() {
		w.putSystem(name, "")
	}
	system := w.tx.System(name.Key)
	existed := system.Connection != ""
	if err := cmp.Or(options.checkRevision(existed, system.ConnectionRevision), checkSameType(system, typed)); err != nil {
		return result, err
	}
	sealer := w.sealer(system.Key)
	var report model.Report
	checked := validate.Connection(typed, systemTarget(system).system, sealer.Open, w.tx.Now, &report)
	if checked != nil {
		err = w.keepRotatedToken(system, checked.Secrets, &report)
	}
	if err := cmp.Or(err, report.Err()); err != nil {
		return result, err
	}
	if err := w.checkReferences(system, checked.Secrets); err != nil {
		return result, err
	}
	sealed, err := sealer.Seal(checked.Document, checked.Secrets, system.Connection)
	if err != nil {
		return result, err
	}
	// Earlier releases left a deleted connection's runs queued.
	if !existed && system.ConnectionRevision > 0 {
		err = w.abandonSystemRuns(system.Key)
	}
	result = w.recordSave(api.ConnectionDocument, systemTarget(system), existed, system.ConnectionRevision, sealed)
	system.ConnectionRevision = result.Revision
	system.Operator = checked.Operator.ID
	system.Connection = sealed.Stored
	err = cmp.Or(err, w.putWithLimit(system, &report))

	result.Operator = checked.Operator.ID
	result.OperatorSource = checked.OperatorSource
	result.Warnings = report.Warnings
	return result, err
}

// putWithLimit puts a system that has a new connection, with that one's limit on runs.
func (w *writer) putWithLimit(system store.System, report *model.Report) error {
	source, err := w.sources.of(system)
	if err != nil {
		return err
	}
	hadLimit := system.MaxRuns > 0
	system.MaxRuns = source.Connection.MaxConcurrentRuns
	w.tx.PutSystem(system)
	if system.MaxRuns > 0 && !hadLimit {
		if err := w.tx.RecountLiveRuns(system.Key); err != nil {
			return err
		}
	}
	needs := instruction.OwnClockNeeds(source)
	if needs == 0 {
		return nil
	}
	agent, found, err := w.tx.OwnClockAgentLacking(system.Key, needs, w.tx.Now.Add(-24*time.Hour))
	if found {
		report.Warn("", api.CodeClaimsOnly, "The agent %s keeps its own clock, so AME cannot hold its runs back. It is shown no export until it reads with ?supports=%s.",
			agent, strings.Join(needs.Names(), ","))
	}
	return err
}

// checkReferences lets only some tokens decide which secrets of its own an agent sends where.
func (w *writer) checkReferences(system store.System, secrets []validate.Secret) error {
	if w.caller.MayWriteCode(system.Key) {
		return nil
	}
	var stored []validate.Secret
	if needsOf(system).Covers(model.References) {
		typed, err := sealing.ParseStored(system.Connection)
		if err != nil {
			return err
		}
		stored = validate.Connection(typed, systemTarget(system).system, keepSealed, w.tx.Now, new(model.Report)).Secrets
	}
	return validate.RefuseNewReferences(secrets, func(secret validate.Secret) bool {
		return slices.ContainsFunc(stored, func(old validate.Secret) bool {
			return old.Binding == secret.Binding && old.Node.Text == secret.Node.Text
		})
	})
}

func checkSameType(system store.System, typed *document.Node) error {
	posted, known := operator.TypeField.Choose(typed.Get("Type").Value())
	if !known || system.Connection == "" {
		return nil
	}
	if stored := operator.ByID(system.Operator).Type; string(stored) != posted {
		return model.ErrorAt(model.Conflict, "/Type", api.CodeTypeFixed,
			"%s has a %s connection, and Type never changes. Use another system, or delete this one's exports and connection first.", system.Name, stored)
	}
	return nil
}

// DeleteConnection deletes the connection of a system that has no exports.
func (s *Service) DeleteConnection(ctx context.Context, caller *access.Caller, name string, options WriteOptions) error {
	t, err := authoriseSystem(caller, name, access.Edit)
	if err != nil {
		return err
	}
	return s.writeOrTry(ctx, caller, t.longScope(), options.DryRun, func(w *writer) error {
		system := w.tx.System(t.system.Key)
		if system.Connection == "" {
			return noConnection(model.NotFound, t.system)
		}
		if err := options.checkRevision(true, system.ConnectionRevision); err != nil {
			return err
		}
		return w.deleteConnection(system)
	})
}

func (w *writer) deleteConnection(system store.System) error {
	if system.Exports > 0 {
		return model.Errorf(model.Conflict, api.CodeHasExports, "%s still has exports (%d). Delete them first.", system.Name, system.Exports)
	}
	system.Operator = ""
	system.Connection = ""
	system.ConnectionRevision++
	system.CatalogRevision = 0
	system.RefreshSeconds = 0
	system.MaxRuns = 0
	w.tx.PutSystem(system)
	w.tx.DropCatalog(system.Key)
	g, err := w.guardOf(system.Key)
	if err != nil {
		return err
	}
	g.ForgetSource()
	w.recordDeletion(api.ConnectionDocument, systemTarget(system), revisionDetail{Revision: system.ConnectionRevision})
	return w.abandonSystemRuns(system.Key)
}

// abandonSystemRuns cancels the probes and discoveries of a connection that is gone.
func (w *writer) abandonSystemRuns(systemKey string) error {
	return w.onSystemQueues(systemKey, func(q *dispatch.Queue) error {
		q.Delete(w.caller.Name)
		return nil
	})
}
