package catalog

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/sqltext"
)

// Generated is the export of one selected table.
type Generated struct {
	api.Definition
	Resolution api.Resolution
	// Missing are columns that the entry names and the table lacks.
	Missing []string
	// relied are the folded names that may not vanish without a review.
	relied map[string]bool
	// unfitFilter says why a column that the entry would filter by cannot be a filter, or is "".
	unfitFilter string
}

// covering is what a table's export must do for the protected columns.
type covering struct {
	// masks are the entry's, and then those for the columns that it has none for.
	masks []EntryMask
	// isGuarded is set if the table has a protected column, or could come to have one.
	isGuarded bool
}

// generate writes the definition that an entry gives a table.
func generate(dialect *sqltext.Dialect, entry *Entry, t *Table, cover covering) Generated {
	g := Generated{Definition: entry.Template, relied: map[string]bool{}}
	g.FromClause = dialect.QuoteExact(t.Schema) + "." + dialect.QuoteExact(t.Name)
	g.PrimaryKey = nil
	for _, name := range entry.Template.PrimaryKey {
		if column, found := g.need(t, name, true); found {
			g.PrimaryKey = append(g.PrimaryKey, column.Name)
		}
	}
	g.masks(cover.masks, t)
	g.filter(dialect, entry, t)
	g.Resolution, _ = Resolve(&g.Definition, t)
	g.Resolution.Selected = true
	if g.SyncMode != "" {
		g.SyncMode = g.Resolution.SyncMode
	}
	if g.Resolution.SyncMode != api.SyncIncremental {
		g.FilterColumn = ""
		g.FilterType = ""
		if !strings.Contains(g.WhereClause, "[__") {
			g.FilterOverlap = ""
		}
	}
	if g.Resolution.SyncMode == api.SyncFull && g.unfitFilter != "" {
		g.Resolution.SyncReason = g.unfitFilter
	}
	g.Resolution.TargetPolicy = entry.targetPolicy()
	g.columns(dialect, entry, t, cover.isGuarded)
	g.leaveOutUnfitLoad()
	return g
}

// need finds the column that the selection means by a name.
func (g *Generated) need(t *Table, name string, required bool) (api.Column, bool) {
	present, reviewed := t.Renamed[Folded(name)]
	name = cmp.Or(present, name)
	column, found := t.Column(name)
	g.relied[Folded(name)] = true
	if !found && required && (present != "" || !reviewed) {
		g.Missing = append(g.Missing, name)
	}
	return column, found
}

// masks covers each column that could be meant: in any letter case, and under
// both its names if it was renamed.
func (g *Generated) masks(masks []EntryMask, t *Table) {
	add := func(m api.Mask, column string) {
		m.Column = column
		m.IfPresent = nil
		if !slices.ContainsFunc(g.Masks, func(other api.Mask) bool { return other.Column == column }) {
			g.Masks = append(g.Masks, m)
		}
	}
	for _, m := range masks {
		missing := len(g.Missing)
		g.need(t, m.Column, m.Required)
		if len(g.Missing) > missing {
			add(m.Mask, m.Column)
		}
		for _, column := range t.meantBy(m.Column) {
			add(m.Mask, column)
		}
	}
}

// meantBy gives the columns that a mask for some name covers.
func (t *Table) meantBy(name string) (columns []string) {
	renamed := t.Renamed[Folded(name)]
	for _, column := range t.Columns {
		if column.Name == renamed || strings.EqualFold(column.Name, name) {
			columns = append(columns, column.Name)
		}
	}
	return columns
}

func (g *Generated) filter(dialect *sqltext.Dialect, entry *Entry, t *Table) {
	g.FilterColumn = ""
	for _, name := range entry.FilterColumns {
		column, found := g.need(t, name, entry.NeedsFilter)
		if !found {
			continue
		}
		if reason := whyNoFilter(dialect, column, g.FilterType); reason != "" {
			g.unfitFilter = reason
			continue
		}
		g.FilterColumn = dialect.QuoteExact(column.Name)
		g.FilterType = FilterType(dialect, column.Type, g.FilterType)
		return
	}
}

// columns names them all wherever * could let out one that nobody has seen.
func (g *Generated) columns(dialect *sqltext.Dialect, entry *Entry, t *Table, isGuarded bool) {
	listed := g.InclColumns
	dropped := map[string]bool{}
	for _, name := range g.ExclColumns {
		column, _ := g.need(t, name, false)
		dropped[Folded(name)] = true
		dropped[Folded(column.Name)] = true
	}
	if len(listed) == 0 {
		listed = []string{"*"}
	}
	if slices.Equal(listed, []string{"*"}) && !isGuarded && !t.Partial && len(dropped) == 0 && entry.allows(PolicyAdd) {
		return
	}
	g.InclColumns = nil
	g.ExclColumns = nil
	known := t.ColumnNames()
	for _, item := range listed {
		var columns []api.Column
		item, _ = dialect.QuoteKnown(item, known)
		switch read, _ := dialect.ReadColumn(item); {
		case read.Star:
			columns = t.Columns
		case read.Source.Name == "" || read.Output != read.Source.Name:
			g.InclColumns = append(g.InclColumns, item)
		default:
			if column, found := g.need(t, read.Source.Name, true); found {
				columns = []api.Column{column}
			}
		}
		for _, column := range columns {
			if !dropped[Folded(column.Name)] {
				g.InclColumns = append(g.InclColumns, dialect.QuoteExact(column.Name))
			}
		}
	}
	if len(g.InclColumns) == 0 {
		g.InclColumns = []string{"NULL AS no_columns"} // an empty list would mean all of them
	}
}
