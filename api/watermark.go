package api

import "time"

// Watermark is how far an export has read.
type Watermark struct {
	LastFilterValue string    `json:"lastFilterValue"`
	LastExecution   time.Time `json:"lastExecution"`
	StateVersion    int64     `json:"stateVersion"`
}

// DefinitionState is the read-only part of a served definition.
type DefinitionState struct {
	LastExecution      time.Time `json:"lastExecution"`
	StateVersion       int64     `json:"stateVersion"`
	Timezone           string    `json:"timezone"`
	ConnectionRevision int64     `json:"connectionRevision"`
	// ReadFrom is set if the next run must start at this value, and not above the watermark.
	ReadFrom string `json:"readFrom,omitzero"`
	Paused   bool   `json:"paused,omitzero"`
	// Held says why the export does not run until someone has looked at it.
	Held string `json:"held,omitzero"`
	Resolution
}

// WatermarkAdvance is an agent's report of how far it has read.
type WatermarkAdvance struct {
	LastFilterValue string `json:"lastFilterValue,omitzero"`
	LastExecution   string `json:"lastExecution,omitzero"`
	StateVersion    *int64 `json:"stateVersion,omitzero"`
	// Landed goes into the run that a LastExecution records.
	Landed
	// PointerExpired, alone, has the next run read everything.
	PointerExpired bool `json:"pointerExpired,omitzero"`
	// ScheduledTime and Error record a failed run, and move nothing.
	ScheduledTime string `json:"scheduledTime,omitzero"`
	Error         string `json:"error,omitzero"`
}

// WatermarkOverride is an editor's move of a watermark, in either direction.
type WatermarkOverride struct {
	LastFilterValue string `json:"lastFilterValue,omitzero"`
	LastExecution   string `json:"lastExecution,omitzero"`
	StateVersion    *int64 `json:"stateVersion,omitzero"`
	Reason          string `json:"reason"`
}

// WatermarkMove is one entry of a watermark's history: the state after it.
type WatermarkMove struct {
	Watermark
	Previous Watermark `json:"previous"`
	Reason   string    `json:"reason,omitzero"`
	Action   string    `json:"action,omitzero"`
	Actor    string    `json:"actor,omitzero"`
	At       time.Time `json:"at,omitzero"`
}
