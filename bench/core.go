package main

import (
	"bytes"
	"fmt"
	"strconv"
	"sync/atomic"
)

// core compares reads and writes with etcd's linearizable ones. etcd holds the
// same bytes that AME serves, and checks no token and no document.
func core(l *lab) {
	e, a, etcd := usual, l.startAME(), l.startEtcd()
	agents := l.populate(a, e)
	get := func(c *conn, route string, export int, want string) []byte {
		return c.call("GET", e.path(route, export), agents[export/e.perSystem], "", want)
	}
	copyToEtcd := func(route string) {
		served := make([]string, e.size())
		l.each(a.address, e.size(), func(c *conn, export int) { served[export] = string(get(c, route, export, "lastFilterValue")) })
		l.each(etcd, e.size(), func(c *conn, export int) { etcdPut(c, e.path(route, export), served[export]) })
	}
	etcdGet := func(route string) func(*conn) {
		return func(c *conn) {
			key := encode(e.path(route, c.random.IntN(e.size())))
			c.call("POST", "/v3/kv/range", "", `{"key":"`+key+`"}`, key)
		}
	}
	compare := func(work string, target float64, ours, theirs func(*conn)) {
		rates := medians(l.rate(a.address, ours), l.rate(etcd, theirs))
		compared(work, "etcd", target, rates[0], rates[1])
	}
	// Each connection writes its own exports, so that no two race for one watermark.
	own := func(c *conn) int { return c.random.IntN(e.size()/connections)*connections + c.index }
	var version atomic.Int64
	copyToEtcd("/definition/for")
	copyToEtcd("/watermark/for")

	heading("Work", "AME, a second", "Peer", "Peer, a second", "Ratio", "Target")
	compare("Read one definition", 3, func(c *conn) {
		export := c.random.IntN(e.size())
		_, alias := e.names(export)
		get(c, "/definition/for", export, alias)
	}, etcdGet("/definition/for"))
	compare("Read one watermark", 3, func(c *conn) {
		get(c, "/watermark/for", c.random.IntN(e.size()), `"lastFilterValue":"0"`)
	}, etcdGet("/watermark/for"))
	list := func(c *conn) {
		system := c.random.IntN(e.systems)
		_, last := e.names((system+1)*e.perSystem - 1)
		c.call("GET", ingest+"/definition/for/"+systemName(system), agents[system], "", last)
	}
	bodies, copier := map[string][]byte{}, dial(a.address, 0)
	defer copier.Close()
	for system := range e.systems {
		path := ingest + "/definition/for/" + systemName(system)
		bodies[path] = bytes.Clone(copier.call("GET", path, agents[system], "", "alias"))
	}
	lists := medians(l.rate(a.address, list), l.rate(l.startBare(bodies), list), l.rate(etcd, func(c *conn) {
		prefix := ingest + "/definition/for/" + systemName(c.random.IntN(e.systems))
		c.call("POST", "/v3/kv/range", "", `{"key":"`+encode(prefix+"/")+`","range_end":"`+encode(prefix+"0")+`"}`, `"count":"50"`)
	}))
	compared("List 50 definitions", "etcd", 10, lists[0], lists[2])
	compared("List 50 definitions", "bare handler", 0.7, lists[0], lists[1])
	compare("Save a changed definition", 1, func(c *conn) {
		export := own(c)
		c.call("POST", e.path("/definition/for", export), a.admin, e.definition(export, version.Add(1)), `"result":"updated"`)
	}, func(c *conn) {
		export := own(c)
		etcdPut(c, e.path("/definition/for", export), e.definition(export, version.Add(1)))
	})
	next := func() string { return `"lastFilterValue":"` + strconv.FormatInt(version.Add(1), 10) + `"` }
	advance := func(c *conn) {
		export, value := own(c), next()
		c.call("POST", e.path("/watermark/for", export), agents[export/e.perSystem], "{"+value+"}", value)
	}
	put := func(c *conn) { etcdPut(c, e.path("/watermark/for", own(c)), "{"+next()+"}") }
	compare("Advance a watermark", 1, advance, put)

	// A server saves lookups while nothing is written, and never meets a lock while it alone writes. These two deny it that.
	mixed := func(read, write func(*conn)) func(*conn) {
		return func(c *conn) {
			if c.random.IntN(100) == 0 {
				write(c)
			} else {
				read(c)
			}
		}
	}
	compare("Read a watermark, while 1% advance one", 0, mixed(func(c *conn) {
		get(c, "/watermark/for", c.random.IntN(e.size()), `"lastFilterValue"`)
	}, advance), mixed(etcdGet("/watermark/for"), put))
	second := l.startReplica(a)
	var seconds [connections]*conn
	for i := range seconds {
		seconds[i] = dial(second.address, i)
		defer seconds[i].Close()
	}
	compare("Advance a watermark, on either of two replicas", 0, func(c *conn) {
		advance([]*conn{c, seconds[c.index]}[c.random.IntN(2)])
	}, put)
}

// compared prints a row; a target of 0 is none.
func compared(work, peer string, target, ours, theirs float64) {
	outcome := "for reference"
	if target > 0 {
		outcome = verdict(fmt.Sprintf("%g×", target), ours >= target*theirs)
	}
	row(work, fmt.Sprintf("%.0f", ours), peer, fmt.Sprintf("%.0f", theirs), fmt.Sprintf("%.2f×", ours/theirs), outcome)
}
