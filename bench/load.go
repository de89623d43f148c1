package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	connections = 32
	repeats     = 3
)

// conn is one keep-alive connection. It is leaner than http.Client, because
// the load shares its cores with what it measures.
type conn struct {
	net.Conn
	// index tells the connections apart, from 0.
	index   int
	random  *rand.Rand
	answers *bufio.Reader
	request []byte
	body    bytes.Buffer
	header  http.Header
}

func dial(address string, index int) *conn {
	socket := must(net.Dial("tcp", address))
	return &conn{Conn: socket, index: index, random: rand.New(rand.NewPCG(rand.Uint64(), 0)), answers: bufio.NewReaderSize(socket, 16<<10)}
}

// call makes a request, and gives the answer, which must be a success that
// holds want. The answer is valid until the next call.
func (c *conn) call(method, path, token, body, want string) []byte {
	c.send(method, path, token, "", body)
	return c.receive(want)
}

func (c *conn) send(method, path, token, headers, body string) {
	if token != "" {
		headers += "Authorization: Bearer " + token + "\r\n"
	}
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\n%sContent-Length: %d\r\n\r\n%s", method, path, headers, len(body), body)
	check(c.SetDeadline(time.Now().Add(5 * time.Minute)))
	must(c.Write(c.request))
}

func (c *conn) receive(want string) []byte {
	response, err := http.ReadResponse(c.answers, nil)
	check(err)
	defer response.Body.Close()
	c.body.Reset()
	must(c.body.ReadFrom(response.Body))
	if c.header = response.Header; response.StatusCode >= http.StatusMultipleChoices || !bytes.Contains(c.body.Bytes(), []byte(want)) {
		panic(fmt.Sprintf("%.80q got %s, wanting %q: %.500s", c.request, response.Status, want, c.body.Bytes()))
	}
	return c.body.Bytes()
}

// drive has every connection repeat step until it reports that it is done.
func (l *lab) drive(address string, step func(*conn) (more bool)) {
	var workers sync.WaitGroup
	var failure atomic.Value
	for index := range connections {
		c := dial(address, index)
		workers.Go(func() {
			defer c.Close()
			defer func() {
				if reason := recover(); reason != nil {
					failure.Store(fmt.Sprint(reason))
				}
			}()
			for more := true; more && l.ctx.Err() == nil && failure.Load() == nil; {
				more = step(c)
			}
		})
	}
	workers.Wait()
	check(l.ctx.Err())
	if reason := failure.Load(); reason != nil {
		panic(reason)
	}
}

// each does work for 0 to count-1, spread over the connections.
func (l *lab) each(address string, count int, work func(c *conn, i int)) {
	var next atomic.Int64
	l.drive(address, func(c *conn) bool {
		i := int(next.Add(1)) - 1
		if i < count {
			work(c, i)
		}
		return i < count
	})
}

// rate gives a measurement of how many times a second work can be done.
func (l *lab) rate(address string, work func(*conn)) func() float64 {
	return func() float64 {
		var done atomic.Int64
		began := time.Now()
		l.drive(address, func(c *conn) bool {
			work(c)
			done.Add(1)
			return time.Since(began) < l.duration
		})
		return float64(done.Load()) / time.Since(began).Seconds()
	}
}

// medians takes the measurements in turn, so that a slow moment hits them alike.
func medians(measurements ...func() float64) []float64 {
	results := make([][]float64, len(measurements))
	for range repeats {
		for i, measure := range measurements {
			results[i] = append(results[i], measure())
		}
	}
	middle := make([]float64, len(results))
	for i := range results {
		middle[i] = percentile(results[i], 50)
	}
	return middle
}

func percentile(values []float64, rank int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*rank/100]
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func milliseconds(span time.Duration) float64 { return span.Seconds() * 1000 }
