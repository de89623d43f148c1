package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/loading"
	"example.com/ame/mask"
)

// maskedType is that of a column whose mask gives text.
const maskedType = "text"

// NextSchema gives the columns that an export's target needs, now that it reads a table as it
// is. last is the schema that loaders were given before, or zero.
func NextSchema(last api.Schema, plan *instruction.Export, t *Table) api.Schema {
	columns := t.landedColumns(plan)
	if policy := plan.Resolution.TargetPolicy; len(policy) > 0 {
		columns = evolve(last.Columns, columns, plan, loading.Key(plan, t.PrimaryKey))
	}
	if slices.Equal(columns, last.Columns) {
		return last
	}
	return api.Schema{Version: last.Version + 1, Columns: columns}
}

// landedColumns gives the fields of the rows that an export of the table lands.
func (t *Table) landedColumns(plan *instruction.Export) (landed []api.TargetColumn) {
	add := func(name string, column api.Column) {
		if m, masked := plan.MaskOf(name); masked && m.Algorithm != mask.Round {
			column.Type = maskedType
		}
		landed = append(landed, api.TargetColumn{Name: name, Type: column.Type, Nullable: column.Nullable, Source: name})
	}
	outputs := plan.Outputs()
	for i, text := range plan.InclColumns {
		item, _ := plan.Operator.Dialect.ReadColumn(text) // checked when it was saved
		column, found := t.Column(item.Source.Name)
		switch {
		case item.Star:
			for _, column := range t.Columns {
				add(column.Name, column)
			}
		case found:
			add(outputs[i], column)
		case outputs[i] != "":
			add(outputs[i], api.Column{Nullable: true})
		}
	}
	return landed
}

// evolve keeps every column that the target has, and finds each landed one a place.
func evolve(target, landed []api.TargetColumn, plan *instruction.Export, key []string) []api.TargetColumn {
	columns := slices.Clone(target)
	filledBy := map[string]int{}
	taken := map[string]bool{}
	for i, column := range target {
		// A column that has lost its source gets it back by name, unless a clone has it.
		if _, known := filledBy[column.Name]; !known || column.Source != "" {
			filledBy[cmp.Or(column.Source, column.Name)] = i
		}
		taken[Folded(column.Name)] = true
		columns[i].Source = ""
		columns[i].Nullable = true
	}
	for _, column := range landed {
		i, known := filledBy[column.Source]
		isKnownKey := known && hasName(key, column.Source)
		if known {
			column.Type, known = typeFor(target[i], column.Type, plan)
		}
		// A key that was split over two columns would match nothing.
		if known || isKnownKey {
			column.Name = target[i].Name
			column.Nullable = column.Nullable || target[i].Nullable
			columns[i] = column
			continue
		}
		column.Name = freeName(column.Source, taken)
		column.Nullable = column.Nullable || len(target) > 0 // the rows that are there have no value for it
		columns = append(columns, column)
	}
	return columns
}

// typeFor gives the type that a target's column needs for values of another, and reports whether they go into that column at all.
func typeFor(target api.TargetColumn, landed string, plan *instruction.Export) (needs string, stays bool) {
	has := target.Type
	dialect, policy := plan.Operator.Dialect, plan.Resolution.TargetPolicy
	switch {
	case strings.EqualFold(has, landed), Widens(dialect, landed, has):
		return has, true
	case slices.Contains(policy, PolicyExtend) && Widens(dialect, has, landed):
		return landed, true
	case target.Source == "":
		return landed, false // it was dropped and added again, so nobody has reviewed its new type
	default:
		return landed, !slices.Contains(policy, PolicyClone) // without clone, a person has accepted the change
	}
}

// freeName gives the name itself, or else the first of name_2, name_3 and so on that is not taken. It then takes that.
func freeName(name string, taken map[string]bool) string {
	free := name
	for number := 2; taken[Folded(free)]; number++ {
		free = name + "_" + strconv.Itoa(number)
	}
	taken[Folded(free)] = true
	return free
}

// describeChanges says in words how a table's columns differ from those before.
func describeChanges(before, after []api.Column) (changes []string) {
	types := make(map[string]string, len(before))
	for _, column := range before {
		types[column.Name] = column.Type
	}
	for _, column := range after {
		was, known := types[column.Name]
		delete(types, column.Name)
		if !known {
			changes = append(changes, column.Name+" added")
		} else if !strings.EqualFold(was, column.Type) {
			changes = append(changes, column.Name+" changed from "+was+" to "+column.Type)
		}
	}
	for _, column := range before {
		if _, removed := types[column.Name]; removed {
			changes = append(changes, column.Name+" removed")
		}
	}
	return changes
}
