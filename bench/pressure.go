package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// pressure measures the cache with ten times its size of answers, and an
// agent's requests while one other client floods the server.
func pressure(l *lab) {
	e, a := usual, l.startAME()
	agents := l.populate(a, e)
	small := l.startReplica(a, "AME_CACHE_MIB=1")
	heading("Figure", "Measured")
	var served int
	for pass := range 3 {
		sizes := make([]int, e.size())
		l.each(small.address, e.size(), func(c *conn, export int) {
			sizes[export] = len(c.call("GET", e.path("/definition/for", export), a.admin, "", "alias"))
			if export%e.perSystem == 0 {
				sizes[export] += len(c.call("GET", ingest+"/definition/for/"+systemName(export/e.perSystem), a.admin, "", "alias"))
			}
		})
		for _, size := range sizes {
			served += size
		}
		row(fmt.Sprintf("Memory with a cache of 1 MiB, after %d MiB of answers (pass %d)", served>>20, pass+1), fmt.Sprintf("%.0f MiB", small.mebibytes("VmRSS")))
	}
	stop(small.process)

	a = l.startCapped(a)
	for _, refusal := range []struct {
		name, body     string
		length, status int
	}{
		{"A body of 1 GiB", "", 1 << 30, http.StatusRequestEntityTooLarge},
		{"A body nested a million deep", strings.Repeat("[", 1<<20), 1 << 20, http.StatusRequestEntityTooLarge},
		{"A body that stops arriving", "{", 1000, http.StatusBadRequest},
	} {
		row(refusal.name, fmt.Sprintf("refused in %.0f ms", milliseconds(timed(func() { a.refuses(e, refusal.body, refusal.length, refusal.status) }))))
	}

	const flooders = 1000
	for _, flood := range []struct{ name, method, path, body string }{
		{"saves", "POST", e.path("/definition/for", 0), e.definition(0, 1)},
		{"status requests", "GET", ingest + "/status?limit=1000", ""},
		{"1 MiB bodies of tiny values", "POST", e.path("/definition/for", 0), `{"metadata":{"a":[` + strings.Repeat("0,", 520_000) + `0]}}`},
		{"bodies that never end", "POST", e.path("/definition/for", 0), endless},
		{"deeply nested bodies", "POST", e.path("/definition/for", 0), strings.Repeat("[", 1<<20)},
	} {
		ctx, end := context.WithTimeout(l.ctx, 2*l.duration)
		var clients sync.WaitGroup
		sender := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: flooders}}
		for range flooders {
			clients.Go(func() {
				for ctx.Err() == nil {
					request := must(http.NewRequestWithContext(ctx, flood.method, "http://"+a.address+flood.path, bodyOf(ctx, flood.body)))
					request.Header.Set("Authorization", "Bearer "+a.admin)
					if response, err := sender.Do(request); err == nil {
						_, _ = io.Copy(io.Discard, response.Body) // the flood only makes load
						response.Body.Close()
					}
				}
			})
		}
		agent := dial(a.address, 0)
		var delays []float64
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			system := 1 + len(delays)%(e.systems-1)
			delays = append(delays, milliseconds(timed(func() {
				agent.call("GET", ingest+"/definition/for/"+systemName(system), agents[system], "", "alias")
				agent.call("POST", ingest+"/claim/for/"+systemName(system), agents[system], "", "runs")
			})))
		}
		end()
		clients.Wait()
		agent.Close()
		sender.CloseIdleConnections()
		row("An agent's poll and claim under 1,000 connections of "+flood.name, fmt.Sprintf("median %.0f ms, p99 %.0f ms", percentile(delays, 50), percentile(delays, 99)))
		settled := dial(a.address, 0)
		settled.call("GET", "/api/v3/ingest/system", a.admin, "", "items") // it waits behind what is left of the flood
		settled.Close()
	}
	peak := a.mebibytes("VmHWM")
	row("Peak memory in the floods", fmt.Sprintf("%.0f MiB", peak))
}

// endless stands for a body that starts, and then stalls until its request is given up.
const endless = "{…"

func bodyOf(ctx context.Context, text string) io.Reader {
	if text != endless {
		return strings.NewReader(text)
	}
	stalled, end := io.Pipe()
	context.AfterFunc(ctx, func() { end.CloseWithError(ctx.Err()) })
	return io.MultiReader(strings.NewReader("{"), stalled)
}

// refuses sends the start of a body that claims a length, and wants a status for it.
func (a *ame) refuses(e estate, start string, length, status int) {
	c := dial(a.address, 0)
	defer c.Close()
	must(fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", e.path("/definition/for", 0), a.admin, length, start))
	response, err := http.ReadResponse(c.answers, nil)
	check(err)
	if response.Body.Close(); response.StatusCode != status {
		panic(fmt.Sprintf("a body of %d bytes got %s, wanting %d", length, response.Status, status))
	}
}
