package model

import (
	"encoding/hex"
	"testing"
)

// Users keep bound envelopes in their repositories, so these values are frozen.
// Each is the first half of a SHA-256. The first can be checked with:
//
//	printf '12:/db/dbusrpwd15:db.example.test4:5432' | sha256sum
func TestBindingsNeverChange(t *testing.T) {
	for _, c := range []struct {
		name        string
		destination []string
		want        string
	}{
		{"a host and a port", []string{"db.example.test", "5432"}, "4ec0295217f400258bba30b053c065be"},
		{"no destination", nil, "61213dcb338d89be0e8ba8a6b4782a72"},
		{"lengths are in bytes, and an empty part counts", []string{"köp.example.test", ""}, "017bee52ed0fd19d588b87a4819556b2"},
	} {
		binding := Bind("/DB/DBUsrPwd", c.destination)
		if got := hex.EncodeToString(binding[:]); got != c.want {
			t.Errorf("%s: the binding is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestABindingHoldsForOneFieldAndOneDestination(t *testing.T) {
	original := Bind("/DB/DBUsrPwd", []string{"db1", "5432"})
	for _, c := range []struct {
		name, pointer string
		destination   []string
		wantSame      bool
	}{
		{"the pointer in other letter case", "/db/dbusrpwd", []string{"db1", "5432"}, true},
		{"another field", "/DB/DBUsr", []string{"db1", "5432"}, false},
		{"another host", "/DB/DBUsrPwd", []string{"db2", "5432"}, false},
		{"the same letters, split elsewhere", "/DB/DBUsrPwd", []string{"db15", "432"}, false},
	} {
		if same := Bind(c.pointer, c.destination) == original; same != c.wantSame {
			t.Errorf("%s: same is %t", c.name, same)
		}
	}
}

func TestAnEnvelopeIsNoticedAnywhereInAText(t *testing.T) {
	for text, want := range map[string]bool{
		"ame:v1:0991257d:AAAA":        true,
		"Bearer ame:v1:0991257d:AAAA": true,
		"AME:V1:0991257D":             true,
		"ame:v1":                      false,
		"12:01:00":                    false,
		"":                            false,
	} {
		if got := HoldsEnvelope(text); got != want {
			t.Errorf("HoldsEnvelope(%q) is %t", text, got)
		}
	}
}
