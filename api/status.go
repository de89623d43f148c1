package api

import "time"

// Health is where an export stands now.
type Health string

// The states of health.
const (
	HealthOnTime      Health = "onTime"
	HealthLate        Health = "late"
	HealthMissed      Health = "missed"
	HealthFailed      Health = "failed"
	HealthGap         Health = "gap"
	HealthRetrying    Health = "retrying"
	HealthStalled     Health = "stalled"
	HealthPaused      Health = "paused"
	HealthHeld        Health = "held"
	HealthUnscheduled Health = "unscheduled"
)

// Healths lists the states of health, the worst first.
var Healths = []Health{HealthMissed, HealthFailed, HealthHeld, HealthGap, HealthStalled, HealthRetrying, HealthLate, HealthPaused, HealthOnTime, HealthUnscheduled}

// Status compares what should have run with what did.
type Status struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Totals counts the exports in each state, on all pages.
	Totals  map[Health]int64 `json:"totals"`
	Exports []ExportStatus   `json:"exports"`
	Next    string           `json:"next,omitzero"`
	Agents  []Agent          `json:"agents"`
}

// ExportStatus is one export's present state, and its slots in the period.
type ExportStatus struct {
	System string `json:"system"`
	Alias  string `json:"alias"`
	State  Health `json:"state"`
	// Reason says what is wrong with the export, why it waits, and what would release it.
	Reason string `json:"reason,omitzero"`
	// Gaps are the periods that no run has read.
	Gaps []Gap `json:"gaps,omitzero"`
	// Faults are those that would keep the stored definition from being saved today.
	Faults []Fault `json:"faults,omitzero"`
	// WaitingFor lists what the export needs and no agent has said it supports.
	WaitingFor    []string  `json:"waitingFor,omitzero"`
	LastExecution time.Time `json:"lastExecution,omitzero"`
	// NextSlot is the oldest slot that has not started.
	NextSlot time.Time `json:"nextSlot,omitzero"`
	Tally
}

// Tally sorts the expected slots by what became of them.
type Tally struct {
	Expected  int64 `json:"expected"`
	OnTime    int64 `json:"onTime"`
	Late      int64 `json:"late"`
	Missed    int64 `json:"missed"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
	// Pending slots are under way, paused, or not yet overdue.
	Pending int64 `json:"pending"`
}

// Agent is an agent that has asked for work.
type Agent struct {
	System   string    `json:"system"`
	Name     string    `json:"name"`
	LastSeen time.Time `json:"lastSeen"`
	Supports []string  `json:"supports"`
}
