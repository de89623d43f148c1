package watermark

import (
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNumbersAreWrittenOutExactly(t *testing.T) {
	for typed, want := range map[string]string{
		" 007 ": "7", "+1": "1", "-0": "0", "1.50": "1.50", ".5": "0.5", "5.": "5", "1.5E3": "1500", "12e-4": "0.0012",
		"": "", "NaN": "", "1 000": "", "1,000": "", "1/2": "", "0x1p3": "", "1_0": "", "1e999": "",
	} {
		if got, fix := Number.Tidy(typed); got != want || (fix == "") != (want != "") {
			t.Errorf("%q gave %q, %q", typed, got, fix)
		}
	}
}

func TestNumbersCompareByValue(t *testing.T) {
	wide := rapid.StringMatching(`-?[0-9]{1,45}`)
	rapid.Check(t, func(t *rapid.T) {
		a, _ := new(big.Int).SetString(wide.Draw(t, "a"), 10)
		b := new(big.Int).Add(a, big.NewInt(rapid.Int64Range(-2, 2).Draw(t, "step")))
		if got := Number.Compare(a.String(), b.String()+".0", time.UTC); got != a.Cmp(b) {
			t.Fatalf("%s against %s gave %d", a, b, got)
		}
	})
}

func TestTimestampsCompareAsInstants(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"2026-08-12 14:30:45.1234567", "2026-08-12T14:30:45.1234566", 1},
		{"2026-08-12 14:30:45.100000000001", "2026-08-12 14:30:45.1", 1},
		{"2026-08-12T12:30:45.50Z", "2026-08-12 14:30:45.5", 0},
		{"2026-08-12T15:00+0300", "2026-08-12 13:00:00 +00", -1},
		{"2026-08-12", "2026-08-12 00:00:01", -1},
	} {
		if got := Timestamp.Compare(c.a, c.b, zone); got != c.want {
			t.Errorf("%s against %s gave %d", c.a, c.b, got)
		}
	}
}

func FuzzTidy(f *testing.F) {
	for _, seed := range []string{"1.5e3", "-.5", "2026-08-12 14:30:45.1234567 +02:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, kind := range []Type{Number, Timestamp, Opaque} {
			stored, fix := kind.Tidy(typed)
			if fix != "" {
				continue
			}
			if again, _ := kind.Tidy(stored); again != stored || kind != Opaque && kind.Compare(stored, kind.Initial(), time.UTC) != -kind.Compare(kind.Initial(), stored, time.UTC) {
				t.Errorf("%s %q is stored as %q and then as %q", kind, typed, stored, again)
			}
		}
	})
}
