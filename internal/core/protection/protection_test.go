package protection_test

import (
	"cmp"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/protection"
)

var email = protection.ColumnOf(protection.NameOf("crm.people"), api.Mask{Column: "email", Algorithm: "redact"})

// registry has email, with a child and a view of its table. It has been stored and read back.
func registry(t *testing.T) *protection.Registry {
	r := new(protection.Registry).Draft()
	r.Declare(email)
	r.Relate(map[protection.Name]protection.Relation{
		protection.NameOf("crm.people_2026"): {Parent: email.Table},
		protection.NameOf("crm.contacts"):    {DependsOn: []protection.Name{protection.NameOf("crm.people_2026")}},
		protection.NameOf("crm.reviewed"):    {DependsOn: []protection.Name{email.Table}, Reviewed: []string{email.FullName()}},
	})
	text, encodeErr := r.Encode()
	stored, err := protection.Decode(text)
	if err := cmp.Or(encodeErr, err); err != nil {
		t.Fatal(err)
	}
	return stored
}

func planOf(t *testing.T, alias string, d api.Definition) *instruction.Export {
	d.Suffix = "[__SCHEDULEDTIME__]"
	d.FromClause = cmp.Or(d.FromClause, "crm.people")
	return coretest.EditOf(t, alias, d, coretest.Noon).Plan
}

// verdict says what becomes of an export that an editor saves.
func verdict(review *protection.Review, plan *instruction.Export) string {
	switch hold, err := review.Judge(plan, true); {
	case err != nil:
		return "refused"
	case hold.Active():
		return "held"
	default:
		return "runs"
	}
}

func TestWhichExportsExposeAColumn(t *testing.T) {
	type columns = []string
	masks := []api.Mask{email.Mask()}
	for name, c := range map[string]struct {
		definition api.Definition
		want       string
	}{
		"all columns":            {api.Definition{}, "refused"},
		"other columns":          {api.Definition{InclColumns: columns{"id"}, WhereClause: "WHERE email IS NULL"}, "runs"},
		"masked":                 {api.Definition{InclColumns: columns{"id", "email"}, Masks: masks}, "runs"},
		"in another case":        {api.Definition{FromClause: "CRM.People", InclColumns: columns{"EMAIL"}}, "refused"},
		"under another name":     {api.Definition{InclColumns: columns{"email AS mail"}}, "refused"},
		"as the filter":          {api.Definition{InclColumns: columns{"id"}, FilterColumn: "email"}, "refused"},
		"in a union":             {api.Definition{FromClause: "crm.pets", InclColumns: columns{"name"}, WhereClause: "WHERE true UNION SELECT email FROM crm.people"}, "refused"},
		"by sqlOverride":         {api.Definition{FromClause: "crm.pets", SQLOverride: "SELECT email FROM people"}, "refused"},
		"another table's":        {api.Definition{FromClause: "crm.pets"}, "runs"},
		"a child's":              {api.Definition{FromClause: "crm.people_2026"}, "refused"},
		"a view":                 {api.Definition{FromClause: "crm.contacts", InclColumns: columns{"address"}}, "held"},
		"a view once reviewed":   {api.Definition{FromClause: "crm.reviewed", InclColumns: columns{"address"}}, "runs"},
		"by its name, in a view": {api.Definition{FromClause: "crm.reviewed", InclColumns: columns{"email"}}, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf(t, "A", c.definition)
			review := protection.NewReview(registry(t), protection.Unmask{}, true)
			if got := verdict(review, plan); got != c.want {
				t.Errorf("it is %s, want %s", got, c.want)
			}
			// With nobody there to refuse, the same export is held.
			if hold, err := review.Judge(plan, false); err != nil || (hold.Reason == export.Exposing) != (c.want != "runs") {
				t.Errorf("unattended it gets %+v, %v", hold, err)
			}
		})
	}
}

func TestAWildcardsMaskStandsGuardUntilACatalogComes(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT email FROM crm.people": "held",
		"SELECT email FROM people":     "held",
		"SELECT id FROM crm.people":    "runs",
		"SELECT email FROM hr.people":  "runs",
		"SELECT email FROM staff":      "runs",
	} {
		review := protection.NewReview(new(protection.Registry), protection.Unmask{}, false)
		review.Await([]protection.Wildcard{{Prefix: "crm.p", Column: "email"}})
		if got := verdict(review, planOf(t, "A", api.Definition{SQLOverride: sql})); got != want {
			t.Errorf("%s is %s, want %s", sql, got, want)
		}
	}
}

func TestUnmaskIsForTheExportThatItCameWith(t *testing.T) {
	shared, all := registry(t), planOf(t, "A", api.Definition{})
	first := protection.NewReview(shared, protection.ReadUnmask(email.FullName()), true)
	expect := func(what string, r *protection.Registry, plan *instruction.Export, want string) {
		t.Helper()
		if got := verdict(protection.NewReview(r, protection.Unmask{}, true), plan); got != want {
			t.Errorf("%s is %s, want %s", what, got, want)
		}
	}
	if got := verdict(first, all); got != "runs" || len(first.Unmasked) != 1 {
		t.Fatalf("with unmask it is %s, and %v is audited", got, first.Unmasked)
	}
	expect("a save beside a write that may be taken back", shared, all, "refused")
	expect("its next save", first.Registry, all, "runs")
	expect("another export", first.Registry, planOf(t, "B", api.Definition{}), "refused")
	verdict(first, planOf(t, "A", api.Definition{InclColumns: []string{"id"}}))
	expect("the column's return", first.Registry, all, "refused")
}

func TestWhatUnmaskNames(t *testing.T) {
	for list, want := range map[string]bool{
		"crm.people.email":                true,
		` a.b.c , "CRM".[People].Email ,`: true,
		"crm.*.email":                     true,
		"crm.people.*":                    false,
		"*":                               false,
		"people.email":                    false,
		"crm.people":                      false,
		"":                                false,
	} {
		if got := protection.ReadUnmask(list).Names(email); got != want {
			t.Errorf("%q: %t", list, got)
		}
	}
}

func FuzzUnmaskNamesNoColumnThatItDoesNotSpell(f *testing.F) {
	f.Add("crm.*.,*,")
	f.Fuzz(func(t *testing.T, list string) {
		if protection.ReadUnmask(strings.NewReplacer("m", "", "M", "").Replace(list)).Names(email) {
			t.Fatalf("%q names %s", list, email.FullName())
		}
	})
}
