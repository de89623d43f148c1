package api

// Strategy is how a loader writes a delivery to its target.
type Strategy string

// The strategies.
const (
	// LoadReplace makes the delivery all that the target has.
	LoadReplace Strategy = "replace"
	LoadAppend  Strategy = "append"
	// LoadMerge replaces the target's rows that have a key of the delivery.
	LoadMerge Strategy = "merge"
	// LoadDeleteInsert replaces those that have a value of the delivery in the window column, or a key of it.
	LoadDeleteInsert Strategy = "deleteInsert"
)

// What a loader does with a row that the source's change log says is deleted.
const (
	DeletesPhysical = "physical"
	DeletesLogical  = "logical"
)

// Load is the target's side of an export. AME only carries it.
type Load struct {
	Strategy         Strategy `json:"strategy,omitzero"`
	Key              []string `json:"key,omitempty"`
	Deletes          string   `json:"deletes,omitzero"`
	Window           string   `json:"window,omitzero"`
	PartitionColumns []string `json:"partitionColumns,omitempty"`
}

// RefreshType is a shorthand for how an export reads and loads.
type RefreshType string

// The refresh types.
const (
	RefreshFull      RefreshType = "full"
	RefreshKey       RefreshType = "key"
	RefreshTimestamp RefreshType = "timestamp"
	RefreshSequence  RefreshType = "sequence"
	RefreshNone      RefreshType = "none"
	RefreshCustom    RefreshType = "custom"
)

// Output is a file that a run has landed.
type Output struct {
	Name   string `json:"name"`
	Rows   *int64 `json:"rows,omitzero"`
	Bytes  *int64 `json:"bytes,omitzero"`
	SHA256 string `json:"sha256,omitzero"`
	// Attempt is set by AME if a delivery has the files of several. It counts from 1.
	Attempt int64 `json:"attempt,omitzero"`
}

// Schema is the columns that an export's target needs.
type Schema struct {
	// Version rises by one whenever the columns change.
	Version int64          `json:"version"`
	Columns []TargetColumn `json:"columns"`
}

// TargetColumn is a column of a Schema.
type TargetColumn struct {
	Name string `json:"name"`
	// Type is in the source's words. It is "" for an expression.
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	// Source is the field of the landed rows that fills the column. It is "" if none does any more.
	Source string `json:"source,omitzero"`
}
