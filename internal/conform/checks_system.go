package conform

import (
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
)

// These checks are of the runs that land nothing.

func (t *trial) startForSystem(kind api.RunKind) string {
	return mustGet(t.admin.TriggerSystem(t.ctx, system, kind)).ID
}

func checkProbe(t *trial) {
	t.awaitSuccess(t.startForSystem(api.KindProbe))
	t.connect(t.source.unreachable())
	if run := t.awaitEnd(t.startForSystem(api.KindProbe)); run.Attempts[0].Status != api.Failed {
		must(failf("a probe that fails, now that the connection has a wrong secret or path", "it ended as %s", run.Attempts[0].Status))
	}
}

func checkProfile(t *trial) {
	t.export(func(d *api.Definition) { d.PrimaryKey = []string{"email"} })
	rows := rowsOf(t.name, longAgo(), 7, 8, 9, beyondFloats)
	rows[1].email = rows[0].email
	rows[2].email = ""
	t.addRows(rows)
	queued := mustGet(t.admin.Trigger(t.ctx, system, t.name, api.RunRequest{Kind: api.KindProfile}))
	describe := func(f api.Figures) string {
		return fmt.Sprintf("rows %d, distinctKeys %d, nullKeys %d, nullFilters %d, lowest %s and highest %s", f.Rows, *f.DistinctKeys, *f.NullKeys, *f.NullFilters, f.Lowest, f.Highest)
	}
	wanted := describe(api.Figures{Rows: 4, DistinctKeys: new(int64(2)), NullKeys: new(int64(1)), NullFilters: new(int64(0)), Lowest: "7", Highest: rows[3].id})
	if got := describe(t.awaitSuccess(queued.ID).Profile.Figures); got != wanted {
		must(failf(wanted, "it reported %s", got))
	}
}

const discoveredSchema = `
	CREATE SCHEMA sales;
	CREATE TABLE sales.orders (line int, id bigint NOT NULL, total numeric(8, 2), PRIMARY KEY (id, line));
	CREATE VIEW sales.totals AS SELECT total FROM sales.orders;
	CREATE MATERIALIZED VIEW sales.not_populated AS SELECT 1 AS one WITH NO DATA;
	CREATE TABLE sales.people (name text, salary int);
	CREATE TABLE sales.not_granted (id int);
	CREATE SCHEMA closed;
	CREATE TABLE closed.without_usage (id int);
	GRANT USAGE ON SCHEMA sales TO reader;
	GRANT SELECT ON sales.orders, sales.totals, sales.not_populated, closed.without_usage TO reader;
	GRANT SELECT (name) ON sales.people TO reader`

func checkDiscover(t *trial) {
	must(t.source.(*postgresSource).exec(t.ctx, discoveredSchema))
	t.awaitSuccess(t.startForSystem(api.KindDiscover))
	if len(t.proxy.answered(func(e exchange) bool { return strings.Contains(e.path, "/catalog/for/") && e.status < 300 })) == 0 {
		must(failf("a catalog before the completion", "AME has taken none%s", t.refusalNote()))
	}
	var got []string
	for _, table := range mustGet(t.admin.Catalog(t.ctx, system)).Tables {
		if table.Schema != "public" {
			got = append(got, describeTable(table))
		}
	}
	slices.Sort(got)
	wanted := []string{"sales.orders (line, id, total) with the key id, line", "sales.people (name), partial", "sales.totals (total), a view that depends on sales.orders"}
	if !slices.Equal(got, wanted) {
		must(failf("outside the schema public: "+strings.Join(wanted, "; "), "its catalog has there: %s", strings.Join(got, "; ")))
	}
}

func describeTable(table api.Table) string {
	var columns, bases []string
	for _, column := range table.Columns {
		columns = append(columns, column.Name)
	}
	for _, base := range table.DependsOn {
		bases = append(bases, base.Schema+"."+base.Name)
	}
	text := table.Schema + "." + table.Name + " (" + strings.Join(columns, ", ") + ")"
	if len(table.PrimaryKey) > 0 {
		text += " with the key " + strings.Join(table.PrimaryKey, ", ")
	}
	if table.Partial {
		text += ", partial"
	}
	if table.Kind == api.ViewKind {
		text += ", a view"
	}
	if len(bases) > 0 {
		text += " that depends on " + strings.Join(slices.Compact(bases), ", ")
	}
	return text
}
