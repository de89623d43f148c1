package sqltext

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// comparisonAt finds the comparison around the 42 in some SQL.
func comparisonAt(sql string) (Comparison, bool) {
	lexemes, _ := PostgreSQL.Scan(sql)
	start := strings.Index(sql, "42")
	return ComparisonOf(Code(lexemes), Span{start, start + len("42")})
}

func TestComparisons(t *testing.T) {
	for sql, want := range map[string]string{
		"WHERE id > 42":                                 "id|>|42",
		"WHERE a = 1 AND o.id>=42 ORDER BY 1":           "o.id|>=|42",
		"WHERE 42 < id + 1 OR b":                        "id + 1|>|42",
		"WHERE ((COALESCE(a, b) /* c */ <= '42'))":      "COALESCE(a, b)|<=|'42'",
		"WHERE d > CAST('42' AS date)":                  "d|>|CAST('42' AS date)",
		"WHERE d > to_date('42', 'YY')":                 "d|>|to_date('42', 'YY')",
		"WHERE d > 42 - 5":                              "d|>|42 - 5 computed",
		"WHERE d > date_trunc('day', '42')":             "d|>|date_trunc('day', '42') computed",
		"WHERE doc->>'n' > '42'":                        "doc->>'n'|>|'42'",
		"WHERE t.end = 42":                              "t.end|=|42",
		"WHERE LEFT(a, 2) > 42":                         "LEFT(a, 2)|>|42",
		"JOIN b ON b.id > 42 WHERE c":                   "b.id|>|42",
		"WHERE a IN (SELECT a FROM b WHERE n > 42)":     "n|>|42",
		"WHERE d BETWEEN 42 AND 50":                     "d|>=|42",
		"WHERE d BETWEEN 1 AND 42 AND e":                "d|<=|42",
		"WHERE NOT id > 42":                             "",
		"WHERE NOT (id > 42)":                           "",
		"WHERE d NOT BETWEEN 42 AND 50":                 "",
		"WHERE id <> 42":                                "",
		"SELECT id > 42 FROM t":                         "",
		"SELECT CASE WHEN id > 42 THEN 1 END FROM t":    "",
		"WHERE id > (SELECT max(n) FROM f(42) WHERE 1)": "",
		"WHERE > 42":                                    "",
		"42":                                            "",
	} {
		var got string
		if c, found := comparisonAt(sql); found {
			got = c.Operand.In(sql) + "|" + c.Operator + "|" + c.Value.In(sql)
			if c.Computed {
				got += " computed"
			}
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
}

func FuzzComparisonOf(f *testing.F) {
	for _, seed := range []string{"WHERE (a + 1) >= f('42', 1) OR b", "WHERE d BETWEEN 1 AND 42", "AND 42", ") > 42 (", "between and 42", "-- 42\nx"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		c, found := comparisonAt(sql + " 42")
		if !found {
			return
		}
		for _, part := range []Span{c.Operand, c.Value} {
			if part.Start < c.Whole.Start || part.End > c.Whole.End || part.Start >= part.End {
				t.Fatalf("%+v has a part outside its whole", c)
			}
		}
	})
}

func TestWhatCountsAsTheSameSQL(t *testing.T) {
	for _, c := range []struct {
		dialect *Dialect
		a, b    string
		same    bool
	}{
		{PostgreSQL, "WHERE a=1", "where  A = 1 /* why */ ;", true},
		{PostgreSQL, "WHERE a = 'x y'", "WHERE a = 'x  y'", false},
		{PostgreSQL, `WHERE "a" = 1`, `WHERE "A" = 1`, false},
		{MySQL, "SELECT * FROM t", "select * from t -- all", true},
		{MySQL, "SELECT * FROM t", "SELECT * FROM T", false},
	} {
		if same := c.dialect.Essence(c.a) == c.dialect.Essence(c.b); same != c.same {
			t.Errorf("%q and %q are the same: %v", c.a, c.b, same)
		}
	}
}

func TestLookBacksByTheSourcesClock(t *testing.T) {
	for condition, want := range map[string]time.Duration{
		"t > now() - interval '1 hour'":               time.Hour,
		"t >= (CURRENT_TIMESTAMP - INTERVAL '2' DAY)": 48 * time.Hour,
		"t > DATE_SUB(NOW(), INTERVAL 90 MINUTE)":     90 * time.Minute,
		"t > DATEADD(hour, -3, GETDATE())":            3 * time.Hour,
		"t > SYSDATE - 1 AND a":                       24 * time.Hour,
		"t > now() - interval '1 day 6 hours'":        0,
		"t > now() - 1.5":                             0,
		"t < now() - interval '1 hour'":               0,
		"expires > now()":                             0,
	} {
		if got, found := PostgreSQL.ClockLookBack("WHERE " + condition); got != want || found != (want > 0) {
			t.Errorf("%s looks back %v, want %v", condition, got, want)
		}
	}
}

func TestWhatAWholeQueryDoes(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a FROM t; -- done":                             "{false } false SELECT a FROM t",
		"SELECT a FROM t ORDER BY t.a LIMIT 5":                 "{true a} false SELECT a FROM t ORDER BY t.a LIMIT 5",
		"SELECT TOP (5) a FROM t ORDER BY a DESC; SELECT 1":    "{true } false ",
		"SELECT a FROM t FETCH FIRST 5 ROWS ONLY":              "{true } false SELECT a FROM t FETCH FIRST 5 ROWS ONLY",
		"WITH x AS (SELECT 1 LIMIT 1) SELECT count(*) FROM x;": "{false } true WITH x AS (SELECT 1 LIMIT 1) SELECT count(*) FROM x",
		"CALL p(top)": "{false } false ",
	} {
		lexemes, _ := PostgreSQL.Scan(sql)
		nested, ok := PostgreSQL.Nested(sql)
		if !ok {
			nested = ""
		}
		if got := fmt.Sprintf("%v %v %s", ReadRowCap(lexemes), Aggregates(Code(lexemes)), nested); got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
}
