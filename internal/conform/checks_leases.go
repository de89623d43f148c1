package conform

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"example.com/ame/api"
)

// These checks are of the protocol: leases, and an AME that does not answer.

// settling is the time that an agent gets to act on an answer.
const settling = 500 * time.Millisecond

func checkClaim(t *trial) {
	const timeToBuild = 45 * time.Second // as with go run
	t.await(timeToBuild, "a POST to /api/v3.1/ingest/claim/for/"+system+" at AME_URL", t.proxy.hasSeenClaim, saying("none had come"))
	t.pause(settling)
	if refusals := t.proxy.answered(func(e exchange) bool { return e.route == "claim" && e.status != http.StatusOK }); len(refusals) > 0 {
		must(failf("a claim that AME takes, with AME_TOKEN and for AME_SYSTEM", "%s", t.proxy.lastRefusal()))
	}
}

// heldRun is a run that the agent has claimed, and that can get no row yet.
type heldRun struct {
	id, lease string
	rows      []row
	release   func()
}

func (t *trial) startHeld() heldRun {
	t.export()
	run := heldRun{rows: t.add(longAgo(), 1, 2, 3), release: t.hold()}
	run.id = t.start()
	run.lease = t.awaitClaim(run.id)
	return run
}

func (t *trial) lease() time.Duration {
	return time.Duration(t.proxy.lastClaim().LeaseSeconds) * time.Second
}

// awaitHeartbeats waits for a number of them, while the run's first attempt lasts.
func (t *trial) awaitHeartbeats(run heldRun, count int) {
	expected := fmt.Sprintf("a few heartbeats within each lease of %s, while the source is slow", t.lease())
	isHeartbeat := func(e exchange) bool { return e.route == "heartbeat" && e.isAbout(run.id) && e.status == http.StatusOK }
	hasSent := func() bool {
		record := t.record(run.id)
		switch attempt := record.Attempts[0]; attempt.Status {
		case api.Running:
		case api.Succeeded:
			must(failf(expected, "it completed the run before it could have read a row"))
		default:
			must(failf(expected, "its attempt ended as %s: %s%s", attempt.Status, attempt.Error, t.refusalNote()))
		}
		return len(t.proxy.answered(isHeartbeat)) >= count
	}
	t.await(min(time.Duration(count)*t.lease(), time.Minute), expected, hasSent, saying("too few had come"))
}

func checkHeartbeat(t *trial) {
	run := t.startHeld()
	// A second shows that they go on. With a long lease there is no time for it.
	count := 2
	if t.lease() > leaseSeconds*time.Second {
		count = 1
	}
	t.awaitHeartbeats(run, count)
	run.release()
	must(compareRows(t.landedBy(run.id), run.rows, nil))
}

// tellToStop waits until a heartbeat has told the agent to stop, and then lets the source answer.
func (t *trial) tellToStop(run heldRun) {
	wasTold := func() bool {
		return len(t.proxy.answered(func(e exchange) bool { return e.isAbout(run.id) && e.saysStop() })) > 0
	}
	t.await(min(t.lease(), time.Minute), "a heartbeat, which would have told it to stop", wasTold, saying("none had come"))
	t.pause(settling)
	run.release()
}

// awaitReading gives a held run the time to come to the source. One that ends meanwhile has read nothing.
func (t *trial) awaitReading(run heldRun) {
	t.pause(settling)
	if record := t.record(run.id); record.Attempts[0].Status != api.Running {
		must(failf("a run that waits for the source", "its attempt ended as %s%s", record.Attempts[0].Status, describeAttempts(record)))
	}
}

// strayFile names one that readers see, that has rows of the table, and that is no output of an accepted run; or gives "".
func (t *trial) strayFile() string {
	for _, name := range mustGet(filesWith(t.landing, marker(t.name))) {
		if !isHidden(name) && !slices.Contains(t.delivered, name) {
			return name
		}
	}
	return ""
}

func (t *trial) wantNoStrayFile(answer string) {
	t.pause(settling)
	if name := t.strayFile(); name != "" {
		must(failf("that it lands nothing more of a run once a heartbeat has answered "+answer, "it went on, and landed %s", name))
	}
}

func checkLostLease(t *trial) {
	run := t.startHeld()
	t.awaitReading(run)
	t.endLease(run.id, run.lease)
	t.tellToStop(run)
	must(compareRows(t.landedBy(run.id), run.rows, nil))
	t.wantNoStrayFile("409")
}

func checkCancel(t *trial) {
	run := t.startHeld()
	t.awaitReading(run)
	mustGet(t.admin.Cancel(t.ctx, run.id))
	t.tellToStop(run)
	t.runLands(run.rows)
	t.wantNoStrayFile(`"cancelled":true`)
}

// The first completion is lost on its way to AME, and the answer to the second on its way back.
func checkRepeatedCompletion(t *trial) {
	t.export()
	rows := t.add(longAgo(), 1, 2, 3)
	var sent atomic.Int64
	t.proxy.meddle(meddler{
		beforeAME: func(e exchange) bool { return e.route != "complete" || sent.Add(1) > 1 },
		afterAME:  func(e exchange) bool { return e.route != "complete" || sent.Load() > 2 },
	})
	id := t.start()
	if run := t.awaitEnd(id); sent.Load() > 0 && len(run.Attempts) > 1 {
		must(failf("the same completion again, until AME has answered it", "it gave up, and its attempt ended as %s", run.Attempts[0].Status))
	}
	t.pause(settling) // for an agent that takes its files back
	must(compareRows(t.landedBy(id), rows, nil))
	t.runLands(t.add(justNow(), 4))
}

func checkRestart(t *trial) {
	restart := func(meanwhile func()) {
		t.stopServing()
		meanwhile()
		t.pause(time.Second)
		must(t.serve(t.ctx))
	}
	restart(func() {})
	run := t.startHeld()
	t.awaitReading(run)
	restart(run.release)
	must(compareRows(t.landedBy(run.id), run.rows, nil))
}
