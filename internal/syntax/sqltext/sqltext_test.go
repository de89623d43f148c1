package sqltext

import (
	"strings"
	"testing"
)

func TestOnlyNamesThatCannotStandBareAreQuoted(t *testing.T) {
	for _, c := range []struct {
		dialect     *Dialect
		typed, want string
	}{
		{PostgreSQL, "Sales.Orders", "Sales.Orders"},
		{PostgreSQL, "schema.main-table-or-view", `schema."main-table-or-view"`},
		{PostgreSQL, `public . "a.b"`, `public."a.b"`},
		{PostgreSQL, `public.say "hi"`, `public."say ""hi"""`},
		{PostgreSQL, "public.changes('a.b', 1.5)", "public.changes('a.b', 1.5)"},
		{SQLServer, "dbo.Order Details", "dbo.[Order Details]"},
		{SQLServer, "erp..order", "erp..[order]"},
		{SQLServer, "dbo.AB$Sales (old)", "dbo.AB$Sales (old)"},
		{SQLServer, "dbo.Sales Line (old)", "dbo.[Sales Line (old)]"},
		{SQLServer, "dbo.Orders WITH (NOLOCK)", "dbo.Orders WITH (NOLOCK)"},
		{SQLServer, "dbo.O'Brien]s", "dbo.[O'Brien]]s]"},
		{Oracle, "HR.LEVEL", `HR."LEVEL"`},
		{Oracle, "hr.staff@remote.example", "hr.staff@remote.example"},
		{MySQL, "shop.order", "shop.`order`"},
		{MySQL, "shop.Försäljning", "shop.Försäljning"},
	} {
		if path, fix := c.dialect.ReadPath(c.typed); fix != "" || path.SQL() != c.want {
			t.Errorf("%s: %s gave %s, %q", c.dialect.Title, c.typed, path.SQL(), fix)
		}
	}
}

func TestColumnsAreNamesOrExpressions(t *testing.T) {
	for typed, want := range map[string]string{
		"Order Date": `"Order Date"`, "order": `"order"`, "user": `"user"`, "unit-price": `"unit-price"`, "Margin %": `"Margin %"`,
		"Order No.": `"Order No."`, "Terms and Conditions": `"Terms and Conditions"`, "2024 total": `"2024 total"`, "o.order": `o."order"`,
		"Unit Price as price": `"Unit Price" as price`, "total AS Net Total": `total AS "Net Total"`, "id as order": `id as "order"`,
		"*": "", "o.*": "", `"Order Date"`: "", "Total as amount": "", "a-b AS gap": "", "a - b": "", "price*qty": "", "1": "", "1.5 AS rate": "",
		"NULL AS nothing": "", "current_date": "", "count(*)": "", "CAST(a AS int)": "", "a IS NULL AS missing": "", "a::text": "",
		"CASE WHEN a THEN b ELSE c END": "", "CASE WHEN a = 'x as y' THEN 1 END AS flag": "", "DISTINCT id": "", "a, b": "", "'x' AS \"A b\"": "",
	} {
		if want == "" {
			want = typed
		}
		if column, fix := PostgreSQL.ReadColumn(typed); fix != "" || column.SQL != want {
			t.Errorf("%s gave %s, %q", typed, column.SQL, fix)
		}
	}
}

func TestWhereClausesAreReadNotSearched(t *testing.T) {
	for _, c := range []struct {
		dialect   *Dialect
		sql, want string
	}{
		{PostgreSQL, "WHERE a='N' OR a='S'", "OR"},
		{PostgreSQL, "where (a) or(b)", "OR"},
		{PostgreSQL, "WHERE a ORDER BY b", "ORDER"},
		{MySQL, "WHERE a || b", "||"},
		{MySQL, "WHERE a=5--3 XOR b", "XOR"},
		{SQLServer, `WHERE p = 'C:\' OR b = ''`, "OR"},
		{PostgreSQL, `WHERE note='A OR B;' AND "or" = 'it''s OR' /* OR /* OR */ OR */ AND x || y = z`, ""},
		{PostgreSQL, "WHERE id IN (SELECT id FROM t WHERE a OR b ORDER BY 1 LIMIT 5) -- OR\n AND t.order = 1", ""},
		{PostgreSQL, `WHERE a = $x$ OR ' $x$ AND b = E'\' OR ' AND c = ARRAY[1]`, ""},
		{PostgreSQL, "WHERE CASE WHEN a OR b THEN 1 END = 1", ""},
		{SQLServer, "WHERE [it's OR]] me] = N'x' AND limit > 1 AND 2 < offset", ""},
		{Oracle, "WHERE a = q'[it's OR]' AND b = nq'!'OR'!'", ""},
		{MySQL, "WHERE a = 'it\\'s OR' AND `or` = \"x OR y\" # OR\n", ""},
	} {
		lexemes, fix := c.dialect.Scan(c.sql)
		where := c.dialect.ReadWhere(c.sql, lexemes)
		if fix != "" || where.LooseOr+where.Tail != c.want || !where.HasWhere || where.Semicolon || where.EndsInLineComment {
			t.Errorf("%s: %s gave %+v, %q", c.dialect.Title, c.sql, where, fix)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"WHERE a = q'[x]' OR $t$ /* ( */ [b]]", "dbo.f(1) AS `a` -- x", `e'\`, "a. as ."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []*Dialect{PostgreSQL, SQLServer, Oracle, MySQL, Generic} {
			lexemes, _ := dialect.Scan(text)
			end := 0
			for _, lexeme := range lexemes {
				if lexeme.Start < end || lexeme.Text == "" || !strings.HasPrefix(text[lexeme.Start:], lexeme.Text) {
					t.Fatalf("%s: %+v is out of place", dialect.Title, lexeme)
				}
				end = lexeme.End()
			}
			dialect.ReadWhere(text, lexemes)
			dialect.ReadColumn(text)
			dialect.ReadPath(text)
			for _, written := range []string{dialect.Literal(text), dialect.quote(text)} {
				if lexemes, fix := dialect.Scan(written); len(lexemes) != 1 || fix != "" {
					t.Fatalf("%s: %s is not one piece", dialect.Title, written)
				}
			}
		}
	})
}

func TestAColumnThatTheCatalogKnowsIsNoExpression(t *testing.T) {
	known := []string{"Amount (LCY)", "Qty/Unit", "Qty", "Unit", "id", "No_ as Text"}
	for text, want := range map[string]string{
		"Amount (LCY)": "[Amount (LCY)]", "amount (lcy) AS total": "[Amount (LCY)] AS total", " Qty/Unit": "[Qty/Unit]", "No_ as Text": "[No_ as Text]",
		"Qty / Unit": "Qty / Unit", "[Qty/Unit]": "[Qty/Unit]", "id": "id", "*": "*",
	} {
		if got, _ := SQLServer.QuoteKnown(text, known); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func FuzzAKnownColumnIsReadAsItself(f *testing.F) {
	f.Add("Amount (LCY)")
	f.Add("a]/b")
	f.Fuzz(func(t *testing.T, name string) {
		for _, dialect := range []*Dialect{SQLServer, PostgreSQL, MySQL} {
			item, quoted := dialect.QuoteKnown(name, []string{name})
			if read, _ := dialect.ReadColumn(item); quoted != "" && read.Source.Name != name {
				t.Fatalf("%s reads %q as %+v", dialect.Title, item, read)
			}
		}
	})
}
