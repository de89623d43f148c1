package repo

import (
	"strings"
	"testing"

	"example.com/ame/api"
)

func TestInAnOverlayObjectsMergeNullRemovesAndAllElseReplaces(t *testing.T) {
	variables := environment{"PASSWORD": "from a variable"}
	for _, c := range []struct{ name, base, overlay, want string }{
		{"objects merge", `{"DB":{"a":1,"b":2}}`, `{"DB":{"b":3,"c":4}}`, `{"DB":{"a":1,"b":3,"c":4}}`},
		{"null removes", `{"DB":{"a":1,"b":2}}`, `{"DB":{"a":null}}`, `{"DB":{"b":2}}`},
		{"a list replaces", `{"keys":["a","b"]}`, `{"keys":["c"]}`, `{"keys":["c"]}`},
		{"keys match in any letter case", `{"timezone":"UTC"}`, `{"TimeZone":"Asia/Tokyo"}`, `{"TimeZone":"Asia/Tokyo"}`},
		// The file does not exist, so it is also not read.
		{"a reference replaces another", `{"a":{"fromFile":"dev.txt"}}`, `{"a":{"fromEnv":"PASSWORD"}}`, `{"a":"from a variable"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := directory{"Shop/connection.json": c.base, "Shop/connection.prod.json": c.overlay}

			loaded := files.load(t, Options{Environment: "prod", Getenv: variables.get})

			expectConnection(t, loaded, c.want)
		})
	}
}

func TestOnlyTheOverlayOfTheChosenEnvironmentCounts(t *testing.T) {
	files := directory{
		"Shop/connection.json":      `{"host":"dev"}`,
		"Shop/connection.prod.json": `{"host":"prod"}`,
		"Shop/connection.test.yaml": "host: test",
	}
	for chosen, want := range map[string]string{
		"":     `{"host":"dev"}`,
		"PROD": `{"host":"prod"}`,
		"test": `{"host":"test"}`,
	} {
		t.Run(chosen, func(t *testing.T) {
			loaded := files.load(t, Options{Environment: chosen})

			expectConnection(t, loaded, want)
			if count := loaded.Count(); count != 1 {
				t.Errorf("there are %d documents", count)
			}
		})
	}
}

func TestAReferenceIsReplacedByItsValue(t *testing.T) {
	variables := environment{"PASSWORD": " a$B "}
	for _, c := range []struct{ name, typed, want string }{
		{"a variable, as it is", `{"fromEnv":"PASSWORD"}`, `" a$B "`},
		{"in a list", `[{"fromEnv":"PASSWORD"}]`, `[" a$B "]`},
		{"a file of one line loses its break", `{"fromFile":"line.txt"}`, `"one"`},
		{"a file of several stays whole", `{"fromFile":"../keys/block.pem"}`, `"one\ntwo\n"`},
		{"nothing in a string is expanded", `"${PASSWORD}"`, `"${PASSWORD}"`},
		{"an object with more members is no reference", `{"fromEnv":"PASSWORD","b":1}`, `{"fromEnv":"PASSWORD","b":1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			loaded := directory{
				"Shop/connection.json": `{"a":` + c.typed + `}`,
				"Shop/line.txt":        "one\r\n",
				"keys/block.pem":       "one\ntwo\n",
			}.load(t, Options{Getenv: variables.get})

			expectConnection(t, loaded, `{"a":`+c.want+`}`)
		})
	}
}

func TestAnAliasMayBeAReference(t *testing.T) {
	loaded := directory{
		"Shop/connection.json": `{}`,
		"Shop/export.json":     `{"alias":{"fromEnv":"ALIAS"}}`,
	}.load(t, Options{Getenv: environment{"ALIAS": "Orders"}.get})

	if loaded.Systems[0].Find(api.DefinitionDocument, "orders") == nil {
		t.Error("the export is not named by the variable")
	}
}

func TestAReferenceToNothingOrToOwnCredentialsIsAnError(t *testing.T) {
	const ownCredentials = "a document may not read AME's own credentials"
	variables := environment{
		"AME_TOKEN":     "token",
		"AME_KEYS_FILE": "keys.txt",
		"AME_DATA_DIR":  "data",
	}
	for _, c := range []struct{ name, reference, want string }{
		{"an unset variable", "{fromEnv: UNSET}", "the variable UNSET is not set, or is empty"},
		{"a missing file", "{fromFile: missing.txt}", "missing.txt"},
		{"an empty file", "{fromFile: empty.txt}", "empty.txt is empty"},
		{"the token", "{fromEnv: AME_TOKEN}", ownCredentials},
		// Windows finds a variable in any letter case.
		{"the token in lower case", "{fromEnv: ame_token}", ownCredentials},
		{"the file of a secret setting", "{fromFile: ../keys.txt}", ownCredentials},
		{"the key in the data directory", "{fromFile: ../data/ame.key}", ownCredentials},
		{"the token in the data directory", "{fromFile: ../data/admin.token}", ownCredentials},
	} {
		t.Run(c.name, func(t *testing.T) {
			loaded := directory{
				"Shop/connection.yaml": "DB:\n  DBUsrPwd: " + c.reference,
				"Shop/empty.txt":       "\n",
				"keys.txt":             "key",
				"data/ame.key":         "key",
				"data/admin.token":     "token",
			}.load(t, Options{Getenv: variables.get})

			expectFindings(t, loaded.Findings, placed{"Shop/connection.yaml", 2, Error, "reference", "/DB/DBUsrPwd"})
			for _, finding := range loaded.Findings {
				if !strings.Contains(finding.Message, c.want) {
					t.Errorf("the message is %q, want %q in it", finding.Message, c.want)
				}
			}
		})
	}
}
