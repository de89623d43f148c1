package protection

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
)

// stored is a Registry as JSON. The names of its fields are a stored format.
type stored struct {
	Tables  []table             `json:"tables,omitempty"`
	Clear   map[string][]string `json:"clear,omitempty"`
	Awaited []Wildcard          `json:"awaited,omitempty"`
}

// Encode gives the text to store, which is "" if there is nothing.
func (r *Registry) Encode() (string, error) {
	all := stored{Clear: r.clear, Awaited: r.awaited}
	for _, key := range slices.Sorted(maps.Keys(r.tables)) {
		if t := r.tables[key]; len(t.Columns) > 0 || !t.isUnrelated() {
			all.Tables = append(all.Tables, t)
		}
	}
	if len(all.Tables)+len(all.Clear)+len(all.Awaited) == 0 {
		return "", nil
	}
	text, err := json.Marshal(all, json.Deterministic(true))
	return string(text), err
}

// Decode reads what Encode gave. "" has no columns.
func Decode(text string) (*Registry, error) {
	r := new(Registry)
	if text == "" {
		return r, nil
	}
	var all stored
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		return nil, err
	}
	for _, t := range all.Tables {
		for i := range t.Columns {
			t.Columns[i].Table = t.Name
		}
		r.putTable(t)
		r.indexChild(t)
		for _, place := range t.Places {
			r.placed = append(r.placed, placedTable{place, t.Name})
		}
	}
	r.clear = all.Clear
	r.awaited = all.Awaited
	return r.Draft(), nil
}

// Protections gives columns as a system's own document takes them, with the tables that have the same mask together.
func (r *Registry) Protections(columns []Column) []api.Protection {
	var protections []api.Protection
	places := map[Column]int{}
	for _, column := range columns {
		protection := api.Protection{Mask: column.Mask(), MayBe: column.MayBe}
		if column.Table.Schema == "" {
			protection.Export = column.Table.Table
			protection.Places = r.tableNamed(column.Table).Places
			protections = append(protections, protection)
			continue
		}
		kind := Column{Name: column.Name, Algorithm: column.Algorithm, Keyed: column.Keyed, Param: column.Param, MayBe: column.MayBe}
		if _, listed := places[kind]; !listed {
			places[kind] = len(protections)
			protections = append(protections, protection)
		}
		protections[places[kind]].Tables = append(protections[places[kind]].Tables, column.Table.String())
	}
	return protections
}

// Protect takes one of those in. It gives its columns, and of these the ones that are new.
func (r *Review) Protect(protection api.Protection) (columns, added []Column) {
	var names []Name
	for _, full := range protection.Tables {
		names = append(names, NameOf(full))
	}
	if protection.Export != "" {
		names = append(names, Name{Table: protection.Export})
	}
	for _, name := range names {
		for _, place := range protection.Places {
			r.place(name, place)
		}
		for i := 0; i < len(protection.ReadThrough) && !r.HasCatalog; i++ {
			r.DoubtReader(NameOf(protection.ReadThrough[i]), name)
		}
		column := ColumnOf(name, protection.Mask)
		column.MayBe = protection.MayBe
		column.Several = column.IsSuspect() // which others it may be was not handed on
		columns = append(columns, column)
		if _, known := r.Find(name, column.Name); !known {
			r.Put(column)
			added = append(added, column)
		}
	}
	return columns, added
}
