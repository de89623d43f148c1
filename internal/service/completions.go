package service

import (
	"context"
	"errors"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

// CompleteAll completes some of a system's runs in one commit, and gives each one's refusal or nil.
func (s *Service) CompleteAll(ctx context.Context, caller *access.Caller, system string, completions []validate.CheckedCompletion) (refusals []error, err error) {
	t, err := authoriseSystem(caller, system, access.Execute)
	if err != nil {
		return nil, err
	}
	// A run's remembered queue is wrong only after a rename, and its completion is safe to repeat.
	for _, remembered := range []bool{true, false} {
		keys, err := s.runKeysIn(ctx, t.system.Key, completions, remembered)
		if err != nil {
			return nil, err
		}
		if refusals, err = s.completeAt(ctx, caller, t, completions, keys); !errors.Is(err, errRunMoved) {
			return refusals, err
		}
	}
	return nil, model.Errorf(model.Unavailable, api.CodeBusy, "An export was renamed meanwhile, so nothing was stored. Try again.")
}

// runKeysIn gives the queues of those runs that are the system's, by their ids.
func (s *Service) runKeysIn(ctx context.Context, systemKey string, completions []validate.CheckedCompletion, remembered bool) (map[string]dispatch.Key, error) {
	keys := map[string]dispatch.Key{}
	var unknown []string
	for _, completion := range completions {
		if key, known := s.runKeys.GetIfPresent(completion.ID); known && remembered && key.SystemKey == systemKey {
			keys[completion.ID] = key
		} else if isRunID(completion.ID) {
			unknown = append(unknown, completion.ID)
		}
	}
	if len(unknown) == 0 {
		return keys, nil
	}
	found, err := s.store.RunKeys(ctx, systemKey, unknown)
	for id, key := range found {
		keys[id] = key
	}
	return keys, err
}

var errRunMoved = errors.New("a run is no longer in its queue")

func (s *Service) completeAt(ctx context.Context, caller *access.Caller, t target, completions []validate.CheckedCompletion, keys map[string]dispatch.Key) ([]error, error) {
	scope := t.scope()
	for _, key := range keys {
		scope.Queues = append(scope.Queues, key)
	}
	refusals := make([]error, len(completions))
	return refusals, s.write(ctx, caller, scope, func(w *writer) error {
		if !w.tx.System(t.system.Key).Exists() {
			return t.notFound()
		}
		for i, completion := range completions {
			key, known := keys[completion.ID]
			switch {
			case completion.Refusal != nil:
				refusals[i] = completion.Refusal
			case !known:
				refusals[i] = errNoRun
			default:
				// A queue puts nothing once it has refused, so the others can go on.
				refusals[i] = w.onRun(key, completion.ID, func(w *writer, q *dispatch.Queue, run dispatch.Run) error {
					_, err := w.complete(q, run, completion.Completion)
					return err
				})
				if errors.Is(refusals[i], errNoRun) {
					return errRunMoved
				}
			}
			if kind := model.KindOf(refusals[i]); refusals[i] != nil && (kind == model.Internal || kind == model.Unavailable) {
				return refusals[i]
			}
		}
		return nil
	})
}
