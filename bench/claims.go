package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// claims times whole cycles of two requests, for one run and for many.
func claims(l *lab) {
	e, a, etcd := usual, l.startAME(), l.startEtcd()
	agents := l.populate(a, e)
	var version atomic.Int64
	cycles := func(requests int, work func(c *conn, system int)) func() float64 {
		return func() float64 {
			l.each(a.address, e.size(), func(c *conn, export int) { c.call("POST", e.path("/run/for", export), a.admin, "", `"queued"`) })
			return float64(e.size()) / timed(func() {
				l.each(a.address, requests, func(c *conn, i int) { work(c, i%e.systems) })
			}).Seconds()
		}
	}
	singly := cycles(e.size(), func(c *conn, system int) { claimAndComplete(c, system, agents, version.Add(1)) })
	together := cycles(e.systems, func(c *conn, system int) { claimAndCompleteAll(c, system, agents, e.perSystem, version.Add(1)) })
	puts := l.rate(etcd, func(c *conn) {
		etcdPut(c, e.path("/watermark/for", c.random.IntN(e.size())), `{"lastFilterValue":"`+strconv.FormatInt(version.Add(1), 10)+`"}`)
	})
	rates := medians(singly, puts, l.riverJobs(a, e.size()), together)
	heading("Work", "AME, a second", "Peer", "Peer, a second", "Ratio", "Target")
	compared("Claim and complete", "etcd's put", 0.5, rates[0], rates[1])
	compared("Claim and complete", "River, in process", 0, rates[0], rates[2])
	compared("Claim and complete, 50 at a time", "River, in process", 0, rates[3], rates[2])

	var empty []func() float64
	for _, exports := range []int{100, 100_000} {
		a := l.startAME()
		token := l.populate(a, estate{1, exports})[0]
		empty = append(empty, func() float64 {
			c := dial(a.address, 0)
			defer c.Close()
			const count = 2000
			return milliseconds(timed(func() {
				for range count {
					c.call("POST", ingest+"/claim/for/"+systemName(0), token, "{}", `"runs":[]`)
				}
			})) / count
		})
	}
	costs := medians(empty...)
	fmt.Printf("\nAn empty claim takes %.3f ms with 100 exports in its system and %.3f ms with 100,000 (%s).\n",
		costs[0], costs[1], verdict("within 20%", costs[1] <= 1.2*costs[0]))
}

func claimAndComplete(c *conn, system int, agents []string, mark int64) {
	run := claimedRuns(c.call("POST", ingest+"/claim/for/"+systemName(system), agents[system], `{"agent":"bench"}`, `"sql":"SELECT`))[0]
	c.call("POST", ingest+"/run/"+run.ID+"/complete", agents[system], fmt.Sprintf(`{"lease":%q,"lastFilterValue":"%d","rows":1}`, run.Lease, mark), `"status":"succeeded"`)
}

func claimAndCompleteAll(c *conn, system int, agents []string, count int, mark int64) {
	var completions []string
	for _, run := range claimedRuns(c.call("POST", ingest+"/claim/for/"+systemName(system), agents[system], fmt.Sprintf(`{"max":%d}`, count), "")) {
		completions = append(completions, fmt.Sprintf(`{"id":%q,"lease":%q,"lastFilterValue":"%d","rows":1}`, run.ID, run.Lease, mark))
	}
	results := c.call("POST", ingest+"/complete/for/"+systemName(system), agents[system], `{"runs":[`+strings.Join(completions, ",")+`]}`, "")
	if accepted := bytes.Count(results, []byte(`"status":200`)); accepted != count {
		panic(fmt.Sprintf("%d of %d runs were completed", accepted, count))
	}
}

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

// riverJobs measures River on the same PostgreSQL. It has no HTTP, token or
// instruction to pay for, and it fetches and completes jobs in batches.
func (l *lab) riverJobs(a *ame, count int) func() float64 {
	setup := must(pgxpool.New(l.ctx, a.databaseURL("postgres")))
	defer setup.Close()
	must(setup.Exec(l.ctx, "CREATE DATABASE river"))
	return func() float64 {
		pool := must(pgxpool.New(l.ctx, a.databaseURL("river")))
		defer pool.Close()
		driver, quiet := riverpgxv5.New(pool), slog.New(slog.DiscardHandler)
		must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(l.ctx, rivermigrate.DirectionUp, nil))
		workers := river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[emptyJob]) error { return nil }))
		queue := must(river.NewClient(driver, &river.Config{
			Workers: workers, Logger: quiet, FetchCooldown: time.Millisecond, FetchPollInterval: 5 * time.Millisecond,
			Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: connections}},
		}))
		jobs := make([]river.InsertManyParams, count)
		for i := range jobs {
			jobs[i].Args = emptyJob{}
		}
		must(queue.InsertMany(l.ctx, jobs))
		completed, unsubscribe := queue.SubscribeConfig(&river.SubscribeConfig{ChanSize: count, Kinds: []river.EventKind{river.EventKindJobCompleted}})
		defer unsubscribe()
		defer func() { check(queue.Stop(l.ctx)) }()
		return float64(count) / timed(func() {
			check(queue.Start(l.ctx))
			for range count {
				<-completed
			}
		}).Seconds()
	}
}
