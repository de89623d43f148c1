package conform

import (
	"path/filepath"
	"sync"

	"example.com/ame/api"
	"example.com/ame/mask"
)

// These checks are of runs that must not succeed, since something would be lost or would leak.

func oneAttempt(d *api.Definition) { d.MaxAttempts = 1 }

// runFails asks for a run of an export that has one attempt, and wants it to fail with no file that readers see.
func (t *trial) runFails(because string) {
	if run := t.awaitEnd(t.start()); run.Status != api.Failed {
		must(failf("a run that fails, since "+because, "its status is %s", run.Status))
	}
	if name := t.strayFile(); name != "" {
		must(failf("no file of a run that has failed, unless its name starts with a dot", "readers see %s", name))
	}
}

// The setup does not work out the select list, so the first rows come.
func checkBrokenQuery(t *trial) {
	t.export(oneAttempt, func(d *api.Definition) { d.InclColumns = []string{"id", "name", "1 / (id - 3) AS fails"} })
	t.add(longAgo(), 1, 2, 3, 4)
	t.runFails("its query ends in an error after two rows")
}

func checkBrokenPage(t *trial) {
	t.exportPaged(byNextURL, oneAttempt)
	t.changeTable(func(table *restTable) { table.refusesLaterPages = true })
	t.add(longAgo(), 1, 2, 3)
	t.runFails("the API refuses its second page")
}

func checkMissingRecords(t *trial) {
	t.exportPaged(byNextURL, oneAttempt, func(d *api.Definition) { d.RecordsPath = "result.records" })
	t.add(longAgo(), 1)
	t.runFails("the answer has no list at its recordsPath")
}

func checkMissingMaskedField(t *trial) {
	t.export(oneAttempt, func(d *api.Definition) { d.Masks = []api.Mask{{Column: "address", Algorithm: mask.Redact}} })
	t.add(longAgo(), 1)
	t.runFails("no record has the masked field address, which may have been renamed")
}

// The first completion comes too late. An agent that knows no delete may fail the run, and must then leave the files.
func checkDelete(t *trial) {
	t.export(oneAttempt, func(d *api.Definition) { d.FilterCondition = map[string]string{"delete": "true"} })
	rows := t.add(longAgo(), 1, 2)
	started := make(chan string, 1)
	endLease := sync.OnceFunc(func() {
		id := <-started
		_, _ = t.asAgent.Fail(t.ctx, id, api.Failure{Lease: t.proxy.leaseOf(id), Interrupted: true}) // or the completion is taken
	})
	t.proxy.meddle(meddler{beforeAME: func(e exchange) bool {
		if e.route == "complete" {
			endLease()
		}
		return true
	}})
	id := t.start()
	started <- id
	if t.awaitEnd(id).Status == api.Succeeded {
		must(compareRows(t.landedBy(id), rows, nil))
	} else if len(mustGet(filesWith(filepath.Join(t.source.(*fileSource).root, t.name), rows[0].name))) == 0 {
		must(failf("that a source's file stays until AME has accepted a completion", "the run has failed, and its file is gone"))
	}
}
