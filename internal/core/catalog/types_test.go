package catalog

import (
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
)

func TestWhichTypesCanBeAFilter(t *testing.T) {
	const unordered, rounded = "a lower value", "rounded"
	for dialect, reasons := range map[*sqltext.Dialect]map[string]string{
		sqltext.PostgreSQL: {"bigint": "", "double precision": "", "numeric(9,2)": "", "real": rounded, "text": "CAST", "uuid": unordered, "integer[]": unordered},
		sqltext.MySQL:      {"tinyint(4)": "", "real": "", "float": rounded, "FLOAT(7,4) unsigned": rounded, "tinyint(1)": unordered},
		sqltext.SQLServer:  {"float": "", "rowversion": "", "real": rounded, "uniqueidentifier": unordered},
		sqltext.Oracle:     {"FLOAT(126)": "", "BINARY_FLOAT": rounded, "RAW(16)": unordered},
	} {
		for written, want := range reasons {
			got := whyNoFilter(dialect, api.Column{Name: "c", Type: written}, "number")
			if (got == "") != (want == "") || !strings.Contains(got, want) {
				t.Errorf("for %s the reason is %q, want %q", written, got, want)
			}
		}
	}
}

func TestWideningGoesOneWay(t *testing.T) {
	for dialect, pairs := range map[*sqltext.Dialect][][2]string{
		sqltext.PostgreSQL: {{"integer", "bigint"}, {"smallint", "integer"}, {"character varying(10)", "text"}, {"numeric(5,2)", "numeric(8,3)"},
			{"date", "timestamp(3) without time zone"}, {"real", "double precision"}, {"uuid", "text"}, {"bigint", "numeric"},
			{"integer[]", "bigint[]"}, {"timestamp(3) with time zone", "timestamp with time zone"}, {"bit varying(4)", "bit varying"}, {"money", "numeric(19,2)"}},
		sqltext.SQLServer: {{"bit", "int"}, {"nvarchar(50)", "nvarchar(max)"}, {"datetime", "datetime2(7)"}, {"varbinary(8)", "varbinary(16)"},
			{"money", "decimal(19,4)"}, {"smallmoney", "money"}, {"datetime2(3)", "datetime2"}, {"varchar(9)", "nvarchar(9)"}, {"tinyint", "smallint"}, {"smalldatetime", "datetime"}},
		sqltext.Oracle: {{"NUMBER(5)", "NUMBER(10,2)"}, {"VARCHAR2(10 CHAR)", "VARCHAR2(20 CHAR)"}, {"DATE", "TIMESTAMP(6)"},
			{"NUMBER(10,2)", "NUMBER"}, {"NUMBER(10)", "NUMBER(*,0)"}, {"VARCHAR2(10 BYTE)", "VARCHAR2(10 CHAR)"}},
		sqltext.MySQL: {{"int(11)", "bigint(20)"}, {"float", "double"}, {"int unsigned", "bigint"}, {"tinyint(4)", "smallint(2)"},
			{"timestamp", "timestamp(6)"}, {"timestamp", "datetime"}, {"text", "longtext"}, {"blob", "longblob"}, {"enum('a','b')", "enum('a','b','c,d')"}, {"decimal", "decimal(11,0)"}},
	} {
		for _, pair := range pairs {
			if !Widens(dialect, pair[0], pair[1]) || Widens(dialect, pair[1], pair[0]) {
				t.Errorf("%s: %s must widen to %s, and not back", dialect.Title, pair[0], pair[1])
			}
		}
	}
}

func TestNeitherOfTwoTypesHoldsTheOther(t *testing.T) {
	for dialect, pairs := range map[*sqltext.Dialect][][2]string{
		sqltext.PostgreSQL: {{"bigint", "double precision"}, {"bigint", "numeric(5,2)"}, {"integer", "real"}, {"timestamp", "timestamptz"}, {"integer", "integer[]"}},
		sqltext.SQLServer:  {{"bigint", "smallmoney"}, {"nvarchar(9)", "varchar(max)"}, {"timestamp", "datetime2"}},
		sqltext.Oracle:     {{"NUMBER(10,2)", "NUMBER(*,0)"}},
		sqltext.MySQL:      {{"int", "int unsigned"}, {"enum('a','b')", "enum('a','c')"}, {"datetime", "timestamp(6)"}},
	} {
		for _, pair := range pairs {
			if Widens(dialect, pair[0], pair[1]) || Widens(dialect, pair[1], pair[0]) {
				t.Errorf("%s: one of %s and %s counts as wider", dialect.Title, pair[0], pair[1])
			}
		}
	}
}

func TestASizeThatIsLeftOutIsTheDatabasesDefault(t *testing.T) {
	for dialect, same := range map[*sqltext.Dialect][2]string{
		sqltext.PostgreSQL: {"timestamp", "timestamp(6) without time zone"},
		sqltext.SQLServer:  {"datetime2", "datetime2(7)"},
		sqltext.Oracle:     {"INTEGER", "NUMBER(*,0)"},
		sqltext.MySQL:      {"datetime", "datetime(0)"},
	} {
		if !Widens(dialect, same[0], same[1]) || !Widens(dialect, same[1], same[0]) {
			t.Errorf("%s: %s is not %s", dialect.Title, same[0], same[1])
		}
	}
}

func FuzzEveryTypeHoldsItself(f *testing.F) {
	for _, seed := range []string{"numeric(5, 2)", "enum('a','b')", "NUMBER(*,-3)", "float(7,4) unsigned", "varchar(-1)[][]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		for dialect := range typesOf {
			Widens(dialect, written, "text") // which measures it
			if !Widens(dialect, written, written) {
				t.Fatal(dialect.Title, written)
			}
		}
	})
}

func FuzzAliasesAreValidAndDistinct(f *testing.F) {
	f.Add("a.b", "c", "a", "b.c")
	f.Add("dbo", "Orders", "dbo", "orders")
	f.Add("dbo", "a/b.", "dbo", "a_b ")
	f.Fuzz(func(t *testing.T, schema, name, otherSchema, otherName string) {
		taken := map[string]bool{}
		for _, table := range []*Table{{Table: api.Table{Schema: schema, Name: name}}, {Table: api.Table{Schema: otherSchema, Name: otherName}}} {
			table.giveAlias("Erp", taken)
			if _, err := model.AliasName(table.Alias); err != nil {
				t.Fatal(table.Alias, err)
			}
		}
		if len(taken) != 2 {
			t.Fatal(taken)
		}
	})
}
