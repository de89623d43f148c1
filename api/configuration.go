package api

import (
	"encoding/json"
	"time"
)

// Outcome is what a write did to a document.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	Deleted   Outcome = "deleted"
)

// SaveResult answers the POST of a document.
type SaveResult struct {
	Result   Outcome `json:"result"`
	Revision int64   `json:"revision"`
	Warnings []Fault `json:"warnings"`
	// Encrypted lists the pointers whose values were taken as plaintext.
	Encrypted []string `json:"encrypted"`
	Changes   []Change `json:"changes,omitzero"`
	DryRun    bool     `json:"dryRun,omitzero"`
	// Watermark is keep or reset, where the save had to choose.
	Watermark string `json:"watermark,omitzero"`

	// Exports is set for a catalog or a selection.
	Exports *Expansion `json:"exports,omitzero"`

	// Preview is set by the dry run of a definition.
	*Preview

	Operator       string `json:"operator,omitzero"`
	OperatorSource string `json:"operatorSource,omitzero"`
}

// Change is one field that a save altered. A secret shows no values.
type Change struct {
	Pointer string          `json:"pointer"`
	From    json.RawMessage `json:"from,omitzero"`
	To      json.RawMessage `json:"to,omitzero"`
	Note    string          `json:"note,omitzero"`
}

// Revision is one saved version of a document, with its secrets masked.
type Revision struct {
	Revision int64           `json:"revision"`
	At       time.Time       `json:"at"`
	Actor    string          `json:"actor"`
	Action   Outcome         `json:"action"`
	Changes  []Change        `json:"changes"`
	Document json.RawMessage `json:"document,omitzero"`
	// Purged is set once an admin has blanked the document.
	Purged bool `json:"purged,omitzero"`
}

// System is a source that a connection and exports belong to.
type System struct {
	System      string         `json:"system"`
	Description string         `json:"description"`
	Type        ConnectionType `json:"type,omitzero"`
	Operator    string         `json:"operator,omitzero"`
	Exports     int64          `json:"exports"`
	Paused      bool           `json:"paused,omitzero"`
	// Environment is the one that the system was last applied with.
	Environment string `json:"env,omitzero"`
}
