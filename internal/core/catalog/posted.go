package catalog

import (
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

// followPosted plans for the definitions that people have posted: it resolves
// their sync modes, and holds those whose masks have lost their table or a column,
// or whose filter has no order.
func (p *Planner) followPosted() (steps []Step) {
	if len(p.Tables) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(p.Exports)) {
		present := p.Exports[key]
		if present.isSelected() {
			continue
		}
		p.noteViews(present)
		name := TableOf(present.Posted)
		if name == "" {
			continue
		}
		t := Pick(name, p.named(name))
		step := Step{Action: Keep, Alias: present.Alias, Hold: p.guardMasks(present, t)}
		if t != nil {
			step.Action = Resync
			step.Changes = t.changes
			step.Resolution = resolvePosted(present, t)
			if fault := t.UnorderedFilter(present.Posted); fault != "" && !step.Hold.Active() && !step.Resolution.SyncMode.FollowsChanges() {
				step.Hold = export.Hold{Reason: export.Unordered, Detail: fault}
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func resolvePosted(present *Summary, t *Table) (resolution api.Resolution) {
	plan := present.Posted
	// Where it has read by its filter, that was an expression, and the watermark is one of its values.
	misread := slices.DeleteFunc(plan.MisreadColumns(t.ColumnNames()), func(name string) bool {
		return present.HasWatermark && strings.EqualFold(name, plan.FilterColumn)
	})
	plan.QuoteColumns(misread)
	if plan.SyncMode != "" {
		resolution, _ = Resolve(plan.Definition, t)
	}
	resolution.QuotedColumns = slices.Concat(plan.Resolution.QuotedColumns, misread)
	t.AddFacts(plan, &resolution)
	// A watermark or an overlap shows that the type which the export has had so far suits it.
	if present.HasWatermark || plan.FilterOverlap != "" {
		resolution.FilterType = plan.Resolution.FilterType
	}
	return resolution
}

// guardMasks gives the hold that a posted definition's masks call for. t is its table, or nil.
func (p *Planner) guardMasks(present *Summary, t *Table) export.Hold {
	if len(present.Masks) == 0 {
		return export.Hold{}
	}
	if t == nil {
		p.maskedTableMissing = true
		return export.Hold{Reason: export.TableMissing}
	}
	var lost model.Report
	t.CheckColumns(present.Posted, &lost)
	if len(lost.Errors) == 0 {
		return export.Hold{}
	}
	return export.Hold{Reason: export.ColumnMissing, Detail: lost.Errors[0].Message}
}
