package test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/server"
	"example.com/ame/internal/store/testdb"
)

type claimResult struct {
	runs []api.ClaimedRun
	err  error
}

// waitingClaim returns once the claim is being held. It would be held for five
// minutes, so a test that ends sooner has seen it woken.
func waitingClaim(ctx context.Context, on *server.Server, agent *user) <-chan claimResult {
	result, before := make(chan claimResult, 1), on.Store.Waiting()
	go func() {
		claimed, err := agent.on(on).Claim(ctx, "Shop", api.Claim{WaitSeconds: 300})
		result <- claimResult{claimed, err}
	}()
	eventually(agent.t, "the claim waits", func() bool { return on.Store.Waiting() > before })
	return result
}

func soon[T any](t *testing.T, result <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-result:
	case <-time.After(time.Minute):
		t.Fatal("the wait never ended")
	}
	return value
}

func TestAWaitingClaimWakes(t *testing.T) {
	t.Parallel()
	w, agent := shopAt(t, "2026-08-12 01:00:00", dailyAtTwo)
	other := w.replica()

	w.travel("2026-08-12 01:59:58")
	run := soon(t, waitingClaim(t.Context(), other, agent)).runs[0]
	equal(t, "the slot that fell due", run.ScheduledTime, instant("2026-08-12 02:00:00"))
	agent.report(run, "complete").is(200)

	waiting := waitingClaim(t.Context(), other, agent)
	id := w.admin.runNow()
	equal(t, "the run from the other replica", soon(t, waiting).runs[0].ID, id)

	waiting = waitingClaim(t.Context(), other, agent)
	check(t, w.admin.RevokeToken(t.Context(), agent.tokenID))
	equal(t, "the status after revocation", client.StatusOf(soon(t, waiting).err), 401)

	waiting = waitingClaim(t.Context(), other, w.as(api.RoleAgent))
	check(t, other.Stop())
	equal(t, "the answer at shutdown", soon(t, waiting), claimResult{})
}

func TestAPollHoldsUntilSomethingChanges(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	other := w.replica()
	ctx, poller := t.Context(), agent.on(other)
	_, etag, err := poller.PollDefinitions(ctx, "Shop", "", time.Minute)
	check(t, err)
	unchanged, sameTag, err := poller.PollDefinitions(ctx, "Shop", etag, time.Second)
	equal(t, "a poll that timed out", []any{unchanged == nil, sameTag, err}, []any{true, etag, nil})

	const pollers = 50
	marks := make(chan string, pollers)
	for range pollers {
		go func() {
			changed, _, _ := poller.PollDefinitions(ctx, "Shop", etag, 5*time.Minute)
			marks <- append(changed, api.Definition{})[0].LastFilterValue
		}()
	}
	eventually(t, "all are waiting", func() bool { return other.Store.Waiting() == pollers })
	if held := testdb.Column[int](t, w.settings.DatabaseURL, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()`)[0]; held > pollers/2 {
		t.Errorf("%d connections are open", held)
	}
	w.admin.runNow() // changes the system, but not its list
	agent.post(ordersMark, at(9)).is(200)
	for range pollers {
		equal(t, "the polled watermark", soon(t, marks), "9")
	}
}

func TestARunIsOfferedAgainIfItsClientHasGone(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"maxAttempts": 1})
	ctx, hangUp := context.WithCancel(t.Context())
	gone := waitingClaim(ctx, w.server, agent)
	hangUp()
	soon(t, gone)
	id := w.admin.runNow()

	// Here the client goes after the run has been leased to it.
	caller := must(w.server.Service.Gate.Authenticate(t.Context(), agent.token, "Shop"))
	w.server.Service.Release(t.Context(), caller, must(w.server.Service.Claim(t.Context(), caller, "Shop", api.Claim{Max: 1, LeaseSeconds: 60, WaitSeconds: 60})))
	equal(t, "the run", agent.claim().ID, id)
}

func TestEmptyClaimsWriteNothing(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, dailyAtTwo)
	agent.claimsNothing()
	w.admin.status() // stores the sighting
	before := w.dump()
	for range 20 {
		agent.claimsNothing()
	}
	equal(t, "the database", w.dump(), before)
}

func TestTheWorkerKeepsItsLeaseAndStopsWhenItIsLost(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"retryDelaySeconds": 0})
	ctx, stop := context.WithCancel(t.Context())
	started, causes := make(chan api.ClaimedRun, 10), make(chan error, 10)
	worker := client.Worker{Client: agent.Client, System: "Shop", Lease: 4 * time.Second, Log: slog.New(slog.DiscardHandler),
		Handle: func(ctx context.Context, run api.ClaimedRun) (api.Completion, error) {
			started <- run
			switch run.Attempt {
			case 1:
				panic("oops")
			case 2:
				<-ctx.Done()
				causes <- context.Cause(ctx)
				return api.Completion{LastFilterValue: "1"}, nil
			default:
				return api.Completion{}, client.Permanent(errors.New("hopeless"))
			}
		}}
	var running sync.WaitGroup
	running.Go(func() { check(t, worker.Run(ctx)) })
	defer running.Wait()
	defer stop()

	id := w.admin.runNow()
	soon(t, started)
	time.Sleep(time.Until(soon(t, started).LeaseExpiresAt) + time.Second)
	w.admin.get(runs+"/"+id).has("attempts/0/error", "panic: oops").has("attempts/1/status", "running")
	must(w.admin.Cancel(ctx, id))
	equal(t, "why the work stopped", soon(t, causes), client.ErrLeaseLost)

	must(w.admin.Retry(ctx, id))
	eventually(t, "the run has failed", func() bool { return must(w.admin.Run(ctx, id)).Status == api.Failed })
	w.admin.get(runs+"/"+id).has("attempts/2/error", "hopeless").has("attempts/3", nil)
	agent.get(ordersMark).has("lastFilterValue", "0")
}
