// Package protection knows which columns of a source are masked, and decides whether an
// export would expose one. A mask protects a column and not one export, so the Registry
// outlives the documents that filled it. It does no I/O.
package protection

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/mask"
)

// Name is that of a table. For a source that has none, Table is the alias of the export that first masked a field.
type Name struct {
	Schema string `json:"schema,omitzero"`
	Table  string `json:"table"`
}

// NameOf reads schema.table.
func NameOf(full string) Name {
	schema, table, _ := strings.Cut(full, ".")
	return Name{Schema: schema, Table: table}
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// key is the same for every letter case, so tables that differ only in that share their protections.
func (n Name) key() string { return strings.ToLower(n.String()) }

// Column is a protected column. It is stored as JSON, so the names of its fields are a stored format.
type Column struct {
	Table Name   `json:"-"`
	Name  string `json:"name"`

	Algorithm string `json:"algorithm"`
	Keyed     bool   `json:"keyed,omitzero"`
	Param     string `json:"param,omitzero"`

	// BySelection is set while the selection has a mask for it. Otherwise By is
	// the key of the export whose mask this is, if it came from one.
	BySelection bool   `json:"bySelection,omitzero"`
	By          string `json:"by,omitzero"`

	// MayBe is set for a column that nobody has masked, to the full name of the protected one
	// that it may be under a new name. Several is set if it may be others as well.
	MayBe   string `json:"mayBe,omitzero"`
	Several bool   `json:"several,omitzero"`
	// WithTable is set if it is its whole table that may have been renamed.
	WithTable bool `json:"withTable,omitzero"`
	// Gone is set once it is known what became of a column that the source no longer has.
	Gone bool `json:"gone,omitzero"`
}

// ColumnOf gives the column of a table that a mask names.
func ColumnOf(table Name, m api.Mask) Column {
	return Column{Table: table, Name: m.Column, Algorithm: m.Algorithm, Keyed: m.IsKeyed(), Param: m.Param}
}

// FullName is the name that an editor gives in unmask.
func (c Column) FullName() string { return c.Table.String() + "." + c.Name }

// Key is the same for every letter case of the full name.
func (c Column) Key() string { return strings.ToLower(c.FullName()) }

// IsSuspect reports whether the column is protected only because it may be another one renamed.
func (c Column) IsSuspect() bool { return c.MayBe != "" }

// Mask gives the mask for the column.
func (c Column) Mask() api.Mask {
	m := api.Mask{Column: c.Name, Algorithm: c.Algorithm, Param: c.Param}
	if c.Algorithm == mask.Hash {
		m.Keyed = new(c.Keyed)
	}
	return m
}

// table is what a Registry knows of one table. Its slices are shared between registries, and never changed.
type table struct {
	Name
	Columns []Column `json:"columns,omitempty"`
	Relation
	// Places are set in a source that has no tables.
	Places []api.Place `json:"places,omitempty"`
}

// Registry is one system's protected columns. The zero value has none. One that
// is shared must not be changed: change a Draft of it.
type Registry struct {
	tables map[string]table
	// clear has, by the key of an alias, the keys of the columns that this export may land in clear.
	clear map[string][]string
	// awaited are the selection's masks for many tables, while no catalog says which those are.
	awaited []Wildcard

	// keysByBareName finds the tables of a query that leaves their schema out.
	keysByBareName map[string][]string
	children       map[string][]Name
	placed         []placedTable

	// changes is nil until a draft is changed.
	changes *changes
}

// changes is what has happened to a draft.
type changes struct {
	// verdicts counts those after which an export may be judged otherwise.
	verdicts int
	// tables has the keys of the tables that they concern, unless they concern all.
	tables map[string]bool
	all    bool
}

// Wildcard is a mask for each table whose full name starts with Prefix, if that has the column.
type Wildcard struct {
	Prefix string `json:"prefix"`
	Column string `json:"column"`
}

// Draft gives a registry to change. It shares r's memory until then.
func (r *Registry) Draft() *Registry {
	draft := *r
	draft.changes = nil
	return &draft
}

// Changed reports whether a draft differs from the registry that it was made of.
func (r *Registry) Changed() bool { return r.changes != nil }

// Version grows with each change after which an export may be judged otherwise.
func (r *Registry) Version() int {
	if r.changes == nil {
		return 0
	}
	return r.changes.verdicts
}

// edit must come before each change.
func (r *Registry) edit() {
	if r.changes != nil {
		return
	}
	r.changes = &changes{tables: map[string]bool{}}
	r.tables = cloned(r.tables)
	r.clear = cloned(r.clear)
	r.keysByBareName = clipped(r.keysByBareName)
	r.children = clipped(r.children)
	r.placed = slices.Clip(r.placed)
}

func cloned[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}

// clipped copies a map so that appending to its lists leaves the originals alone.
func clipped[V any](m map[string][]V) map[string][]V {
	copied := make(map[string][]V, len(m))
	for key, list := range m {
		copied[key] = slices.Clip(list)
	}
	return copied
}

func (r *Registry) putTable(t table) {
	r.edit()
	key := t.key()
	if _, known := r.tables[key]; !known {
		bare := strings.ToLower(t.Table)
		r.keysByBareName[bare] = append(r.keysByBareName[bare], key)
	}
	r.tables[key] = t
}

// rejudge notes that the exports which read a table may now be judged otherwise.
func (r *Registry) rejudge(name Name) {
	r.edit()
	r.changes.verdicts++
	r.changes.tables[name.key()] = true
}

func (r *Registry) tableNamed(name Name) table {
	t, known := r.tables[name.key()]
	if !known {
		t.Name = name
	}
	return t
}

// guardsSchema reports whether a table in a schema has a protected column.
func (r *Registry) guardsSchema(schema string) bool {
	for _, t := range r.tables {
		if len(t.Columns) > 0 && strings.EqualFold(t.Schema, schema) {
			return true
		}
	}
	return false
}

// Own gives the protected columns of a table itself.
func (r *Registry) Own(name Name) []Column { return r.tables[name.key()].Columns }

// Find gives one of those by its name, in any letter case.
func (r *Registry) Find(name Name, column string) (Column, bool) {
	columns := r.Own(name)
	if i := indexOf(columns, column); i >= 0 {
		return columns[i], true
	}
	return Column{}, false
}

func indexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Put protects a column, or replaces what is known of it.
func (r *Registry) Put(column Column) {
	t := r.tableNamed(column.Table)
	column.Table = t.Name
	i := indexOf(t.Columns, column.Name)
	switch {
	case i < 0:
		t.Columns = append(slices.Clip(t.Columns), column)
		r.rejudge(t.Name)
	case t.Columns[i] == column:
		return
	default:
		t.Columns = slices.Clone(t.Columns)
		t.Columns[i] = column
	}
	r.putTable(t)
}

// Remove ends the protection of a column.
func (r *Registry) Remove(column Column) {
	t := r.tableNamed(column.Table)
	t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool { return strings.EqualFold(c.Name, column.Name) })
	r.putTable(t)
	r.rejudge(t.Name)
	r.WithdrawUnmask(column)
}

// WithdrawUnmask ends the leave that any export has to land a column in clear.
func (r *Registry) WithdrawUnmask(column Column) {
	for aliasKey, keys := range r.clear {
		if slices.Contains(keys, column.Key()) {
			r.rejudge(column.Table)
			r.setClear(aliasKey, slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == column.Key() }))
		}
	}
}

// Columns lists every protected column, by its full name.
func (r *Registry) Columns() []Column { return r.Where(func(Column) bool { return true }) }

// Where lists the protected columns that match, by their full name.
func (r *Registry) Where(matches func(Column) bool) []Column {
	var columns []Column
	for _, t := range r.tables {
		for _, column := range t.Columns {
			if matches(column) {
				columns = append(columns, column)
			}
		}
	}
	slices.SortFunc(columns, func(a, b Column) int {
		return cmp.Or(strings.Compare(a.Table.Schema, b.Table.Schema), strings.Compare(a.Table.Table, b.Table.Table), strings.Compare(a.Name, b.Name))
	})
	return columns
}

// Declare protects a column that a document masks. Its mask becomes the one that other exports
// inherit, if it is the first, the selection's, or from the export that the present one is from.
func (r *Registry) Declare(declared Column) {
	present, known := r.Find(declared.Table, declared.Name)
	switch {
	case !known:
	case present.IsSuspect():
		r.accountFor(present)
	case declared.BySelection || !present.BySelection && present.By == declared.By:
		declared.Name = present.Name
		declared.Gone = present.Gone
	default:
		return
	}
	r.Put(declared)
}

// accountFor is for a suspect that someone has masked: the column that it may have been is looked for no longer.
func (r *Registry) accountFor(suspect Column) {
	dot := strings.LastIndexByte(suspect.MayBe, '.')
	if suspect.Several || dot < 0 {
		return
	}
	if origin, found := r.Find(NameOf(suspect.MayBe[:dot]), suspect.MayBe[dot+1:]); found {
		origin.Gone = true // the next catalog takes this back if the source still has it
		r.Put(origin)
	}
}

// Await replaces the masks that wait for a catalog.
func (r *Registry) Await(wildcards []Wildcard) {
	if slices.Equal(r.awaited, wildcards) {
		return
	}
	r.edit()
	r.awaited = wildcards
	r.changes.verdicts++
	r.changes.all = true
}

// ForgetSource drops what a selection and a catalog have told, once both are deleted. The columns stay protected.
func (r *Registry) ForgetSource() {
	r.Await(nil)
	r.Relate(nil)
	for _, column := range r.Where(func(c Column) bool { return c.BySelection }) {
		column.BySelection = false
		r.Put(column)
	}
}

// MayLandClear reports whether an editor has let an export have a column in clear.
func (r *Registry) MayLandClear(aliasKey string, column Column) bool {
	keys := r.clear[aliasKey]
	if len(keys) == 0 {
		return false
	}
	return slices.Contains(keys, column.Key()) || column.IsSuspect() && !column.Several && slices.Contains(keys, strings.ToLower(column.MayBe))
}

func (r *Registry) setClear(aliasKey string, keys []string) {
	if slices.Equal(r.clear[aliasKey], keys) {
		return
	}
	r.edit()
	r.clear[aliasKey] = keys
	if len(keys) == 0 {
		delete(r.clear, aliasKey)
	}
}

// ForgetExport is for an export that is deleted. If it comes back, it needs unmask again.
func (r *Registry) ForgetExport(aliasKey string) { r.setClear(aliasKey, nil) }

// RenameExport lets an export keep, under another alias, what it may land in clear and the masks that are its own.
func (r *Registry) RenameExport(fromKey, toKey string) {
	keys := r.clear[fromKey]
	r.setClear(fromKey, nil)
	r.setClear(toKey, keys)
	for _, placed := range r.placed {
		if placed.Place == ownPlace(fromKey) {
			r.place(placed.name, ownPlace(toKey))
		}
	}
	for _, column := range r.Where(func(c Column) bool { return c.By == fromKey }) {
		column.By = toKey
		r.Put(column)
	}
}
