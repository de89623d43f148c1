package instruction

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
)

func TestWatermarksInEachDialect(t *testing.T) {
	for _, c := range []struct{ operator, where, filterType, mark, want string }{
		{"postgresql", "", "", "-5", "s.t WHERE (c > -5 AND"},
		{"postgresql", "WHERE 1-[__LASTFILTERVALUE__] > 0", "", "-5", "WHERE 1- -5 > 0 AND (c > -5 AND"},
		{"postgresql", "WHERE t /* [__NOT_A_TOKEN__] */", "opaque", `x'\`, `/* [__NOT_A_TOKEN__] */ AND (c > 'x''\' AND`},
		{"mysql", "", "opaque", `x'\`, `(c > 'x''\\' AND`},
		{"mysql", "", "timestamp", "2026-08-12T14:30Z", "(c >= '2026-08-12 14:30:00+00:00' AND"},
		{"sqlserver", "", "timestamp", "2026-08-12 14:30:45.1234567", "(c > '2026-08-12T14:30:45.1234567' AND"},
		{"sqlserver", "WHERE [SCHEDULEDTIME] = 1", "timestamp", "2026-08-12 14:30:45.120000", "[SCHEDULEDTIME] = 1 AND (c > '2026-08-12T14:30:45.12' AND"},
		{"sqlserver", "", "opaque", "0x07D1", "WHERE c > 0x07D1 AND"},
		{"sqlserver", "", "opaque", "00000000000007d1", "WHERE c > 0x00000000000007d1 AND"},
		{"sqlserver", "", "opaque", "Łódź", "(c > N'Łódź' AND"},
		{"sqlserver", "", "opaque", "Oslo", "(c > 'Oslo' AND"},
		{"oracle", "", "timestamp", "2026-08-12", "(c >= TIMESTAMP '2026-08-12 00:00:00' OR c IS NULL)"},
	} {
		got := dbExport(c.operator, api.Definition{WhereClause: c.where, FilterColumn: "c", FilterType: c.filterType}).Instruction(Run{Watermark: c.mark})
		if !strings.Contains(got.SQL, c.want) {
			t.Errorf("%s gave %q, want …%s…", c.operator, got.SQL, c.want)
		}
	}
}

var messages = regexp.MustCompile(`RAISERROR\('[^']*', 16, 1\)`)

// No test can run these two databases, so their text is pinned here.
func TestTheSQLForSQLServerAndOracle(t *testing.T) {
	const (
		window     = "WHERE t >= '[__LASTEXECUTION__]' AND t < '[__SCHEDULEDTIME__]'"
		hinted     = "SELECT * FROM s.t WITH (READCOMMITTEDLOCK) WHERE "
		patient    = "SET LOCK_TIMEOUT 30000"
		noReplica  = "; IF DATABASEPROPERTYEX(DB_NAME(), 'Updateability') = 'READ_ONLY' FAIL"
		noSnapshot = "; IF EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND is_read_committed_snapshot_on = 1) FAIL"
		noOffset   = "; IF EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID(N's.t') AND name = N't' AND TYPE_NAME(system_type_id) = 'datetimeoffset') FAIL"
		noText     = "; IF EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID(N's.t') AND name = N't' AND TYPE_NAME(system_type_id) LIKE '%char') FAIL"
		noDate     = "; IF EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID(N's.t') AND name = N't' AND TYPE_NAME(system_type_id) = 'date') FAIL"
		formats    = "ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS' NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF' NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'"
	)
	noon := time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)
	hourly := Run{Scheduled: noon, Execution: noon, LastExecution: noon.Add(-time.Hour), Began: noon.Add(-time.Hour)}
	byKey := api.Definition{FilterColumn: "id", PrimaryKey: []string{"id"}}
	overridden := api.Definition{FilterColumn: "id", PrimaryKey: []string{"id"}, SQLOverride: "SELECT * FROM s.t WHERE id > [__LASTFILTERVALUE__]"}
	for name, c := range map[string]struct {
		operator   string
		definition api.Definition
		offsets    []string
		run        Run
		setup, sql string
	}{
		"a key": {"sqlserver", byKey, nil, Run{Watermark: "5"},
			patient + noReplica, hinted + "id > 5 AND id <= (SELECT MAX(id) FROM s.t WITH (READCOMMITTEDLOCK))"},
		"sqlOverride, which takes no hint": {"sqlserver", overridden, nil, Run{Watermark: "5"},
			patient + noReplica + noSnapshot, "SELECT * FROM s.t WHERE id > 5"},
		"a date that may be text": {"sqlserver", api.Definition{FilterColumn: "t", FilterType: "timestamp"}, nil, Run{Watermark: "2026-08-12"},
			patient + noText, hinted + "(t >= '2026-08-12T00:00:00' AND t <= (SELECT MAX(t) FROM s.t WITH (READCOMMITTEDLOCK)) OR t IS NULL)"},
		"a window on a column of an unknown type": {"sqlserver", api.Definition{WhereClause: window}, nil, hourly,
			"SET DATEFORMAT ymd; " + patient + noOffset, hinted + "t >= '2026-08-12 12:55:00' AND t < '2026-08-12 14:00:00'"},
		"a window that a column of dates would not suit": {"sqlserver", api.Definition{WhereClause: "WHERE t > '[__LASTEXECUTION__]'"}, nil, hourly,
			"SET DATEFORMAT ymd; " + patient + noDate + noOffset, hinted + "t > '2026-08-12 12:55:00'"},
		"a window on a datetimeoffset": {"sqlserver", api.Definition{WhereClause: window}, []string{"t"}, hourly,
			"SET DATEFORMAT ymd; " + patient, hinted + "t >= '2026-08-12T12:55:00+02:00' AND t < '2026-08-12T14:00:00+02:00'"},
		"a window on Oracle": {"oracle", api.Definition{WhereClause: window}, nil, hourly,
			formats + " TIME_ZONE = 'Europe/Stockholm'", "SELECT * FROM s.t WHERE t >= '2026-08-12 12:55:00' AND t < '2026-08-12 14:00:00'"},
		"a key that starts from where it has settled": {"oracle", byKey, nil, Run{Watermark: "50", Settled: "20"}, "", "SELECT * FROM s.t WHERE id > 20"},
		"an expression beside a star":                 {"oracle", api.Definition{FilterColumn: "NVL(a, b)"}, nil, Run{}, "", "SELECT s.t.*, (NVL(a, b)) AS ame_filter FROM s.t"},
		"a first run, where '' would be NULL": {"oracle",
			api.Definition{FilterColumn: "c", FilterType: "opaque", SQLOverride: "SELECT * FROM s.t WHERE c > '[__LASTFILTERVALUE__]'"}, nil, Run{}, "", "SELECT * FROM s.t WHERE 1 = 1"},
	} {
		export := dbExport(c.operator, c.definition)
		export.Resolution.OffsetColumns = c.offsets
		got := export.Instruction(c.run)
		if setup := messages.ReplaceAllString(got.SetupSQL, "FAIL"); setup != c.setup || got.SQL != c.sql {
			t.Errorf("%s gave\n%s\n%s\nwant\n%s\n%s", name, setup, got.SQL, c.setup, c.sql)
		}
	}
}

func BenchmarkAnIncrementalInstruction(b *testing.B) {
	for b.Loop() {
		dbExport("postgresql", api.Definition{WhereClause: "WHERE status <> 'draft'", FilterColumn: "id"}).Instruction(Run{Watermark: "4711"})
	}
}
