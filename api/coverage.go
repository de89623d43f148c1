package api

import "time"

// Range is the time from From up to, but not with, To.
type Range struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Empty reports whether the range has no time in it.
func (r Range) Empty() bool { return !r.From.Before(r.To) }

// Coverage is what an export has read of its source's time, and what it has not.
type Coverage struct {
	Ranges []Range `json:"ranges"`
	Gaps   []Gap   `json:"gaps"`
	// Filling are the periods that runs with the trigger fill are yet to read.
	Filling []Range `json:"filling"`
}

// Gap is a period that no run has read, and that AME cannot read by itself.
type Gap struct {
	ID string `json:"id"`
	Range
	Cause string `json:"cause"`
}

// Dismissal says why a gap may stay unread.
type Dismissal struct {
	Reason string `json:"reason"`
}

// File is one version of a file at the source.
type File struct {
	Path       string    `json:"path"`
	Size       int64     `json:"size"`
	ModifiedAt time.Time `json:"modifiedAt"`
}

// Files are those that a run has found or, in the answer, those of them that it must deliver.
type Files struct {
	Lease string `json:"lease,omitzero"`
	Files []File `json:"files"`
}
