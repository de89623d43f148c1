package document

import (
	"fmt"
	"strings"
	"testing"
)

func TestASlipInYAMLIsNamedWithItsLine(t *testing.T) {
	const start = "a: 1\nb:\n  c: 2\n"
	for text, want := range map[string]string{
		"suffix: [__SCHEDULEDTIME__]_full": "read as a list",
		"d:\u00a0marker":                   "no-break space",
		"\td: marker":                      "tab",
		"d: marker: 1":                     "another key",
		"d: *marker":                       "anchor",
	} {
		for _, rest := range []string{"", "\ne: 3\n"} {
			_, err := ParseYAML([]byte(start + text + rest))
			got := fmt.Sprint(err)
			if !strings.Contains(got, "line 4") || !strings.Contains(got, want) || strings.Contains(got, "marker") {
				t.Errorf("%q gave %s, want line 4 and %q", text+rest, got, want)
			}
		}
	}
}

func TestYAMLMergesWithoutReplacingOwnKeys(t *testing.T) {
	merged, err := ParseYAML([]byte("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n"))
	if err != nil {
		t.Fatal(err)
	}
	c := merged.Get("c")
	if got := c.Get("x").Value() + c.Get("y").Value() + c.Get("z").Value(); got != "312" {
		t.Errorf("it gave %s", c.JSON())
	}
}
