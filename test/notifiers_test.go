package test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/ame/api"
)

func webhookTo(h *hook, changes ...object) object {
	return with(object{"type": "webhook", "url": h.URL + "/marker-path?key=marker-query", "events": []string{"run.succeeded"}}, changes...)
}

// hurry moves the clock past a notifier's waits until something has happened.
func (w *world) hurry(what string, happened func() bool) {
	w.t.Helper()
	eventually(w.t, what, func() bool {
		w.pass(time.Second)
		return happened()
	})
}

func TestReplicasPostAWebhookEachEventSignedAndInOrder(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newHook(t)
	w.replica()
	agent := w.openSystems("Shop", "Crm")
	agent.deliver("Shop", "e") // before the notifier
	notifier := webhookTo(receiver, object{"systems": []string{"shop"}, "headers": object{"Authorization": "Token marker-header"}})
	secret := w.admin.post(onCall, notifier).is(201).text("secret")
	w.admin.post(onCall, w.admin.get(onCall).body).has("result", "unchanged")

	var delivered, posted []string
	for range 30 {
		agent.deliver("Crm", "e")
		delivered = append(delivered, agent.deliver("Shop", "e"))
	}
	verifier := must(standardwebhooks.NewWebhook(secret))
	for _, message := range receiver.await(len(delivered)) {
		check(t, verifier.Verify([]byte(message.body), message.header))
		message.has("id", message.header.Get("webhook-id"))
		equal(t, "the request", []string{message.path, message.header.Get("Authorization")}, []string{"/marker-path?key=marker-query", "Token marker-header"})
		posted = append(posted, message.text("data/run"))
	}
	equal(t, "the runs posted", posted, delivered)
	secrets := []string{"marker-path", "marker-query", "marker-header", strings.TrimPrefix(secret, "whsec_")}
	w.holdsNo(secrets...)
	lacks(t, "the list", w.admin.get(notifiers).is(200).body, secrets...)

	w.as(api.RoleEditor).get(onCall).is(403)
	w.as(api.RoleAdmin, "Shop").post(onCall+"/test", nil).is(403)
	w.admin.delete(onCall)
	w.admin.get(onCall).is(404)
}

func TestACompletedGroupPostsAFixedBody(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newHook(t)
	agent := w.openSystems("Shop")
	w.admin.post(shopExports+"/e", dbExport(object{"groups": []string{"nightly", "other"}})).is(200)
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("twenty-four bytes of key"))
	w.admin.post(onCall, webhookTo(receiver, object{
		"events": []string{"group.completed"}, "groups": []string{"Nightly"}, "body": object{"logical_date": nil}, "secret": secret,
	})).is(201).has("secret", nil)
	agent.deliver("Shop", "e")
	message := receiver.await(1)[0]
	equal(t, "the message", []string{message.body, message.header.Get("Content-Type")}, []string{`{"logical_date":null}`, "application/json"})
	check(t, must(standardwebhooks.NewWebhook(secret)).Verify([]byte(message.body), message.header))
	w.admin.post(onCall+"/test", nil).is(200).has("delivered", true)
	equal(t, "the messages, with the test", len(receiver.messages()), 2)
}

func TestATroubledReceiverDelaysNoOtherAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.openSystems("Shop")
	well, slow, busy, moved, down, elsewhere := newHook(t), newHook(t), newHook(t), newHook(t), newHook(t), newHook(t)
	release := make(chan struct{})
	slow.refuse.Store(new(func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		select {
		case <-release:
			return false
		case <-r.Context().Done():
			return true
		}
	}))
	busy.answers(http.StatusTooManyRequests, "Retry-After", "120")
	moved.answers(http.StatusTemporaryRedirect, "Location", elsewhere.URL)
	// Its port stays taken, so that no other test's server gets the message.
	down.refuse.Store(new(func(http.ResponseWriter, *http.Request, string) bool { panic(http.ErrAbortHandler) }))
	for name, receiver := range map[string]*hook{"well": well, "slow": slow, "busy": busy, "moved": moved, "down": down} {
		w.admin.post(notifiers+"/"+name, webhookTo(receiver)).is(201)
	}
	first := agent.deliver("Shop", "e")
	agent.deliver("Shop", "e")
	well.await(2)
	equal(t, "what the slow receiver has taken by then", len(slow.messages()), 0)
	close(release)

	for name, words := range map[string]string{"busy": "429", "moved": "redirect", "down": ""} {
		eventually(t, name+" has an error", func() bool { return must(w.admin.Notifier(t.Context(), name)).State.LastError != "" })
		holds(t, "the last error", w.admin.get(notifiers+"/"+name).text("state/lastError"), words)
	}
	lacks(t, "the errors", w.admin.get(notifiers).body, "marker-path", "marker-query")
	w.holdsNo("marker-path", "marker-query")
	state := must(w.admin.Notifier(t.Context(), "busy")).State
	equal(t, "the wait that was asked for", state.RetryAt.Sub(state.LastErrorAt).Round(time.Second), 2*time.Minute)
	w.admin.post(notifiers+"/busy/test", nil).is(200).has("delivered", false).has("status", 429)

	for _, receiver := range []*hook{busy, moved, down, slow} {
		receiver.refuse.Store(nil)
		w.hurry("it has both events", func() bool { return len(receiver.messages()) >= 2 })
		receiver.messages()[0].has("data/run", first)
	}
	equal(t, "the redirects followed", len(elsewhere.messages()), 0)
	eventually(t, "the error is gone", func() bool { return must(w.admin.Notifier(t.Context(), "busy")).State.LastError == "" })
}

func TestAnEventThatAWebhookRejectsLetsTheOthersPass(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newHook(t)
	agent := w.openSystems("Shop", "Odd")
	receiver.refuse.Store(new(func(w http.ResponseWriter, _ *http.Request, body string) bool {
		rejects := strings.Contains(body, `"Odd"`)
		if rejects {
			w.WriteHeader(http.StatusBadRequest)
		}
		return rejects
	}))
	w.admin.post(onCall, webhookTo(receiver)).is(201)
	agent.deliver("Odd", "e")
	agent.deliver("Shop", "e")
	w.hurry("the later event has passed", func() bool { return w.admin.get(onCall).text("state/rejected") == "1" && len(receiver.messages()) == 1 })
	receiver.refuse.Store(nil)
	w.pass(time.Hour)
	receiver.await(2)[1].has("system", "Odd")
	eventually(t, "none is put aside", func() bool { return w.admin.get(onCall).text("state/rejected") == "0" })
}

func TestEightHundredFailuresAreOneChatMessageThatCallsNobody(t *testing.T) {
	t.Parallel()
	const exports = 800
	var tables []object
	for i := range exports {
		tables = append(tables, table(fmt.Sprint("t", i), "id int"))
	}
	w, agent := selecting(t, `{"tables":["public.*"]}`, tables...)
	slack, teams := newHook(t), newHook(t)
	w.admin.post(notifiers+"/slack", object{"type": "slack", "url": slack.URL}).is(201)
	w.admin.post(notifiers+"/teams", object{"type": "teams", "url": teams.URL}).is(201)
	for i := range exports {
		must(w.admin.Trigger(t.Context(), "Shop", fmt.Sprint("Shop.public.t", i), api.RunRequest{}))
		run := must(agent.Claim(t.Context(), "Shop", api.Claim{}))[0]
		must(agent.Fail(t.Context(), run.ID, api.Failure{Lease: run.Lease, Error: "<!channel> wrong password", Retryable: new(false)}))
	}
	w.pass(11 * time.Second)
	for _, receiver := range []*hook{slack, teams} {
		holds(t, "the digest", receiver.await(1)[0].body, "800", "wrong password", w.server.URL)
		equal(t, "the messages", len(receiver.messages()), 1)
	}
	lacks(t, "what Slack reads as markup", slack.messages()[0].text(""), "<!channel>")
	teams.messages()[0].has("attachments/0/contentType", "application/vnd.microsoft.card.adaptive")
}

func TestANotifierThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	w, receiver := newWorld(t), newHook(t)
	w.admin.post(onCall, webhookTo(receiver, object{"type": "slak"})).fails(422, "/type", "slack")
	w.admin.post(onCall, webhookTo(receiver, object{"events": []string{"run.faild"}})).fails(422, "/events/0", "run.failed")
	w.admin.post(onCall, webhookTo(receiver, object{"events": "run.failed,export.held"})).fails(422, "/events/0", "each item")
	lacks(t, "the refusal", w.admin.post(onCall, webhookTo(receiver, object{"headers": object{"X-Key: marker": ""}})).fails(422, "/headers", "no value").body, "marker")
	w.openSystems("Shop")
	w.admin.post(notifiers+"/typo", webhookTo(receiver, object{"systems": []string{"Shpo"}, "groups": []string{"nitely"}})).
		warns("/systems/0", "Did you mean Shop").warns("/groups/0", "nitely")
	w.admin.post(onCall, object{"type": "webhook"}).fails(422, "/url")

	// An envelope must not carry a header to a host that its author did not choose.
	w.admin.post(onCall, webhookTo(receiver, object{"headers": object{"Authorization": "marker"}})).is(201)
	stolen := w.admin.get(onCall).at("headers")
	w.admin.post(notifiers+"/other", object{"type": "webhook", "url": "https://other.example.test", "headers": stolen}).fails(422, "/headers/Authorization")
}
