package conform

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// These checks are of which rows land, and with which values.

func checkFirstRun(t *trial) {
	t.export()
	t.runLands(t.add(longAgo(), 2, 3, 1))
}

// The highest id is neither the last nor the highest as text.
func checkIncremental(t *trial) {
	t.export()
	t.runLands(t.add(longAgo(), 8, 11, 9))
	t.runLands(t.add(justNow(), 13, 12))
}

// beyondFloats is an id that a float rounds up to the next.
const beyondFloats = 1<<53 + 3

func oddRows(table string) []row {
	rows := rowsOf(table, longAgo().Add(123_456*time.Microsecond), 1, 2, 3, beyondFloats)
	rows[0].amount = "0.1000000000000000055511151231257827"
	rows[0].name += ` "Łódź", 東京 🙂` + "\n\t" + `a\b;c|d  `
	rows[1].amount = "-12345678901234567890123.000000001"
	rows[2].amount = ""
	rows[2].email = ""
	return rows
}

func checkExactValues(t *trial) {
	t.export()
	rows := oddRows(t.name)
	if t.options.Source != Files { // CSV cannot tell it from null
		rows[1].email = emptyText
	}
	t.runLands(t.addRows(rows))
	t.runLands(t.add(justNow(), beyondFloats+1))
}

func checkBinary(t *trial) {
	t.export(func(d *api.Definition) { d.OutputFormat = "binary" })
	rows := rowsOf(t.name, longAgo(), 1)
	rows[0].name += "\xff\x00\xc3"
	t.runLands(t.addRows(rows))
}

func checkNullFilter(t *trial) {
	t.export(func(d *api.Definition) { d.FilterColumn = "amount" })
	first := rowsOf(t.name, longAgo(), 1, 2, 3)
	first[1].amount = ""
	t.runLands(t.addRows(first))
	t.runLands(t.add(justNow(), 4), first[1:]...)
}

// An agent that cannot drop a column may fail the run.
func checkExcludedColumn(t *trial) {
	t.export(oneAttempt, func(d *api.Definition) { d.ExclColumns = []string{"email"} })
	rows := slices.Clone(t.add(longAgo(), 1))
	rows[0].email = ""
	if id := t.start(); t.awaitEnd(id).Status == api.Succeeded {
		must(compareRows(t.landedBy(id), rows, nil))
	}
}

func checkFormat(format string) func(*trial) {
	return func(t *trial) {
		t.export(func(d *api.Definition) { d.OutputFormat = format })
		t.runLands(t.addRows(oddRows(t.name)))
	}
}

func checkEmptyRun(t *trial) {
	t.export()
	t.runLands(t.add(longAgo(), 1, 2))
	t.runLands(nil)
	t.runLands(t.add(justNow(), 3))
}

// The row may land with the run that has waited for it, or with the next.
func checkLateCommit(t *trial) {
	t.export()
	t.runLands(t.add(longAgo(), 1))
	late := rowsOf(t.name, justNow(), 2)
	commit := mustGet(t.source.(*postgresSource).begin(t.ctx, func(conn *pgx.Conn) error { return insert(t.ctx, conn, t.name, late) }))
	t.releases = append(t.releases, commit)
	higher := t.add(justNow(), 3)
	id := t.start()
	t.awaitClaim(id)
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline) && t.record(id).FinishedAt.IsZero(); {
		t.pause(pollInterval)
	}
	commit()
	landed := t.landedBy(id)
	must(compareRows(append(landed, t.landedBy(t.start())...), slices.Concat(late, higher), nil))
}

// byCursor has an export of the API read by a field, which a parameter sends back.
func byCursor(field, kind, parameter string) func(*api.Definition) {
	return func(d *api.Definition) {
		d.FilterColumn = field
		d.FilterType = kind
		d.FilterCondition = map[string]string{parameter: "[__LASTFILTERVALUE__]"}
	}
}

func checkLateRecord(t *trial) {
	t.export(byCursor("changed", "timestamp", "changed_from"))
	newer := t.add(time.Now().Add(-time.Minute), 2)
	t.runLands(newer)
	t.runLands(t.add(time.Now().Add(-2*time.Minute), 1), newer...)
}

func checkLateFile(t *trial) {
	t.export()
	t.runLands(t.add(justNow(), 2))
	t.runLands(t.add(longAgo(), 1))
}

func checkChangedFile(t *trial) {
	t.export()
	write := func(rows []row) []row {
		must(t.source.(*fileSource).write(filepath.Join(t.name, "part_same.csv"), rows))
		return rows
	}
	old := longAgo()
	t.runLands(append(t.add(old, 1), write(rowsOf(t.name, old, 2))...))
	t.runLands(write(rowsOf(t.name, old, 2, 3)))
	t.runLands(write(rowsOf(t.name, old.Add(time.Minute), 2, 4)))
	t.runLands(nil)
}

func checkGlob(t *trial) {
	t.export(func(d *api.Definition) { d.FileName, d.FilePattern = "", "**/{north,south}_?.csv" })
	var wanted []row
	// Two have one name, so neither may replace the other where they land.
	for i, name := range []string{"north_1.csv", "a/north_1.csv", "a/b/south_2.csv", "north_10.csv", "a/west_1.csv"} {
		rows := rowsOf(t.name, longAgo(), int64(i))
		must(t.source.(*fileSource).write(filepath.Join(t.name, name), rows))
		if i < 3 {
			wanted = append(wanted, rows...)
		}
	}
	t.runLands(wanted)
}

func checkTimestamp(t *trial) {
	t.export(func(d *api.Definition) { d.FilterColumn, d.FilterType = "changed", "timestamp" })
	highest := longAgo().Add(999_998 * time.Microsecond)
	t.runLands(append(t.add(highest, 1), t.add(highest.Add(-time.Hour), 2)...))
	t.runLands(t.add(highest.Add(time.Microsecond), 3))
}

// The codes look like numbers, and one that has lost its zeros sorts after all of them. Rows with the highest are read again.
func checkOpaque(t *trial) {
	t.export(func(d *api.Definition) { d.FilterColumn, d.FilterType = "code", "opaque" })
	first := t.add(longAgo(), 8, 11, 9)
	t.runLands(first)
	t.runLands(t.add(justNow(), 12), first[1])
}

func checkOverlap(t *trial) {
	t.export(func(d *api.Definition) {
		if t.options.Source == REST {
			byCursor("id", "number", "after_id")(d)
		}
		d.FilterOverlap = "5"
	})
	first := t.add(longAgo(), 1, 20)
	t.runLands(first)
	t.runLands(t.add(justNow(), 17), first[1])
}

func checkCursor(t *trial) {
	t.export(byCursor("id", "number", "after_id"))
	t.runLands(t.add(longAgo(), 95, beyondFloats, 7))
	t.runLands(t.add(justNow(), beyondFloats+1))
}

// checkpointRows is more than may lie between two checkpoints.
const checkpointRows = 120_000

func checkCheckpoints(t *trial) {
	ids := make([]int64, checkpointRows)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	if t.options.Source == REST {
		t.export(byCursor("code", "opaque", "after_code"))
	} else {
		t.export()
		rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] }) // so that only ORDER BY orders them
	}
	rows := t.add(longAgo(), ids...)

	// The agent dies before it hears that its checkpoint was taken.
	agent := t.agent
	t.proxy.meddle(meddler{afterAME: func(e exchange) bool {
		if e.isCheckpoint() {
			agent.stop()
		}
		return true
	}})
	id := t.start()
	for deadline := time.Now().Add(patience); agent.isRunning() && time.Now().Before(deadline) && t.record(id).FinishedAt.IsZero(); {
		t.pause(pollInterval)
	}
	if len(t.proxy.answered(exchange.isCheckpoint)) == 0 {
		run := t.record(id)
		must(failf("a checkpoint within 100,000 rows, also where one answer of an API has more", "it made none, and the run's status is %s%s%s", run.Status, describeAttempts(run), t.refusalNote()))
	}
	agent.stop()
	t.proxy.meddle(meddler{})
	t.endLease(id, t.proxy.leaseOf(id))
	must(t.keepAgentRunning())
	must(compareRows(t.landedBy(id), rows, nil))
}
