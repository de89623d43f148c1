package api

import "encoding/json"

// Operator is the contract of one kind of source.
type Operator struct {
	ID      string         `json:"id"`
	Title   string         `json:"title"`
	Type    ConnectionType `json:"type"`
	Summary string         `json:"summary"`

	ConnectionFields []Field       `json:"connectionFields"`
	Requirements     []Requirement `json:"requirements"`
	DefinitionFields []Field       `json:"definitionFields"`
	Cycles           []string      `json:"cycles"`
	Formats          []string      `json:"formats"`
	StopAtRowCounts  string        `json:"stopAtRowCounts"`
	Presets          []Preset      `json:"presets"`

	ConnectionSchema json.RawMessage `json:"connectionSchema"`
	DefinitionSchema json.RawMessage `json:"definitionSchema"`
}

// Field is one field, header, property or filter condition.
type Field struct {
	Pointer string `json:"pointer"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	// Use is required, read or ignored.
	Use     string   `json:"use"`
	Secret  bool     `json:"secret"`
	Default string   `json:"default,omitzero"`
	Choices []string `json:"choices,omitzero"`
	Help    string   `json:"help"`
}

// Requirement names fields that are required only in some cases.
type Requirement struct {
	When     string   `json:"when"`
	Pointers []string `json:"pointers"`
}

// Preset is a connection with all that is the same for everyone filled in.
type Preset struct {
	ID          string          `json:"id"`
	Title       string          `json:"title"`
	Connection  json.RawMessage `json:"connection"`
	StillNeeded []Need          `json:"stillNeeded"`
}

// Need is a value that a preset leaves to the user.
type Need struct {
	Pointer string `json:"pointer"`
	Secret  bool   `json:"secret"`
	Note    string `json:"note"`
}
