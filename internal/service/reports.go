package service

import (
	"cmp"
	"context"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/redact"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

const (
	// maxFailureBytes of a failure's text are kept. The rest of what is read
	// lets a secret that straddles the cut be recognised.
	maxFailureBytes  = 8 << 10
	readFailureBytes = 32 << 10
)

var errLeaseLost = model.ErrorAt(model.Conflict, "/lease", api.CodeLeaseLost,
	"This lease has ended: it expired, or the run was cancelled or reported. Stop work on the run, and claim again.")

func holds(export *liveExport, run store.Run, lease string) error {
	if !export.queue.Leased(run) || run.Lease != lease {
		return errLeaseLost
	}
	return nil
}

// endedAs reports whether the attempt with a lease has ended with a status.
func endedAs(run store.Run, lease string, status api.RunStatus) bool {
	return run.Lease == lease && dispatch.LastAttempt(run).Status == status
}

// Heartbeat extends a lease, or tells its agent that the run was cancelled.
func (s *Service) Heartbeat(ctx context.Context, caller *Caller, id string, body []byte) (beat api.Heartbeat, err error) {
	if err := caller.May(access.Execute); err != nil {
		return beat, err
	}
	request, err := validate.Request[api.Completion](body, validate.LeaseFields)
	if err != nil {
		return beat, err
	}
	err = s.onRun(ctx, caller, id, access.Execute, func(export *liveExport, run store.Run) error {
		if endedAs(run, request.Lease, api.Cancelled) {
			beat = api.Heartbeat{Cancelled: true, LeaseExpiresAt: dispatch.LastAttempt(run).FinishedAt}
			return nil
		}
		if err := holds(export, run, request.Lease); err != nil {
			return err
		}
		s.sightings.note(run.Key.SystemKey, dispatch.LastAttempt(run).Agent, nil, export.queue.Tx.Now)
		beat = api.Heartbeat{LeaseExpiresAt: export.queue.Extend(run).LeaseExpiresAt}
		return nil
	})
	return beat, err
}

// Complete ends a run, and moves the watermark and LASTEXECUTION in the same commit.
func (s *Service) Complete(ctx context.Context, caller *Caller, id string, body []byte) (record api.Run, err error) {
	if err := caller.May(access.Execute); err != nil {
		return record, err
	}
	completion, err := validate.Completion(body)
	if err != nil {
		return record, err
	}
	err = s.onRun(ctx, caller, id, access.Execute, func(export *liveExport, run store.Run) (err error) {
		if record = run.Run; endedAs(run, completion.Lease, api.Succeeded) {
			return nil
		}
		if err := holds(export, run, completion.Lease); err != nil {
			return err
		}
		if run.Kind == api.KindExport && run.Trigger != api.ByBackfill {
			if run.LastFilterValue, err = export.moveWith(caller, run, completion.LastFilterValue); err != nil {
				return err
			}
		}
		run.Landed = completion.Landed
		record = export.queue.Complete(run).Run
		return nil
	})
	return record, err
}

// moveWith advances the state to where a run got, and gives that value.
func (e *liveExport) moveWith(caller *Caller, run store.Run, value string) (string, error) {
	if !e.plan.KeepsWatermark() {
		value = "" // the data has landed, which a stray value is no reason to deny
	}
	var report model.Report
	position := validate.ReadPosition(e.plan, value, "", e.queue.Tx.Now, &report)
	if err := report.Err(); err != nil {
		return "", err
	}
	// A run that reads from before the watermark may well end before it.
	if run.Trigger != api.ByFullLoad {
		if err := e.checkForward(position); err != nil {
			return "", err
		}
	}
	position.LastExecution = run.ScheduledTime
	e.advance(caller, position)
	return position.Value, nil
}

// Fail ends an attempt. The run is tried again after its delay, if it may be.
func (s *Service) Fail(ctx context.Context, caller *Caller, id string, body []byte) (record api.Run, err error) {
	if err := caller.May(access.Execute); err != nil {
		return record, err
	}
	failure, err := validate.Request[api.Failure](body, validate.FailureFields)
	if err != nil {
		return record, err
	}
	err = s.onRun(ctx, caller, id, access.Execute, func(export *liveExport, run store.Run) error {
		if record = run.Run; endedAs(run, failure.Lease, api.Failed) {
			return nil
		}
		if err := holds(export, run, failure.Lease); err != nil {
			return err
		}
		message := s.withoutSecrets(failure.Error, export, run)
		if !failure.PointerExpired || run.Instruction == nil || run.Instruction.ChangePointer == "" {
			record = export.queue.Fail(run, message, *failure.Retryable).Run
			return nil
		}
		record = export.queue.Restart(run, message).Run
		export.dropPointer(caller)
		return nil
	})
	return record, err
}

// withoutSecrets makes an agent's failure text fit to store: it takes out
// every secret that the agent could have been given.
func (s *Service) withoutSecrets(message string, export *liveExport, run store.Run) string {
	system := export.queue.Tx.System(export.SystemKey)
	envelopes := append(envelopesIn(system.Connection+export.Document), s.formerSecrets(system)...)
	if run.Instruction != nil {
		for _, value := range run.Instruction.Parameters {
			envelopes = append(envelopes, envelopesIn(value)...)
		}
	}
	var secrets []string
	for _, envelope := range envelopes {
		secret, err := s.Keys.Open(export.SystemKey, envelope)
		if err != nil {
			return "The agent's message is withheld, because it could not be checked for secrets: " + err.Error() + "."
		}
		secrets = append(secrets, secret.Value)
	}
	message = redact.Text(message[:min(len(message), readFailureBytes)], secrets)
	message = strings.ReplaceAll(document.Shorten(message, maxFailureBytes), "\x00", "\uFFFD")
	return cmp.Or(strings.TrimSpace(message), "The agent gave no reason.")
}
