package instruction

import (
	"strings"
	"testing"

	"example.com/ame/api"
)

func TestWhichExportsTakeCheckpoints(t *testing.T) {
	const override = "SELECT * FROM s.t WHERE c > [__LASTFILTERVALUE__]"
	for name, c := range map[string]struct {
		operator   string
		definition api.Definition
		// ending is that of the SQL, or "" if the run takes none.
		ending string
	}{
		"a filter":                    {"postgresql", api.Definition{FilterColumn: "c"}, " ORDER BY c"},
		"an expression":               {"sqlserver", api.Definition{FilterColumn: "COALESCE(a, b)"}, " ORDER BY ame_filter"},
		"an override":                 {"mysql", api.Definition{FilterColumn: "c", SQLOverride: override}, ") ame_ordered ORDER BY c"},
		"what may be text":            {"oracle", api.Definition{FilterColumn: "c"}, " ORDER BY c + 0"},
		"no filter":                   {"postgresql", api.Definition{}, ""},
		"a limit":                     {"postgresql", api.Definition{FilterColumn: "c", SQLOverride: override + " ORDER BY c LIMIT 9"}, ""},
		"what SQL Server cannot nest": {"sqlserver", api.Definition{FilterColumn: "c", SQLOverride: "WITH x AS (" + override + ") SELECT * FROM x"}, ""},
		"an end by another column":    {"postgresql", api.Definition{FilterColumn: "c", WhereClause: "WHERE t < '[__SCHEDULEDTIME__]'"}, ""},
	} {
		export := dbExport(c.operator, c.definition)
		got := export.Instruction(Run{Checkpoints: export.TakesCheckpoints()})
		if got.Checkpoints != (c.ending != "") || !strings.HasSuffix(got.SQL, c.ending) {
			t.Errorf("%s: checkpoints is %t for %s", name, got.Checkpoints, got.SQL)
		}
	}
}
