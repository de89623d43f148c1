package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

func catalogOf(tables, columns int) string {
	var listed, all []string
	for column := range columns {
		listed = append(listed, fmt.Sprintf(`{"name":"column_%d","type":"%s","nullable":true}`, column, []string{"bigint", "character varying(80)", "numeric(12,2)"}[column%3]))
	}
	for table := range tables {
		all = append(all, fmt.Sprintf(`{"schema":"sales","name":"table_%d","kind":"table","primaryKey":["column_0"],"columns":[%s]}`, table, strings.Join(listed, ",")))
	}
	return `{"tables":[` + strings.Join(all, ",") + `]}`
}

const selectionDocument = `{"defaults":{"scheduleCycle":"daily","filterColumn":"COLUMN_0","masks":[{"column":"column_1","algorithm":"redact"}]},"tables":[{"name":"sales.*"}]}`

// catalogs expands a selection whose masks make every definition name its
// columns, while an agent of another system polls and reports.
func catalogs(l *lab) {
	heading("Tables of 30 columns", "First catalog", "The same again", "One more column in each", "Peak memory", "Another system's slowest request", "Target")
	for _, tables := range []int{1000, 10_000} {
		e, a := estate{2, 1}, l.startAME()
		agents := l.populate(a, e)
		c := dial(a.address, 0)
		c.call("POST", ingest+"/selection/for/"+systemName(0), a.admin, selectionDocument, `"created"`)
		var done atomic.Bool
		slowest := make(chan time.Duration)
		go func() {
			other, worst := dial(a.address, 1), time.Duration(0)
			defer other.Close()
			for ; !done.Load(); time.Sleep(10 * time.Millisecond) {
				worst = max(worst, timed(func() { other.call("GET", ingest+"/definition/for/"+systemName(1), agents[1], "", "alias") }),
					timed(func() { other.call("POST", ingest+"/claim/for/"+systemName(1), agents[1], "", "runs") }))
			}
			slowest <- worst
		}()
		report := func(body, want string) float64 {
			return timed(func() { c.call("POST", ingest+"/catalog/for/"+systemName(0), agents[0], body, want) }).Seconds()
		}
		body := catalogOf(tables, 30)
		first, again := report(body, fmt.Sprintf(`"created":%d`, tables)), report(body, `"unchanged"`)
		wider := report(catalogOf(tables, 31), fmt.Sprintf(`"updated":%d`, tables))
		done.Store(true)
		peak := a.mebibytes("VmHWM")
		row(fmt.Sprint(tables), fmt.Sprintf("%.2f s", first), fmt.Sprintf("%.2f s", again), fmt.Sprintf("%.2f s", wider), fmt.Sprintf("%.0f MiB", peak),
			fmt.Sprintf("%.0f ms", milliseconds(<-slowest)), verdict("under 5 s and 500 MiB", max(first, again, wider) < 5 && peak < 500))
		c.Close()
		stop(a.process)
	}
	largestCatalog(l)
}

// largestCatalog sends a catalog near the limit to a replica that is capped at 1 GiB.
func largestCatalog(l *lab) {
	const tables = 50_000
	a := l.startAME()
	agent := l.populate(a, estate{1, 1})[0]
	capped := l.startCapped(a)
	c := dial(capped.address, 0)
	defer c.Close()
	// Without what it need not say, it is within the limit.
	shorten := strings.NewReplacer(`,"nullable":true`, "", `"name":"column_`, `"name":"c`, `"column_0"`, `"c0"`,
		"character varying(80)", "text", "numeric(12,2)", "date", "bigint", "int")
	c.call("POST", ingest+"/selection/for/"+systemName(0), a.admin, strings.NewReplacer("COLUMN_", "c", "column_", "c").Replace(selectionDocument), `"created"`)
	report := func(columns int, want string) float64 {
		body := shorten.Replace(catalogOf(tables, columns))
		return timed(func() { c.call("POST", ingest+"/catalog/for/"+systemName(0), agent, body, want) }).Seconds()
	}
	first, again := report(30, fmt.Sprintf(`"created":%d`, tables)), report(30, `"unchanged"`)
	wider := report(31, fmt.Sprintf(`"updated":%d`, tables))
	c.call("GET", ingest+"/catalog/for/"+systemName(0), agent, "", "table_49999")
	c.call("GET", ingest+"/definition/for/"+systemName(0), a.admin, "", "table_49999")
	fmt.Printf("\n%d tables (%d MiB) on a replica capped at 1 GiB take %.1f s, %.1f s again, and %.1f s with one more column in each. With the catalog and its definitions read back, peak memory is %.0f MiB.\n",
		tables, len(shorten.Replace(catalogOf(tables, 30)))>>20, first, again, wider, capped.mebibytes("VmHWM"))
}
