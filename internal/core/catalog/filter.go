package catalog

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/watermark"
)

// unorderedTypes are those in which a later row has no higher value.
var unorderedTypes = strings.Fields(`uuid uniqueidentifier bit boolean bool json jsonb xml xmltype hstore enum set array
	geometry geography point inet cidr macaddr image blob longblob clob nclob time timetz interval`)

var binaryTypes = []string{"timestamp", "rowversion", "binary", "varbinary"}

// whyNoFilter says what keeps a column from being a filterColumn with the filterType that is named, or gives "".
func whyNoFilter(dialect *sqltext.Dialect, column api.Column, named string) string {
	written := column.Type
	opening := column.Name + " is of the type " + written
	name, _, _ := strings.Cut(readType(dialect, written).name, " ")
	isFlag := dialect == sqltext.MySQL && strings.EqualFold(strings.ReplaceAll(written, " ", ""), "tinyint(1)")
	isGUID := dialect == sqltext.Oracle && strings.EqualFold(strings.ReplaceAll(written, " ", ""), "raw(16)")
	switch {
	case slices.Contains(unorderedTypes, name) || isFlag || isGUID:
		return opening + ", in which a new row can have a lower value than an old one."
	case readType(dialect, written).family == float:
		return opening + ", whose values are read rounded, so that the watermark can lie above a new row."
	case holdsText(dialect, column) && watermark.Type(named) == watermark.Number:
		return opening + ", so it is no number until a CAST makes it one: a new row with 10 has a lower value than an old one with 9."
	default:
		return ""
	}
}

func holdsText(dialect *sqltext.Dialect, column api.Column) bool {
	return readType(dialect, column.Type).family == text
}

// CheckTypes tells of the columns whose types do not suit what an export compares them with.
func (t *Table) CheckTypes(plan *instruction.Export, report *model.Report) {
	dialect := plan.Operator.Dialect
	holdsDates := func(name string) bool {
		column, found := t.Column(name)
		return found && readType(dialect, column.Type).family == date
	}
	if pointer, skips := plan.SkipsRestOfDay(holdsDates); skips {
		report.Fail(pointer, api.CodeSkipsData, "%s", instruction.TimeOnDates)
	}
	if column, found := t.FilterColumn(plan); found && plan.FilterType == "" && holdsText(dialect, column) {
		report.Warn("/filterColumn", api.CodeAsText, "%s is compared as text, so each new value must sort after the old ones. "+
			"If it holds times, set filterType to timestamp. If it holds numbers, filter on a CAST of it.", column.Name)
	}
}

func filterTypeOf(dialect *sqltext.Dialect, written string) watermark.Type {
	switch readType(dialect, written).family {
	case date, timestamp, zoned:
		return watermark.Timestamp
	case integer, long, decimal, float, double:
		return watermark.Number
	default:
		return watermark.Opaque
	}
}

// FilterType gives the filterType for a column of some type, where a definition names one or none.
// The column has the last word, unless its type does not tell or the definition's can be read from it.
func FilterType(dialect *sqltext.Dialect, written, named string) string {
	isTextTime := readType(dialect, written).family == text && watermark.Type(named) == watermark.Timestamp
	fits := !tellsFilterType(dialect, written) || watermark.Type(named) == watermark.Opaque || isTextTime
	if named != "" && fits {
		return named
	}
	return string(filterTypeOf(dialect, written))
}

func isBinary(dialect *sqltext.Dialect, written string) bool {
	return dialect == sqltext.SQLServer && slices.Contains(binaryTypes, readType(dialect, written).name)
}

// FilterColumn finds the column that an export's filter reads, if that is known to be one of the table's.
func (t *Table) FilterColumn(plan *instruction.Export) (api.Column, bool) {
	source := plan.Filter().Source
	if source == "" || plan.Joins() {
		return api.Column{}, false
	}
	return t.Column(source)
}

// UnorderedFilter says why an export's filterColumn cannot be one, or gives "".
func (t *Table) UnorderedFilter(plan *instruction.Export) string {
	column, found := t.FilterColumn(plan)
	if !found {
		return ""
	}
	reason := whyNoFilter(plan.Operator.Dialect, column, plan.FilterType)
	if reason == "" {
		return ""
	}
	return reason + " That row would be skipped. " +
		"Filter on a sequence or a time of change, or remove filterColumn to read the table in full."
}

// AddFacts adds to a resolution what the table's types mean for an export's SQL.
func (t *Table) AddFacts(plan *instruction.Export, resolution *api.Resolution) {
	dialect := plan.Operator.Dialect
	if column, found := t.FilterColumn(plan); found {
		resolution.BinaryFilter = isBinary(dialect, column.Type)
		if len(resolution.PrimaryKey) == 0 && slices.Equal(t.PrimaryKey, []string{column.Name}) {
			resolution.PrimaryKey = []string{column.Name}
		}
		if kind := filterTypeOf(dialect, column.Type); kind != watermark.Number && t.KnowsType(plan, column) {
			resolution.FilterType = string(kind)
		}
	}
	if dialect != sqltext.SQLServer || !plan.Windowed() {
		return
	}
	for _, name := range plan.ComparedColumns() {
		if column, found := t.Column(name); found && readType(dialect, column.Type).family == zoned {
			resolution.OffsetColumns = append(resolution.OffsetColumns, column.Name)
		}
	}
}

// KnowsType reports whether AME can tell what a column holds. It cannot for a type that its database's owner has defined.
func (t *Table) KnowsType(plan *instruction.Export, column api.Column) bool {
	return tellsFilterType(plan.Operator.Dialect, column.Type)
}

func tellsFilterType(dialect *sqltext.Dialect, written string) bool {
	return filterTypeOf(dialect, written) != watermark.Opaque || readType(dialect, written).family == text || isBinary(dialect, written)
}
