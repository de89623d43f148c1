package api

import "time"

// EventType is what an Event tells of.
type EventType string

// The types of event.
const (
	RunSucceeded    EventType = "run.succeeded"
	RunFailed       EventType = "run.failed"
	ExportMissed    EventType = "export.missed"
	ExportHeld      EventType = "export.held"
	ExportStalled   EventType = "export.stalled"
	ExportGap       EventType = "export.gap"
	ExportRecovered EventType = "export.recovered"
	SchemaChanged   EventType = "schema.changed"
	AgentSilent     EventType = "agent.silent"
	GroupCompleted  EventType = "group.completed"
	GroupFailed     EventType = "group.failed"

	// NotifierTest goes only to the notifier that is tested, and is never in the feed.
	NotifierTest EventType = "notifier.test"
)

// EventTypes lists those that the feed has.
var EventTypes = []EventType{
	RunSucceeded, RunFailed, ExportMissed, ExportHeld, ExportStalled, ExportGap, ExportRecovered,
	SchemaChanged, AgentSilent, GroupCompleted, GroupFailed,
}

// CursorNow stands for the end of the feed.
const CursorNow = "now"

// Event is a CloudEvent, with System, Alias and Cursor as extensions.
type Event struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            EventType `json:"type"`
	Subject         string    `json:"subject,omitzero"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	System          string    `json:"system,omitzero"`
	Alias           string    `json:"alias,omitzero"`
	// Cursor is where a reader goes on from once it has dealt with this event.
	Cursor string    `json:"cursor,omitzero"`
	Data   EventData `json:"data"`
}

// EventData has the fields of every type of event. docs/events.md says which each has.
type EventData struct {
	// Run is the run's id.
	Run           string    `json:"run,omitzero"`
	Trigger       Trigger   `json:"trigger,omitzero"`
	ScheduledTime time.Time `json:"scheduledTime,omitzero"`

	Rows    *int64    `json:"rows,omitzero"`
	Outputs []Output  `json:"outputs,omitzero"`
	Format  string    `json:"format,omitzero"`
	Range   ReadRange `json:"range,omitzero"`
	Schema  *Schema   `json:"schema,omitzero"`
	Load    *Load     `json:"load,omitzero"`
	// LatestBy is set if the outputs are of several attempts, and these columns tell a row that a later one has again.
	// Of the rows with one value in them, only those of the last attempt count.
	LatestBy []string `json:"latestBy,omitempty"`

	// Message says in words what has happened. For a failed run it is the last attempt's error.
	Message  string    `json:"message,omitzero"`
	Attempts int       `json:"attempts,omitzero"`
	Gaps     []Gap     `json:"gaps,omitempty"`
	Changes  []string  `json:"changes,omitempty"`
	Agent    string    `json:"agent,omitzero"`
	LastSeen time.Time `json:"lastSeen,omitzero"`

	// Groups are those of the export that the event is about.
	Groups []string `json:"groups,omitempty"`
	// Group is the one that the event is about, and Failed its members that have failed, each as System/alias.
	Group  string   `json:"group,omitzero"`
	Failed []string `json:"failed,omitempty"`
}

// ReadRange is what a run has read: a period, the rows above one filter value up to and with another, or both.
type ReadRange struct {
	From            time.Time `json:"from,omitzero"`
	To              time.Time `json:"to,omitzero"`
	FromFilterValue string    `json:"fromFilterValue,omitzero"`
	ToFilterValue   string    `json:"toFilterValue,omitzero"`
}

// Events are a page of the feed, oldest first.
type Events struct {
	Items []Event `json:"items"`
	// Next is the cursor to read on from. There always is one.
	Next string `json:"next"`
}
