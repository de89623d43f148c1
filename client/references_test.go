package client

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/ame/api"
)

func TestOnlyWhatTheOwnerAllowsIsResolved(t *testing.T) {
	allowed, other := t.TempDir(), t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(allowed, "shop"), []byte("from-a-file\r\n"), 0o600),
		os.WriteFile(filepath.Join(other, "payroll"), []byte("marker"), 0o600),
		os.Symlink(filepath.Join(other, "payroll"), filepath.Join(allowed, "link")),
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHOP_PASSWORD", "from-a-variable")
	t.Setenv("PAYROLL_PASSWORD", "marker")
	t.Setenv("AME_TOKEN", "marker")
	references := References{Allow: []string{"env:SHOP_*", "env:AME_*", "file:" + allowed + "/*", "keyvault://team/shop"}}
	for uri, want := range map[string]string{
		"env:SHOP_PASSWORD":             "from-a-variable",
		"file:" + allowed + "/shop":     "from-a-file",
		"env:SHOP_OTHER":                "not set",
		"env:PAYROLL_PASSWORD":          "has not allowed",
		"env:AME_TOKEN":                 "has not allowed",
		"file:" + other + "/payroll":    "has not allowed",
		"file:" + allowed + "-2/shop":   "has not allowed",
		"file:" + allowed + "/link":     "escapes",
		"file:" + allowed + "/../2/any": "no ..",
		"keyvault://team/shop":          "no resolver",
	} {
		got, err := references.Resolve(t.Context(), api.ReferencePrefix+uri)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.ContainsAny(got, "\r\n") || strings.Contains(got, "marker") {
			t.Errorf("%s gave %q, want %q", uri, got, want)
		}
	}
	if got := references.Clean("no from%2Da%2Dfile, no from-a-variable"); got != "no [redacted], no [redacted]" {
		t.Errorf("the cleaned text is %q", got)
	}
}

func TestACursorThatSpellsAReferenceIsNotResolved(t *testing.T) {
	t.Setenv("SHOP_KEY", "the-key")
	const reference = api.ReferencePrefix + "env:SHOP_KEY"
	run := api.ClaimedRun{
		Definition:  &api.Definition{FilterCondition: map[string]string{"api_key": reference, "since": "[__LASTFILTERVALUE__]"}},
		Instruction: &api.Instruction{Parameters: map[string]string{"api_key": reference, "since": reference}},
	}
	err := (&References{Allow: []string{"env:SHOP_KEY"}}).ResolveRun(t.Context(), run)
	if got := run.Instruction.Parameters; err != nil || got["api_key"] != "the-key" || got["since"] != reference {
		t.Errorf("the parameters are %v, %v", got, err)
	}
}
