package service

import (
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

// followPosted resolves the definitions that people have posted, and holds
// those whose masks have lost their columns. It reports whether one has lost its table.
func (x *expansion) followPosted() (maskedMissing bool) {
	x.maskedByHand = map[*catalog.Table]bool{}
	byName := map[string][]*catalog.Table{}
	for _, t := range x.stored.Tables {
		byName[catalog.Folded(t.FullName())] = append(byName[catalog.Folded(t.FullName())], t)
	}
	for _, export := range x.exports {
		if export.plan == nil || export.selected() || len(x.stored.Tables) == 0 {
			continue
		}
		name := validate.TableOf(export.plan)
		if name == "" {
			continue
		}
		t, held := tableFor(export.plan, byName[catalog.Folded(name)]), ""
		switch {
		case len(export.plan.Masks) == 0:
		case t == nil:
			maskedMissing, held = true, "Its table is missing from the catalog. Save the definition with the new name, or delete it."
		default:
			x.maskedByHand[t] = true
			var lost model.Report
			if validate.Columns(export.plan, t, &lost); len(lost.Errors) > 0 {
				held = lost.Errors[0].Message + " Save the definition and its masks with the present names."
			}
		}
		if t != nil {
			x.resync(export, t)
		}
		x.hold(export, held)
	}
	return maskedMissing
}

func (x *expansion) resync(export *liveExport, t *catalog.Table) {
	if export.plan.SyncMode == "" {
		return
	}
	before := export.plan.Mode()
	resolution, _ := catalog.Resolve(export.plan.Definition, t)
	if export.resolve(resolution); export.plan.Mode() != before && (export.Watermark != "" || export.OpenRuns > 0) {
		export.reset(x.caller, "the sync mode became "+string(resolution.SyncMode))
	}
}
