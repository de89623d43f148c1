package conform

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

const pollInterval = 15 * time.Millisecond

// trial is one check under way. Its name is that of its table and its export.
//
// A check reads as a script: a step that goes wrong ends it, by way of must.
type trial struct {
	*lab
	ctx  context.Context
	name string
	// releases end the holds on the source.
	releases []func()
	// delivered has the names of the outputs so far.
	delivered []string
}

// ending carries the error of a step out of its check.
type ending struct{ err error }

// must ends the check with an error, if there is one: a failure, or a fault of the grader's own.
func must(err error) {
	if err != nil {
		panic(ending{err})
	}
}

func mustGet[T any](value T, err error) T {
	must(err)
	return value
}

func (t *trial) attempt(check func(*trial)) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case ending:
			err = reason.err
		default:
			panic(reason)
		}
	}()
	must(t.ctx.Err())
	t.proxy.reset()
	t.checksMade++
	// The new revision has an agent read the connection again, also one that keeps it.
	connection := t.connectionWith(t.secret, t.maskKey)
	connection.PlainKeys = []string{"check-" + strconv.Itoa(t.checksMade)}
	t.connect(connection)
	must(t.keepAgentRunning())
	check(t)
	return nil
}

// cleanUp leaves nothing for the next check to trip over.
func (t *trial) cleanUp() error {
	ctx := context.WithoutCancel(t.ctx)
	for _, release := range t.releases {
		release()
	}
	if t.server == nil {
		if err := t.serve(ctx); err != nil {
			return err
		}
	}
	err := t.admin.DeleteDefinition(ctx, system, t.name)
	if client.StatusOf(err) == http.StatusNotFound {
		err = nil
	}
	// Those of a probe or a discovery that the agent has left.
	for _, status := range []api.RunStatus{api.Queued, api.Running} {
		open, listErr := t.admin.Runs(ctx, client.Query("status", string(status)))
		for _, run := range open.Items {
			_, _ = t.admin.Cancel(ctx, run.ID) // it may have ended meanwhile
		}
		err = errors.Join(err, listErr)
	}
	for _, name := range t.delivered {
		os.Remove(filepath.Join(t.landing, name))
	}
	return err
}

func (t *trial) connectionWith(secret, maskKey string) api.Connection {
	connection := t.source.connection(secret)
	connection.MaskKey = maskKey
	return connection
}

func (t *trial) connect(connection api.Connection) {
	mustGet(t.admin.SaveConnection(t.ctx, system, connection, client.Query("watermark", "keep")))
}

// export makes the check's table, and saves its export with some changes.
func (t *trial) export(changes ...func(*api.Definition)) {
	definition := mustGet(t.source.create(t.ctx, t.name))
	for _, change := range changes {
		change(&definition)
	}
	mustGet(t.admin.SaveDefinition(t.ctx, system, t.name, definition))
}

// add gives the table rows with some ids, and gives those.
func (t *trial) add(changed time.Time, ids ...int64) []row {
	return t.addRows(rowsOf(t.name, changed, ids...))
}

func (t *trial) addRows(rows []row) []row {
	must(t.source.add(t.ctx, t.name, rows))
	return rows
}

func (t *trial) hold() (release func()) {
	release = mustGet(t.source.hold(t.ctx, t.name))
	t.releases = append(t.releases, release)
	return release
}

func (t *trial) pause(span time.Duration) {
	select {
	case <-time.After(span):
	case <-t.ctx.Done():
		must(t.ctx.Err())
	}
}

// await waits until something has happened, and fails the check if the agent ends or time runs out.
// stalled says what was the case instead.
func (t *trial) await(limit time.Duration, expected string, happened func() bool, stalled func() string) {
	for deadline := time.Now().Add(limit); !happened(); t.pause(pollInterval) {
		if !t.agent.isRunning() {
			must(failf(expected+", from an agent that keeps running", "its command ended with %s%s", t.agent.command.ProcessState, t.refusalNote()))
		}
		if time.Now().After(deadline) {
			must(failf(expected, "%s after %s%s", stalled(), limit, t.refusalNote()))
		}
	}
}

func (t *trial) refusalNote() string {
	if refusal := t.proxy.lastRefusal(); refusal != "" {
		return "; " + refusal
	}
	return ""
}

func saying(text string) func() string { return func() string { return text } }

// start asks for a run of the export, and gives its id.
func (t *trial) start() string {
	return mustGet(t.admin.Trigger(t.ctx, system, t.name, api.RunRequest{})).ID
}

func (t *trial) record(id string) api.Run { return mustGet(t.admin.Run(t.ctx, id)) }

func (t *trial) awaitClaim(id string) (lease string) {
	t.await(patience, "that the agent claims the run", func() bool { return t.proxy.leaseOf(id) != "" }, saying("it was still queued"))
	return t.proxy.leaseOf(id)
}

func (t *trial) awaitEnd(id string) (run api.Run) {
	hasEnded := func() bool {
		run = t.record(id)
		return !run.FinishedAt.IsZero()
	}
	t.await(patience, "that the run ends", hasEnded, func() string { return "it was still " + string(run.Status) + describeAttempts(run) })
	return run
}

func describeAttempts(run api.Run) string {
	for _, attempt := range slices.Backward(run.Attempts) {
		if attempt.Error != "" {
			return fmt.Sprintf(", and its attempt %d said: %s", attempt.Attempt, attempt.Error)
		}
	}
	return ""
}

func (t *trial) awaitSuccess(id string) api.Run {
	run := t.awaitEnd(id)
	if run.Status != api.Succeeded {
		happened := fmt.Sprintf("it %s%s%s", run.Status, describeAttempts(run), t.refusalNote())
		if strings.Contains(happened, `parameter "ame.upto_`) {
			must(failure{"setupSql and then sql, in one session", happened, onDatabases})
		}
		must(failure{expected: "a run that succeeds", happened: happened})
	}
	return run
}

// landedBy waits for a run to succeed, and gives the rows of its delivery.
func (t *trial) landedBy(id string) []landedRow {
	t.awaitSuccess(id)
	var delivery api.EventData
	isDelivered := func() bool {
		events := mustGet(t.admin.Events(t.ctx, "", client.Query("type", string(api.RunSucceeded)), client.Limit(1000)))
		for _, event := range events.Items {
			if event.Data.Run == id {
				delivery = event.Data
			}
		}
		return delivery.Run != ""
	}
	for !isDelivered() {
		t.pause(pollInterval)
	}
	for _, output := range delivery.Outputs {
		t.delivered = append(t.delivered, filepath.ToSlash(filepath.Clean(output.Name)))
	}
	return mustGet(readDelivery(t.landing, delivery))
}

// runLands asks for a run, and wants it to land some rows. mayLand are those that it may read again.
func (t *trial) runLands(wanted []row, mayLand ...row) {
	must(compareRows(t.landedBy(t.start()), wanted, mayLand))
}

// endLease ends an attempt behind its agent's back, as if its lease had expired.
func (t *trial) endLease(id, lease string) {
	_, err := t.asAgent.Fail(t.ctx, id, api.Failure{Lease: lease, Interrupted: true})
	if client.StatusOf(err) != http.StatusConflict { // the agent has ended it itself, which its check will show
		must(err)
	}
}
