package api

import "time"

// Blackout is a time of the week at which no run starts. One whose To is not after its From ends on the next day.
type Blackout struct {
	// Days are those on which it starts; none means all.
	Days []string `json:"days,omitempty"`
	From string   `json:"from,omitzero"`
	To   string   `json:"to,omitzero"`
}

// Expectation is what an export delivers while its source is well.
type Expectation struct {
	MinRows       int64  `json:"minRows,omitzero"`
	NewRowsWithin string `json:"newRowsWithin,omitzero"`
}

// Group is some exports that complete together.
type Group struct {
	Name string `json:"name"`
	// CompletedAt is when it last completed.
	CompletedAt time.Time `json:"completedAt,omitzero"`
	// Failed is set while it waits for a member whose run has failed.
	Failed  bool          `json:"failed"`
	Members []GroupMember `json:"members"`
	// WaitingFor are the members that must still deliver, each as System/alias.
	WaitingFor []string `json:"waitingFor"`
}

// GroupMember is an export of a Group.
type GroupMember struct {
	System string `json:"system"`
	Alias  string `json:"alias"`
	State  Health `json:"state"`
	// Awaited is set if the group does not complete without it.
	Awaited bool `json:"awaited"`
	// Delivered and Failed tell of its runs since the group last completed.
	Delivered bool `json:"delivered"`
	Failed    bool `json:"failed"`
}
