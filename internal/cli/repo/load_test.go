package repo

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
)

func TestEachFolderIsASystemAndEachFileADocument(t *testing.T) {
	loaded := directory{
		"Erp/Connection.YML":         "Type: API",
		"Shop/connection.json":       `{"Type":"DB"}`,
		"Shop/system.json":           `{"description":"The web shop"}`,
		"Shop/selection.yaml":        "include: [public.*]",
		"Shop/Shop.Orders.yaml":      "fromClause: public.orders",
		"Shop/finance/Invoices.json": `{"fromClause":"public.invoices"}`,
		"Shop/renamed.json":          `{"alias":"Shop.Lines"}`,
	}.load(t, Options{})

	expectFindings(t, loaded.Findings)
	want := map[string]*api.BundledSystem{
		"Erp": {
			Connection:  json.RawMessage(`{"Type":"API"}`),
			Definitions: map[string]json.RawMessage{},
		},
		"Shop": {
			Connection: json.RawMessage(`{"Type":"DB"}`),
			System:     json.RawMessage(`{"description":"The web shop"}`),
			Selection:  json.RawMessage(`{"include":["public.*"]}`),
			Definitions: map[string]json.RawMessage{
				"Shop.Orders": json.RawMessage(`{"fromClause":"public.orders"}`),
				"Invoices":    json.RawMessage(`{"fromClause":"public.invoices"}`),
				"Shop.Lines":  json.RawMessage(`{"alias":"Shop.Lines"}`),
			},
		},
	}
	if diff := cmp.Diff(want, loaded.Bundle().Systems); diff != "" {
		t.Errorf("bundle (-want +got):\n%s", diff)
	}
}

func TestOtherFilesTopFilesAndDottedNamesArePassedOver(t *testing.T) {
	// Reading any of these would make a finding.
	const broken = "{"
	loaded := directory{
		"Shop/connection.json":  `{}`,
		"Shop/README.md":        broken,
		"Shop/.draft.json":      broken,
		"Shop/.old/Orders.json": broken,
		".github/deploy.yaml":   broken,
		"docs/notes.txt":        broken,
		"watermarks.json":       broken,
	}.load(t, Options{})

	expectFindings(t, loaded.Findings)
	if count := loaded.Count(); count != 1 {
		t.Errorf("there are %d documents", count)
	}
}

func TestTheFolderOfOneSystemMayBeGivenAlone(t *testing.T) {
	directory{"Shop/connection.json": `{"Type":"DB"}`}.enter(t)
	t.Chdir("Shop")

	loaded, err := Load(".", Options{})
	if err != nil {
		t.Fatal(err)
	}

	expectConnection(t, loaded, `{"Type":"DB"}`)
}

func TestAnExportMayHaveTheNameOfAnotherKindOfDocument(t *testing.T) {
	loaded := directory{
		"Shop/connection.json": `{}`,
		"Shop/system.json":     `{"suffix":"x"}`,
	}.load(t, Options{})

	if loaded.Systems[0].Find(api.DefinitionDocument, "system") == nil {
		t.Error("system.json is not taken as an export")
	}
}

func TestAFolderThatOnlyDescribesASystemNeedsNoConnection(t *testing.T) {
	loaded := directory{"Shop/system.json": `{"description":"Planned"}`}.load(t, Options{})

	expectFindings(t, loaded.Findings)
}

func TestAFaultOfTheLayoutIsFoundAtItsFileOrFolder(t *testing.T) {
	for _, c := range []struct {
		name  string
		files directory
		want  placed
	}{
		{
			"no connection",
			directory{"Shop/Orders.json": `{}`},
			placed{"Shop", 0, Error, "required", ""},
		},
		{
			"a folder that is no system name",
			directory{"Web Shop/connection.json": `{}`},
			placed{"Web Shop", 0, Error, "invalid_name", ""},
		},
		{
			"a connection twice",
			directory{"Shop/connection.json": `{}`, "Shop/connection.yaml": "Type: DB"},
			placed{"Shop/connection.yaml", 1, Error, "duplicate", ""},
		},
		{
			"an alias twice, in other letter case",
			directory{"Shop/connection.json": `{}`, "Shop/Orders.json": `{}`, "Shop/copy.json": `{"alias":"ORDERS"}`},
			placed{"Shop/copy.json", 1, Error, "duplicate", ""},
		},
		{
			"an alias that is no file name",
			directory{"Shop/connection.json": `{}`, "Shop/Orders.yaml": "suffix: x\nalias: a/b"},
			placed{"Shop/Orders.yaml", 2, Error, "invalid_name", "/alias"},
		},
		{
			"a missing comma",
			directory{"Shop/connection.json": "{\n\"a\": 1\n\"b\": 2\n}"},
			placed{"Shop/connection.json", 3, Error, "syntax", ""},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectFindings(t, c.files.load(t, Options{}).Findings, c.want)
		})
	}
}

func TestLoadRefusesWhatIsProbablyAMistypedArgument(t *testing.T) {
	directory{
		"config/Shop/connection.json":      `{}`,
		"config/Shop/connection.prod.json": `{}`,
		"docs/notes.txt":                   "",
	}.enter(t)
	for _, c := range []struct{ name, path, environment, want string }{
		{"a directory with no system", "docs", "", "docs has no system"},
		{"a file", "config/Shop/connection.json", "", "give its folder"},
		{"an environment with no overlay", "config", "prd", "no system in config has an overlay such as connection.prd.json"},
	} {
		_, err := Load(c.path, Options{Environment: c.environment})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.name, err, c.want)
		}
	}
}
