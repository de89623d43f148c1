package api

import "time"

// RunKind is the sort of work that a run is.
type RunKind string

// The kinds of run. A probe tests a connection, and a discovery lists its tables.
// A profile measures what an export reads.
const (
	KindExport   RunKind = "export"
	KindProbe    RunKind = "probe"
	KindDiscover RunKind = "discover"
	KindProfile  RunKind = "profile"
)

// Trigger is what brought a run about.
type Trigger string

// The triggers. An agent with its own clock reports its runs afterwards.
const (
	BySchedule Trigger = "schedule"
	ByHand     Trigger = "manual"
	ByFullLoad Trigger = "full"
	ByBackfill Trigger = "backfill"
	ByReport   Trigger = "reported"
	// ByFill reads a period that lies between two others which were read.
	ByFill Trigger = "fill"
)

// RunStatus is where a run, or one of its attempts, stands.
type RunStatus string

// The statuses. Only an attempt is Expired or Undelivered.
const (
	Queued      RunStatus = "queued"
	Running     RunStatus = "running"
	Succeeded   RunStatus = "succeeded"
	Failed      RunStatus = "failed"
	Cancelled   RunStatus = "cancelled"
	Expired     RunStatus = "expired"
	Undelivered RunStatus = "undelivered"
)

// Claim asks for due runs.
type Claim struct {
	Agent        string   `json:"agent,omitzero"`
	Max          int      `json:"max,omitzero"`
	LeaseSeconds int      `json:"leaseSeconds,omitzero"`
	WaitSeconds  int      `json:"waitSeconds,omitzero"`
	Supports     []string `json:"supports,omitzero"`
}

// ClaimedRun is a run that an agent now holds. Only an export has a
// definition, and only it and a profile have an instruction.
type ClaimedRun struct {
	ID             string       `json:"id"`
	Kind           RunKind      `json:"kind"`
	Trigger        Trigger      `json:"trigger"`
	Lease          string       `json:"lease"`
	LeaseExpiresAt time.Time    `json:"leaseExpiresAt"`
	Attempt        int          `json:"attempt"`
	Alias          string       `json:"alias"`
	ScheduledTime  time.Time    `json:"scheduledTime"`
	FirstRun       bool         `json:"firstRun"`
	Definition     *Definition  `json:"definition,omitzero"`
	Instruction    *Instruction `json:"instruction,omitzero"`
}

// Beat extends a lease.
type Beat struct {
	Lease      string      `json:"lease"`
	Checkpoint *Checkpoint `json:"checkpoint,omitzero"`
}

// Checkpoint says that every row up to a filter value has landed, so that the next attempt can start there.
type Checkpoint struct {
	LastFilterValue string `json:"lastFilterValue"`
	// Outputs are the files since the last checkpoint. Left out, the one output is the instruction's OutputFileName.
	Outputs []Output `json:"outputs,omitzero"`
}

// Heartbeat answers an agent that extends its lease.
type Heartbeat struct {
	LeaseExpiresAt time.Time `json:"leaseExpiresAt"`
	// Cancelled means that the agent must stop, and that no report will be taken.
	Cancelled bool `json:"cancelled"`
}

// Landed is what a run wrote.
type Landed struct {
	Rows  *int64 `json:"rows,omitzero"`
	Bytes *int64 `json:"bytes,omitzero"`
	Files *int64 `json:"files,omitzero"`
	// Outputs are the files. Left out, the one output is the instruction's OutputFileName.
	Outputs []Output `json:"outputs,omitzero"`
}

// Completion reports a run whose data has landed.
type Completion struct {
	Lease string `json:"lease"`
	// LastFilterValue is the highest value that was read; empty keeps the watermark.
	LastFilterValue string `json:"lastFilterValue,omitzero"`
	Landed
	// Profile is set for a run of that kind, and nothing else is.
	Profile *Figures `json:"profile,omitzero"`
}

// RunCompletion is one of several Completions that are sent together.
type RunCompletion struct {
	ID string `json:"id"`
	Completion
}

// CompletionResult is what became of a RunCompletion.
type CompletionResult struct {
	ID string `json:"id"`
	// Status is the HTTP status that it would have got alone, and Problem is set with a refusal.
	Status  int      `json:"status"`
	Problem *Problem `json:"problem,omitzero"`
}

// CompletionResults are in the order of the runs that were sent.
type CompletionResults struct {
	Results []CompletionResult `json:"results"`
}

// Failure reports an attempt that did not land its data.
type Failure struct {
	Lease string `json:"lease"`
	Error string `json:"error"`
	// Retryable is true if left out.
	Retryable *bool `json:"retryable,omitzero"`
	// PointerExpired says that the source no longer has the changes after the change pointer.
	PointerExpired bool `json:"pointerExpired,omitzero"`
	// Interrupted says that the agent is stopping. The run is offered again at once, and the attempt does not count.
	Interrupted bool `json:"interrupted,omitzero"`
}

// Run is the record of a run.
type Run struct {
	ID            string    `json:"id"`
	Kind          RunKind   `json:"kind"`
	Trigger       Trigger   `json:"trigger"`
	Status        RunStatus `json:"status"`
	System        string    `json:"system"`
	Alias         string    `json:"alias"`
	ScheduledTime time.Time `json:"scheduledTime"`
	Backfill      string    `json:"backfill,omitzero"`
	CreatedAt     time.Time `json:"createdAt"`
	// AvailableAt is when a queued run may be claimed.
	AvailableAt time.Time `json:"availableAt,omitzero"`
	FinishedAt  time.Time `json:"finishedAt,omitzero"`
	// Holds is set while later slots wait for this run.
	Holds bool `json:"holds,omitzero"`
	// Note says why AME or an editor ended the run.
	Note string `json:"note,omitzero"`
	// The run read the rows above FromFilterValue, up to and with LastFilterValue.
	FromFilterValue string `json:"fromFilterValue,omitzero"`
	LastFilterValue string `json:"lastFilterValue,omitzero"`
	// ToFilterValue is set for a run that was asked to read a range again.
	ToFilterValue string `json:"toFilterValue,omitzero"`
	// Range is the period that the run reads, if its export reads by time.
	Range Range `json:"range,omitzero"`
	Landed
	// Profile is set once a run of that kind has succeeded.
	Profile  *Profile  `json:"profile,omitzero"`
	Attempts []Attempt `json:"attempts"`
	// Instruction is that of the last attempt, with its secrets in envelopes.
	Instruction *Instruction `json:"instruction,omitzero"`
}

// Attempt is one agent's try at a run.
type Attempt struct {
	Attempt        int       `json:"attempt"`
	Agent          string    `json:"agent"`
	Status         RunStatus `json:"status"`
	StartedAt      time.Time `json:"startedAt"`
	FinishedAt     time.Time `json:"finishedAt,omitzero"`
	OutputFileName string    `json:"outputFileName,omitzero"`
	Error          string    `json:"error,omitzero"`
}

// RunRequest asks for a run now, for a backfill of [From, To), for a full load, or for
// the rows above FromFilterValue up to and with ToFilterValue.
type RunRequest struct {
	// Kind is KindProfile, with no other field, to ask for a profile.
	Kind RunKind `json:"kind,omitzero"`

	From string `json:"from,omitzero"`
	To   string `json:"to,omitzero"`
	Full bool   `json:"full,omitzero"`

	FromFilterValue string `json:"fromFilterValue,omitzero"`
	ToFilterValue   string `json:"toFilterValue,omitzero"`
}

// Runs are the runs that one request queued or cancelled.
type Runs struct {
	// ID is that of the run, or of the whole backfill.
	ID       string  `json:"id"`
	Runs     []Run   `json:"runs"`
	Warnings []Fault `json:"warnings"`
	DryRun   bool    `json:"dryRun,omitzero"`
}

// Pause says whether a system or an export now hands out no runs.
type Pause struct {
	Paused   bool    `json:"paused"`
	Warnings []Fault `json:"warnings"`
}
