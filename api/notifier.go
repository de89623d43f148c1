package api

import (
	"encoding/json"
	"time"
)

// NotifierType is the kind of receiver that a notifier posts to.
type NotifierType string

// The types of notifier.
const (
	Webhook NotifierType = "webhook"
	Slack   NotifierType = "slack"
	Teams   NotifierType = "teams"
)

// Notifier posts events to a receiver. AME serves URL, Secret and the values of Headers in envelopes.
type Notifier struct {
	Name    string            `json:"name,omitzero"`
	Type    NotifierType      `json:"type"`
	URL     string            `json:"url"`
	Secret  string            `json:"secret,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body, if set, is posted in place of the event. A JSON string stands for its text.
	Body json.RawMessage `json:"body,omitzero"`

	// Each of these lets everything through while it is empty.
	Events  []EventType `json:"events,omitempty"`
	Systems []string    `json:"systems,omitempty"`
	Groups  []string    `json:"groups,omitempty"`

	State *NotifierState `json:"state,omitzero"`
}

// NotifierState is the read-only part of a served notifier.
type NotifierState struct {
	LastDeliveredAt time.Time `json:"lastDeliveredAt,omitzero"`
	// LastError stays until a later delivery succeeds.
	LastError   string    `json:"lastError,omitzero"`
	LastErrorAt time.Time `json:"lastErrorAt,omitzero"`
	// Failures counts the attempts that have failed in a row, and RetryAt is when the next is made.
	Failures int       `json:"failures"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
	// Rejected counts the events that the receiver has refused, which are offered again each hour.
	Rejected int `json:"rejected"`
}

// SavedNotifier answers the POST of a notifier.
type SavedNotifier struct {
	SaveResult
	// Secret is the signing secret, if AME has made it. It is shown only here.
	Secret string `json:"secret,omitzero"`
}

// NotifierTrial says what became of a test message.
type NotifierTrial struct {
	Delivered bool `json:"delivered"`
	// Status is the receiver's HTTP status, if it answered.
	Status int    `json:"status,omitzero"`
	Error  string `json:"error,omitzero"`
}
