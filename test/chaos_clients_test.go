package test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

const chaosExports = 3

// as gives a client of either replica, dead or alive.
func (c *cluster) as(token string) *client.Client {
	ame := client.New(*c.urls[rand.IntN(len(c.urls))].Load(), token)
	ame.HTTP = c.http
	return ame
}

// unanswered reports whether a request's fate is unknown. Any status but the expected ones fails the test.
func (c *cluster) unanswered(err error, expected ...int) bool {
	status := client.StatusOf(err)
	for _, other := range expected {
		if status == other {
			return false
		}
	}
	if status != 0 && status != http.StatusServiceUnavailable {
		c.t.Errorf("under faults: %v", err)
	}
	return err != nil
}

func (c *cluster) call(token, method, path string, body any) (*answer, error) {
	var text string
	if body != nil {
		text = jsonText(body)
	}
	request := must(http.NewRequest(method, *c.urls[rand.IntN(len(c.urls))].Load()+path, strings.NewReader(text)))
	request.Header.Set("Authorization", "Bearer "+token)
	got, err := receive(c.t, c.http, request)
	if err == nil && got.status >= http.StatusMultipleChoices {
		err = &api.Problem{Status: got.status, Detail: got.body}
	}
	return got, err
}

func (c *cluster) edit(export int) {
	path, value, called := fmt.Sprint(shopExports, "/e", export), c.counter.Add(1), time.Now()
	_, err := c.call(c.admin, http.MethodPost, path, dbExport(object{"metadata": object{"value": value}}))
	c.history.add(keyAccess{fmt.Sprint("definition ", export), sets, value}, called, !c.unanswered(err))
}

func (c *cluster) advance(export int) {
	value, called := c.counter.Add(1), time.Now()
	_, err := c.call(c.agent, http.MethodPost, fmt.Sprint(ingest, "/watermark/for/Shop/e", export), at(int(value)))
	if client.StatusOf(err) != http.StatusConflict { // a higher value came first
		c.history.add(keyAccess{fmt.Sprint("watermark ", export), advances, value}, called, !c.unanswered(err))
	}
}

// read takes a definition and its watermark, alone or from the list.
func (c *cluster) read(export int) (answered bool) {
	path, within, called := fmt.Sprint(shopExports, "/e", export), "", time.Now()
	if rand.IntN(2) == 0 {
		path, within = shopExports, fmt.Sprint(export, "/")
	}
	got, err := c.call(c.agent, http.MethodGet, path, nil)
	if c.unanswered(err) {
		return false
	}
	for key, field := range map[string]string{"definition ": "metadata/value", "watermark ": "lastFilterValue"} {
		c.history.add(keyAccess{fmt.Sprint(key, export), reads, must(strconv.ParseInt(got.text(within+field), 10, 64))}, called, true)
	}
	return true
}

// revoke uses a new token on both replicas before, during and after its revocation.
func (c *cluster) revoke(int) {
	token, err := c.as(c.admin).CreateToken(context.Background(), api.TokenRequest{Name: "brief", Role: api.RoleViewer})
	if c.unanswered(err) {
		return
	}
	use := func() {
		for range 3 {
			called := time.Now()
			if _, err := c.call(token.Token, http.MethodGet, shopConnection, nil); !c.unanswered(err, http.StatusUnauthorized) {
				c.history.add(keyAccess{token.ID, reads, map[bool]int64{true: 1}[err != nil]}, called, true)
			}
		}
	}
	use()
	var meanwhile sync.WaitGroup
	defer meanwhile.Wait()
	meanwhile.Go(use)
	called := time.Now()
	c.history.add(keyAccess{token.ID, sets, 1}, called, !c.unanswered(c.as(c.admin).RevokeToken(context.Background(), token.ID)))
	use()
}

// work claims a run under a short lease, and now and then outstays it.
func (c *cluster) work(int) {
	_, triggerErr := c.call(c.admin, http.MethodPost, ingest+"/run/for/Shop/leased", nil)
	claimed, err := c.call(c.agent, http.MethodPost, ingest+"/claim/for/Shop", object{"leaseSeconds": 1})
	if c.unanswered(triggerErr, http.StatusConflict); c.unanswered(err) || claimed.count("runs") == 0 {
		return
	}
	if rand.IntN(40) == 0 {
		time.Sleep(time.Duration(900+rand.IntN(200)) * time.Millisecond)
	}
	id, value, called := claimed.text("runs/0/id"), c.counter.Add(1), time.Now()
	err = errors.ErrUnsupported
	for try := 0; try < 3 && err != nil; try++ {
		_, err = c.call(c.agent, http.MethodPost, ingest+"/run/"+id+"/complete", with(at(int(value)), object{"lease": claimed.text("runs/0/lease")}))
		c.unanswered(err, http.StatusConflict)
	}
	c.history.add(keyAccess{"leased watermark", advances, value}, called, err == nil)
	if attempt := claimed.text("runs/0/attempt"); err == nil {
		if earlier, twice := c.completed.LoadOrStore(id, attempt); twice {
			c.t.Errorf("run %s was completed by attempts %s and %s", id, earlier, attempt)
		}
	}
	called = time.Now()
	if mark, err := c.call(c.agent, http.MethodGet, ingest+"/watermark/for/Shop/leased", nil); !c.unanswered(err) {
		c.history.add(keyAccess{"leased watermark", reads, must(strconv.ParseInt(mark.text("lastFilterValue"), 10, 64))}, called, true)
	}
}
