package validate

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/watermark"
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
}

func (c definitionCheck) overlap() {
	kind := c.WatermarkType()
	if c.FilterColumn == "" {
		kind = watermark.Timestamp
	}
	if c.FilterOverlap != "" && c.FilterColumn == "" && (c.Operator.Type != api.TypeDB || !c.Windowed()) {
		c.report.Warn("/filterOverlap", api.CodeIgnored, "filterOverlap is kept, but has no effect without a filterColumn or a time value in SQL.")
	} else if fix := kind.OverlapFix(c.FilterOverlap); fix != "" {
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
		if !selected[catalog.Folded(m.Column)] && !report.Failed("/inclColumns") && (t == nil || !t.Has(m.Column)) {
			report.Fail(document.Index("/masks", i)+"/column", api.CodeUnknown, "No such column is selected, so the one that is meant would leave unmasked. %s", field.Suggest(m.Column, columns))
		}
	}
}

// AgainstTable checks a posted definition against the table that it reads, which
// is nil where there is no catalog, and resolves its sync mode.
func AgainstTable(checked *CheckedDefinition, t *catalog.Table, report *model.Report) (resolution api.Resolution) {
	plan := checked.Export
	if t != nil {
		t.CheckColumns(plan, report)
		t.CheckSpelling(plan, report)
		t.CheckTypes(plan, report)
		followFilterColumn(checked, t, report)
	}
	NamedColumns(checked, t, report)
	if plan.SyncMode != "" && plan.Operator.Type == api.TypeDB {
		var met bool
		if resolution, met = catalog.Resolve(plan.Definition, t); !met {
			report.Fail("/syncMode", api.CodeConflict, "%s Turn that on at the source and discover again, or use auto.", resolution.SyncReason)
		}
	}
	if t != nil {
		t.AddFacts(plan, &resolution)
	}
	return resolution
}

// JudgedByType are the fields whose faults stand only once a catalog has had its say on filterType.
var JudgedByType = []string{"/lastFilterValue", "/filterOverlap"}

// followFilterColumn gives a definition the filterType of its column, and judges again what depends on that.
func followFilterColumn(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	plan := checked.Export
	if fault := t.UnorderedFilter(plan); fault != "" {
		report.Fail("/filterColumn", api.CodeSkipsData, "%s", fault)
		return
	}
	column, found := t.FilterColumn(plan)
	if !found {
		return
	}
	kind := catalog.FilterType(plan.Operator.Dialect, column.Type, plan.FilterType)
	if watermark.Type(kind) == plan.WatermarkType() || !t.KnowsType(plan, column) {
		return
	}
	if plan.FilterType != "" {
		report.Warn("/filterType", api.CodeIgnored, "%s is of the type %s, so filterType is %s.", column.Name, column.Type, kind)
	}
	plan.FilterType = kind
	checked.Document.Put("/filterType", kind)
	report.Withdraw(JudgedByType...)
	c := definitionCheck{plan, report}
	c.overlap()
	checked.Seed = c.seed(checked.now)
}
