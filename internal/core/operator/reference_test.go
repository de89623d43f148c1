package operator

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/timetoken"
)

var update = flag.Bool("update", false, "write docs/operators.md")

func TestTheReferenceIsUpToDate(t *testing.T) {
	const path = "../../../docs/operators.md"
	want := reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("docs/operators.md differs from the registry; run `make docs` (-want +got):\n%s", diff)
	}
}

// reference writes each field once: an operator's tables hold only what sets
// it apart from the first operator of its type.
func reference() string {
	var page strings.Builder
	page.WriteString("# Operators\n\n`make docs` generates this page from the registry, which `GET /api/v3/ingest/operator` serves with a JSON Schema for\n" +
		"each document. A header or property that is not listed is accepted and stored as a secret, unless `plainKeys` names it.\n" +
		"A field of another type of connection is kept, with a warning.\n")
	page.WriteString("\n## Every export\n")
	sharedExport := describeFields(export(nil, timetoken.Timestamp), "")
	sharedExport = slices.DeleteFunc(sharedExport, func(f api.Field) bool { return strings.HasPrefix(f.Pointer, "/paging/") }) // only an API has them
	writeFields(&page, "Field", sharedExport, func(f api.Field) bool { return f.Help != otherTypeHelp })

	var base api.Operator
	for _, o := range All {
		described, like := o.Describe(), base
		if described.Type != base.Type {
			base, like = described, api.Operator{DefinitionFields: sharedExport}
			fmt.Fprintf(&page, "\n## %s connections\n", o.Type)
		}
		writeOperator(&page, described, like)
	}
	return page.String()
}

func writeOperator(page *strings.Builder, o, like api.Operator) {
	fmt.Fprintf(page, "\n### %s (`%s`)\n\n%s Cycles: %s. Formats: %s. `stopAtRow` counts %s.\n",
		o.Title, o.ID, o.Summary, strings.Join(o.Cycles, ", "), strings.Join(o.Formats, ", "), o.StopAtRowCounts)
	if like.ID != "" && o.Type != api.TypeCustom {
		fmt.Fprintf(page, "Otherwise it is like `%s`.\n", like.ID)
	} else {
		like.ConnectionFields = nil
	}
	writeFields(page, "Connection field", o.ConnectionFields, func(f api.Field) bool { return !has(like.ConnectionFields, f) })
	separator := "\n"
	for _, requirement := range o.Requirements {
		if !has(like.Requirements, requirement) {
			fmt.Fprintf(page, "%s- Required %s: `%s`.\n", separator, requirement.When, strings.Join(names(requirement.Pointers), "`, `"))
			separator = ""
		}
	}
	writeFields(page, "Export field", o.DefinitionFields, func(f api.Field) bool { return !has(like.DefinitionFields, f) && f.Help != otherTypeHelp })
	separator = "\n"
	for _, preset := range o.Presets {
		var needed []string
		for _, need := range preset.StillNeeded {
			needed = append(needed, need.Pointer)
		}
		fmt.Fprintf(page, "%s- Preset `%s` still needs `%s`.\n", separator, preset.ID, strings.Join(names(needed), "`, `"))
		separator = ""
	}
}

func writeFields(page *strings.Builder, title string, fields []api.Field, shown func(api.Field) bool) {
	heading := "\n|" + title + "|Type|Use|Default|Meaning|\n|-|-|-|-|-|\n"
	for _, f := range fields {
		if !shown(f) {
			continue
		}
		kind, use, standard := f.Type, f.Use, ""
		if len(f.Choices) > 0 {
			kind = "`" + strings.Join(f.Choices, "` `") + "`"
		}
		if f.Secret {
			use += ", secret"
		}
		if f.Default != "" {
			standard = "`" + strings.ReplaceAll(f.Default, "|", `\|`) + "`"
		}
		help := strings.NewReplacer("_", `\_`, "*", `\*`).Replace(f.Help)
		fmt.Fprintf(page, "%s|`%s`|%s|%s|%s|%s|\n", heading, f.Pointer[1:], kind, use, standard, help)
		heading = ""
	}
}

func has[T any](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return cmp.Equal(other, item) })
}

func names(pointers []string) []string {
	last := make([]string, len(pointers))
	for i, pointer := range pointers {
		last[i] = pointer[strings.LastIndex(pointer, "/")+1:]
	}
	return last
}
