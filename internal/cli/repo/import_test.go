package repo

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

func (d directory) importAll(t *testing.T) *Import {
	t.Helper()
	d.enter(t)
	imported, err := checker.Import(".")
	if err != nil {
		t.Fatal(err)
	}
	return imported
}

func expectFiles(t *testing.T, imported *Import, want ...string) {
	t.Helper()
	var got []string
	for _, path := range slices.Sorted(maps.Keys(imported.Files)) {
		got = append(got, filepath.ToSlash(path))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

// expectValues compares the JSON at each pointer of an imported file. "" stands for no value.
func expectValues(t *testing.T, imported *Import, path string, want map[string]string) {
	t.Helper()
	tree, err := document.Parse(imported.Files[filepath.FromSlash(path)])
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	got := map[string]string{}
	for pointer := range want {
		got[pointer] = ""
		if value, exact := tree.Nearest(pointer); exact && !value.Empty() {
			got[pointer] = string(value.JSON())
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestAnImportSortsDocumentsByWhatTheyHold(t *testing.T) {
	const sound = `"fromClause":"public.t","filterColumn":"id","scheduleCycle":"daily","suffix":"[__SCHEDULEDTIME_AS_EPOCH__]"`
	imported := directory{
		"misc/source.yaml": shopConnection + "  sourceSystem: Shop\n",
		"old/all.json": `[
			{"sourceSystem":"SHOP","alias":"Lines",` + sound + `},
			{"sourceSystem":"Shop","alias":"Connection",` + sound + `}
		]`,
		"old/Shop/Orders.yaml": ordersExport,
	}.importAll(t)

	expectFindings(t, imported.Findings)
	expectFiles(t, imported,
		// Under its own name, this export would be the connection's file.
		"Shop/Connection.export.json",
		"Shop/Lines.json",
		"Shop/Orders.json",
		"Shop/connection.json",
	)
	expectValues(t, imported, "Shop/Orders.json", map[string]string{"/sourceSystem": `"Shop"`, "/alias": `"Orders"`})
}

func TestAnImportSaysWhatItLeftOut(t *testing.T) {
	imported := directory{
		"a/Shop/connection.yaml": shopConnection,
		"a/Shop/Orders.yaml":     ordersExport,
		"b/Shop/Orders.yaml":     ordersExport, // a true copy needs no word
		"c/Shop/Orders.yaml":     ordersExport + "stopAtRow: 5\n",
		"d/Erp/Staff.yaml":       ordersExport,
		"e/Old Shop/Orders.yaml": ordersExport,
		"package.json":           `{"name":"scripts"}`,
	}.importAll(t)

	expectFindings(t, imported.Findings,
		placed{"c/Shop/Orders.yaml", 1, Error, "duplicate", ""},
		placed{"d/Erp/Staff.yaml", 1, Error, "no_connection", ""},
		placed{"e/Old Shop/Orders.yaml", 1, Error, "invalid_name", ""},
		placed{"package.json", 1, Warning, "passed_over", ""},
	)
	expectFiles(t, imported, "Erp/Staff.json", "Shop/Orders.json", "Shop/connection.json")
}

func TestAnImportOfNoDocumentsIsAnError(t *testing.T) {
	directory{"old/notes.txt": ""}.enter(t)

	_, err := checker.Import("old")

	if err == nil || err.Error() != "old has no JSON or YAML file" {
		t.Errorf("the error is %v", err)
	}
}

func TestAnImportMendsAWhereClause(t *testing.T) {
	for typed, want := range map[string]string{
		"a = 1":                `"WHERE a = 1"`,
		"WHERE a = 1;":         `"WHERE a = 1"`,
		"WHERE a = 1 OR b = 2": `"WHERE (a = 1 OR b = 2)"`,
		"a = 1 OR b = 2;":      `"WHERE (a = 1 OR b = 2)"`,
	} {
		t.Run(typed, func(t *testing.T) {
			imported := directory{
				"Shop/connection.yaml": shopConnection,
				"Shop/Orders.yaml":     ordersExport + "whereClause: " + typed,
			}.importAll(t)

			expectFindings(t, imported.Findings)
			expectValues(t, imported, "Shop/Orders.json", map[string]string{"/whereClause": want})
			if len(imported.Repairs) == 0 {
				t.Error("the repair is not listed")
			}
		})
	}
}

func TestAnImportMovesAPortOutOfTheHost(t *testing.T) {
	connection := strings.Replace(shopConnection, "db.example.test\n  DBServerPort: 5432", "db.example.test:5432", 1)

	imported := directory{"Shop/connection.yaml": connection}.importAll(t)

	expectFindings(t, imported.Findings)
	expectValues(t, imported, "Shop/connection.json", map[string]string{
		"/DB/DBServerAddr": `"db.example.test"`,
		"/DB/DBServerPort": `"5432"`,
	})
}

func TestAnImportReplacesEachSecretWithAVariable(t *testing.T) {
	imported := directory{"Desk/connection.yaml": `Type: API
timezone: UTC
plainKeys: [X-Region]
API:
  APIUrl: https://api.example.test
  APIAuthMethod: apikey
  APIHeader:
    - "X-API-Key: correct horse"
    - X-Tenant=battery staple
    - X-Region=north
`}.importAll(t)

	expectFindings(t, imported.Findings)
	expectValues(t, imported, "Desk/connection.json", map[string]string{
		"/API/APIUrl":              `"https://api.example.test"`,
		"/API/APIHeader/X-API-Key": `{"fromEnv":"DESK_X_API_KEY"}`,
		"/API/APIHeader/X-Tenant":  `{"fromEnv":"DESK_X_TENANT"}`,
		"/API/APIHeader/X-Region":  `"north"`,
	})
	want := Variables{"DESK_X_API_KEY": "Desk X-API-Key", "DESK_X_TENANT": "Desk X-Tenant"}
	if diff := cmp.Diff(want, imported.Secrets); diff != "" {
		t.Errorf("variables (-want +got):\n%s", diff)
	}
}

// A faulty document is kept as it was written, and then goes into Git.
func TestAnImportWritesNoSecretEvenFromAFaultyDocument(t *testing.T) {
	const secret = "correct-horse"
	for name, connection := range map[string]string{
		"under a misspelt key": `{"DB":{"DBUsrPw":"correct-horse"}}`,
		"inside a URL":         `{"DB":{"DBServerAddr":"postgres://ingest:correct-horse@db.example.test/shop"}}`,
		"in a list, unnamed":   `{"API":{"APIHeader":["correct-horse"]}}`,
		"listed as plain":      `{"plainKeys":["api_token"],"API":{"APIHeader":{"api_token":"correct-horse"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			imported := directory{"Shop/connection.json": connection}.importAll(t)

			expectFiles(t, imported, "Shop/connection.json")
			for path, content := range imported.Files {
				if strings.Contains(string(content), secret) {
					t.Errorf("%s holds the secret:\n%s", path, content)
				}
			}
			if len(imported.Secrets) != 1 {
				t.Errorf("the variables are %v, want one", imported.Secrets)
			}
		})
	}
}

func TestAnImportMovesStateToAFileOfItsOwn(t *testing.T) {
	imported := directory{
		"Shop/connection.yaml": shopConnection,
		"Shop/Orders.yaml":     ordersExport + "lastFilterValue: 9007199254740993\nstate: {lastExecution: 2026-08-11 02:00:00}\n",
		"Shop/NeverRun.yaml":   ordersExport + "lastFilterValue: 0\nlastExecution: 1900-01-01 00:00:00\n",
		"Shop/NoColumn.yaml":   strings.Replace(ordersExport, "filterColumn: id", "lastFilterValue: 7", 1),
	}.importAll(t)

	want := []api.LoadedWatermark{
		{SourceSystem: "Shop", Alias: "Orders", LastFilterValue: "9007199254740993", LastExecution: "2026-08-11 02:00:00"},
	}
	if diff := cmp.Diff(want, imported.Watermarks); diff != "" {
		t.Errorf("watermarks (-want +got):\n%s", diff)
	}
	expectValues(t, imported, "watermarks.json", map[string]string{"/0/lastFilterValue": `"9007199254740993"`})
	expectValues(t, imported, "Shop/Orders.json", map[string]string{"/lastFilterValue": "", "/state": ""})
}

func TestVariablesGetDistinctNamesThatAShellTakes(t *testing.T) {
	variables := Variables{}
	// The cases share the variables, so their order matters.
	for _, c := range []struct{ system, alias, want string }{
		{"Web-Shop", "", "WEB_SHOP_TOKEN"},
		{"Web_Shop", "", "WEB_SHOP_TOKEN_2"},
		{"Köp", "Order Lines", "K_P_ORDER_LINES_TOKEN"},
		{"3PL", "", "SECRET_3PL_TOKEN"},
		// No document may read AME_TOKEN.
		{"Ame", "", "SECRET_AME_TOKEN"},
	} {
		secret := document.NewString("token", "correct horse")
		if got := variables.Refer(secret, c.system, c.alias); got != c.want {
			t.Errorf("%s %s gave %s, want %s", c.system, c.alias, got, c.want)
		}
	}
}
