package repo

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/syntax/document"
)

func TestAFileOfWatermarksGivesEachStateWithItsLine(t *testing.T) {
	directory{"marks.yaml": `- {sourceSystem: Shop, alias: a, LastFilterValue: 12345678901234567890, fromClause: t}
- {sourceSystem: Shop, alias: b, lastFilterValue: 0, lastExecution: "1900-01-01T00:00:00Z"}
- {sourceSystem: Shop, alias: c, state: {lastExecution: "2026-08-12T10:00:00Z"}}
- {sourceSystem: Shop, alias: d}
`}.enter(t)
	got, err := ReadWatermarks("marks.yaml")
	want := Watermarks{
		States: []api.LoadedWatermark{
			{SourceSystem: "Shop", Alias: "a", LastFilterValue: "12345678901234567890"},
			{SourceSystem: "Shop", Alias: "c", LastExecution: "2026-08-12T10:00:00Z"},
		},
		Lines:     []int32{1, 3},
		Stateless: []int32{2, 4},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("the file gave %v (-want +got):\n%s", err, diff)
	}
}

func TestAStateThatCannotBeReadIsRefused(t *testing.T) {
	const sound = "- {alias: a, lastFilterValue: 5}\n"
	for content, want := range map[string]string{
		sound + "- {lastFilterVal: 9}":                                `marks.yaml:2: "lastFilterVal" is not a field. Did you mean lastFilterValue?`,
		sound + `- {last_filter_value: 9, lastExecution: 2026-08-12}`: "marks.yaml:2: \"last_filter_value\" is not a field",
		sound + "- {lastFilterValue: {a: 1}}":                         "marks.yaml:2: lastFilterValue must be one value.",
		sound + "- {lastExecution: [2026-08-12]}":                     "marks.yaml:2: lastExecution must be one value.",
		sound + "- 7\n- null":                                         "marks.yaml:3: An entry is an object",
		sound + "- {state: {lastExecuton: 2026-08-12}}":               "Did you mean lastExecution?",
		sound + "- {state: {lastFilterValue: 6}}":                     "belongs beside state",
		"alias: a":     "is not a list",
		"- {alias: a}": "has no entry with",
	} {
		directory{"marks.yaml": content}.enter(t)
		if _, err := ReadWatermarks("marks.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, not %q", content, err, want)
		}
	}
}

func TestNoFieldOfADefinitionIsTakenForAMisspeltState(t *testing.T) {
	expectNoMistake := func(owner, name string) {
		object := &document.Node{Kind: document.Object, Items: []*document.Node{document.NewString(name, "x")}}
		if mistake := (keyMeanings{}).mistakeInKeys(object); mistake != "" {
			t.Errorf("%s: %s", owner, mistake)
		}
	}
	for served := range reflect.TypeFor[api.DefinitionState]().Fields() {
		name, _, _ := strings.Cut(served.Tag.Get("json"), ",")
		expectNoMistake("state", name)
	}
	for _, o := range operator.All {
		for _, known := range o.Export {
			expectNoMistake(o.ID, known.Name)
		}
	}
}
