package service

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"example.com/ame/internal/access"
	"example.com/ame/internal/store"
)

// writer is one caller's write, under its systems' locks.
type writer struct {
	*Service
	tx     *store.Tx
	caller *access.Caller
}

// write is the one way in which a use case changes anything. decide may be called more than once.
func (s *Service) write(ctx context.Context, caller *access.Caller, scope store.Scope, decide func(*writer) error) error {
	return s.writeOrTry(ctx, caller, scope, false, decide)
}

var errDryRun = errors.New("dry run")

// writeOrTry is write, and with dryRun takes back all that decide has put.
func (s *Service) writeOrTry(ctx context.Context, caller *access.Caller, scope store.Scope, dryRun bool, decide func(*writer) error) error {
	return caller.Write(func(tokenID string) error {
		scope.TokenID = tokenID
		err := s.store.Write(ctx, scope, func(tx *store.Tx) error {
			err := decide(&writer{Service: s, tx: tx, caller: caller})
			if err == nil && dryRun {
				return errDryRun
			}
			return err
		})
		switch {
		case errors.Is(err, errDryRun):
			return nil
		case errors.Is(err, store.ErrTokenEnded):
			return access.ErrInvalidToken
		default:
			return err
		}
	})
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
