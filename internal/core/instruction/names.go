package instruction

import (
	"slices"
	"strings"

	"example.com/ame/api"
)

// Resolve gives the export what a catalog has decided for it.
func (e *Export) Resolve(resolution api.Resolution) {
	e.Resolution = resolution
	if len(resolution.QuotedColumns) > 0 {
		e.QuoteColumns(resolution.QuotedColumns)
	}
}

// MisreadColumns gives those of a table's columns that the select list or the filter names, and that
// would be read as something else: Amount (LCY) as a call, or Qty/Unit as a division.
func (e *Export) MisreadColumns(known []string) (misread []string) {
	for _, text := range append(slices.Clip(e.InclColumns), e.FilterColumn) {
		if _, name := e.Operator.Dialect.QuoteKnown(text, known); name != "" && !slices.Contains(misread, name) {
			misread = append(misread, name)
		}
	}
	return misread
}

// QuoteColumns has the select list and the filter read each of some names as a column.
func (e *Export) QuoteColumns(names []string) {
	dialect := e.Operator.Dialect
	if dialect == nil || e.SQLOverride != "" {
		return
	}
	e.InclColumns = slices.Clone(e.InclColumns)
	for i, text := range e.InclColumns {
		e.InclColumns[i], _ = dialect.QuoteKnown(text, names)
	}
	if strings.TrimSpace(e.FilterColumn) != "" {
		e.FilterColumn, _ = dialect.QuoteKnown(e.FilterColumn, names)
	}
}
