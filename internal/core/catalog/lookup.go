package catalog

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// TableOf gives the full name of the table that an export reads, or "" where
// a catalog cannot know it: a query, a function, or another database's table.
func TableOf(plan *instruction.Export) string {
	if plan.Operator.Type != api.TypeDB || plan.SQLOverride != "" {
		return ""
	}
	path, fix := plan.Operator.Dialect.ReadPath(plan.FromClause)
	if fix != "" || len(path.Parts) != 2 || path.Rest != "" {
		return ""
	}
	return path.Name()
}

// Pick chooses the table with a full name from those that have it in any letter
// case, the exact spelling first. It gives nil if all of them have gone.
func Pick(name string, candidates []*Table) (found *Table) {
	for _, t := range candidates {
		if !t.Gone() && (found == nil || t.FullName() == name) {
			found = t
		}
	}
	return found
}

// ReportUnknown reports a table that the catalog lacks, with the nearest of the names that it has.
func ReportUnknown(name string, names []string, report *model.Report) {
	others := slices.DeleteFunc(names, func(other string) bool { return Folded(other) == Folded(name) })
	report.Fail("/fromClause", api.CodeNotInCatalog, "The catalog has no table %s. %sIf it is new, discover again first.", name, field.DidYouMean(name, others))
}

// Has reports whether the table has a column, in any letter case.
func (t *Table) Has(column string) bool {
	_, found := t.Column(column)
	return found
}

// CheckColumns reports each column that a definition names and the table lacks.
func (t *Table) CheckColumns(plan *instruction.Export, report *model.Report) {
	checkName := func(pointer, name string) {
		if name != "" && !t.Has(name) && !report.Full() {
			t.reportNoColumn(pointer, name, report)
		}
	}
	checkSQL := func(pointer, text string) {
		column, _ := plan.Operator.Dialect.ReadColumn(text)
		checkName(pointer, column.Source.Name)
	}
	// After a join, a name may be another table's.
	if !strings.Contains(strings.ToLower(plan.WhereClause), "join") {
		for i, text := range plan.InclColumns {
			checkSQL(document.Index("/inclColumns", i), text)
		}
		checkName("/filterColumn", plan.Filter().Source)
	}
	for i, name := range plan.PrimaryKey {
		checkName(document.Index("/primaryKey", i), name)
	}
}

// CheckSpelling reports each name that the database would not find, because it folds the letter case of a bare one.
func (t *Table) CheckSpelling(plan *instruction.Export, report *model.Report) {
	dialect := plan.Operator.Dialect
	path, _ := dialect.ReadPath(plan.FromClause) // it has led to this table
	if !dialect.Finds(path.Parts[0], t.Schema) || !dialect.Finds(path.Last(), t.Name) {
		report.Fail("/fromClause", api.CodeNotInCatalog, "%s would not find the table by this spelling. Write %s.%s.", dialect.Title, dialect.QuoteExact(t.Schema), dialect.QuoteExact(t.Name))
	}
	if plan.Joins() {
		return
	}
	check := func(pointer, text string) {
		written, _ := dialect.ReadColumn(text)
		found := func(column api.Column) bool { return dialect.Finds(written.Source, column.Name) }
		if column, has := t.Column(written.Source.Name); has && !slices.ContainsFunc(t.Columns, found) {
			report.Fail(pointer, api.CodeNotInCatalog, "%s would not find the column by this spelling. Write %s.", dialect.Title, dialect.QuoteExact(column.Name))
		}
	}
	for i, text := range plan.InclColumns {
		check(document.Index("/inclColumns", i), text)
	}
	if plan.FilterColumn != "" {
		check("/filterColumn", plan.Filter().SQL)
	}
}

func (t *Table) reportNoColumn(pointer, name string, report *model.Report) {
	report.Fail(pointer, api.CodeNotInCatalog, "%s has no column %s. %s", t.FullName(), name, field.Suggest(name, t.ColumnNames()))
}
