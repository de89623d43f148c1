package dispatch

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

// keptAttempts bounds the record of a run that is retried again and again.
const keptAttempts = 200

// Claimant is an agent that asks for work.
type Claimant struct {
	Agent        string
	Supports     model.Features
	LeaseSeconds int
}

// Grant is a run that an agent now holds.
type Grant struct {
	Run
	// FileName is zero unless the run is an export's.
	FileName FileName
}

// FileName is the name that an attempt's output gets, unless that is taken.
type FileName struct {
	Text string
	// Pattern is the name with the format of each time value in place of the value.
	Pattern string
	// Dated is the time that it spells out, or zero.
	Dated time.Time
	// Since is a time before which no run can have had this name, or zero.
	Since time.Time
}

// Claim leases the run that is due, if one is, the agent can do it and the system lets it start.
func (q *Queue) Claim(claimant Claimant) (Grant, bool) {
	if _, busy := q.live(); busy || !claimant.Supports.Covers(q.needs()) || !q.System.Admits(q.Kind, q.Now) {
		return Grant{}, false
	}
	next, found := q.nextTurn()
	if !found || next.from.After(q.Now) {
		return Grant{}, false
	}
	var grant Grant
	if next.run != nil {
		grant.Run = *next.run
	} else {
		grant.Run = q.takeSlot(next.from)
	}
	q.prepareAttempt(&grant.Run)
	if q.Export.Exists() {
		q.instruct(&grant, claimant)
	}
	q.startAttempt(&grant.Run, claimant)
	return grant, true
}

// takeSlot makes the run of a due slot: that one, or under catchUp latest the newest.
func (q *Queue) takeSlot(slot time.Time) Run {
	if !q.Export.Exists() {
		q.SlotsAfter = q.Now
		return q.newRun(api.BySchedule, q.Now)
	}
	plan := q.Export.Plan
	if !plan.CatchesUpAll() {
		slot = q.newestClearedSlot()
		for _, waiting := range q.openRuns() {
			if waiting.Trigger == api.BySchedule {
				q.close(waiting, api.Failed, "The next slot came before its retry.")
			}
		}
	}
	q.SlotsAfter = slot
	run := q.newRun(api.BySchedule, slot)
	run.Slot = slot
	run.Holds = plan.CatchesUpAll()
	return run
}

// prepareAttempt fixes a run's times, which stay the same for its retries unless a later run has overtaken it.
func (q *Queue) prepareAttempt(run *Run) {
	if run.urgency() == askedFor && !run.ScheduledTime.After(q.Export.LastExecution) {
		run.ScheduledTime = q.Now // its window must not end before the last one did
	}
	if len(run.Attempts) == 0 {
		run.Late = q.isLate(run.Slot)
	}
}

func (q *Queue) instruct(grant *Grant, claimant Claimant) {
	plan := q.Export.Plan
	q.beginLedger(plan)
	from := q.startOf(grant)
	from.Scheduled = grant.ScheduledTime
	from.Execution = q.Now
	from.Checkpoints = claimant.Supports.Covers(model.Checkpoints) && grant.movesState()
	if plan.Operator.Type == api.TypeFile {
		grant.Listed = false
		grant.ListsFiles = claimant.Supports.Covers(model.Files) && grant.Trigger != api.ByBackfill
		grant.DeliveredUpTo = time.Time{}
		if start := plan.WindowStart(from); plan.ReadsFilesSinceLastRun() && !q.Export.FilesRecorded && start.After(model.Beginning) {
			grant.DeliveredUpTo = start
		}
		from.ListsFiles = grant.ListsFiles
	}
	grant.FromFilterValue = from.Watermark
	grant.LastFilterValue = ""
	grant.Range = plan.Period(from)
	grant.Instruction = new(plan.Instruction(from))
	grant.FileName = FileName{
		Text:    grant.Instruction.OutputFileName,
		Pattern: plan.FileNameWith(plan.SuffixPattern()),
		Dated:   plan.SuffixDate(from),
		Since:   plan.SuffixSince(from),
	}
}

// startOf gives where a run starts, and notes in its grant what follows from that.
func (q *Queue) startOf(grant *Grant) instruction.Run {
	plan := q.Export.Plan
	switch {
	case grant.ToFilterValue != "":
		return instruction.Run{Watermark: grant.FromFilterValue, UpTo: grant.ToFilterValue}
	case grant.Trigger == api.ByBackfill:
		from := instruction.Run{Scheduled: grant.ScheduledTime, Execution: q.Now, LastExecution: plan.Schedule.Before(grant.ScheduledTime), Past: true}
		// One that reads the start of a hole takes the place of a run that would have overlapped the one before.
		if hole, found := q.line.ToFill(plan.Period(from)); found {
			from.Began = hole.From
		}
		return from
	case grant.Trigger == api.ByFill:
		grant.Fill = q.fillNow(grant.Run)
		return instruction.Run{LastExecution: grant.Fill.From, Fill: grant.Fill}
	}
	from := q.Export.NextRun()
	if grant.Trigger == api.ByFullLoad {
		from = q.Export.FullRun(grant.ID)
	}
	from.Frontier = q.line.Frontier // also for a full run, so that a look-back stays one
	// Without its change pointer, an export that has run before starts over too.
	startsOver := from.LastExecution.IsZero() || plan.Mode().FollowsChanges()
	grant.FirstRun = startsOver && from.Watermark == ""
	return from
}

func (q *Queue) startAttempt(run *Run, claimant Claimant) {
	run.Status = api.Running
	run.AvailableAt = time.Time{}
	run.Note = ""
	run.Lease = rand.Text()
	run.LeaseSeconds = claimant.LeaseSeconds
	run.LeaseExpiresAt = q.leaseEnd(*run)

	attempt := api.Attempt{Attempt: run.LastAttempt().Attempt + 1, Agent: claimant.Agent, Status: api.Running, StartedAt: q.Now}
	if run.Instruction != nil {
		attempt.OutputFileName = run.Instruction.OutputFileName
	}
	dropped := max(0, len(run.Attempts)+1-keptAttempts)
	run.Attempts = append(slices.Clone(run.Attempts[dropped:]), attempt)
	q.put(*run)
	q.announce(*run)
}

func (q *Queue) leaseEnd(run Run) time.Time {
	return q.Now.Add(time.Duration(run.LeaseSeconds) * time.Second)
}

// WithUniqueFileName gives the last attempt a file name that no other can have. It
// is for a name that was handed out before, whose data may be gone from the source.
func (r Run) WithUniqueFileName() Run {
	randomPart := strings.ReplaceAll(r.ID, "-", "")[16:]
	tail := "_" + randomPart + "-" + strconv.Itoa(r.LastAttempt().Attempt)

	renamed := *r.Instruction
	extension := "." + renamed.OutputFormat
	renamed.Suffix += tail
	renamed.OutputFileName = strings.TrimSuffix(renamed.OutputFileName, extension) + tail + extension

	r.Instruction = &renamed
	r.Attempts = slices.Clone(r.Attempts)
	r.Attempts[len(r.Attempts)-1].OutputFileName = renamed.OutputFileName
	return r
}
