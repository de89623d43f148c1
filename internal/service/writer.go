package service

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// writer is one caller's write, under its systems' locks.
type writer struct {
	*Service
	tx     *store.Tx
	caller *access.Caller

	// unmask is what the editor has named, and named the protected columns that this has been found to stand for.
	unmask protection.Unmask
	named  []protection.Column
	// guards review the systems' exports for masks, by the systems' keys.
	guards map[string]*guard
	// saved has the exports that an editor is saving.
	saved map[dispatch.Key]bool
	// isSweeping is set while exports are judged that have not changed themselves.
	isSweeping bool
	// notices are warnings about other documents than those that are saved.
	notices model.Report
	// onGenerated, if set, is told of each definition that a selection creates, updates or deletes.
	onGenerated func(api.Step)

	links linkReview
	// generated has the exports with an after that a selection has saved.
	generated map[dispatch.Key]bool
	// advanced are the exports that others may have waited for, and touchedGroups the keys of those that may now complete or fail.
	advanced      []dispatch.Key
	touchedGroups []string
}

// write is the one way in which a use case changes anything. decide may be called more than once.
func (s *Service) write(ctx context.Context, caller *access.Caller, scope store.Scope, decide func(*writer) error) error {
	return s.writeOrTry(ctx, caller, scope, false, decide)
}

// writeOrTry is write, and with dryRun takes back all that decide has put.
func (s *Service) writeOrTry(ctx context.Context, caller *access.Caller, scope store.Scope, dryRun bool, decide func(*writer) error) error {
	_, err := s.edit(ctx, caller, scope, WriteOptions{DryRun: dryRun}, decide)
	return err
}

var errDryRun = errors.New("dry run")

// edit is write with an editor's options. It gives warnings about what the write has done to other exports.
func (s *Service) edit(ctx context.Context, caller *access.Caller, scope store.Scope, options WriteOptions, decide func(*writer) error) (notices []api.Fault, err error) {
	unmask := options.unmask()
	var w *writer
	attempt := func(tx *store.Tx) error {
		w = &writer{Service: s, tx: tx, caller: caller, unmask: unmask}
		if err := decide(w); err != nil {
			return err
		}
		err := w.settleGuards()
		if err == nil {
			err = w.settleLinks(w.refuseLink)
		}
		notices = w.notices.Warnings
		if err == nil && options.DryRun {
			return errDryRun
		}
		return err
	}
	err = caller.Write(func(tokenID string) error {
		scope.TokenID = tokenID
		err := s.store.Write(ctx, scope, attempt)
		if errors.Is(err, errNeedsOwnTransaction) {
			scope.OwnTransaction = true
			err = s.store.Write(ctx, scope, attempt)
		}
		switch {
		case err == nil:
			w.followUp(ctx)
			return nil
		case errors.Is(err, errDryRun):
			return nil
		case errors.Is(err, store.ErrTokenEnded):
			return access.ErrInvalidToken
		default:
			return err
		}
	})
	return notices, err
}

// save is edit for a write that saves one document.
func (s *Service) save(ctx context.Context, caller *access.Caller, scope store.Scope, options WriteOptions, decide func(*writer) (api.SaveResult, error)) (result api.SaveResult, err error) {
	notices, err := s.edit(ctx, caller, scope, options, func(w *writer) (err error) {
		result, err = decide(w)
		return err
	})
	result.Warnings = append(result.Warnings, notices...)
	result.DryRun = options.DryRun
	return result, err
}

func (w *writer) actor() store.Actor {
	return store.Actor{Name: w.caller.Name, TokenID: w.caller.TokenID, RequestID: w.caller.RequestID}
}

// noDetail is the detail of an action that says it all.
type noDetail struct{}

// audit records an action for good, with a detail that holds no secret.
func audit[D any](w *writer, action string, t target, detail D) {
	encoded, err := json.Marshal(detail)
	if err != nil {
		panic(err) // every detail is a struct of checked text and numbers; the store fails the write
	}
	w.tx.AddAudit(store.Audit{
		Actor:     w.actor(),
		Action:    action,
		SystemKey: t.system.Key,
		System:    t.system.Text,
		AliasKey:  t.alias.Key,
		Alias:     t.alias.Text,
		Detail:    encoded,
	})
}

// auditRead records that the caller is given the secrets of a document.
func (w *writer) auditRead(action store.ActivityAction, t target, revision int64) {
	w.tx.AddActivity(store.Activity{Actor: w.actor(), Action: action, SystemKey: t.system.Key, AliasKey: t.alias.Key, Revision: revision})
}

// rememberSecrets keeps the envelopes that a save replaces, to clean later failures with.
func (w *writer) rememberSecrets(systemKey, before, after string) {
	system := w.tx.System(systemKey)
	if former := w.sealer(systemKey).Remember(system.FormerSecrets, before, after); former != system.FormerSecrets {
		system.FormerSecrets = former
		w.tx.PutSystem(system)
	}
}
