package validate

import (
	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/watermark"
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

// AgainstTable checks a posted definition against the table that it reads, which
// is nil where there is no catalog, and resolves its sync mode.
func AgainstTable(checked *CheckedDefinition, t *catalog.Table, report *model.Report) (resolution api.Resolution) {
	plan := checked.Export
	if t != nil {
		quoteKnownColumns(checked, t, report)
		t.CheckColumns(plan, report)
		t.CheckSpelling(plan, report)
		t.CheckTypes(plan, report)
		followFilterColumn(checked, t, report)
	}
	if plan.Operator.Type == api.TypeDB {
		NameColumns(checked, t, report)
		checkMasked(checked, t, report)
	}
	checkLoadColumns(checked, t, report)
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

// quoteKnownColumns quotes, in the document too, each column that would be taken for an expression.
func quoteKnownColumns(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	plan := checked.Export
	misread := plan.MisreadColumns(t.ColumnNames())
	if len(misread) == 0 {
		return
	}
	plan.QuoteColumns(misread)
	if plan.FilterColumn != "" {
		checked.Document.Put("/filterColumn", plan.FilterColumn)
	}
	for i, item := range checked.Document.Get("inclColumns").Items {
		if item.Text != plan.InclColumns[i] {
			item.Text = plan.InclColumns[i]
			report.WithdrawWarnings(document.Index("/inclColumns", i))
		}
	}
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
	c.refreshType()
	checked.Seed = c.seed(checked.now)
}
