package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
)

const maxRetryDelay = 24 * time.Hour

var errLeaseLost = model.ErrorAt(model.Conflict, "/lease", api.CodeLeaseLost,
	"This lease has ended: it expired, or the run was cancelled or reported. Stop work on the run, and claim again.")

func (q *Queue) checkLease(run Run, lease string) error {
	if !q.isLeased(run) || run.Lease != lease {
		return errLeaseLost
	}
	return nil
}

// Heartbeat renews a lease for as long as it was first given, or tells its agent that the run was cancelled.
func (q *Queue) Heartbeat(run Run, lease string) (api.Heartbeat, error) {
	if run.endedAs(lease, api.Cancelled) || run.OverranLease == lease {
		return api.Heartbeat{Cancelled: true, LeaseExpiresAt: run.LastAttempt().FinishedAt}, nil
	}
	if err := q.checkLease(run, lease); err != nil {
		return api.Heartbeat{}, err
	}
	run.LeaseExpiresAt = q.leaseEnd(run)
	q.put(run)
	return api.Heartbeat{LeaseExpiresAt: run.LeaseExpiresAt}, nil
}

// Complete ends a run whose data has landed, and advances the state with it. A repeat changes nothing.
func (q *Queue) Complete(run Run, actor string, completion api.Completion) (Run, error) {
	if run.endedAs(completion.Lease, api.Succeeded) {
		return run, nil
	}
	if err := q.checkLease(run, completion.Lease); err != nil {
		return run, err
	}
	if err := q.recordLanded(&run, completion.Landed); err != nil {
		return run, err
	}
	switch {
	case run.Kind != api.KindExport:
	case !run.movesState():
		q.accountAside(run)
	default:
		if err := q.deliver(&run, actor, completion.LastFilterValue); err != nil {
			return run, err
		}
	}
	run = q.endAttempt(run, api.Succeeded, "")
	return q.close(run, api.Succeeded, ""), nil
}

// deliver moves the state to where a run got, which saw some highest value.
func (q *Queue) deliver(run *Run, actor, highest string) error {
	q.account(run.Range, q.Export.LastExecution)
	q.line.OwnClock = false
	highest = cmp.Or(highest, q.reachedBy(*run))
	before := q.watermarkBeforeCheckpoints()
	q.takeInCheckpoints(run)
	value, move, err := q.Export.Deliver(actor, export.Delivery{
		Value:     highest,
		Scheduled: run.ScheduledTime,
		Began:     run.LastAttempt().StartedAt,
		Now:       q.Now,
		Full:      run.Trigger == api.ByFullLoad,
	})
	run.LastFilterValue = value
	if move == nil || move.Routine() {
		run.Move = move
	} else {
		q.recordMove(move) // it is kept for good, and the run is not
	}
	q.Export.FilesRecorded = run.ListsFiles && (run.Listed || q.Export.FilesRecorded)
	q.judgeDelivery(*run, before)
	return err
}

// Fail ends an attempt, and queues the next if there may be one. A repeat changes
// nothing. failure.Error is stored as it is, so it must hold no secret.
func (q *Queue) Fail(run Run, actor string, failure api.Failure) (Run, error) {
	if run.endedAs(failure.Lease, api.Failed) {
		return run, nil
	}
	if err := q.checkLease(run, failure.Lease); err != nil {
		return run, err
	}
	run = q.endAttempt(run, api.Failed, failure.Error)
	hadPointer := run.Instruction != nil && run.Instruction.ChangePointer != ""
	switch {
	case failure.PointerExpired && hadPointer:
		q.recordMove(q.Export.DropPointer(actor))
		run.Forgiven++
		return q.enqueue(run, 0), nil
	case failure.Interrupted:
		run.Forgiven++
		return q.enqueue(run, 0), nil
	case failure.Retryable != nil && !*failure.Retryable:
		return q.close(run, api.Failed, ""), nil
	default:
		return q.retryOrFail(run, q.retryDelay(run)), nil
	}
}

// endUnreported ends an attempt whose lease has expired, or that has run for too long.
func (q *Queue) endUnreported(run Run) Run {
	if !q.attemptEnd(run).Equal(q.deadline(run)) {
		return q.retryOrFail(q.endAttempt(run, api.Expired, "The lease expired before the agent reported."), 0)
	}
	run.OverranLease = run.Lease
	run = q.endAttempt(run, api.Failed, fmt.Sprintf("It ran for longer than maxRunSeconds, which is %d.", q.Export.Plan.MaxRunSeconds))
	return q.retryOrFail(run, q.retryDelay(run))
}

// Release takes back a run whose answer never reached the agent, at no cost in attempts.
func (q *Queue) Release(run Run, lease string) {
	if q.checkLease(run, lease) != nil {
		return
	}
	run = q.endAttempt(run, api.Undelivered, "")
	run.Forgiven++
	q.enqueue(run, 0)
}

// retryDelay doubles with each attempt that has counted.
func (q *Queue) retryDelay(run Run) time.Duration {
	seconds := operator.DefaultRetryDelaySeconds
	if q.Export.Exists() && q.Export.Plan.RetryDelaySeconds != nil {
		seconds = *q.Export.Plan.RetryDelaySeconds
	}
	delay := time.Duration(seconds) * time.Second
	for range run.countedAttempts() - 1 {
		delay = min(2*delay, maxRetryDelay)
	}
	return delay
}

func (q *Queue) maxAttempts(run Run) int {
	switch {
	case q.Export.Exists():
		return cmp.Or(q.Export.Plan.MaxAttempts, operator.DefaultMaxAttempts)
	case run.Trigger == api.BySchedule:
		return operator.DefaultMaxAttempts
	default:
		return 1 // whoever tests a connection wants its first answer
	}
}

func (q *Queue) retryOrFail(run Run, delay time.Duration) Run {
	if run.countedAttempts() < q.maxAttempts(run) {
		return q.enqueue(run, delay)
	}
	return q.close(run, api.Failed, "")
}

func (q *Queue) enqueue(run Run, delay time.Duration) Run {
	run.Status = api.Queued
	run.AvailableAt = q.Now.Add(delay)
	run.FinishedAt = time.Time{}
	q.put(run)
	return run
}

func (q *Queue) endAttempt(run Run, status api.RunStatus, message string) Run {
	run.Attempts = slices.Clone(run.Attempts) // the snapshot and earlier events share the old ones
	attempt := &run.Attempts[len(run.Attempts)-1]
	attempt.Status = status
	attempt.Error = message
	attempt.FinishedAt = q.Now
	if status == api.Expired {
		attempt.FinishedAt = run.LeaseExpiresAt
	}
	run.LeaseSeconds = 0
	run.LeaseExpiresAt = time.Time{}
	q.announce(run)
	return run
}

// close gives a run its final status. A failed slot goes on blocking later ones.
func (q *Queue) close(run Run, status api.RunStatus, note string) Run {
	run.Status = status
	run.Note = note
	run.AvailableAt = time.Time{}
	run.FinishedAt = q.Now
	if status != api.Failed {
		run.Holds = false
	}
	if run.Trigger == api.ByFill && status == api.Failed {
		q.line.GiveUp(run.Fill, causeFailed)
	}
	q.recordOutcome(run)
	q.noteEnd(run)
	q.put(run)
	return run
}
