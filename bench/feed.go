package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

type feedPage struct {
	Items []struct{ Time time.Time }
	Next  string
}

func readFeed(c *conn, token, query string) (page feedPage) {
	check(json.Unmarshal(c.call("GET", ingest+"/event?"+query, token, "", `"next"`), &page))
	return page
}

// feed times how soon a reader on another replica sees an event, and what a page costs.
func feed(l *lab) {
	e, a := estate{10, 100}, l.startAME()
	agents := l.populate(a, e)
	replica := l.startReplica(a)
	deliver := func(c *conn, i int) {
		export := i%e.systems*e.perSystem + i/e.systems
		c.call("POST", e.path("/run/for", export), a.admin, "", `"queued"`)
		claimAndComplete(c, export/e.perSystem, agents, time.Now().UnixMicro())
	}
	heading("An event is seen on another replica", "Median", "p99", "Target")
	delay := func(name string, write func()) {
		delays := seenAfter(replica, a.admin, e.size(), write)
		p99 := percentile(delays, 99)
		row(name, fmt.Sprintf("%.0f ms", percentile(delays, 50)), fmt.Sprintf("%.0f ms", p99), verdict("within 100 ms", p99 <= 100))
	}
	delay("With one agent", func() {
		c := dial(a.address, 0)
		defer c.Close()
		for i := range e.size() {
			deliver(c, i)
			time.Sleep(time.Duration(c.random.IntN(20)) * time.Millisecond)
		}
	})
	delay("With 32 agents that never pause", func() { l.each(a.address, e.size(), deliver) })
	fmt.Println()
	l.feedPages(a)
}

// seenAfter gives the time from the start of each event's transaction until a reader has it, in ms.
func seenAfter(replica *ame, token string, count int, write func()) (delays []float64) {
	reader := dial(replica.address, 0)
	defer reader.Close()
	page := readFeed(reader, token, "after=now")
	var writing sync.WaitGroup
	writing.Go(write)
	defer writing.Wait()
	for len(delays) < count {
		page = readFeed(reader, token, "wait=60&limit=1000&after="+page.Next)
		for _, event := range page.Items {
			delays = append(delays, milliseconds(time.Since(event.Time)))
		}
	}
	return delays
}

// multiplyEvents copies the 2,000 events that there are, a millisecond apart, into a thousand other systems.
const multiplyEvents = `
	INSERT INTO outbox (at, form, run, type, system_key, event)
	SELECT now() + row_number() OVER (ORDER BY n, position) * interval '1 ms', form, run, type, 'other' || position % 1000, event
	FROM generate_series(1, 500) n, outbox ORDER BY n, position`

func (l *lab) feedPages(a *ame) {
	c := dial(a.address, 0)
	defer c.Close()
	db := must(pgx.Connect(l.ctx, a.databaseURL("postgres")))
	defer db.Close(l.ctx)
	names := []string{"The first", "From the middle", "From a time", "Of one system", "Of a type that has no event"}
	measure := func() []float64 {
		must(db.Exec(l.ctx, "VACUUM ANALYZE"))
		must(db.Exec(l.ctx, "CHECKPOINT"))
		var middle time.Time
		check(db.QueryRow(l.ctx, `SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY at) FROM outbox`).Scan(&middle))
		since := "since=" + middle.UTC().Format(time.RFC3339Nano)
		var measurements []func() float64
		for _, query := range []string{"", "after=" + readFeed(c, a.admin, since).Next, since, "system=" + systemName(1), "type=group.failed"} {
			measurements = append(measurements, func() float64 {
				const count = 200
				return milliseconds(timed(func() {
					for range count {
						c.call("GET", ingest+"/event?"+query, a.admin, "", `"next"`)
					}
				})) / count
			})
		}
		return medians(measurements...)
	}
	few := measure()
	must(db.Exec(l.ctx, multiplyEvents))
	many := measure()
	heading("A page of 100, in ms", "2,000 events", "A million", "Target")
	for i, name := range names {
		row(name, fmt.Sprintf("%.2f", few[i]), fmt.Sprintf("%.2f", many[i]), verdict("within 20%", many[i] <= 1.2*few[i]))
	}
}
