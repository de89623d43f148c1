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
			{"date", "timestamp(3) without time zone"}, {"real", "double precision"}, {"uuid", "text"}, {"bigint", "numeric"}},
		sqltext.SQLServer: {{"bit", "int"}, {"nvarchar(50)", "nvarchar(max)"}, {"datetime", "datetime2(7)"}, {"varbinary(8)", "varbinary(16)"}},
		sqltext.Oracle:    {{"NUMBER(5)", "NUMBER(10,2)"}, {"VARCHAR2(10 CHAR)", "VARCHAR2(20 CHAR)"}, {"DATE", "TIMESTAMP(6)"}},
		sqltext.MySQL:     {{"int(11)", "bigint(20)"}, {"float", "double"}, {"int", "int unsigned"}, {"tinyint(4)", "smallint(2)"}},
	} {
		for _, pair := range pairs {
			if !Widens(dialect, pair[0], pair[1]) || Widens(dialect, pair[1], pair[0]) {
				t.Errorf("%s: %s must widen to %s, and not back", dialect.Title, pair[0], pair[1])
			}
		}
	}
	if Widens(sqltext.PostgreSQL, "bigint", "double precision") || Widens(sqltext.PostgreSQL, "bigint", "numeric(5,2)") {
		t.Error("a type that loses digits counts as wider")
	}
}

func FuzzEveryTypeHoldsItself(f *testing.F) {
	f.Add("numeric(5, 2)")
	f.Add("enum('a','b')")
	f.Fuzz(func(t *testing.T, written string) {
		if !Widens(sqltext.MySQL, written, written) {
			t.Fatal(written)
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
