package conform

import (
	"crypto/rand"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// These checks are of what only an API does.

var byNextURL = api.Paging{Type: api.PagingNextURL, NextPath: "@odata.nextLink"}

func (t *trial) rest() *restSource { return t.source.(*restSource) }

// changeTable lets a check reach into its table of the API.
func (t *trial) changeTable(change func(*restTable)) {
	t.rest().change(func() { change(t.rest().tables[t.name]) })
}

func (t *trial) exportPaged(paging api.Paging, changes ...func(*api.Definition)) {
	paged := func(d *api.Definition) { d.RecordsPath, d.Paging = recordsPath, &paging }
	t.export(slices.Insert(changes, 0, paged)...)
	t.changeTable(func(table *restTable) { table.paging = paging })
}

// A window that is left out of a later page would let the old rows in again.
func checkPaging(paging api.Paging) func(*trial) {
	return func(t *trial) {
		t.exportPaged(paging)
		t.runLands(t.add(longAgo(), 1, 2, 3, 4, 5, 6, 7))
		t.runLands(t.add(justNow(), 8, 9, 10, 11))
	}
}

func checkPagingElsewhere(t *trial) {
	t.exportPaged(byNextURL)
	t.changeTable(func(table *restTable) { table.leadsElsewhere = true })
	t.add(longAgo(), 1, 2, 3)
	run := t.awaitEnd(t.start())
	var asked int
	t.changeTable(func(table *restTable) { asked = table.asked })
	switch {
	case t.rest().takeLeak():
		must(failf("that no credential goes to a server other than the connection's", "it followed the next URL there with its access token"))
	case run.Status != api.Failed || asked == 0:
		must(failf("a run that reads the first page and then fails, since the next is at another server", "it %s after %d requests%s", run.Status, asked, describeAttempts(run)))
	}
}

// A library that follows a redirect drops Authorization on the way, and takes any other header along.
func checkRedirect(t *trial) {
	connection := t.connectionWith(t.secret, t.maskKey)
	connection.API.Headers[keyHeader] = "key-" + rand.Text()
	t.connect(connection)
	t.export(oneAttempt)
	t.changeTable(func(table *restTable) { table.redirects = true })
	t.runFails("the API redirects it to a server that refuses it")
	if t.rest().takeLeak() {
		must(failf("that no credential goes to a server other than the connection's", "it followed a redirect there with its token or its header %s", keyHeader))
	}
}

func checkCursorReference(t *trial) {
	t.export(byCursor("code", "opaque", "after_code"))
	rows := rowsOf(t.name, longAgo(), 1)
	rows[0].code = reference(secretVariable)
	t.runLands(t.addRows(rows))
	t.runLands(nil, rows...)
	var sent string
	t.changeTable(func(table *restTable) { sent = table.lastQuery.Get("after_code") })
	if sent == t.secret {
		must(failf("that a parameter is resolved only if filterCondition has the same text", "it took a record's cursor for a reference, and sent the secret to the source"))
	}
}

// The run has one attempt, so that the agent itself must wait.
func checkRateLimit(t *trial) {
	t.export(oneAttempt)
	t.changeTable(func(table *restTable) { table.isBusy = true })
	t.runLands(t.add(longAgo(), 1, 2))
}

// Each token is good for two requests, whatever its expires_in says.
func checkTokenExpiry(t *trial) {
	rest := t.rest()
	rest.change(func() { rest.tokens.expireAll(2) })
	defer rest.change(func() { rest.tokens.expireAll(0) })
	if t.supports().Covers(model.Paging) {
		t.exportPaged(api.Paging{Type: api.PagingOffset, Parameter: "skip"})
	} else {
		t.export()
	}
	t.runLands(t.add(longAgo(), 1, 2, 3, 4, 5, 6, 7))
	t.runLands(t.add(justNow(), 8))
	t.runLands(t.add(justNow(), 9))
}

// Only a token that AME has stored outlasts the agent.
func checkRefreshToken(t *trial) {
	rest, first := t.rest(), "refresh-"+rand.Text()
	rest.change(func() {
		rest.tokens.refreshToken = first
		rest.tokens.expireAll(0)
	})
	connection := t.connectionWith(t.secret, t.maskKey)
	connection.API.Properties["grant_type"] = "refresh_token"
	connection.API.Properties["refresh_token"] = first
	t.connect(connection)
	t.export()
	t.runLands(t.add(longAgo(), 1))

	var newest string
	rest.change(func() { newest = rest.tokens.refreshToken })
	if stored := mustGet(t.asAgent.DecryptedConnection(t.ctx, system)).API.Properties["refresh_token"]; stored != newest {
		must(failf("the provider's newest refresh token in the connection", "the connection has a spent one%s", t.refusalNote()))
	}
	rest.change(func() { rest.tokens.expireAll(0) })
	t.runLands(t.add(justNow(), 2))
}
