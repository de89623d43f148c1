package api

// Mask hides a column's values before they land.
type Mask struct {
	Column    string `json:"column"`
	Algorithm string `json:"algorithm"`
	// Keyed is true for a hash under the connection's MaskKey. AME serves it with
	// every hash, and takes one that leaves it out as keyed.
	Keyed *bool  `json:"keyed,omitzero"`
	Param string `json:"param,omitzero"`
	// IfPresent is true if the column may be missing. Left out, that holds only
	// for a selection's defaults and wildcards.
	IfPresent *bool `json:"ifPresent,omitzero"`
}

// IsKeyed reports whether a mask that AME has served needs the connection's MaskKey.
func (m Mask) IsKeyed() bool { return m.Keyed != nil && *m.Keyed }

// IsOptional reports whether a mask says that its column may be missing.
func (m Mask) IsOptional() bool { return m.IfPresent != nil && *m.IfPresent }

// ProtectedColumn is a column of the source that no export may land in clear.
type ProtectedColumn struct {
	// Name is the one to give in unmask: Table, a dot, and Column.
	Name string `json:"name"`
	// Table is schema.table. For a source that has no tables, it is the export that first masked the field.
	Table string `json:"table"`
	Mask
	// MayBe names the protected column that this one may be under a new name.
	MayBe string `json:"mayBe,omitzero"`
	// Gone is set once it is known what became of a column that the source no longer has.
	Gone bool `json:"gone,omitzero"`
	// Declared is set while a posted definition or the selection has a mask for it.
	Declared bool           `json:"declared"`
	Exports  []ColumnReader `json:"exports"`
}

// ColumnReader is an export that reads a protected column.
type ColumnReader struct {
	Alias   string  `json:"alias"`
	Landing Landing `json:"landing"`
}

// Landing is what becomes of a protected column in one export.
type Landing string

// The ways of landing.
const (
	LandsMasked Landing = "masked"
	// LandsClear is for an export that an editor has saved with unmask.
	LandsClear Landing = "clear"
	// LandsNot is for an export that is held, since it would expose the column.
	LandsNot Landing = "held"
)

// Protection keeps a column of some tables protected while no other document masks it.
type Protection struct {
	Mask
	Tables []string `json:"tables,omitzero"`
	// Export and Places stand for Tables in a source that has none.
	Export string  `json:"export,omitzero"`
	Places []Place `json:"places,omitzero"`
	MayBe  string  `json:"mayBe,omitzero"`
	// ReadThrough are views and child tables through which an export would have the column, for a server with no catalog yet.
	ReadThrough []string `json:"readThrough,omitzero"`
}

// Place is where an export that reads no database finds its records.
type Place struct {
	// Path is an API's route or a directory, and Files the name or the pattern of the files.
	Path  string `json:"path,omitzero"`
	Files string `json:"files,omitzero"`
}

// Masks are a system's protected columns.
type Masks struct {
	Items []ProtectedColumn `json:"items"`
	// Undeclared has what no definition or selection says of them, as the system's own document takes them.
	Undeclared []Protection `json:"undeclared"`
}

// Unmasked answers a request to end the protection of some columns.
type Unmasked struct {
	// Columns are those that are no longer protected.
	Columns  []string `json:"columns"`
	Warnings []Fault  `json:"warnings"`
}
