package validate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

const (
	maxSourceNameBytes = 512
	// maxTables keeps the plan for a catalog of very small tables within 1 GiB.
	maxTables = 200_000
)

func sourceName(text string) (stored, fix string) {
	if len(text) > maxSourceNameBytes || strings.ContainsFunc(text, unicode.IsControl) || model.HoldsEnvelope(text) {
		return "", "must be a name of at most 512 bytes, with no control characters."
	}
	return text, ""
}

func spelled(name string) field.Field {
	return field.Field{Name: name, Kind: field.Verbatim, Use: field.Required, Tidy: sourceName, Help: "Spell it as the source does."}
}

var catalogFields = field.List{{Name: "tables", Kind: field.Unread, Sparse: true}}

var tableNameFields = field.List{spelled("schema"), spelled("name")}

var tableFields = field.List{
	spelled("schema"), spelled("name"),
	{Name: "kind", Kind: field.Keyword, Choices: []string{api.TableKind, api.ViewKind}, Default: api.TableKind},
	{Name: "primaryKey", Kind: field.Expressions},
	{Name: "changeTracking", Kind: field.Bool, Default: "false"},
	{Name: "cdc", Kind: field.Bool, Default: "false"},
	{Name: "columns", Kind: field.Objects, Use: field.Required, Help: "List each with its name and type.", Fields: field.List{
		spelled("name"),
		{Name: "type", Kind: field.Text, Use: field.Required, Help: "Give the source's own name for it, such as varchar(40)."},
		{Name: "nullable", Kind: field.Bool, Default: "true"},
	}},
	{Name: "partial", Kind: field.Bool, Sparse: true},
	{Name: "parent", Kind: field.Object, Sparse: true, Fields: tableNameFields},
	{Name: "dependsOn", Kind: field.Objects, Sparse: true, Fields: tableNameFields},
}

// readTable takes the columns as they are, since they are most of a catalog and decoding goes by way of JSON.
func readTable(typed *document.Node, report *model.Report) (t api.Table) {
	stored := tableFields.Read(typed, report)
	columns := stored.Get("columns").Children()
	stored.Remove("columns")
	decode(stored, &t, report)
	t.Columns = make([]api.Column, len(columns))
	for i, column := range columns {
		t.Columns[i] = api.Column{
			// The copies let go of the request's body.
			Name:     strings.Clone(column.Get("name").Value()),
			Type:     strings.Clone(column.Get("type").Value()),
			Nullable: column.Get("nullable").Value() == "true",
		}
	}
	return t
}

// Catalog reads an agent's report of a source's tables.
func Catalog(body []byte) (tables []api.Table, err error) {
	var report model.Report
	_, list, err := listFrame(body, catalogFields, "tables", &report)
	if err != nil {
		return nil, err
	}
	if len(list.items) > maxTables {
		return nil, model.ErrorAt(model.TooLarge, "/tables", api.CodeTooMany,
			"The catalog has %d tables, and a system takes at most %d. Report some of the schemas under another system.", len(list.items), maxTables)
	}
	seen := map[string]bool{}
	err = list.each(&report, func(typed *document.Node, report *model.Report) {
		t := readTable(typed, report)
		if len(report.Errors) > 0 {
			return
		}
		if seen[catalog.Key(t)] {
			report.Fail("/name", api.CodeDuplicate, "This table is listed twice. Keep one.")
		}
		columns := make(map[string]bool, len(t.Columns))
		for i, column := range t.Columns {
			if columns[column.Name] {
				report.Fail(document.Index("/columns", i), api.CodeDuplicate, "This column is listed twice. Keep one.")
			}
			columns[column.Name] = true
		}
		if i := slices.IndexFunc(t.PrimaryKey, func(name string) bool { return !columns[name] }); i >= 0 {
			report.Fail(document.Index("/primaryKey", i), api.CodeUnknown, "The key names a column that is not among columns. Spell both the same way.")
		}
		seen[catalog.Key(t)] = true
		tables = append(tables, t)
	})
	// Taken as empty, a report that lost its list would hold every export.
	if err == nil && len(tables) == 0 && len(report.Errors) == 0 {
		if typed, _ := document.ParseFrame(body, func(int, string) bool { return false }); typed.Get("tables") == nil || typed.Get("tables").Kind != document.Array {
			report.Fail("/tables", api.CodeRequired, "tables is required. For a source that has none, send [].")
		}
	}
	return tables, cmp.Or(err, report.Err())
}
