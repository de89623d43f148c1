package model

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/ame/api"
)

// Keys are stored and envelopes are bound to them, so these values are frozen.
func TestEverySpellingOfANameHasOneKey(t *testing.T) {
	for _, c := range []struct{ name, typed, want string }{
		{"upper case", "SALES_EU", "sales_eu"},
		{"space around it", " Shop\t", "shop"},
		{"composed accents", "FÖRSÄLJNING", "försäljning"},
		{"decomposed accents", "Fo\u0308rsa\u0308ljning", "försäljning"},
		{"a sharp s", "Straße", "strasse"},
		{"a final sigma", "οδος", "οδοσ"},
		{"a script with no case", "売上", "売上"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := NameKey(c.typed); got != c.want {
				t.Errorf("the key is %q, want %q", got, c.want)
			}
		})
	}
}

func TestASystemNameIsShownAsTypedButTrimmedAndComposed(t *testing.T) {
	longest := strings.Repeat("a", 128)
	for typed, want := range map[string]Name{
		" Sales_EU-2 ": {Text: "Sales_EU-2", Key: "sales_eu-2"},
		"Ko\u0308p":    {Text: "Köp", Key: "köp"},
		longest:        {Text: longest, Key: longest},
	} {
		got, err := SystemName(typed)
		if err != nil {
			t.Errorf("%q is refused: %v", typed, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", typed, diff)
		}
	}
}

func TestASystemNameIsOneShortWord(t *testing.T) {
	for name, typed := range map[string]string{
		"empty":                   "",
		"only space":              "  ",
		"two words":               "Sales EU",
		"a dot":                   "Sales.EU",
		"a slash":                 "Sales/EU",
		"one byte too long":       strings.Repeat("a", 129),
		"too long only in bytes":  strings.Repeat("å", 65),
		"bytes that are not text": "Sales\xff",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := SystemName(typed)
			expectInvalidName(t, err, "/sourceSystem")
		})
	}
}

func TestAnAliasMayHoldDotsSpacesAndSigns(t *testing.T) {
	longest := strings.Repeat("a", 200)
	for typed, want := range map[string]Name{
		"Shop.Orders":           {Text: "Shop.Orders", Key: "shop.orders"},
		" Order Lines ($ old) ": {Text: "Order Lines ($ old)", Key: "order lines ($ old)"},
		longest:                 {Text: longest, Key: longest},
	} {
		got, err := AliasName(typed)
		if err != nil {
			t.Errorf("%q is refused: %v", typed, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", typed, diff)
		}
	}
}

func TestAnAliasMustBeSafeAsAFileName(t *testing.T) {
	refused := map[string]string{
		"empty":                   "",
		"a leading dot":           ".orders",
		"a trailing dot":          "orders.",
		"a line break":            "a\nb",
		"an invisible character":  "a\u200bb",
		"bytes that are not text": "a\xffb",
		"one byte too long":       strings.Repeat("a", 201),
	}
	for _, reserved := range `/\:*?"<>|%` {
		refused["the sign "+string(reserved)] = "a" + string(reserved) + "b"
	}
	for name, typed := range refused {
		t.Run(name, func(t *testing.T) {
			_, err := AliasName(typed)
			expectInvalidName(t, err, "/alias")
		})
	}
}

func expectInvalidName(t *testing.T, err error, pointer string) {
	t.Helper()
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Kind != Invalid {
		t.Fatalf("the error is %v, want an Invalid one", err)
	}
	want := []api.Fault{{Pointer: pointer, Code: "invalid_name"}}
	if diff := cmp.Diff(want, refusal.Faults, cmpopts.IgnoreFields(api.Fault{}, "Message")); diff != "" {
		t.Errorf("faults (-want +got):\n%s", diff)
	}
}
