package redact

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretsAreFoundHoweverTheyAreQuoted(t *testing.T) {
	secrets := []string{`p@ss w/å"%2F`, "Endpoint=sb://h/;SharedAccessKey=abcdefgh12345=", "redis://:hunter2@h"}
	for text, want := range map[string]string{
		`bad p@ss w/å"%2F.`:                   "bad [redacted].",
		`?p=p%40ss%20w/%c3%a5%22%252F&x`:      "?p=[redacted]&x",
		`b'p@ss w/\xc3\xa5"%2F'`:              "b'[redacted]'",
		`"p@ss w\/\u00e5\"%2F"`:               `"[redacted]"`,
		"key abcdefgh12345 and hunter2":       "key [redacted] and [redacted]",
		"https://u:unknown@h/ is down":        "https://u:[redacted]@h/ is down",
		"Authorization: Basic dXNlcjpwYXNz==": "Authorization: Basic [redacted]",
		"100% fine \\ + %zz":                  "100% fine \\ + %zz",
	} {
		if got := Text(text, secrets); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestAnySecretIsRemovedUnderAnyTwoEscapings(t *testing.T) {
	escapings := rapid.SampledFrom([]func(string) string{
		func(text string) string { return text }, url.QueryEscape, url.PathEscape,
		func(text string) string { quoted := strconv.Quote(text); return quoted[1 : len(quoted)-1] },
		func(text string) string { quoted, _ := json.Marshal(text); return string(quoted[1 : len(quoted)-1]) },
	})
	rapid.Check(t, func(t *rapid.T) {
		secret := "Q" + rapid.String().Draw(t, "secret") + "Z"
		quoted := escapings.Draw(t, "outer")(escapings.Draw(t, "inner")(secret))
		if got := Text("<"+quoted+">", []string{secret}); got != "<"+placeholder+">" {
			t.Fatalf("%q gave %q", quoted, got)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add(`a%2\u00`, "+")
	f.Fuzz(func(t *testing.T, around, secret string) {
		if secret += "§"; strings.Contains(Text(around+secret+around, []string{secret}), secret) {
			t.Error("the secret is still there")
		}
	})
}
