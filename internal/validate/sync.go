package validate

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/mask"
)

func (c definitionCheck) syncMode() {
	switch mode := c.SyncMode; {
	case mode == api.SyncIncremental && c.FilterColumn == "":
		c.report.Fail("/syncMode", api.CodeConflict, "incremental needs a filterColumn. Name one, or use full.")
	case c.FilterColumn != "" && (mode == api.SyncFull || mode.FollowsChanges()):
		c.report.Fail("/syncMode", api.CodeConflict, "%s does not read by filterColumn. Remove one of the two.", mode)
	case (mode.FollowsChanges() || mode == api.SyncAuto) && (c.SQLOverride != "" || c.EnableCDC == 1 || c.StopAtRow > 0):
		c.report.Fail("/syncMode", api.CodeConflict, "%s follows a whole table's change log, which rules out sqlOverride, enableCDC and stopAtRow. Remove them, or use full.", mode)
	}
	if c.FilterOverlap != "" && c.FilterColumn == "" {
		c.report.Warn("/filterOverlap", api.CodeIgnored, "filterOverlap is kept, but has no effect without a filterColumn.")
	} else if fix := c.WatermarkType().OverlapFix(c.FilterOverlap); fix != "" {
		c.report.Fail("/filterOverlap", api.CodeInvalid, "filterOverlap %s", fix)
	}
}

// masks refuses every way by which a masked column could leave under another name.
func (c definitionCheck) masks() {
	if len(c.Masks) == 0 {
		return
	}
	if c.Operator.Type != api.TypeDB || c.SQLOverride != "" {
		c.report.Fail("/masks", api.CodeConflict, "Masks need a database export with no sqlOverride, so that AME knows which columns leave. Remove one of the two.")
		return
	}
	masked := map[string]bool{}
	for i, m := range c.Masks {
		pointer := document.Index("/masks", i)
		if _, err := mask.New(m); err != nil && m.Algorithm != "" {
			c.report.Fail(pointer+"/param", api.CodeInvalid, "%s.", err)
		}
		if masked[m.Column] {
			c.report.Fail(pointer+"/column", api.CodeDuplicate, "This column already has a mask. Keep one.")
		}
		masked[m.Column] = true
	}
	for _, m := range c.Masks {
		masked[catalog.Folded(m.Column)] = true
	}
	reads := func(sql string) bool {
		lexemes, _ := c.Operator.Dialect.Scan(sql)
		column, _ := c.Operator.Dialect.ReadColumn(sql)
		return masked[catalog.Folded(column.Source.Name)] || column.Source.Name == "" && slices.ContainsFunc(lexemes, func(l sqltext.Lexeme) bool {
			return l.Kind != sqltext.String && masked[catalog.Folded(strings.Trim(l.Text, "\"[]`"))]
		})
	}
	for i, text := range c.InclColumns {
		if column, _ := c.Operator.Dialect.ReadColumn(text); reads(text) && !masked[catalog.Folded(column.Output)] {
			c.report.Fail(document.Index("/inclColumns", i), api.CodeUnmasked, "This lets a masked column out under another name. Select it as it is, or mask that name too.")
		}
	}
	for i, substitution := range c.Substitutions {
		if masked[catalog.Folded(substitution.Column)] {
			c.report.Fail(document.Index("/substitutions", i), api.CodeUnmasked, "A substitution could let this masked column out. Remove one of the two.")
		}
	}
	if reads(c.FilterColumn) {
		c.report.Fail("/filterColumn", api.CodeUnmasked, "The watermark would show this masked column's values. Filter on another column.")
	}
}

// TableOf gives the full name of the table that an export reads, or "" where
// a catalog cannot know it: a query, a function, or another database's table.
func TableOf(export *instruction.Export) string {
	if export.Operator.Type != api.TypeDB || export.SQLOverride != "" {
		return ""
	}
	path, fix := export.Operator.Dialect.ReadPath(export.FromClause)
	if fix != "" || len(path.Parts) != 2 || path.Rest != "" {
		return ""
	}
	return path.Name()
}

// NamedColumns makes a masked export name its columns: with *, one that was
// renamed would leave unmasked. t, if there is one, gives them.
func NamedColumns(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	export := checked.Export
	if len(export.Masks) == 0 {
		return
	}
	var items []*document.Node
	var columns []string
	for _, text := range export.InclColumns {
		if column, _ := export.Operator.Dialect.ReadColumn(text); !column.Star {
			columns = append(columns, text)
		} else if t == nil {
			report.Fail("/inclColumns", api.CodeUnmasked, "With *, a masked column that is renamed would leave unmasked. List the columns, or have an agent report the catalog first.")
		} else {
			for _, name := range t.ColumnNames() {
				columns = append(columns, export.Operator.Dialect.QuoteExact(name))
			}
		}
	}
	for _, column := range columns {
		items = append(items, document.NewString("", column))
	}
	export.InclColumns, checked.Document.Get("inclColumns").Items = columns, items
	selected := map[string]bool{}
	for _, name := range export.Outputs() {
		selected[catalog.Folded(name)] = true
	}
	for i, m := range export.Masks {
		if !selected[catalog.Folded(m.Column)] && !report.Failed("/inclColumns") && (t == nil || !has(t, m.Column)) {
			report.Fail(document.Index("/masks", i)+"/column", api.CodeUnknown, "No such column is selected, so the one that is meant would leave unmasked. %s", field.Suggest(m.Column, columns))
		}
	}
}

func has(t *catalog.Table, name string) bool {
	_, found := t.Column(name)
	return found
}

// NoColumn reports a name that a table lacks, with the nearest that it has.
func NoColumn(t *catalog.Table, pointer, name string, report *model.Report) {
	report.Fail(pointer, api.CodeNotInCatalog, "%s has no column %s. %s", t.FullName(), name, field.Suggest(name, t.ColumnNames()))
}

// Columns checks the names in a definition against its table.
func Columns(export *instruction.Export, t *catalog.Table, report *model.Report) {
	check := func(pointer, name string) {
		if name != "" && !has(t, name) && !report.Full() {
			NoColumn(t, pointer, name, report)
		}
	}
	read := func(pointer, text string) {
		column, _ := export.Operator.Dialect.ReadColumn(text)
		check(pointer, column.Source.Name)
	}
	// After a join, a name may be another table's.
	if !strings.Contains(strings.ToLower(export.WhereClause), "join") {
		for i, text := range export.InclColumns {
			read(document.Index("/inclColumns", i), text)
		}
		read("/filterColumn", export.FilterColumn)
	}
	for i, name := range export.PrimaryKey {
		check(document.Index("/primaryKey", i), name)
	}
}
