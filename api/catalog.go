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
	// Columns are in the table's own order, by which AME tells that one has been renamed.
	Columns []Column `json:"columns"`
	// Partial is set if the table has more columns, which the agent may not read. AME then never selects *.
	Partial bool `json:"partial,omitzero"`
	// Parent is the table that gives this one's rows too, as that of a partition does.
	Parent TableName `json:"parent,omitzero"`
	// DependsOn are the tables and views that a view reads.
	DependsOn []TableName `json:"dependsOn,omitempty"`
}

// TableName names a Table.
type TableName struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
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
	// QuotedColumns are those that the definition names bare, and that only the catalog shows to be no expressions.
	QuotedColumns []string `json:"quotedColumns,omitempty"`
	// TargetPolicy has those of extend and clone that the selection's schemaPolicy names.
	TargetPolicy []string `json:"targetPolicy,omitempty"`
}

// Expansion counts what a catalog or a selection did to the exports.
type Expansion struct {
	Created int `json:"created"`
	Updated int `json:"updated"`
	Deleted int `json:"deleted"`
	Held    int `json:"held"`
}

// Resolved answers decisions on drifts.
type Resolved struct {
	Expansion
	Warnings []Fault `json:"warnings,omitempty"`
}

// DriftKind is a sort of change to a source's schema.
type DriftKind string

// The kinds of drift.
const (
	TableAdded    DriftKind = "tableAdded"
	TableRemoved  DriftKind = "tableRemoved"
	ColumnAdded   DriftKind = "columnAdded"
	ColumnRemoved DriftKind = "columnRemoved"
	TypeChanged   DriftKind = "typeChanged"
	ViewOverMasks DriftKind = "viewOverMasks"
	// MaskLost is only ever one that a release before 0.5.0 has left open.
	MaskLost DriftKind = "maskLost"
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
	// Suspects are the table's columns that this drift is about, and that may be protected ones under a new name.
	Suspects []string `json:"suspects,omitempty"`
}

// The actions of a DriftDecision.
const (
	ActionAccept = "accept"
	ActionMap    = "map"
	// ActionMask keeps masked what may be a protected column under a new name.
	ActionMask = "mask"
)

// DriftDecision accepts a drift, masks what it is about, or with To maps what is missing to its new name.
type DriftDecision struct {
	// ID is set only among DriftDecisions.
	ID     string `json:"id,omitzero"`
	Action string `json:"action,omitzero"`
	To     string `json:"to,omitzero"`
}

// DriftDecisions are taken together, all or none.
type DriftDecisions struct {
	Decisions []DriftDecision `json:"decisions"`
}

// Decision is a DriftDecision as the selection keeps it. It has one of To, Accept and Mask.
type Decision struct {
	Table  string `json:"table"`
	Column string `json:"column,omitzero"`
	// To is the new name of the column, or with none of the table.
	To     string    `json:"to,omitzero"`
	Accept DriftKind `json:"accept,omitzero"`
	Mask   *Mask     `json:"mask,omitzero"`
	// Columns are those that a view had when it was reviewed, and Protected those that it was reviewed for.
	Columns   []string `json:"columns,omitempty"`
	Protected []string `json:"protected,omitempty"`
}
