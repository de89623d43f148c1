package dispatch

import (
	"cmp"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/store"
)

const (
	maxRetryDelay = 24 * time.Hour
	// keptAttempts bounds the record of a run that is retried again and again.
	keptAttempts = 200
)

// Claim leases the run that is due, if one is. Its output file name is final
// only after the commit, and until then the run that it gives may change.
func (q Queue) Claim(agent string, leaseSeconds int) *store.Run {
	run, at := q.next()
	if at.IsZero() || at.After(q.Tx.Now) {
		return nil
	}
	if run.ID == "" {
		run = q.takeSlot(at)
	}
	if len(run.Attempts) == 0 {
		q.begin(&run)
	}
	run.Status, run.AvailableAt, run.Note = api.Running, time.Time{}, ""
	run.Lease, run.LeaseSeconds, run.LeaseExpiresAt = rand.Text(), leaseSeconds, q.Tx.Now.Add(time.Duration(leaseSeconds)*time.Second)
	attempt := api.Attempt{Attempt: Attempts(run) + 1, Agent: agent, Status: api.Running, StartedAt: q.Tx.Now}
	if q.Plan != nil {
		q.instruct(&run)
		attempt.OutputFileName = run.Instruction.OutputFileName
		q.Tx.ReserveFileName(run.Key.SystemKey, attempt.OutputFileName, func() { q.rename(&run) })
	}
	run.Attempts = append(run.Attempts[max(0, len(run.Attempts)+1-keptAttempts):], attempt)
	q.put(run)
	q.observe(run)
	return &run
}

// Attempts counts the attempts that a run has had.
func Attempts(run store.Run) int { return LastAttempt(run).Attempt }

// LastAttempt gives a run's latest attempt, or a zero one.
func LastAttempt(run store.Run) api.Attempt {
	if len(run.Attempts) == 0 {
		return api.Attempt{}
	}
	return run.Attempts[len(run.Attempts)-1]
}

// takeSlot makes the run of a due slot: that one, or under catchUp latest the newest.
func (q Queue) takeSlot(slot time.Time) store.Run {
	if q.Plan == nil {
		q.Export.SlotsAfter = q.Tx.Now
		return q.newRun(api.BySchedule, q.Tx.Now)
	}
	if !q.Plan.CatchesUpAll() {
		slot = q.Plan.Schedule.AtOrBefore(q.Tx.Now).UTC()
		for _, waiting := range q.OpenRuns() {
			if waiting.Trigger == api.BySchedule {
				q.close(waiting, api.Failed, "The next slot came before its retry.")
			}
		}
	}
	run := q.newRun(api.BySchedule, slot)
	run.Slot, run.Holds, q.Export.SlotsAfter = slot, q.Plan.CatchesUpAll(), slot
	return run
}

// begin fixes what stays the same for all of a run's attempts.
func (q Queue) begin(run *store.Run) {
	if urgency(*run) == manualRun && !run.ScheduledTime.After(q.Export.LastExecution) {
		run.ScheduledTime = q.Tx.Now // it waited behind a slot, and its window must not run backwards
	}
	run.Late = q.isLate(run.Slot)
}

func (q Queue) isLate(slot time.Time) bool {
	return !slot.IsZero() && !q.Tx.Now.Before(earlier(slot.Add(store.Grace), MissedAt(q.Plan, slot)))
}

func (q Queue) instruct(run *store.Run) {
	from := instruction.Run{Scheduled: run.ScheduledTime, Execution: q.Tx.Now}
	switch run.Trigger {
	case api.ByBackfill:
		from.LastExecution = q.Plan.Schedule.Before(run.ScheduledTime)
	case api.ByFullLoad:
	default:
		from.LastExecution = q.Export.LastExecution
		if q.Plan.KeepsWatermark() {
			from.Watermark = q.Export.Watermark
		}
	}
	run.FirstRun = run.Trigger != api.ByBackfill && (from.LastExecution.IsZero() || q.Plan.Mode().FollowsChanges()) && from.Watermark == ""
	run.FromFilterValue, run.Instruction = from.Watermark, new(q.Plan.Instruction(from))
}

// rename keeps an attempt from overwriting a file whose data may be gone from the source.
func (q Queue) rename(claimed *store.Run) {
	random := strings.ReplaceAll(claimed.ID, "-", "")[16:]
	claimed.Instruction.Suffix += "_" + random + "-" + strconv.Itoa(Attempts(*claimed))
	claimed.Instruction.OutputFileName = q.Plan.FileNameWith(claimed.Instruction.Suffix)

	stored := q.Tx.Run(claimed.ID) // another write of this commit may have changed it
	stored.Instruction, stored.Attempts[len(stored.Attempts)-1].OutputFileName = claimed.Instruction, claimed.Instruction.OutputFileName
	q.Tx.PutRun(stored)
}

// Extend renews a lease for as long as it was first given.
func (q Queue) Extend(run store.Run) store.Run {
	run.LeaseExpiresAt = q.Tx.Now.Add(time.Duration(run.LeaseSeconds) * time.Second)
	q.put(run)
	return run
}

// Complete ends a run whose data has landed. The caller moves the state.
func (q Queue) Complete(run store.Run) store.Run {
	return q.close(q.endAttempt(run, api.Succeeded, ""), api.Succeeded, "")
}

// Fail ends an attempt, and queues the next if there may be one.
func (q Queue) Fail(run store.Run, message string, retryable bool) store.Run {
	delay := time.Duration(operator.DefaultRetryDelaySeconds) * time.Second
	if q.Plan != nil && q.Plan.RetryDelaySeconds != nil {
		delay = time.Duration(*q.Plan.RetryDelaySeconds) * time.Second
	}
	for range Attempts(run) - run.Forgiven - 1 {
		delay = min(2*delay, maxRetryDelay)
	}
	return q.retryOrFail(q.endAttempt(run, api.Failed, message), retryable, delay)
}

// Release takes back a run whose answer never reached the agent, at no cost to it.
func (q Queue) Release(run store.Run) {
	run.Forgiven++
	q.requeue(q.endAttempt(run, api.Undelivered, ""), 0)
}

func (q Queue) retryOrFail(run store.Run, retryable bool, delay time.Duration) store.Run {
	limit := 1 // whoever tests a connection wants its first answer
	if q.Plan != nil {
		limit = cmp.Or(q.Plan.MaxAttempts, operator.DefaultMaxAttempts)
	} else if run.Trigger == api.BySchedule {
		limit = operator.DefaultMaxAttempts
	}
	if retryable && Attempts(run)-run.Forgiven < limit {
		return q.requeue(run, delay)
	}
	return q.close(run, api.Failed, "")
}

func (q Queue) requeue(run store.Run, delay time.Duration) store.Run {
	run.Status, run.AvailableAt, run.FinishedAt = api.Queued, q.Tx.Now.Add(delay), time.Time{}
	q.put(run)
	return run
}

func (q Queue) endAttempt(run store.Run, status api.RunStatus, message string) store.Run {
	attempt := &run.Attempts[len(run.Attempts)-1]
	attempt.Status, attempt.FinishedAt, attempt.Error = status, q.Tx.Now, message
	if status == api.Expired {
		attempt.FinishedAt = run.LeaseExpiresAt
	}
	run.LeaseExpiresAt = time.Time{}
	q.observe(run)
	return run
}

// close gives a run its final status. A failed slot goes on holding later ones.
func (q Queue) close(run store.Run, status api.RunStatus, note string) store.Run {
	run.Status, run.Note, run.AvailableAt, run.FinishedAt = status, note, time.Time{}, q.Tx.Now
	run.Holds = run.Holds && status == api.Failed
	switch {
	case q.Plan == nil || run.Trigger == api.ByBackfill || status == api.Cancelled:
	case status == api.Failed:
		q.Export.Outcome = api.HealthFailed
	case run.Late:
		q.Export.Outcome = api.HealthLate
	default:
		q.Export.Outcome = api.HealthOnTime
	}
	q.put(run)
	return run
}

func (q Queue) observe(run store.Run) {
	if q.Observe != nil && q.Plan != nil {
		q.Observe(run, q.Plan)
	}
}
