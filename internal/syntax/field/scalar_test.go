package field

import (
	"strings"
	"testing"
)

var cycle = Field{
	Name:     "cycle",
	Kind:     Keyword,
	Choices:  []string{"hourly", "daily"},
	Synonyms: map[string]string{"day": "daily"},
}

func TestEachKindHasOneStoredSpelling(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		typed, want string
	}{
		{Text, `" orders "`, `"orders"`},
		{Text, `1.50`, `"1.50"`},
		{Text, `true`, `"true"`},
		// An envelope that was pasted with a space must be refused later, not mended here.
		{Text, `" ame:v1:0991257d:AAAA"`, `" ame:v1:0991257d:AAAA"`},
		{Verbatim, `" a\n"`, `" a\n"`},
		{Message, `" a\u0000b"`, `" a\u0000b"`},
		{Message, `"System.Object[]"`, `"System.Object[]"`},
		{Integer, `"007"`, `7`},
		{Integer, `5.0`, `5`},
		{Integer, `-1`, `-1`},
		{Integer, `100`, `100`},
		{IntegerText, `42`, `"42"`},
		{YesNo, `true`, `"yes"`},
		{YesNo, `" NO "`, `"no"`},
		{Flag, `"yes"`, `1`},
		{Flag, `0.0`, `0`},
		{Bool, `1.0`, `true`},
		{Bool, `"False"`, `false`},
		{BoolText, `1`, `"true"`},
		{BoolText, `false`, `"false"`},
	} {
		t.Run(string(c.kind)+" "+c.typed, func(t *testing.T) {
			fields := List{{Name: "value", Kind: c.kind, Min: -1, Max: 100}}
			expectStored(t, fields, `{"value":`+c.typed+`}`, `{"value":`+c.want+`}`)
		})
	}
}

func TestAValueOfTheWrongKindIsRefusedWithItsFix(t *testing.T) {
	const (
		wholeNumber = "value must be a whole number from -1 to 100."
		singleValue = "value takes a single value here, not a list or an object."
		reference   = "Only the command line resolves a reference. Send the value itself, or use ame apply."
		typeName    = "PowerShell wrote a type's name in place of this value. Run ConvertTo-Json with -Depth 10."
	)
	for _, c := range []struct {
		kind                 Kind
		typed, code, message string
	}{
		{Integer, `-2`, "invalid", wholeNumber},
		{Integer, `101`, "invalid", wholeNumber},
		{Integer, `5.5`, "invalid", wholeNumber},
		{IntegerText, `"five"`, "invalid", wholeNumber},
		{YesNo, `"maybe"`, "invalid", "value must be yes or no."},
		{Flag, `2`, "invalid", "value must be 1 or 0."},
		{Bool, `"on"`, "invalid", "value must be true or false."},
		{Text, `["a"]`, "type", singleValue},
		{Text, `{"a":1}`, "type", singleValue},
		{Text, `{"fromEnv":"HOST"}`, "type", reference},
		{Text, `{"fromFile":"host.txt"}`, "type", reference},
		{Object, `"a"`, "type", "value must be a JSON object, in braces."},
		{Free, `[1]`, "type", "value must be a JSON object, in braces."},
		{Verbatim, `"a\u0000"`, "invalid", `The text holds a NUL character (\u0000). Remove it.`},
		{Names, `"System.Object[]"`, "truncated", typeName},
		{Text, `"System.Collections.Hashtable"`, "truncated", typeName},
	} {
		t.Run(string(c.kind)+" "+c.typed, func(t *testing.T) {
			fields := List{{Name: "value", Kind: c.kind, Min: -1, Max: 100}}
			expectErrors(t, fields, `{"value":`+c.typed+`}`, fault("/value", c.code, c.message))
		})
	}
}

func TestAKeywordIsTakenInAnyCaseOrByASynonym(t *testing.T) {
	for _, typed := range []string{"daily", " DAILY ", "Day"} {
		expectStored(t, List{cycle}, `{"cycle":"`+typed+`"}`, `{"cycle":"daily"}`)
	}
}

func TestARefusedKeywordListsTheChoices(t *testing.T) {
	for typed, want := range map[string]string{
		"dayly":     "cycle does not take this value. Did you mean daily? Use one of: hourly, daily.",
		"fortnight": "cycle does not take this value. Use one of: hourly, daily.",
	} {
		expectErrors(t, List{cycle}, `{"cycle":"`+typed+`"}`, fault("/cycle", "invalid", want))
	}
}

func TestTidyRespellsOrRefusesTheTrimmedText(t *testing.T) {
	oneWord := func(text string) (stored, fix string) {
		if strings.Contains(text, " ") {
			return "", "must be one word."
		}
		return strings.ToLower(text), ""
	}
	fields := List{{Name: "region", Kind: Text, Tidy: oneWord}}

	expectStored(t, fields, `{"region":" NORTH "}`, `{"region":"north"}`)
	expectErrors(t, fields, `{"region":"far north"}`, fault("/region", "invalid", "region must be one word."))
}
