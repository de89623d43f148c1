package main

import (
	"fmt"
	"strings"
)

// masks times the work on protected columns, in a system where each table has one.
func masks(l *lab) {
	heading("Tables, in ms", "List masks", "`ame masks`", "Save an export", "Mask one more column", "`ame drift`", "`ame drift mask --all`")
	for _, tables := range []int{10, 1000, 10_000} {
		a := l.startAME()
		agent := l.populate(a, estate{1, 1})[0]
		c := dial(a.address, 0)
		system := systemName(0)
		request := func(method, route, body, want string) string {
			return fmt.Sprintf("%.1f", milliseconds(timed(func() { c.call(method, ingest+route, a.admin, body, want) })))
		}
		command := func(want string, arguments ...string) string {
			return fmt.Sprintf("%.0f", 1000*l.command(a, want, arguments...))
		}
		definition := func(fields string) string {
			return `{"fromClause":"sales.table_7","suffix":"[__SCHEDULEDTIME__]","inclColumns":["column_0","column_4"]` + fields + `}`
		}
		c.call("POST", ingest+"/selection/for/"+system, a.admin, selectionDocument, `"created"`)
		catalog := catalogOf(tables, 30)
		c.call("POST", ingest+"/catalog/for/"+system, agent, catalog, fmt.Sprintf(`"created":%d`, tables))

		last := fmt.Sprintf("sales.table_%d.column_1", tables-1)
		posted := "/definition/for/" + system + "/Posted"
		cells := []string{
			fmt.Sprint(tables),
			request("GET", "/mask/for/"+system, "", last),
			command(last, "masks", system),
			request("POST", posted, definition(""), `"created"`),
			request("POST", posted, definition(`,"masks":[{"column":"column_4","algorithm":"redact"}]`), "is held"),
		}
		drifts := min(tables, 1000) // a selection of 1 MiB has no room for 10,000 decisions
		c.call("POST", ingest+"/catalog/for/"+system, agent, strings.Replace(catalog, `"column_1"`, `"renamed"`, drifts), fmt.Sprintf(`"held":%d`, drifts))
		row(append(cells, command("renamed", "drift", system), command(fmt.Sprintf("Resolved %d drifts", drifts), "drift", "mask", system, "--all"))...)
		c.Close()
		stop(a.process)
	}
}
