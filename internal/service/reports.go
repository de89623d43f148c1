package service

import (
	"context"
	"maps"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
)

// Heartbeat extends a lease and takes its checkpoint, or tells its agent that the run was cancelled.
func (s *Service) Heartbeat(ctx context.Context, caller *access.Caller, id string, beat api.Beat) (answer api.Heartbeat, err error) {
	err = s.onRunIn(ctx, caller, id, access.Execute, beat.Checkpoint != nil, func(w *writer, q *dispatch.Queue, run dispatch.Run) (err error) {
		if answer, err = q.Heartbeat(run, beat.Lease); err != nil {
			return err
		}
		s.visits.note(q.SystemKey, run.LastAttempt().Agent, nil, w.tx.Now)
		if beat.Checkpoint == nil || answer.Cancelled {
			return nil
		}
		run, _ = q.Run(id) // with its new lease
		listed, err := q.Checkpoint(run, caller.Name, *beat.Checkpoint)
		if err == nil {
			w.tx.AddCheckpoint(q.Key, listed)
		}
		return err
	})
	return answer, err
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

func (w *writer) complete(q *dispatch.Queue, run dispatch.Run, completion api.Completion) (_ dispatch.Run, err error) {
	isLive := run.Status == api.Running && run.Lease == completion.Lease
	switch {
	case !isLive:
	case run.Kind == api.KindProfile:
		completion.Landed = api.Landed{} // it gives figures, and never rows
		run, err = w.withProfile(run, completion.Profile)
	default:
		err = w.loadCheckpointed(q, run)
	}
	if err != nil {
		return run, err
	}
	run, err = q.Complete(run, w.caller.Name, completion)
	if err == nil && isLive && run.Listed {
		w.acceptFiles(run)
	}
	return run, err
}

// loadCheckpointed gives a queue the files that a run's success would deliver besides its own.
func (w *writer) loadCheckpointed(q *dispatch.Queue, run dispatch.Run) (err error) {
	if series, exists := q.SeriesOf(run); exists {
		q.Checkpointed, err = w.tx.Checkpointed(q.Key, series)
	}
	return err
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
