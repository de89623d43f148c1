package store

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// Run is a run with what only AME needs to know of it. It is stored as JSON,
// so the names of its fields are a stored format.
type Run struct {
	api.Run
	Key ExportKey `json:"key"`
	// Slot is the one that the run answers for in status, if any.
	Slot time.Time `json:"slot,omitzero"`
	Late bool      `json:"late,omitzero"`

	// Lease is that of the last attempt, kept so that a repeated report is known.
	Lease          string    `json:"lease,omitzero"`
	LeaseSeconds   int       `json:"leaseSeconds,omitzero"`
	LeaseExpiresAt time.Time `json:"leaseExpiresAt,omitzero"`
	// Forgiven counts the attempts that do not count against maxAttempts.
	Forgiven int  `json:"forgiven,omitzero"`
	FirstRun bool `json:"firstRun,omitzero"`
}

// Open reports whether the run still has a say in what its export does next.
func (r Run) Open() bool { return r.Status == api.Queued || r.Status == api.Running || r.Holds }

type runRow struct {
	Run
	record []byte
}

var runsTable = newTable("runs", 1,
	text("id", func(r *runRow) string { return r.ID }),
	text("system_key", func(r *runRow) string { return r.Key.SystemKey }),
	text("alias_key", func(r *runRow) string { return r.Key.AliasKey }),
	text("trigger", func(r *runRow) string { return string(r.Trigger) }),
	text("status", func(r *runRow) string { return string(r.Status) }),
	flag("open", func(r *runRow) bool { return r.Open() }),
	instant("scheduled_time", func(r *runRow) time.Time { return r.ScheduledTime }),
	instant("slot", func(r *runRow) time.Time { return r.Slot }),
	flag("late", func(r *runRow) bool { return r.Late }),
	optional("backfill", func(r *runRow) string { return r.Backfill }),
	instant("available_at", func(r *runRow) time.Time { return r.AvailableAt }),
	instant("lease_expires_at", func(r *runRow) time.Time { return r.LeaseExpiresAt }),
	instant("finished_at", func(r *runRow) time.Time { return r.FinishedAt }),
	text("record", func(r *runRow) string { return string(r.record) }),
)

// openRunsOfExport is a column of a query on export_states. Of a long backfill
// it gives only the next few runs, so that a claim does not read them all.
const openRunsOfExport = `CASE WHEN open_runs > 0 THEN ARRAY(
	(SELECT record FROM runs r WHERE (r.system_key, r.alias_key) = (s.system_key, s.alias_key) AND open
		AND (backfill IS NOT NULL AND status = 'queued') = false)
	UNION ALL
	(SELECT record FROM runs r WHERE (r.system_key, r.alias_key) = (s.system_key, s.alias_key) AND open
		AND (backfill IS NOT NULL AND status = 'queued') = true ORDER BY available_at, scheduled_time LIMIT 3)) END`

func scanRun(row pgx.CollectableRow) (run Run, err error) {
	var record []byte
	if err = row.Scan(&record); err == nil {
		err = json.Unmarshal(record, &run)
	}
	return run, err
}

func (tx *Tx) keepRun(run Run) {
	tx.runs.loaded[run.ID] = run
	tx.indexRun(run)
}

func (tx *Tx) indexRun(run Run) {
	if !tx.indexedRuns[run.ID] {
		tx.indexedRuns[run.ID] = true
		tx.runsOf[run.Key] = append(tx.runsOf[run.Key], run.ID)
	}
}

func (tx *Tx) loadRuns(query *pgx.QueuedQuery) {
	query.Query(func(rows pgx.Rows) error {
		runs, err := pgx.CollectRows(rows, scanRun)
		for _, run := range runs {
			tx.keepRun(run)
		}
		return err
	})
}

// Run gives a run in the write's scope; its ID is empty if there is none.
func (tx *Tx) Run(id string) Run {
	run := tx.runs.get(id)
	run.Attempts = slices.Clone(run.Attempts) // so that a write that fails changes nothing
	return run
}

// OpenRuns gives the open runs of an export in scope. There may be more queued
// backfill runs than these, as Export.OpenRuns shows.
func (tx *Tx) OpenRuns(key ExportKey) []Run {
	var open []Run
	for _, id := range tx.runsOf[key] {
		if tx.runs.get(id).Open() {
			open = append(open, tx.Run(id))
		}
	}
	return open
}

// ChangedRuns reports whether this commit changes any run of an export.
func (tx *Tx) ChangedRuns(key ExportKey) bool {
	return slices.ContainsFunc(tx.runsOf[key], func(id string) bool { return tx.runs.changed[id].ID != "" })
}

// LoadOpenRuns has OpenRuns give all of them, at the cost of a round trip.
func (tx *Tx) LoadOpenRuns(key ExportKey) error {
	if tx.Export(key).OpenRuns == len(tx.OpenRuns(key)) {
		return nil
	}
	return tx.loadMore(func(batch *pgx.Batch) {
		tx.loadRuns(batch.Queue(`SELECT record FROM runs WHERE system_key = $1 AND alias_key = $2 AND open`, key.SystemKey, key.AliasKey))
	})
}

// PutRun stores a run. The caller keeps its export's count of open runs.
func (tx *Tx) PutRun(run Run) {
	tx.runs.put(tx, run.ID, run)
	tx.touch(run.Key.SystemKey)
	tx.indexRun(run)
}

func (tx *Tx) flushRuns(batch *pgx.Batch) error {
	var rows changes[runRow]
	for id, run := range tx.runs.changed {
		record, err := json.Marshal(&run)
		if err != nil {
			return err
		}
		rows.put(runRow{run, record}, tx.runs.loaded[id].ID != "")
	}
	runsTable.write(batch, rows)
	return nil
}

// FindRun finds a run by its id, or else any one run of the backfill with that id.
func (s *Store) FindRun(ctx context.Context, id string) (run Run, found bool, err error) {
	runs, err := lookUp(ctx, s, scanRun, `(SELECT record FROM runs WHERE id = $1) UNION ALL (SELECT record FROM runs WHERE backfill = $1) LIMIT 1`, id)
	if len(runs) == 0 {
		return Run{}, false, err
	}
	return runs[0], true, nil
}

// RunFilter picks a page of runs. Zero fields match everything.
type RunFilter struct {
	SystemKeys []string
	AliasKey   string
	Status     api.RunStatus
	Backfill   string
	// From and To bound the scheduled time, and FinishedSince the end.
	From, To, FinishedSince time.Time
	// BeforeTime and BeforeID are those of the last run of the page before.
	BeforeTime time.Time
	BeforeID   string
	Limit      int
}

// Runs lists runs, the latest scheduled first.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	var q query
	q.whereExport(filter.SystemKeys, filter.AliasKey)
	q.whereIf(filter.Status != "", "status = ?", filter.Status)
	q.whereIf(filter.Backfill != "", "backfill = ?", filter.Backfill)
	q.whereIf(!filter.From.IsZero(), "scheduled_time >= ?", filter.From)
	q.whereIf(!filter.To.IsZero(), "scheduled_time < ?", filter.To)
	q.whereIf(!filter.FinishedSince.IsZero(), "finished_at >= ?", filter.FinishedSince)
	q.whereIf(!filter.BeforeTime.IsZero(), "(scheduled_time, id) < (?, ?)", filter.BeforeTime, filter.BeforeID)
	return list(ctx, s, scanRun, q.sql(`SELECT record FROM runs`, "scheduled_time DESC, id DESC", filter.Limit), q.arguments()...)
}

// ExpiredLeases lists exports whose running run has outlived its lease.
func (s *Store) ExpiredLeases(ctx context.Context) ([]ExportKey, error) {
	return list(ctx, s, pgx.RowToStructByPos[ExportKey],
		`SELECT system_key, alias_key FROM runs WHERE status = 'running' AND lease_expires_at <= now() + $1 LIMIT 1000`, s.clockShift())
}
