package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/sqltext"
)

const (
	maxPatterns   = 1000
	defaultSuffix = "[__SCHEDULEDTIME_AS_EPOCH__]"
)

var (
	refreshPattern = regexp.MustCompile(`^([1-9]\d{0,2})([HDWM])$`)
	refreshUnits   = map[string]time.Duration{"H": time.Hour, "D": 24 * time.Hour, "W": 7 * 24 * time.Hour, "M": 30 * 24 * time.Hour}
	// perTable are the fields of a definition that a selection fills in, or that suit one table only.
	perTable = append([]string{"fromClause", "inclTables", "sqlOverride", "formerAlias"}, operator.ServedOnly...)
)

func tidyRefresh(text string) (stored, fix string) {
	if lower := strings.ToLower(text); lower == "always" || lower == "never" {
		return lower, ""
	}
	// 30m could be minutes or months.
	if !refreshPattern.MatchString(strings.ToUpper(text)) || strings.HasSuffix(text, "m") {
		return "", "must be always, never, or hours, days, weeks or months, as in 12H, 1D, 2W or 1M."
	}
	return strings.ToUpper(text), ""
}

func selectionFields(o *operator.Operator) field.List {
	shared := field.List{
		{Name: "filterColumns", Kind: field.Names, Sparse: true},
		{Name: "schemaPolicy", Kind: field.Names, Sparse: true},
	}
	for _, f := range o.Export {
		if !slices.Contains(perTable, f.Name) && !operator.Foreign(&f) {
			f.Use, f.Sparse = field.Read, true
			shared = append(shared, f)
		}
	}
	entry := append(field.List{{Name: "name", Kind: field.Text, Use: field.Required, Help: "Name a table, or many as in dbo.*."}}, shared...)
	entry = append(entry, field.Field{Name: "unmasked", Kind: field.Expressions, Sparse: true})
	return field.List{
		{Name: "schemaRefresh", Kind: field.Text, Default: "1D", Tidy: tidyRefresh},
		{Name: "defaults", Kind: field.Object, Fields: shared},
		{Name: "tables", Kind: field.Objects, Fields: entry},
		{Name: "views", Kind: field.Objects, Fields: entry},
		{Name: "exclude", Kind: field.Names},
		{Name: "decisions", Kind: field.Objects, Sparse: true, Fields: keptDecisionFields},
	}
}

type selectionCheck struct {
	source   model.Source
	dialect  *sqltext.Dialect
	defaults *document.Node
	now      time.Time
	report   *model.Report
}

// Selection checks a selection, and gives its stored form.
func Selection(typed *document.Node, source model.Source, now time.Time, report *model.Report) (*document.Node, *catalog.Selection) {
	o, selection := operator.ByID(source.Operator), new(catalog.Selection)
	if o.Type != api.TypeDB {
		report.Fail("", api.CodeConflict, "A selection picks the tables of a database, and %s is no database. Post a definition for each export.", source.System.Text)
		return nil, selection
	}
	for _, item := range slices.Concat(typed.Get("tables").Children(), typed.Get("views").Children()) {
		if item.Kind == document.String { // a name alone
			*item = document.Node{Kind: document.Object, Line: item.Line, Items: []*document.Node{document.NewString("name", item.Text)}}
		}
	}
	stored := selectionFields(o).Read(typed, report)
	// Also in a default that no entry takes. The text stays: without it, a selection
	// that an earlier release stored would make exports that read other rows.
	declared := NotSecret(stored)
	stored.Strings("", func(pointer string, node *document.Node) {
		inAnyText.unless(declared[node] != "").allow(node.Text, pointer, report)
	})
	selection.Decisions = keptDecisions(stored.Get("decisions"), report)
	c := selectionCheck{source, o.Dialect, stored.Get("defaults"), now, report}
	shortest, seen, patterns := time.Hour, map[string]bool{}, len(stored.Get("exclude").Items)
	for _, kind := range []string{api.TableKind, api.ViewKind} {
		for i, item := range stored.Get(kind + "s").Items {
			entry, step := c.entry(item, document.Index("/"+kind+"s", i))
			identity := entry.Text
			if entry.Kind = kind; entry.Wild {
				identity, patterns = kind+"\n"+catalog.Folded(entry.Text), patterns+1
			}
			if seen[identity] && !report.Failed(entry.Pointer+"/name") {
				report.Fail(entry.Pointer+"/name", api.CodeDuplicate, "An earlier entry has this name. Merge the two.")
			}
			seen[identity], shortest, selection.Entries = true, min(shortest, cmp.Or(step, shortest)), append(selection.Entries, entry)
		}
	}
	if patterns <= maxPatterns {
		c.lostExclusions(selection.Entries)
		c.inheritMasks(selection)
		c.cyclesIn(*selection)
	} else {
		report.Fail("", api.CodeTooMany, "A selection has at most %d wildcards and exclusions. Use shorter prefixes.", maxPatterns)
	}
	for i, item := range stored.Get("exclude").Items {
		selection.Exclude = append(selection.Exclude, c.pattern(item.Text, document.Index("/exclude", i)))
	}
	if parts := refreshPattern.FindStringSubmatch(stored.Get("schemaRefresh").Text); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		selection.Refresh = time.Duration(count) * refreshUnits[parts[2]]
	} else if stored.Get("schemaRefresh").Text == "always" {
		selection.Refresh = shortest
	}
	return stored, selection
}

// lostExclusions warns where an entry beats a wildcard that drops more columns.
func (c selectionCheck) lostExclusions(entries []*catalog.Entry) {
	for _, wide := range entries {
		if !wide.Wild || len(wide.Template.ExclColumns) == 0 {
			continue
		}
		for _, entry := range entries {
			isKept := func(column string) bool { return !slices.Contains(entry.Template.ExclColumns, column) }
			if entry.Kind == wide.Kind && len(entry.Template.InclColumns) == 0 && wide.Covers(entry.Text) && slices.ContainsFunc(wide.Template.ExclColumns, isKept) {
				c.report.Warn(entry.Pointer, api.CodeUnmasked, "This entry beats %s*, and does not take its exclColumns. Repeat those that apply.", wide.Text)
			}
		}
	}
}

// inheritMasks adds to each entry's masks, since dropping one by oversight would leak.
func (c selectionCheck) inheritMasks(selection *catalog.Selection) {
	selection.InheritWildcards()
	defaults := c.masksOf(c.defaults, "/defaults", catalog.Pattern{Wild: true})
	for _, entry := range selection.Entries {
		entry.Inherit(defaults)
	}
}

// masksOf reads those that an entry or the defaults have for the tables in scope.
func (c selectionCheck) masksOf(owner *document.Node, pointer string, scope catalog.Pattern) (masks []catalog.EntryMask) {
	list := owner.Get("masks")
	if len(list.Children()) > maxMasks {
		c.report.Fail(pointer+"/masks", api.CodeTooMany, tooManyMasks, maxMasks)
		return nil
	}
	spellKeyed(list, pointer+"/masks", c.report)
	for i, item := range list.Children() {
		m := catalog.EntryMask{Pointer: document.Index(pointer+"/masks", i), Scope: scope}
		decode(item, &m.Mask, c.report)
		checkParam(m.Mask, m.Pointer, c.report)
		checkKey(m.Mask, m.Pointer, c.source, c.report)
		m.Required = !m.IsOptional() && (m.IfPresent != nil || !scope.Wild)
		masks = append(masks, m)
	}
	return masks
}

func (c selectionCheck) pattern(text, pointer string) catalog.Pattern {
	if text == "*" || text == "*.*" {
		return catalog.Pattern{Wild: true}
	}
	var p catalog.Pattern
	p.Text, p.Wild = strings.CutSuffix(text, "*")
	if strings.ContainsAny(p.Text, "\"[`") {
		schema, open := strings.CutSuffix(p.Text, ".")
		if path, fix := sqltext.Generic.ReadPath(schema); fix == "" && path.Rest == "" {
			if p.Text = path.Name(); open {
				p.Text += "."
			}
		}
	}
	if text != "" && (strings.Contains(p.Text, "*") || strings.HasSuffix(p.Text, "%") || !strings.Contains(p.Text, ".")) {
		c.report.Fail(pointer, api.CodeInvalid, "Write schema.table. A * may stand only at the end, as in dbo.* or dbo.Order*.")
	}
	return p
}

// entry merges the defaults into an item, and tries it as a definition. It
// also gives the time between its slots, if that is under a day.
func (c selectionCheck) entry(item *document.Node, pointer string) (*catalog.Entry, time.Duration) {
	entry := &catalog.Entry{Pattern: c.pattern(item.Get("name").Value(), pointer+"/name"), Pointer: pointer}
	entry.Masks = c.masksOf(item, pointer, entry.Pattern)
	for _, column := range item.Get("unmasked").Children() {
		entry.Unmasked = append(entry.Unmasked, column.Text)
	}
	merged := &document.Node{Kind: document.Object}
	ownRule := item.Get("filterColumn") != nil || item.Get("filterColumns") != nil
	for i, member := range slices.Concat(item.Items, c.defaults.Items, []*document.Node{document.NewString("suffix", defaultSuffix)}) {
		overruled := i >= len(item.Items) && ownRule && strings.HasPrefix(member.Key, "filterColumn")
		if merged.Get(member.Key) == nil && !overruled {
			merged.Items = append(merged.Items, member)
		}
	}
	placeOf := func(at string) string {
		if name, _, _ := strings.Cut(strings.TrimPrefix(at, "/"), "/"); item.Get(name) == nil && c.defaults.Get(name) != nil {
			return "/defaults" + at
		}
		return pointer + at
	}
	for _, name := range append([]*document.Node{merged.Get("filterColumn")}, merged.Get("filterColumns").Children()...) {
		if column, _ := c.dialect.ReadColumn(name.Value()); name != nil {
			entry.FilterColumns = append(entry.FilterColumns, cmp.Or(column.Source.Name, name.Text))
		}
	}
	entry.NeedsFilter = !entry.Wild && item.Get("filterColumn") != nil && len(entry.FilterColumns) == 1
	policies := field.Field{Choices: catalog.Policies}
	for _, written := range merged.Get("schemaPolicy").Children() {
		for word := range strings.SplitSeq(written.Text, ",") {
			policy, _ := policies.Choose(word)
			entry.SchemaPolicy = append(entry.SchemaPolicy, policy)
		}
	}
	if slices.Contains(entry.SchemaPolicy, "") || len(entry.SchemaPolicy) > 1 && slices.Contains(entry.SchemaPolicy, catalog.PolicyLock) {
		c.report.Fail(placeOf("/schemaPolicy"), api.CodeInvalid, "schemaPolicy is lock, or a list of some of add, remove, upcast, extend and clone.")
	}
	merged.Remove("name", "filterColumn", "filterColumns", "schemaPolicy", "unmasked")
	decode(merged, &entry.Template, c.report)
	entry.Template.Masks = nil

	if entry.Template.RefreshType == api.RefreshFull {
		entry.Template.SyncMode = cmp.Or(entry.Template.SyncMode, api.SyncFull) // and no filter that it inherits counts
	}

	merged.Put("/fromClause", "any.table_name")
	if mode := entry.Template.SyncMode; len(entry.FilterColumns) > 0 && mode != api.SyncFull && !mode.FollowsChanges() {
		merged.Put("/filterColumn", c.dialect.Quote(entry.FilterColumns[0]))
	}
	if _, err := strconv.ParseFloat(entry.Template.FilterOverlap, 64); err != nil && entry.Template.FilterOverlap != "" && entry.Template.FilterType == "" {
		merged.Put("/filterType", "timestamp")
	}
	var trial model.Report
	checked := Definition(merged, model.Name{Text: "any", Key: "any"}, c.source, func(string) (model.Secret, error) { return model.Secret{}, nil }, c.now, &trial)
	for _, fault := range trial.Errors {
		// Here exclColumns applies after inclColumns, so it contradicts nothing.
		if fault.Pointer != "/exclColumns" || fault.Code != api.CodeConflict {
			c.report.Fail(placeOf(fault.Pointer), fault.Code, "%s", fault.Message)
		}
	}
	for _, fault := range trial.Warnings {
		if fault.Code == api.CodeUnscheduled {
			c.report.Warn("/defaults", fault.Code, "%s", fault.Message)
		} else if fault.Code != api.CodeIgnored {
			c.report.Warn(placeOf(fault.Pointer), fault.Code, "%s", fault.Message)
		}
	}
	return entry, checked.Export.Schedule.ShortestGap()
}
