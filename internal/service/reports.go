package service

import (
	"context"
	"maps"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
)

// Heartbeat extends a lease, or tells its agent that the run was cancelled.
func (s *Service) Heartbeat(ctx context.Context, caller *access.Caller, id, lease string) (beat api.Heartbeat, err error) {
	err = s.onRun(ctx, caller, id, access.Execute, func(w *writer, q *dispatch.Queue, run dispatch.Run) (err error) {
		beat, err = q.Heartbeat(run, lease)
		if err == nil {
			s.visits.note(q.SystemKey, run.LastAttempt().Agent, nil, w.tx.Now)
		}
		return err
	})
	return beat, err
}

// Complete ends a run, and moves the watermark and LASTEXECUTION in the same commit.
func (s *Service) Complete(ctx context.Context, caller *access.Caller, id string, completion api.Completion) (record api.Run, err error) {
	err = s.onRun(ctx, caller, id, access.Execute, func(w *writer, q *dispatch.Queue, run dispatch.Run) error {
		run, err := w.complete(q, run, completion)
		record = run.Run
		return err
	})
	return record, err
}

func (w *writer) complete(q *dispatch.Queue, run dispatch.Run, completion api.Completion) (dispatch.Run, error) {
	hasListed := run.Listed && run.Status == api.Running
	run, err := q.Complete(run, w.caller.Name, completion)
	if err == nil && hasListed {
		w.acceptFiles(run)
	}
	return run, err
}

// Fail ends an attempt. The run is tried again after its delay, if it may be.
func (s *Service) Fail(ctx context.Context, caller *access.Caller, id string, failure api.Failure) (record api.Run, err error) {
	err = s.onRun(ctx, caller, id, access.Execute, func(w *writer, q *dispatch.Queue, run dispatch.Run) error {
		cleaned := failure
		cleaned.Error = w.cleanFailure(failure.Error, q, run.Instruction)
		run, err := q.Fail(run, caller.Name, cleaned)
		record = run.Run
		return err
	})
	return record, err
}

// cleanFailure takes out of an agent's text every secret that it could have been given. instruction may be nil.
func (w *writer) cleanFailure(message string, q *dispatch.Queue, instruction *api.Instruction) string {
	system := w.tx.System(q.SystemKey)
	given := []string{system.Connection, q.Export.Document}
	if instruction != nil {
		given = slices.AppendSeq(given, maps.Values(instruction.Parameters))
	}
	return w.sealer(q.SystemKey).CleanFailure(message, system.FormerSecrets, given...)
}
