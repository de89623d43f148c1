package validate

import (
	"cmp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/mask"
)

// maxMasks is more columns than most databases let a table have.
const maxMasks = 2000

const tooManyMasks = "An export has at most %d masks. Leave out the columns that need not land."

// spellKeyed has each hash say whether it is keyed, so that no agent need know the default.
func spellKeyed(masks *document.Node, pointer string, report *model.Report) {
	for i, m := range masks.Children() {
		spellKeyedIn(m, document.Index(pointer, i), report)
	}
}

func spellKeyedIn(m *document.Node, pointer string, report *model.Report) {
	switch isHash := m.Get("algorithm").Value() == mask.Hash; {
	case isHash && m.Get("keyed") == nil:
		m.Items = slices.Insert(m.Items, operator.MaskFields.Find("keyed"), &document.Node{Kind: document.Bool, Key: "keyed", Text: "true"})
	case !isHash && m.Get("keyed") != nil:
		report.Warn(pointer+"/keyed", api.CodeIgnored, "keyed is passed over, since only a hash has a key.")
		m.Remove("keyed")
	}
}

// checkParam reports a mask that no agent could apply.
func checkParam(m api.Mask, pointer string, report *model.Report) {
	if _, err := mask.NewWithKey(m, "any key"); err != nil && m.Algorithm != "" {
		report.Fail(pointer+"/param", api.CodeInvalid, "%s.", err)
	}
}

func checkKey(m api.Mask, pointer string, source model.Source, report *model.Report) {
	if m.IsKeyed() && source.Connection.MaskKey == "" {
		report.Fail(pointer+"/algorithm", api.CodeRequired,
			`hash needs the connection's secret maskKey, without which a value can be guessed from its hash. Add one, or say "keyed": false for a plain SHA-256.`)
	}
}

// masks refuses every way by which a masked column could leave all the same.
func (c definitionCheck) masks() {
	switch {
	case len(c.Masks) == 0:
		return
	case len(c.Masks) > maxMasks:
		c.report.Fail("/masks", api.CodeTooMany, tooManyMasks, maxMasks)
		return
	case c.Operator.Type == api.TypeDB && c.SQLOverride != "":
		c.report.Fail("/masks", api.CodeConflict, "Masks need an export with no sqlOverride, so that AME knows which columns leave. Remove one of the two.")
		return
	case c.WrittenFormat() == "binary":
		c.report.Fail("/masks", api.CodeConflict, "The binary format copies records unread, so no mask would apply. Set outputFormat to json, csv or parquet.")
		return
	}
	for i, m := range c.Masks {
		pointer := document.Index("/masks", i)
		checkParam(m, pointer, c.report)
		if slices.ContainsFunc(c.Masks[:i], func(other api.Mask) bool { return other.Column == m.Column }) {
			c.report.Fail(pointer+"/column", api.CodeDuplicate, "This column already has a mask. Keep one.")
		}
		checkKey(m, pointer, c.Source, c.report)
	}
	for _, use := range protection.OwnUses(c.Export) {
		if use.Way != protection.Masked && !isStarInList(use) {
			fault, fix := use.FaultAndFix()
			c.report.Fail(use.Pointer, api.CodeUnmasked, "This would land the masked column %s %s. %s.", use.Name, fault, fix)
		}
	}
}

// isStarInList reports whether a use is a * that NameColumns will replace.
func isStarInList(use protection.Use) bool {
	return use.Way == protection.Starred && strings.HasPrefix(use.Pointer, "/inclColumns")
}

// excluded gives the names in the exclColumns of a database export.
func excluded(plan *instruction.Export) []string {
	names := make([]string, len(plan.ExclColumns))
	for i, text := range plan.ExclColumns {
		column, _ := plan.Operator.Dialect.ReadColumn(text) // what is no name is looked for as it is
		names[i] = cmp.Or(column.Source.Name, text)
	}
	return names
}

// exclusions refuses a database export in which an excluded column would land all the same.
func (c definitionCheck) exclusions() {
	switch {
	case len(c.ExclColumns) == 0:
		return
	case len(c.ExclColumns) > maxMasks:
		c.report.Fail("/exclColumns", api.CodeTooMany, "exclColumns has at most %d columns. List those to keep in inclColumns.", maxMasks)
		return
	case c.SQLOverride != "":
		c.report.Fail("/exclColumns", api.CodeConflict, "AME cannot take a column out of sqlOverride. Leave it out there, and remove exclColumns.")
		return
	}
	for _, use := range protection.UsesOf(c.Export, excluded(c.Export)) {
		switch fault, fix := use.FaultAndFix(); {
		case use.Way == protection.Plainly, use.Way == protection.InFilter:
			c.report.Fail("/exclColumns", api.CodeConflict, "%s is excluded, but %s would land it. Remove it from one of the two.", use.Name, use.Pointer[1:])
		case use.Way == protection.InRow, use.Way == protection.Starred && !isStarInList(use):
			c.report.Fail(use.Pointer, api.CodeUnmasked, "This would land the excluded column %s %s. %s.", use.Name, fault, fix)
		}
	}
}

// NameColumns makes a database export with masks or exclusions name its columns: with *, one
// that was renamed would leave in clear. So must one whose table may be read only in part. t, if there is one, gives them.
func NameColumns(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	plan := checked.Export
	dialect := plan.Operator.Dialect
	isPartial := t != nil && t.Partial && !plan.Joins()
	if dialect == nil || plan.SQLOverride != "" || len(plan.Masks)+len(plan.ExclColumns) == 0 && !isPartial {
		return
	}
	dropped := excluded(plan)
	var columns []string
	for _, text := range plan.InclColumns {
		switch column, _ := dialect.ReadColumn(text); {
		case !column.Star:
			columns = append(columns, text)
		case plan.Joins():
			report.Fail("/inclColumns", api.CodeUnmasked, "With *, a column that is masked or excluded could land in clear, and AME does not expand it in a join. List the columns.")
		case t == nil:
			report.Fail("/inclColumns", api.CodeUnmasked, "With *, a column that is masked or excluded could land in clear. List the columns, or have an agent report the catalog first.")
		default:
			for _, name := range t.ColumnNames() {
				if !slices.ContainsFunc(dropped, func(other string) bool { return strings.EqualFold(other, name) }) {
					columns = append(columns, dialect.QuoteExact(name))
				}
			}
		}
	}
	if len(columns) == 0 && !report.Failed("/inclColumns") {
		report.Fail("/exclColumns", api.CodeConflict, "No column is left. Exclude fewer.")
	}
	plan.InclColumns = columns
	list := checked.Document.Get("inclColumns")
	list.Items = nil
	for _, column := range columns {
		list.Items = append(list.Items, document.NewString("", column))
	}
}

// checkMasked refuses a mask or an exclusion that misses its column. t may be nil.
func checkMasked(checked *CheckedDefinition, t *catalog.Table, report *model.Report) {
	plan := checked.Export
	if len(plan.Masks)+len(plan.ExclColumns) == 0 || report.Failed("/inclColumns") {
		return
	}
	known := map[string]bool{}
	for _, name := range slices.Concat(plan.Outputs(), excluded(plan)) {
		known[catalog.Folded(name)] = true
	}
	for i, m := range plan.Masks {
		switch {
		case known[catalog.Folded(m.Column)], m.IsOptional():
		case t != nil && t.Has(m.Column):
			// It is no misspelling. The document says so, for a server that has no catalog yet.
			plan.Masks[i].IfPresent = new(true)
			checked.Document.Get("masks").Items[i].Set("/ifPresent", &document.Node{Kind: document.Bool, Text: "true"})
		default:
			report.Fail(document.Index("/masks", i)+"/column", api.CodeUnknown, "No such column is selected, so the one that is meant would leave unmasked. %s", field.Suggest(m.Column, plan.InclColumns))
		}
	}
	for i, name := range excluded(plan) {
		if t != nil && !plan.Joins() && !t.Has(name) {
			report.Fail(document.Index("/exclColumns", i), api.CodeNotInCatalog, "%s has no such column, so the one that is meant would land. %s", t.FullName(), field.Suggest(name, t.ColumnNames()))
		}
	}
}

// protectionFields are those of an api.Protection.
var protectionFields = slices.Concat(operator.MaskFields[:operator.MaskFields.Find("ifPresent")], field.List{
	{Name: "tables", Kind: field.Expressions, Sparse: true, Tidy: fullTableName},
	{Name: "export", Kind: field.Text, Sparse: true},
	{Name: "places", Kind: field.Objects, Sparse: true, Fields: field.List{{Name: "path", Kind: field.Verbatim}, {Name: "files", Kind: field.Verbatim}}},
	{Name: "readThrough", Kind: field.Expressions, Sparse: true, Tidy: fullTableName},
	{Name: "mayBe", Kind: field.Verbatim, Sparse: true},
})

func fullTableName(text string) (stored, fix string) {
	if schema, name, _ := strings.Cut(text, "."); schema == "" || name == "" || strings.Contains(text, "*") {
		return "", "must be schema.table, with no *."
	}
	return sourceName(text)
}

// protections reads the masks of a system's own document.
func protections(masks *document.Node, report *model.Report) (all []api.Protection) {
	if masks == nil {
		return nil
	}
	spellKeyed(masks, "/masks", report)
	decode(masks, &all, report)
	for i, protection := range all {
		pointer := document.Index("/masks", i)
		checkParam(protection.Mask, pointer, report)
		if len(protection.Tables) == 0 && protection.Export == "" {
			report.Fail(pointer+"/tables", api.CodeRequired, "tables is required. Name each as schema.table.")
		}
	}
	return all
}
