package test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
)

// The chaos has two more systems. Night has a limit, priorities and a chain of dependencies,
// and Closed is in a blackout. Each export has a backlog of slots, so there is always work.
const (
	nightLimit   = 2
	nightBacklog = 3 * day
)

// nightExports gives each export's priority and the one that it comes after.
var nightExports = map[string]struct {
	priority int
	after    string
}{"orders": {0, ""}, "lines": {2, "orders"}, "notes": {1, "lines"}, "other": {1, ""}}

// openNight saves them through a server whose clock is behind.
func (c *cluster) openNight() {
	config := must(settings.Defaults())
	config.Listen, config.DatabaseURL, config.Keys = "127.0.0.1:0", c.databaseURLs[0], c.key
	config.ClockShift = func() time.Duration { return -nightBacklog }
	past := must(server.Start(c.t.Context(), config, zerolog.Nop()))
	defer func() { check(c.t, past.Stop()) }()
	admin := newUser(c.t, past.URL, c.admin)

	now := time.Now().UTC()
	blackout := object{"from": now.Add(-time.Hour).Format("15:04"), "to": now.Add(12 * time.Hour).Format("15:04")}
	admin.post(connectionOf("Night"), with(dbConnection(), object{"maxConcurrentRuns": nightLimit})).is(201)
	admin.post(connectionOf("Closed"), with(dbConnection(), object{"blackouts": []object{blackout}})).is(201)
	backlog := dbExport(object{"scheduleCycle": "minute", "catchUp": "all", "maxAttempts": 100, "retryDelaySeconds": 0, "groups": []string{"nightly"}})
	definitions := object{}
	for alias, export := range nightExports {
		definitions[alias] = with(backlog, object{"priority": export.priority, "after": strings.Fields(export.after)})
	}
	admin.post(apply, object{"systems": object{"Night": object{"definitions": definitions}}}).is(200)
	admin.post(exportOf("Closed", "e"), dbExport()).is(201)
	newUser(c.t, c.replicas[0].url, c.admin).post(runs+"/for/Closed/e", nil).is(201)
}

// workTheNight does what a claim gives, and now and then fails it or walks away from it.
func (c *cluster) workTheNight(int) {
	ctx := context.Background()
	if claimed, err := c.as(c.agent).Claim(ctx, "Closed", api.Claim{}); !c.unanswered(err) && len(claimed) > 0 {
		c.t.Error("a run started in a blackout")
	}
	claimed, err := c.as(c.agent).Claim(ctx, "Night", api.Claim{Max: 1 + rand.IntN(3), LeaseSeconds: 1})
	c.unanswered(err)
	for _, run := range claimed {
		time.Sleep(time.Duration(rand.IntN(20)) * time.Millisecond)
		switch luck := rand.IntN(100); {
		case luck == 0:
			continue
		case luck < 10:
			_, err = c.as(c.agent).Fail(ctx, run.ID, api.Failure{Lease: run.Lease, Error: "bad luck"})
		default:
			_, err = c.as(c.agent).Complete(ctx, run.ID, api.Completion{Lease: run.Lease})
		}
		c.unanswered(err, http.StatusConflict)
	}
}

// readFeed takes the next page from either replica, and reports whether the feed has ended. One client calls it.
func (c *cluster) readFeed() (ended bool) {
	page, err := c.as(c.admin).Events(context.Background(), c.cursor, client.Limit(1+rand.IntN(50)))
	if c.unanswered(err) {
		return false
	}
	c.events = append(c.events, page.Items...)
	c.cursor = page.Next
	return len(page.Items) == 0
}

// checkNight compares the record of the runs with the rules, and with what the reader of the feed has seen.
func (c *cluster) checkNight(admin *user) {
	eventually(c.t, "the feed is read", c.readFeed)
	all := must(client.All(func(paging ...client.Option) (api.Page[api.Run], error) { return admin.Runs(c.t.Context(), paging...) }))
	var succeeded, told []string
	for _, run := range all {
		if run.Status == api.Succeeded {
			succeeded = append(succeeded, run.ID)
		}
	}
	for _, event := range c.events {
		if event.Type == api.RunSucceeded {
			told = append(told, event.Data.Run)
		}
	}
	equal(c.t, "the deliveries in the feed", slices.Sorted(slices.Values(told)), slices.Sorted(slices.Values(succeeded)))

	ofNight := slices.DeleteFunc(all, func(run api.Run) bool { return run.System != "Night" })
	equal(c.t, "the most runs that were live at once", mostAtOnce(ofNight), nightLimit)
	c.checkOrder(ofNight)
}

func mostAtOnce(runs []api.Run) (most int) {
	var attempts []api.Attempt
	for _, run := range runs {
		attempts = append(attempts, run.Attempts...)
	}
	for _, begun := range attempts {
		live := 0
		for _, other := range attempts {
			if !other.StartedAt.After(begun.StartedAt) && (other.FinishedAt.IsZero() || other.FinishedAt.After(begun.StartedAt)) {
				live++
			}
		}
		most = max(most, live)
	}
	return most
}

// checkOrder wants every export to have delivered, and none to have started a slot before the one that it comes after.
func (c *cluster) checkOrder(runs []api.Run) {
	slotOf := func(alias string, run api.Run) string { return fmt.Sprint(alias, " ", run.ScheduledTime) }
	landed, deliveries := map[string]time.Time{}, map[string]int{}
	for _, run := range runs {
		if run.Status == api.Succeeded {
			landed[slotOf(run.Alias, run)] = run.FinishedAt
			deliveries[run.Alias]++
		}
	}
	for _, run := range runs {
		upstream := nightExports[run.Alias].after
		if at, ok := landed[slotOf(upstream, run)]; upstream != "" && len(run.Attempts) > 0 && (!ok || at.After(run.Attempts[0].StartedAt)) {
			c.t.Errorf("%s started before %s had landed", slotOf(run.Alias, run), upstream)
		}
	}
	c.t.Logf("deliveries under a limit: %v; %d events read", deliveries, len(c.events))
	equal(c.t, "the exports that have delivered", len(deliveries), len(nightExports))
}
