package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// rotationStep is the most that one transaction of a rotation rewrites.
const rotationStep = 500

func (s *Service) mayManageKeys(caller *Caller) error {
	switch {
	case caller.May(access.Administer) != nil || !caller.Covers(nil):
		return model.Errorf(model.Forbidden, api.CodeRole, "Keys concern every system, so this needs an admin of all systems.")
	case s.Keys == nil:
		return model.Errorf(model.Invalid, api.CodeNoKeys, "Set AME_KEYS as the server has it.")
	default:
		return nil
	}
}

// KeyStatus says, of each key that is configured or in use, whether it can go.
func (s *Service) KeyStatus(ctx context.Context, caller *Caller, _ struct{}) (page api.Page[api.Key], err error) {
	if err := s.mayManageKeys(caller); err != nil {
		return page, err
	}
	counts, err := s.store.EnvelopesByKey(ctx)
	if err != nil {
		return page, err
	}
	replicas, err := s.store.ReplicaKeys(ctx)
	ids := slices.Concat(s.Keys.IDs(), slices.Sorted(maps.Keys(counts)), slices.Concat(replicas...))
	for i, id := range ids {
		if slices.Index(ids, id) < i {
			continue
		}
		key := api.Key{ID: id, Role: "missing", Secrets: counts[id]}
		if i < len(s.Keys.IDs()) {
			key.Role = []string{"seals", "opens"}[min(i, 1)]
		}
		for _, held := range replicas {
			if held[0] == id {
				key.Sealing++
			} else if !slices.Contains(held, id) {
				key.Lacking++
			}
		}
		key.Removable = i > 0 && key.Secrets == 0 && key.Sealing == 0
		page.Items = append(page.Items, key)
	}
	return page, err
}

// RotateKeys seals every stored secret under the first key, a few at a time, so
// that it can be stopped and run again. It makes no revision: nothing that an
// agent reads has changed. It gives how many documents it rewrote.
func (s *Service) RotateKeys(ctx context.Context, caller *Caller, progress func(done, all int)) (rotated api.Count, err error) {
	status, err := s.KeyStatus(ctx, caller, struct{}{})
	if err != nil {
		return rotated, err
	}
	if sealing := status.Items[0]; sealing.Lacking > 0 {
		return rotated, model.Errorf(model.Conflict, api.CodeReplicaLacksKey,
			"%d running replicas do not have key %s, and could not open what it seals. Add it to their AME_KEYS and restart them first.", sealing.Lacking, sealing.ID)
	}
	for _, key := range status.Items {
		if key.Role == "missing" && key.Sealing > 0 {
			return rotated, model.Errorf(model.Conflict, api.CodeReplicaSealsOtherwise,
				"%d running replicas seal with key %s, which is not in AME_KEYS here. Set AME_KEYS as they have it.", key.Sealing, key.ID)
		}
	}
	stale, err := s.store.SealedUnder(ctx, s.Keys.IDs()[1:])
	for all := len(stale); len(stale) > 0 && err == nil; progress(rotated.Count, all) {
		step := 1
		for step < min(len(stale), rotationStep) && stale[step].SystemKey == stale[0].SystemKey {
			step++
		}
		if err = s.reseal(ctx, caller, stale[:step]); err == nil {
			rotated.Count, stale = rotated.Count+step, stale[step:]
		}
	}
	for _, key := range status.Items {
		if key.Role == "missing" && key.Secrets > 0 {
			err = cmp.Or(err, error(model.Errorf(model.Conflict, api.CodeKeyMissing,
				"The rest is done, but %d secrets are under key %s, which is not in AME_KEYS. Add it, or enter them again.", key.Secrets, key.ID)))
		}
	}
	return rotated, err
}

// reseal rewrites some of one system's documents and runs.
func (s *Service) reseal(ctx context.Context, caller *Caller, items []store.Sealed) error {
	systemKey := items[0].SystemKey
	scope := store.Scope{Systems: []string{systemKey}, Alone: true}
	for _, item := range items {
		if item.RunID != "" {
			scope.Runs = append(scope.Runs, item.RunID)
		}
		if item.AliasKey != "" {
			scope.Exports = append(scope.Exports, item.ExportKey)
		}
	}
	current := func(text string) string {
		return envelopePattern.ReplaceAllStringFunc(text, func(envelope string) string {
			if secret, err := s.Keys.Open(systemKey, envelope); err == nil && !s.Keys.Current(envelope) {
				return s.Keys.Seal(systemKey, secret)
			}
			return envelope
		})
	}
	return s.write(ctx, caller, scope, false, func(tx *store.Tx) error {
		system := tx.System(systemKey)
		system.Connection, system.FormerSecrets = current(system.Connection), current(system.FormerSecrets)
		tx.PutSystem(system)
		for _, key := range scope.Exports {
			export := tx.Export(key)
			export.Document = current(export.Document)
			tx.PutExport(export)
		}
		for _, id := range scope.Runs {
			if run := tx.Run(id); run.ID != "" {
				tx.PutRun(run.WithEnvelopes(current))
			}
		}
		audit(tx, caller, "key.rotated", targetOf(system, store.Export{}), api.Key{ID: s.Keys.SealingID(), Role: "seals"})
		return nil
	})
}
