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

func TestASecretIsFoundAsAnotherLanguageQuotesIt(t *testing.T) {
	for _, quoted := range []string{`Zq7&k}}9'w`, `Zq7&k}9''w`, `Zq7&k}}9''w`, `Zq7&k}9\'w`, `Zq7&k}9'\''w`, `Zq7&amp;k}9&#39;w`, `Zq7%26k%7D%7D9%27w`} {
		if got := Text("PWD={"+quoted+"};", []string{`Zq7&k}9'w`}); got != "PWD={[redacted]};" {
			t.Errorf("%s gave %s", quoted, got)
		}
	}
}

func TestATokenIsKnownByItsShape(t *testing.T) {
	for text, want := range map[string]string{
		"sent Authorization: Bearer 00Dx!AQ.k-9_z, got 401":                    "sent Authorization: Bearer [redacted], got 401",
		`{"authorization":"bearer abc"}`:                                       `{"authorization":"bearer [redacted]"}`,
		"Authorization: Token abc123456789 and hvs.CAESIJ0123456789abcdefghij": "Authorization: Token [redacted] and [redacted]",
		"header=Bearer%20opaque123":                                            "header=Bearer%20[redacted]",
		"with eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln.":                      "with [redacted].",
		"?access_token=ya29.a0AfH6SMB&page=2":                                  "?access_token=[redacted]&page=2",
		`The bearer token is missing: Bearer realm="api" said`:                 `The bearer token is missing: Bearer realm="api" said`,
	} {
		if got := Text(text, nil); got != want {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestNoHoleGivesAShortSecretAway(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"x", "the table does not exist", "the table does not exist"},
		{"x", "password=x does not exist", "password=[redacted] does not exist"},
		{"x", "postgres://agent:x@db/shop", "postgres://agent:[redacted]@db/shop"},
		{"x", "login with x failed", Withheld},
		{"postgres", "postgresql is down", Withheld},
		{"postgres", "the disk is full", "the disk is full"},
	} {
		if got := Text(c.text, []string{c.secret}); got != c.want {
			t.Errorf("%s gave %s", c.text, got)
		}
	}
}

func TestASecretAcrossTheCutOfALongTextLeavesNoStart(t *testing.T) {
	const secret = "marker-0123456789"
	got := Failure(strings.Repeat(".", maxFailureBytes-6)+secret, []string{secret})
	if !strings.HasSuffix(got, "."+placeholder+"…") {
		t.Errorf("it ends in %s", got[len(got)-20:])
	}
}

func TestAnySecretIsRemovedUnderAnyTwoEscapings(t *testing.T) {
	escapings := rapid.SampledFrom([]func(string) string{
		func(text string) string { return text }, url.QueryEscape, url.PathEscape,
		func(text string) string { quoted := strconv.Quote(text); return quoted[1 : len(quoted)-1] },
		func(text string) string { quoted, _ := json.Marshal(text); return string(quoted[1 : len(quoted)-1]) },
	})
	rapid.Check(t, func(t *rapid.T) {
		secret := "Q-1" + rapid.String().Draw(t, "secret") + "Z"
		quoted := escapings.Draw(t, "outer")(escapings.Draw(t, "inner")(secret))
		if got := Text("<"+quoted+">", []string{secret}); got != "<"+placeholder+">" {
			t.Fatalf("%q gave %q", quoted, got)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add(`a%2\u00`, "+")
	f.Fuzz(func(t *testing.T, around, secret string) {
		if secret += "§-§1"; strings.Contains(Text(around+secret+around, []string{secret}), secret) {
			t.Error("the secret is still there")
		}
	})
}
