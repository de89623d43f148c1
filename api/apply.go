package api

import (
	"encoding/json"
)

// Bundle is many documents to apply in one transaction.
type Bundle struct {
	Systems map[string]*BundledSystem `json:"systems"`
	// Prune deletes the exports of these systems that the bundle does not have.
	Prune bool `json:"prune,omitzero"`
	// Paused has new exports start paused.
	Paused bool `json:"paused,omitzero"`
	// Watermark is keep or reset, for exports whose watermark changes its meaning.
	Watermark string `json:"watermark,omitzero"`
	// Unmask names protected columns that the bundle's exports may land in clear.
	Unmask []string `json:"unmask,omitzero"`
	// Environment names the overlays that were merged. A system that was applied
	// with one refuses another, or none, unless SwitchEnvironment is set.
	Environment       string `json:"env,omitzero"`
	SwitchEnvironment bool   `json:"switchEnv,omitzero"`
	// Plan, if set, is the ID that the plan must still have.
	Plan string `json:"plan,omitzero"`
}

// BundledSystem is the documents of one system. One that is left out stays as it is.
type BundledSystem struct {
	System      json.RawMessage            `json:"system,omitzero"`
	Connection  json.RawMessage            `json:"connection,omitzero"`
	Selection   json.RawMessage            `json:"selection,omitzero"`
	Definitions map[string]json.RawMessage `json:"definitions,omitzero"`
}

// DocumentKind is one of the kinds of document that a system has.
type DocumentKind string

// The kinds of document.
const (
	SystemDocument     DocumentKind = "system"
	ConnectionDocument DocumentKind = "connection"
	SelectionDocument  DocumentKind = "selection"
	DefinitionDocument DocumentKind = "definition"
)

// Plan is what applying a bundle does, or would do.
type Plan struct {
	// ID is the same for as long as the same bundle would do the same.
	ID        string  `json:"id"`
	DryRun    bool    `json:"dryRun,omitzero"`
	Steps     []Step  `json:"steps"`
	Unchanged int     `json:"unchanged"`
	Warnings  []Fault `json:"warnings"`
}

// Step is the change to one document.
type Step struct {
	Kind     DocumentKind `json:"kind"`
	System   string       `json:"system"`
	Alias    string       `json:"alias,omitzero"`
	Result   Outcome      `json:"result"`
	Revision int64        `json:"revision"`
	Changes  []Change     `json:"changes,omitzero"`
	// Watermark is seeded, kept, keep, reset, deleted or undecided; Position is
	// the watermark that this concerns.
	Watermark string `json:"watermark,omitzero"`
	Position  string `json:"position,omitzero"`
}

// Rollback restores a revision as a new one.
type Rollback struct {
	Revision int64 `json:"revision"`
	// Secrets gives, by pointer, those that cannot be kept from the present document.
	Secrets map[string]string `json:"secrets,omitzero"`
}

// Purge blanks a revision.
type Purge struct {
	Revision int64 `json:"revision"`
}

// WatermarkLoad sets many watermarks in one transaction.
type WatermarkLoad struct {
	Reason     string            `json:"reason"`
	Watermarks []LoadedWatermark `json:"watermarks"`
}

// LoadedWatermark is the state of one export in a WatermarkLoad.
type LoadedWatermark struct {
	SourceSystem    string `json:"sourceSystem"`
	Alias           string `json:"alias"`
	LastFilterValue string `json:"lastFilterValue,omitzero"`
	LastExecution   string `json:"lastExecution,omitzero"`
}

// Count answers a request that dealt with many things.
type Count struct {
	Count int `json:"count"`
}

// RefreshToken is an agent's report that its provider has issued a new one.
type RefreshToken struct {
	RefreshToken string `json:"refresh_token"`
}

// Key is the use of one encryption key.
type Key struct {
	ID string `json:"id"`
	// Role is seals, opens, or missing from AME_KEYS.
	Role string `json:"role"`
	// Secrets counts the stored envelopes under it.
	Secrets int64 `json:"secrets"`
	// Of the running replicas, Sealing seal with it and Lacking do not have it.
	Sealing   int  `json:"sealing"`
	Lacking   int  `json:"lacking"`
	Removable bool `json:"removable"`
}
