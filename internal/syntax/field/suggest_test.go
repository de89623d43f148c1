package field

import (
	"strings"
	"testing"
)

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	known := []string{"DBUsr", "DBUsrPwd", "port"}
	const listAll = "Use one of: DBUsr, DBUsrPwd, port."
	for _, c := range []struct{ name, typed, want string }{
		{"the nearest of two close names", "DBUsrPw", "Did you mean DBUsrPwd?"},
		{"letter case and space cost nothing", " dbuser ", "Did you mean DBUsr?"},
		{"half the letters are wrong", "poxx", "Did you mean port?"},
		{"more than half are wrong", "pxxx", listAll},
		{"nothing was typed", "", listAll},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Suggest(c.typed, known); got != c.want {
				t.Errorf("the suggestion is %q, want %q", got, c.want)
			}
		})
	}
}

func TestWithNoKnownNamesTheFixIsRemoval(t *testing.T) {
	if got := Suggest("port", nil); got != "Remove it." {
		t.Errorf("the suggestion is %q", got)
	}
}

// The edit distance is quadratic, and the typed name comes from a request.
func TestANameOfMoreThan64BytesIsNotCompared(t *testing.T) {
	known := strings.Repeat("a", 63)

	if got := Nearest(known+"b", []string{known}); got != known {
		t.Errorf("64 bytes gave %q", got)
	}
	if got := Nearest(known+"bb", []string{known}); got != "" {
		t.Errorf("65 bytes gave %q", got)
	}
}

func TestOfManyNamesOnlyTheNearestAreListed(t *testing.T) {
	known := strings.Fields("alias suffix fromClause whereClause inclTables inclColumns exclColumns filterColumn masks priority timezone")
	if got, want := Suggest("table", known), "The nearest are inclTables, "; !strings.HasPrefix(got, want) || strings.Count(got, ",") != nearestFew-1 {
		t.Errorf("got %q, want %q and three more", got, want)
	}
}
