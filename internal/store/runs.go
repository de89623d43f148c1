package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

// home is where a run is stored, which follows from its status.
type home int

const (
	// inStateRow is the live run, which is written with its queue's state anyway.
	inStateRow home = iota
	inOpenRuns
	inFinishedRuns
)

func homeOf(run dispatch.Run) home {
	switch {
	case run.Status == api.Running:
		return inStateRow
	case run.Open():
		return inOpenRuns
	default:
		return inFinishedRuns
	}
}

// recordedRun is an open run as it is stored: whole, and with what queries need of it.
type recordedRun struct {
	key                                          dispatch.Key
	id, status, backfill, record                 string
	scheduledTime, slot, availableAt, finishedAt time.Time
}

func recordRun(run dispatch.Run) (recordedRun, error) {
	run.Instruction = withSetup(abbreviations, run.Instruction)
	record, err := json.Marshal(&run)
	return recordedRun{
		key:           run.Key,
		id:            run.ID,
		status:        string(run.Status),
		backfill:      run.Backfill,
		record:        string(record),
		scheduledTime: run.ScheduledTime,
		slot:          run.Slot,
		availableAt:   run.AvailableAt,
		finishedAt:    run.FinishedAt,
	}, err
}

func readRecord(record []byte, key dispatch.Key, generation int64) (dispatch.Run, error) {
	run := dispatch.Run{Key: key, Generation: generation}
	if err := json.Unmarshal(record, &run); err != nil {
		return run, fmt.Errorf("read a stored run of %s/%s: %w", key.SystemKey, key.AliasKey, err)
	}
	run.Instruction = withSetup(expansions, run.Instruction)
	return run, nil
}

var openRunsTable = newTable("open_runs", 1,
	identifier("id", func(r *recordedRun) string { return r.id }),
	text("system_key", func(r *recordedRun) string { return r.key.SystemKey }),
	text("alias_key", func(r *recordedRun) string { return r.key.AliasKey }),
	text("kind", func(r *recordedRun) string { return string(r.key.Kind) }),
	text("status", func(r *recordedRun) string { return r.status }),
	instant("scheduled_time", func(r *recordedRun) time.Time { return r.scheduledTime }),
	instant("slot", func(r *recordedRun) time.Time { return r.slot }),
	identifier("backfill", func(r *recordedRun) string { return r.backfill }),
	instant("available_at", func(r *recordedRun) time.Time { return r.availableAt }),
	instant("finished_at", func(r *recordedRun) time.Time { return r.finishedAt }),
	text("record", func(r *recordedRun) string { return r.record }),
)

func (tx *Tx) keepRun(run dispatch.Run) {
	tx.runs.loaded[run.ID] = run
	tx.listRun(run)
}

func (tx *Tx) listRun(run dispatch.Run) {
	if !tx.listed[run.ID] {
		tx.listed[run.ID] = true
		tx.runsOf[run.Key] = append(tx.runsOf[run.Key], run.ID)
	}
}

// LoadRuns gives the stored runs with some ids, of a system in scope, at the cost of a round trip.
func (tx *Tx) LoadRuns(ids []string) ([]dispatch.Run, error) {
	var open, finished []dispatch.Run
	err := tx.send(func(batch *pgx.Batch) { queueRunsByID(batch, ids, &open, &finished) })
	runs := slices.Concat(open, finished)
	for _, run := range runs {
		tx.keepRun(run)
	}
	return runs, err
}

// Run finds a run of a queue that is loaded. One that did not come with it costs a round trip.
func (tx *Tx) Run(id string) (run dispatch.Run, found bool, err error) {
	if run, found = tx.runs.get(id); found {
		return run, true, nil
	}
	_, err = tx.LoadRuns([]string{id})
	run, found = tx.runs.get(id)
	return run, found, err
}

// OpenRuns gives the open runs of a queue that is loaded, and whether this transaction has
// changed any of its runs. A long backfill may have more, as Queue.OpenRuns shows.
func (tx *Tx) OpenRuns(key dispatch.Key) (open []dispatch.Run, changed bool) {
	for _, id := range tx.runsOf[key] {
		if run, _ := tx.runs.get(id); run.Open() {
			open = append(open, run)
		}
		if _, put := tx.runs.changed[id]; put {
			changed = true
		}
	}
	return open, changed
}

// LoadOpenRuns has OpenRuns give all of a queue's, which may cost a round trip.
func (tx *Tx) LoadOpenRuns(key dispatch.Key) error {
	queue, err := tx.Queue(key)
	if open, _ := tx.OpenRuns(key); err != nil || len(open) == queue.OpenRuns {
		return err
	}
	runs, err := fetch(tx, func(row pgx.CollectableRow) (dispatch.Run, error) {
		return readRecord(row.RawValues()[0], key, queue.Generation)
	}, `SELECT record FROM open_runs WHERE (system_key, alias_key, kind) = ($1, $2, $3)`, key.SystemKey, key.AliasKey, key.Kind)
	for _, run := range runs {
		tx.keepRun(run)
	}
	return err
}

// PutRun stores a run of a queue that is loaded.
func (tx *Tx) PutRun(run dispatch.Run) {
	tx.runs.put(tx, run.ID, run)
	tx.listRun(run)
}

// runChanges are the rows that a transaction's runs need written.
type runChanges struct {
	// live has each queue whose state row is to be written, with its live run or a zero one.
	live map[dispatch.Key]recordedRun
	// left has the ids of the runs to delete, by where they were.
	left     map[home][]string
	open     []recordedRun
	finished []finishedRow
	forms    map[string]formRow
}

// sortRuns works out where each run that was put leaves, and where it goes.
func (tx *Tx) sortRuns() (rows runChanges, err error) {
	rows = runChanges{live: map[dispatch.Key]recordedRun{}, left: map[home][]string{}, forms: map[string]formRow{}}
	for key, queue := range tx.queues.changed {
		if before := tx.queues.loaded[key]; queue.State != before.State || queue.Progress != before.Progress || queue.Derived != before.Derived {
			rows.live[key] = recordedRun{}
		}
	}
	for id, run := range tx.runs.changed {
		before, stored := tx.runs.loaded[id]
		if stored {
			rows.left[homeOf(before)] = append(rows.left[homeOf(before)], id)
		}
		if run.Status == api.Running || before.Status == api.Running {
			rows.live[run.Key] = recordedRun{}
		}
		if err := tx.addRunRow(&rows, run); err != nil {
			return rows, err
		}
	}
	for key := range rows.live {
		if rows.live[key], err = tx.recordLiveRun(key); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func (tx *Tx) addRunRow(rows *runChanges, run dispatch.Run) error {
	switch homeOf(run) {
	case inOpenRuns:
		row, err := recordRun(run)
		rows.open = append(rows.open, row)
		return err
	case inFinishedRuns:
		queue, _ := tx.queues.get(run.Key)
		row, err := packRun(run, queue.Alias+" "+queue.Document)
		row.systemID = tx.System(run.Key.SystemKey).id
		row.exportID = cmp.Or(queue.id, run.ProfileOf)
		rows.finished = append(rows.finished, row)
		if row.form != "" {
			rows.forms[row.formDigest] = formRow{digest: row.formDigest, form: row.form, used: tx.Now}
		}
		return err
	default:
		return nil
	}
}

func (tx *Tx) recordLiveRun(key dispatch.Key) (recordedRun, error) {
	for _, id := range tx.runsOf[key] {
		if run, _ := tx.runs.get(id); run.Status == api.Running {
			return recordRun(run)
		}
	}
	return recordedRun{}, nil
}

func (rows runChanges) flush(batch *pgx.Batch) {
	if ids := rows.left[inOpenRuns]; len(ids) > 0 {
		batch.Queue(`DELETE FROM open_runs WHERE id = ANY ($1)`, ids)
	}
	if ids := rows.left[inFinishedRuns]; len(ids) > 0 {
		batch.Queue(`DELETE FROM finished_runs WHERE id = ANY ($1)`, ids)
	}
	openRunsTable.add(batch, rows.open)
	instructionForms.flush(batch, rows.forms)
	finishedRunsTable.add(batch, rows.finished)
}
