package test

import (
	"net/http"
	"strings"
	"testing"

	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store/testdb"
)

func shopOn(t *testing.T, url string) (*world, *user) {
	w := newWorld(t, func(s *settings.Settings) { s.DatabaseURL = url })
	return w, w.openShop()
}

func TestAfterAFailoverAMEFindsThePrimary(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	_, both := p.links(t)
	w, agent := shopOn(t, both)
	elsewhere := agent.on(w.replica())
	for round := 1; round <= 2; round++ {
		p.failOver(t)
		// The first request after it is served: nothing waits for connections to age out.
		agent.post(ordersMark, at(round)).is(200)
		elsewhere.get(ordersMark).is(200).has("lastFilterValue", round)
		elsewhere.get("/readyz").is(200)
		w.admin.get(ordersMark+"/history").is(200).has("items/0/lastFilterValue", round)
	}
}

func TestAMEPrefersAPrimaryThatTakesWrites(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	_, both := p.links(t)
	_, agent := shopOn(t, both)
	old, next := p.nodes[0], p.nodes[1]
	agent.post(ordersMark, at(1)).is(200)

	testdb.Exec(t, old.URL, "ALTER SYSTEM SET default_transaction_read_only = on")
	old.ask("SELECT pg_reload_conf()::text")
	eventually(t, "writes are refused", func() bool { return agent.post(ordersMark, at(1)).status == http.StatusServiceUnavailable })
	agent.get(ordersMark).is(200).has("lastFilterValue", 1)

	next.ask("SELECT '' FROM export_states WHERE watermark = '1'")
	next.ask("SELECT pg_promote()::text")
	agent.post(ordersMark, at(2)).is(200)
	agent.get(ordersMark).is(200).has("lastFilterValue", 2)
}

// A pooler keeps AME's connections open while the server behind them changes.
func TestNothingIsReadFromAStandbyBehindAPooler(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	w, agent := shopOn(t, throughPgBouncer(t, newLink(t, p.nodes[0].URL)))
	agent.get(ordersMark).is(200)
	session := must(w.server.Service.StartSession(t.Context(), must(w.server.Service.Gate.Authenticate(t.Context(), w.admin.token, ""))))

	p.failOver(t)
	p.nodes[0].ask("SELECT ''")
	eventually(t, "the pooler has reached the standby", func() bool {
		_, err := w.server.Store.Tokens(t.Context(), nil, "", 1)
		if err == nil {
			t.Fatal("a list was read from the standby")
		}
		return strings.Contains(err.Error(), "standby")
	})
	for _, path := range []string{ordersMark, shopExports, "/readyz"} {
		agent.get(path).fails(503, "", "no primary")
	}
	agent.post(ordersMark, at(1)).is(503)
	if _, err := w.server.Service.Gate.ResumeSession(t.Context(), session); err == nil {
		t.Error("a session was read from the standby")
	}

	p.failOver(t)
	eventually(t, "AME has recovered", func() bool { return agent.post(ordersMark, at(1)).status == 200 })
}
