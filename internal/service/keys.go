package service

import (
	"cmp"
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// rotationStep is the most that one transaction of a rotation rewrites.
const rotationStep = 500

// Encrypt gives one layer of encryption under the sealing key, whether it is
// handed plaintext or an envelope.
func (s *Service) Encrypt(caller *access.Caller, request api.EncryptRequest) (api.Encrypted, error) {
	t, err := authoriseSystem(caller, request.SourceSystem, access.Edit)
	if err != nil {
		return api.Encrypted{}, err
	}
	var report model.Report
	secret, _ := validate.OpenSecret(request.Value, "/value", s.sealer(t.system.Key).Open, &report) // the report has a refusal
	if api.IsReference(secret.Value) {
		report.Fail("/value", api.CodeReference, "A reference is no secret, and needs no envelope. Put it in the document as it is.")
	}
	if err := report.Err(); err != nil {
		return api.Encrypted{}, err
	}
	if doubt := validate.Doubt(secret.Value); doubt.Code != "" && !model.HoldsEnvelope(request.Value) {
		report.Warn("/value", doubt.Code, "%s It is sealed as it is.", doubt.Message)
	}
	return api.Encrypted{Value: s.Keys.Seal(t.system.Key, secret), Warnings: report.Warnings}, nil
}

// KeyStatus says, of each key that is configured or in use, whether it can go.
func (s *Service) KeyStatus(ctx context.Context, caller *access.Caller, _ struct{}) (page api.Page[api.Key], err error) {
	if err := caller.MayManageKeys(); err != nil {
		return page, err
	}
	if s.Keys == nil {
		return page, model.Errorf(model.Invalid, api.CodeNoKeys, "Set AME_KEYS as the server has it.")
	}
	envelopes, err := s.store.EnvelopesByKey(ctx)
	if err != nil {
		return page, err
	}
	replicas, err := s.store.ReplicaKeys(ctx)
	page.Items = s.Keys.Status(envelopes, replicas)
	return page, err
}

// RotateKeys seals every stored secret under the first key, a few at a time, so
// that it can be stopped and run again. It makes no revision: nothing that an
// agent reads has changed. It gives how many documents it rewrote.
func (s *Service) RotateKeys(ctx context.Context, caller *access.Caller, progress func(done, all int)) (rotated api.Count, err error) {
	status, err := s.KeyStatus(ctx, caller, struct{}{})
	if err != nil {
		return rotated, err
	}
	if err := crypto.CheckRotation(status.Items); err != nil {
		return rotated, err
	}
	stale, err := s.store.SealedUnder(ctx, s.Keys.IDs()[1:])
	for err == nil && rotated.Count < len(stale) {
		step := nextRotationStep(stale[rotated.Count:])
		if err = s.reseal(ctx, caller, step); err == nil {
			rotated.Count += len(step)
			progress(rotated.Count, len(stale))
		}
	}
	if err == nil {
		var notifiers int
		notifiers, err = s.resealNotifiers(ctx, caller)
		rotated.Count += notifiers
	}
	return rotated, cmp.Or(err, crypto.CheckNoneMissing(status.Items))
}

// nextRotationStep gives the first few items, all of one system.
func nextRotationStep(stale []store.Sealed) []store.Sealed {
	count := 1
	for count < min(len(stale), rotationStep) && stale[count].SystemKey == stale[0].SystemKey {
		count++
	}
	return stale[:count]
}

// reseal rewrites some of one system's documents and runs.
func (s *Service) reseal(ctx context.Context, caller *access.Caller, items []store.Sealed) error {
	systemKey := items[0].SystemKey
	scope := store.Scope{Systems: []string{systemKey}, OwnTransaction: true}
	var runIDs []string
	for _, item := range items {
		if item.AliasKey != "" {
			scope.Queues = append(scope.Queues, dispatch.ExportKey(systemKey, item.AliasKey))
		}
		if item.RunID != "" {
			runIDs = append(runIDs, item.RunID)
		}
	}
	sealer := s.sealer(systemKey)
	return s.write(ctx, caller, scope, func(w *writer) error {
		system := w.tx.System(systemKey)
		system.Connection = sealer.Reseal(system.Connection)
		system.FormerSecrets = sealer.Reseal(system.FormerSecrets)
		w.tx.PutSystem(system)
		for _, key := range scope.Queues {
			queue, _ := w.tx.Queue(key) // it is in the scope
			queue.Document = sealer.Reseal(queue.Document)
			w.tx.PutQueue(queue)
		}
		runs, err := w.tx.LoadRuns(runIDs)
		for _, run := range runs {
			run.Instruction = sealer.ResealInstruction(run.Instruction)
			w.tx.PutRun(run)
		}
		audit(w, "key.rotated", systemTarget(system), api.Key{ID: s.Keys.SealingID(), Role: crypto.Seals})
		return err
	})
}
