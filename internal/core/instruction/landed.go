package instruction

import (
	"slices"
	"strings"

	"example.com/ame/api"
)

// LandedName gives the name under which a column of the source lands, and reports whether it does. Where AME cannot tell, it lands as it is.
func (e *Export) LandedName(column string) (name string, lands bool) {
	isColumn := func(other string) bool { return strings.EqualFold(other, column) }
	if e.Operator.Type != api.TypeDB {
		isKept := slices.Contains(e.InclColumns, "*") || slices.ContainsFunc(e.InclColumns, isColumn)
		return column, isKept && !slices.ContainsFunc(e.ExclColumns, isColumn)
	}
	if e.SQLOverride != "" {
		return column, true
	}
	for _, text := range e.InclColumns {
		item, _ := e.Operator.Dialect.ReadColumn(text) // checked when it was saved
		switch {
		case item.Star:
			name = column
		case isColumn(item.Source.Name), isColumn(item.Output):
			return e.outputOf(item), true
		}
	}
	return name, name != ""
}
