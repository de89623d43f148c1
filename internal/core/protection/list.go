package protection

import (
	"iter"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

// List describes each protected column, with those of a system's exports that read it.
func (r *Registry) List(plans iter.Seq[*instruction.Export], hasCatalog bool) (masks api.Masks) {
	columns := r.Columns()
	if len(columns) == 0 {
		return masks
	}
	readers := map[string][]api.ColumnReader{}
	declared := map[string]bool{}
	readThrough := map[string][]string{}
	for plan := range plans {
		uses := r.Uses(plan, hasCatalog)
		for _, use := range uses {
			if use.Way != Masked && use.Through.key() != use.Table.key() && !plan.Resolution.Selected {
				readThrough[use.Key()] = append(readThrough[use.Key()], use.Through.String())
			}
		}
		for key, landing := range r.landings(plan, uses) {
			readers[key] = append(readers[key], api.ColumnReader{Alias: plan.Alias, Landing: landing})
		}
		if plan.Resolution.Selected {
			continue // it may have a mask only because the column is protected
		}
		for _, column := range r.declaredBy(plan) {
			declared[column.Key()] = true
		}
	}
	var undeclared []Column
	var indirect []api.Protection
	for _, column := range columns {
		item := api.ProtectedColumn{
			Name: column.FullName(), Table: column.Table.String(), Mask: column.Mask(), MayBe: column.MayBe, Gone: column.Gone,
			Declared: column.BySelection || declared[column.Key()], Exports: readers[column.Key()],
		}
		masks.Items = append(masks.Items, item)
		if !item.Declared && !item.Gone {
			undeclared = append(undeclared, column)
		}
		if through := readThrough[column.Key()]; through != nil {
			protection := r.Protections([]Column{column})[0]
			protection.ReadThrough = slices.Compact(slices.Sorted(slices.Values(through)))
			indirect = append(indirect, protection)
		}
	}
	masks.Undeclared = append(r.Protections(undeclared), indirect...)
	return masks
}

// landings says what becomes of each protected column that an export reads, by the column's key.
func (r *Registry) landings(plan *instruction.Export, uses []Use) map[string]api.Landing {
	landings := map[string]api.Landing{}
	for _, use := range uses {
		switch {
		case use.Way != Masked && r.MayLandClear(model.NameKey(plan.Alias), use.Column):
			landings[use.Key()] = api.LandsClear
		case use.Way != Masked:
			landings[use.Key()] = api.LandsNot
		case landings[use.Key()] == "":
			landings[use.Key()] = api.LandsMasked
		}
	}
	return landings
}

// declaredBy gives the columns that a definition masks.
func (r *Registry) declaredBy(plan *instruction.Export) []Column {
	switch {
	case len(plan.Masks) == 0:
		return nil
	case plan.Operator.Type == api.TypeDB:
		return Declared(plan)
	default:
		return r.maskedFields(plan)
	}
}
