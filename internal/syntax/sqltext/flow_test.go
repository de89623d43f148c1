package sqltext

import (
	"slices"
	"strings"
	"testing"
)

// draws reports whether a query can give the values of crm.people.email.
func draws(d *Dialect, sql string) bool {
	reading := d.ReadFlows(sql)
	for _, table := range reading.Tables {
		isPeople := strings.EqualFold(table.Name, "people") && (table.Schema == "" || strings.EqualFold(table.Schema, "crm"))
		if isPeople && slices.ContainsFunc(reading.Flows, func(flow Flow) bool {
			return reading.Draws(flow, table) && (flow.Kind != OneColumn || strings.EqualFold(flow.Column, "email"))
		}) {
			return true
		}
	}
	return false
}

func TestWhatCanReachAResult(t *testing.T) {
	for _, c := range []struct {
		dialect *Dialect
		sql     string
		want    bool
	}{
		{PostgreSQL, "SELECT email FROM crm.people", true},
		{PostgreSQL, `SELECT upper("Email") AS e FROM ONLY "crm"."people"`, true},
		{PostgreSQL, "SELECT p.* FROM crm.orders o JOIN crm.people p ON p.id = o.id", true},
		{PostgreSQL, "SELECT row_to_json(p) FROM crm.people p", true},
		{PostgreSQL, "SELECT row_to_json(t) FROM crm.people", true},
		{PostgreSQL, "SELECT people::text FROM crm.people", true},
		{PostgreSQL, "SELECT p.to_json FROM crm.people AS p", true},
		{PostgreSQL, "SELECT (p).email FROM people p", true},
		{PostgreSQL, "SELECT b FROM crm.people p (a, b)", true},
		{PostgreSQL, "WITH x AS (TABLE crm.people) SELECT 1 FROM x", true},
		{PostgreSQL, "SELECT (SELECT email FROM crm.people p WHERE p.id = o.id) FROM crm.orders o", true},
		{PostgreSQL, "SELECT id FROM crm.orders WHERE id > 0 UNION SELECT email FROM crm.people", true},
		{PostgreSQL, "SELECT e FROM crm.people p, LATERAL (SELECT p.email AS e) l", true},
		{PostgreSQL, "SELECT query_to_xml('select email from crm.people', true, true, '')", true},
		{PostgreSQL, "SELECT substring(email FROM 2) FROM crm.people", true},
		{SQLServer, "SELECT TOP 5 * FROM shop.[crm].[people] WITH (NOLOCK)", true},
		{SQLServer, "SELECT (SELECT p.* FOR JSON PATH) AS whole FROM crm.people p", true},
		{MySQL, "SELECT concat(`email`, 'x') FROM `crm`.`people`", true},
		{Oracle, "SELECT email FROM crm.people@remote", true},

		{PostgreSQL, "SELECT id FROM crm.people WHERE email IS NOT NULL ORDER BY email", false},
		{PostgreSQL, "SELECT count(*), 2 * id FROM crm.people", false},
		{PostgreSQL, "SELECT o.* FROM crm.orders o JOIN crm.people p ON p.email = o.email", false},
		{PostgreSQL, "SELECT o.email FROM crm.orders o, crm.people p", false},
		{PostgreSQL, "SELECT email FROM hr.people", false},
		{PostgreSQL, "SELECT 'email' AS email /* email */ FROM crm.people -- email", false},
		{PostgreSQL, "SELECT * FROM crm.orders WHERE id IN (SELECT id FROM crm.people)", false},
		{SQLServer, "SELECT people FROM crm.people", false},
	} {
		if got := draws(c.dialect, c.sql); got != c.want {
			t.Errorf("%s: %t", c.sql, got)
		}
	}
}

func FuzzReadFlows(f *testing.F) {
	f.Add("SELECT (p).email, t.* FROM (a JOIN b) t, dblink('x', $$select 1$$) p (a)")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []*Dialect{PostgreSQL, SQLServer, MySQL, Oracle} {
			for _, flow := range d.ReadFlows(sql).Flows {
				if flow.Start < 0 || flow.Start > len(sql) {
					t.Fatalf("%+v is outside the text", flow)
				}
			}
			if !draws(d, "SELECT email FROM crm.people WHERE "+sql) {
				t.Fatal("a condition hides what is selected before it")
			}
		}
	})
}
