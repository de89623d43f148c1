package instruction

import (
	"slices"
	"sort"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/sqltext"
)

// Reading says what a database export takes from which tables, and which of its fields does so.
type Reading struct {
	sqltext.Reading
	// Items are those of the select list, and then the filter. There are none with sqlOverride.
	Items []Item

	export *Export
}

// Item is one of an export's inclColumns, or its filter.
type Item struct {
	sqltext.Column
	// Masked is set if the instruction has a mask for it.
	Masked bool

	start int
}

// spareFlows is room for those of a filter and a table, so that the list need not grow.
const spareFlows = 4

// Read examines the query of a database export.
func (e *Export) Read() Reading {
	dialect := e.Operator.Dialect
	reading := Reading{export: e}
	if e.SQLOverride != "" {
		reading.Reading = dialect.ReadFlows(e.SQLOverride)
		return reading
	}
	var sql strings.Builder
	sql.WriteString("SELECT ")
	reading.Items = make([]Item, 0, len(e.InclColumns)+2)
	names := make([]sqltext.Flow, 0, len(e.InclColumns)+spareFlows)
	add := func(item Item, text string) {
		item.start = sql.Len()
		reading.Items = append(reading.Items, item)
		sql.WriteString(text)
	}
	for _, text := range e.InclColumns {
		column, _ := dialect.ReadColumn(text) // validation reports one that cannot be read
		item := Item{Column: column, Masked: e.masksItem(column)}
		if column.Source.Name == "" || column.SQL != column.Source.SQL {
			add(item, item.SQL+"\n,")
			continue
		}
		// Most items are a name alone, and a wide table has many.
		names = append(names, sqltext.Flow{Column: column.Source.Name, Query: 1, Start: sql.Len()})
		add(item, " ")
	}
	filter := e.Filter().SQL
	add(Item{Column: sqltext.Column{SQL: filter}}, filter+"\n")
	add(Item{}, "FROM ")
	path, _ := dialect.ReadPath(e.FromClause) // the same
	reading.Reading = dialect.ReadFlows(sql.String()+path.SQL()+" "+e.WhereClause, names...)
	return reading
}

// masksItem reports whether a mask covers all that an item selects.
func (e *Export) masksItem(item sqltext.Column) bool {
	if _, masked := e.MaskOf(item.Output); !masked || item.Source.Name != "" {
		return masked
	}
	// In "email, 1 AS x" the name is that of the last value only.
	lexemes, _ := e.Operator.Dialect.Scan(item.SQL)
	return !slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool { return l.Depth == 0 && (l.Is(",") || l.Is("select")) })
}

// MaskOf finds the mask for a column by its exact name, or else in any letter case.
func (e *Export) MaskOf(column string) (api.Mask, bool) {
	i := sqltext.FindName(e.Masks, func(m api.Mask) string { return m.Column }, column)
	if i < 0 {
		return api.Mask{}, false
	}
	return e.Masks[i], true
}

// placeOf gives the index of the item that a flow is part of, which is -1 with sqlOverride.
func (r Reading) placeOf(flow sqltext.Flow) int {
	return sort.Search(len(r.Items), func(i int) bool { return r.Items[i].start > flow.Start }) - 1
}

// ItemOf gives the item that a flow is part of. It is zero for a flow outside the select list.
func (r Reading) ItemOf(flow sqltext.Flow) Item {
	if i := r.placeOf(flow); i >= 0 && i < len(r.export.InclColumns) {
		return r.Items[i]
	}
	return Item{}
}

// PointerOf gives the field of the definition that a flow is part of.
func (r Reading) PointerOf(flow sqltext.Flow) string {
	switch i, selected := r.placeOf(flow), len(r.export.InclColumns); {
	case i < 0:
		return "/sqlOverride"
	case i < selected:
		return document.Index("/inclColumns", i)
	case i == selected:
		return "/filterColumn"
	default:
		return "/whereClause"
	}
}

// Main gives the table in fromClause. It is zero with sqlOverride.
func (r Reading) Main() sqltext.TableRef {
	i := slices.IndexFunc(r.Tables, func(table sqltext.TableRef) bool { return table.Query == 1 })
	if i < 0 || r.Items == nil {
		return sqltext.TableRef{}
	}
	return r.Tables[i]
}
