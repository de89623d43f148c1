// Package loading decides what a loader is told to do with a delivery. It does no I/O.
package loading

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/timetoken"
	"example.com/ame/mask"
)

// Run is what matters of a run for how it is loaded.
type Run struct {
	Trigger api.Trigger
	// First is set if it started from no state.
	First bool
	// Period is the time that it read, if that is known.
	Period api.Range
	// OnlyNewFiles is set if AME has picked its files.
	OnlyNewFiles bool
}

// Of gives the load of a run. tableKey is the key that a catalog has for the export's table, if any.
func Of(plan *instruction.Export, tableKey []string, run Run) api.Load {
	load := plan.Load
	load.Key = Key(plan, tableKey)
	load.Window = Window(plan)
	load.Strategy = Asked(plan.Definition)
	if load.Strategy == api.LoadMerge && len(load.Key) == 0 {
		load.Strategy = "" // the source has dropped its key since the definition was saved
	}
	// An export that reads everything each time may still ask to keep what earlier runs delivered.
	startsOver := plan.ReadsState() || run.Trigger == api.ByFullLoad
	switch {
	case readsEverything(plan, run) && (load.Strategy == "" || startsOver):
		load.Strategy = api.LoadReplace
	case load.Strategy != "":
	case len(load.Key) > 0:
		load.Strategy = api.LoadMerge
	default:
		load.Strategy = api.LoadAppend
	}
	if ReportsDeletes(plan) {
		load.Deletes = cmp.Or(load.Deletes, api.DeletesPhysical)
	}
	return load
}

// Asked gives the strategy that a definition asks for, or "".
func Asked(definition *api.Definition) api.Strategy {
	return cmp.Or(definition.Load.Strategy, shorthands[definition.RefreshType])
}

var shorthands = map[api.RefreshType]api.Strategy{
	api.RefreshFull:      api.LoadReplace,
	api.RefreshKey:       api.LoadMerge,
	api.RefreshTimestamp: api.LoadDeleteInsert,
	api.RefreshSequence:  api.LoadDeleteInsert,
	api.RefreshNone:      api.LoadAppend,
}

// ReportsDeletes reports whether an export's deliveries can say that a row is deleted.
func ReportsDeletes(plan *instruction.Export) bool {
	return plan.Mode().FollowsChanges() || plan.EnableCDC == 1
}

// DeliversOnlyNew reports whether an export's runs leave out what earlier ones have delivered.
func DeliversOnlyNew(plan *instruction.Export) bool {
	return plan.ReadsState() || consumes(plan)
}

// consumes reports whether even a first run may lack what was delivered before: the source or the agent's baseline has moved on.
func consumes(plan *instruction.Export) bool {
	return plan.Operator.Queue || plan.DeletesFiles() || plan.EnableCDC == 1
}

// readsEverything reports whether a run has all that the export selects. In doubt it has not, since a replace would lose the rest.
func readsEverything(plan *instruction.Export, run Run) bool {
	switch {
	case run.Trigger == api.ByBackfill, run.Trigger == api.ByFill, consumes(plan), looksBackBySourceClock(plan):
		return false
	case !run.First && (plan.ReadsState() || run.OnlyNewFiles):
		return false
	case plan.ReadsPeriods():
		return !run.Period.Empty() && run.Period.From.Year() <= model.Beginning.Year()
	default:
		return !plan.SelectsBy(timetoken.ScheduledTime, timetoken.ExecutionTime)
	}
}

func looksBackBySourceClock(plan *instruction.Export) bool {
	return slices.ContainsFunc(plan.Templates, func(template instruction.Template) bool {
		if template.Place != instruction.InSQL || template.Pointer == "/fromClause" {
			return false
		}
		_, found := plan.Operator.Dialect.ClockLookBack(template.Text)
		return found
	})
}

// Key gives the landed columns that identify a row, or none. A key that does not land whole
// is none, since a merge by it would fold different rows into one.
func Key(plan *instruction.Export, tableKey []string) []string {
	if len(plan.Load.Key) > 0 {
		return plan.Load.Key
	}
	var key []string
	for _, column := range sourceKey(plan, tableKey) {
		landed, lands := plan.LandedName(column)
		if !lands || Blurs(plan, landed) {
			return nil
		}
		key = append(key, landed)
	}
	return key
}

func sourceKey(plan *instruction.Export, tableKey []string) []string {
	switch {
	case len(plan.PrimaryKey) > 0:
		return plan.PrimaryKey
	case plan.Operator.Type == api.TypeDB && plan.Joins():
		return nil // a join may give a row of the table many times
	case len(tableKey) > 0:
		return tableKey
	default:
		return plan.Resolution.PrimaryKey
	}
}

// Blurs reports whether a mask can give different values of a landed column the same text.
func Blurs(plan *instruction.Export, column string) bool {
	m, masked := plan.MaskOf(column)
	return masked && (m.Algorithm != mask.Hash || m.Param != "")
}

// Window gives the column by whose values deleteInsert deletes, or "".
func Window(plan *instruction.Export) string {
	switch {
	case plan.Load.Window != "" || Asked(plan.Definition) != api.LoadDeleteInsert:
		return plan.Load.Window
	case plan.Operator.Type != api.TypeDB:
		return plan.FilterColumn
	case plan.Filter().Added:
		return "" // an agent need not land it
	default:
		return plan.Filter().Output
	}
}

// ReadsWholeValues reports whether a run that has one row with some value in a landed column has every row with that value.
func ReadsWholeValues(plan *instruction.Export, column string) bool {
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	switch {
	case !DeliversOnlyNew(plan) && !plan.Windowed():
		return true
	case plan.Operator.Type != api.TypeDB:
		return isColumn(plan.FilterColumn)
	case plan.FilterColumn != "":
		return isColumn(plan.Filter().Output) && !plan.EndsByOtherColumn()
	default:
		return !ReportsDeletes(plan) && slices.ContainsFunc(plan.ComparedColumns(), isColumn)
	}
}

// LatestBy gives the columns by which the rows of a later attempt take the place of an earlier one's, in a delivery
// whose load has some key. It gives none if its files are of one attempt, or if no column tells.
func LatestBy(plan *instruction.Export, key []string, outputs []api.Output) []string {
	if len(outputs) == 0 || outputs[0].Attempt == 0 {
		return nil
	}
	if len(key) > 0 && Asked(plan.Definition) != api.LoadAppend {
		return key
	}
	if filter := plan.Filter(); filter.Output != "" && !filter.Added {
		return []string{filter.Output} // an attempt that reads one row of a value again reads all of them
	}
	return nil
}
