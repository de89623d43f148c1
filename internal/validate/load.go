package validate

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/watermark"
)

// refreshFilters gives the filterType that each refreshType which reads by a filter stands for.
var refreshFilters = map[api.RefreshType]watermark.Type{api.RefreshTimestamp: watermark.Timestamp, api.RefreshSequence: watermark.Number}

// impliedFilterType spells out what refreshType says of the filter, so that an agent need not know the shorthand.
func impliedFilterType(stored *document.Node) {
	isTimestamp := stored.Get("refreshType").Value() == string(api.RefreshTimestamp)
	if !isTimestamp || stored.Get("filterColumn").Empty() || !stored.Get("filterType").Empty() {
		return
	}
	// In its place among the fields, so that saving the stored form again changes nothing.
	filter := slices.Index(stored.Items, stored.Get("filterColumn"))
	stored.Items = slices.Insert(stored.Items, filter+1, document.NewString("filterType", string(watermark.Timestamp)))
}

func (c definitionCheck) refreshType() {
	const pointer = "/refreshType"
	kind, readsByFilter := refreshFilters[c.RefreshType]
	switch {
	case c.RefreshType == api.RefreshCustom && c.Load.Strategy == "":
		c.report.Fail("/load/strategy", api.CodeRequired, "refreshType custom leaves the loading to you. Name it in load.strategy: replace, append, merge or deleteInsert.")
	case c.RefreshType == api.RefreshFull && (loading.DeliversOnlyNew(c.Export) || c.SyncMode == api.SyncAuto):
		c.report.Fail(pointer, api.CodeConflict, "full reads everything each time, and this export reads only what is new. Remove its filterColumn, syncMode or window, or use key or none.")
	case readsByFilter && c.FilterColumn == "":
		c.report.Fail("/filterColumn", api.CodeRequired, "refreshType %s reads by a filterColumn. Name one, or use key or none.", c.RefreshType)
	case readsByFilter && c.FilterType != "" && c.WatermarkType() != kind && c.WatermarkType() != watermark.Opaque:
		c.report.Fail(pointer, api.CodeConflict, "%s does not suit a filter of the type %s. Use timestamp for times, and sequence for numbers.", c.RefreshType, c.FilterType)
	}
}

// load refuses a strategy by which a loader would lose rows that earlier runs have delivered.
func (c definitionCheck) load() {
	pointer := strategyPointer(c.Definition)
	if c.report.Failed("/refreshType") || c.report.Failed("/filterColumn") {
		return
	}
	switch window := loading.Window(c.Export); loading.Asked(c.Definition) {
	case api.LoadReplace:
		if loading.DeliversOnlyNew(c.Export) {
			c.report.Fail(pointer, api.CodeSkipsData, "Each run delivers only what is new, so replace would throw away the rest. Use merge or append; a full run replaces anyway.")
		}
	case api.LoadDeleteInsert:
		c.window(window)
	default:
		if window != "" {
			c.report.Warn("/load/window", api.CodeIgnored, "window is passed on, but only the strategy deleteInsert uses it.")
		}
	}
	for i, column := range c.Load.Key {
		if loading.Blurs(c.Export, column) {
			c.report.Fail(document.Index("/load/key", i), api.CodeSkipsData, "The mask of %s gives different rows the same key, so a merge would lose some. Use a hash with no param, or another key.", column)
		}
	}
	if c.Load.Deletes != "" && !loading.ReportsDeletes(c.Export) && c.SyncMode != api.SyncAuto {
		c.report.Warn("/load/deletes", api.CodeIgnored, "deletes is passed on, but only ct, cdc and enableCDC tell of deleted rows.")
	}
}

func strategyPointer(definition *api.Definition) string {
	if definition.Load.Strategy == "" {
		return "/refreshType"
	}
	return "/load/strategy"
}

func (c definitionCheck) window(window string) {
	const pointer = "/load/window"
	key := loading.Key(c.Export, nil)
	isKey := len(key) == 1 && strings.EqualFold(key[0], window)
	switch {
	case window == "":
		c.report.Fail(pointer, api.CodeRequired, "deleteInsert deletes by the values of a landed column. Name it in load.window, or have the export select its filterColumn.")
	case loading.Blurs(c.Export, window):
		c.report.Fail(pointer, api.CodeSkipsData, "The mask of %s gives different values the same text, so deleteInsert would delete too much. Use another column.", window)
	case !isKey && !loading.ReadsWholeValues(c.Export, window) && c.RefreshType != api.RefreshCustom:
		c.report.Fail(pointer, api.CodeSkipsData,
			"A run may have only some of the rows with one value of %s, and deleteInsert would delete the others. Use merge, or the column that the export reads by. If each run has them all, say refreshType custom.", window)
	}
}

// checkLoadColumns checks a posted definition's load against what it lands. t is its table, or nil.
func checkLoadColumns(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	plan := checked.Export
	var tableKey []string
	if t != nil {
		tableKey = t.PrimaryKey
	}
	if loading.Asked(plan.Definition) == api.LoadMerge && len(loading.Key(plan, tableKey)) == 0 {
		report.Fail(strategyPointer(plan.Definition), api.CodeRequired, "A merge needs a key that lands whole. Name its columns in load.key or primaryKey, or use append.")
	}
	check := func(pointer, column string) {
		landed, lands := plan.LandedName(column)
		if lands && t != nil && !plan.Joins() && len(plan.Substitutions) == 0 {
			lands = slices.ContainsFunc(catalog.NextSchema(api.Schema{}, plan, t).Columns, func(c api.TargetColumn) bool { return strings.EqualFold(c.Name, column) })
		}
		isDerived := slices.ContainsFunc(plan.Substitutions, func(s api.Substitution) bool { return strings.EqualFold(s.Alias, column) })
		if column != "" && !isDerived && (!lands || !strings.EqualFold(landed, column)) {
			report.Fail(pointer, api.CodeNotSelected, "The export lands no column %s. Select it, or use the name that it lands under.", column)
		}
	}
	for i, column := range plan.Load.Key {
		check(document.Index("/load/key", i), column)
	}
	for i, column := range plan.Load.PartitionColumns {
		check(document.Index("/load/partitionColumns", i), column)
	}
	check("/load/window", plan.Load.Window)
}
