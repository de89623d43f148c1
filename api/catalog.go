package api

// Catalog is the tables and views of a source, as an agent reports them.
type Catalog struct {
	Tables []Table `json:"tables"`
}

// The kinds of Table.
const (
	TableKind = "table"
	ViewKind  = "view"
)

// Table is a table or a view. Its names are spelled exactly as the source has them.
type Table struct {
	Schema         string   `json:"schema"`
	Name           string   `json:"name"`
	Kind           string   `json:"kind,omitzero"`
	PrimaryKey     []string `json:"primaryKey"`
	ChangeTracking bool     `json:"changeTracking"`
	CDC            bool     `json:"cdc"`
	Columns        []Column `json:"columns"`
}

// Column has the source's own name for its type.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
}

// SyncMode is how an export finds the rows to read.
type SyncMode string

// The sync modes. SyncAuto resolves to one of the others.
const (
	SyncFull        SyncMode = "full"
	SyncIncremental SyncMode = "incremental"
	SyncCT          SyncMode = "ct"
	SyncCDC         SyncMode = "cdc"
	SyncAuto        SyncMode = "auto"
)

// FollowsChanges reports whether the watermark is a pointer into the source's own change log.
func (m SyncMode) FollowsChanges() bool { return m == SyncCT || m == SyncCDC }

// Resolution is what the catalog has decided for an export.
type Resolution struct {
	// Selected is set while the system's selection keeps the definition.
	Selected   bool     `json:"selected,omitzero"`
	SyncMode   SyncMode `json:"syncMode,omitzero"`
	SyncReason string   `json:"syncReason,omitzero"`
	PrimaryKey []string `json:"primaryKey,omitempty"`
	// FilterType is what the filter's column holds, where the definition does not say.
	FilterType string `json:"filterType,omitzero"`
	// BinaryFilter is set if that column holds bytes, as a rowversion does.
	BinaryFilter bool `json:"binaryFilter,omitzero"`
	// OffsetColumns are those that a time value is compared with, and that need it to have its UTC offset.
	OffsetColumns []string `json:"offsetColumns,omitempty"`
}

// Mask hides a column's values before they land.
type Mask struct {
	Column    string `json:"column"`
	Algorithm string `json:"algorithm"`
	Param     string `json:"param,omitzero"`
}

// Expansion counts what a catalog or a selection did to the exports.
type Expansion struct {
	Created int `json:"created"`
	Updated int `json:"updated"`
	Deleted int `json:"deleted"`
	Held    int `json:"held"`
}

// DriftKind is a sort of change to a source's schema.
type DriftKind string

// The kinds of drift.
const (
	TableAdded    DriftKind = "tableAdded"
	TableRemoved  DriftKind = "tableRemoved"
	ColumnAdded   DriftKind = "columnAdded"
	ColumnRemoved DriftKind = "columnRemoved"
	MaskLost      DriftKind = "maskLost"
	TypeChanged   DriftKind = "typeChanged"
)

// Drift is a change that holds an export until someone has reviewed it.
type Drift struct {
	ID      string    `json:"id"`
	Kind    DriftKind `json:"kind"`
	Alias   string    `json:"alias"`
	Table   string    `json:"table"`
	Column  string    `json:"column,omitzero"`
	Message string    `json:"message"`
	// Candidates are new names that may be the missing table's or column's.
	Candidates []string `json:"candidates,omitempty"`
}

// DriftDecision accepts a drift, or with To maps what is missing to its new name.
type DriftDecision struct {
	Action string `json:"action,omitzero"`
	To     string `json:"to,omitzero"`
}
