package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
)

// unfinishedRuns has the runs of open_runs and the live ones as one table.
const unfinishedRuns = `(
	SELECT id, system_key, alias_key, kind, status, scheduled_time, slot, backfill, finished_at, record FROM open_runs
	UNION ALL
	SELECT live_run_id, system_key, alias_key, kind, 'running', live_scheduled_time, live_slot, live_backfill, NULL, live_run
	FROM export_states WHERE live_run_id IS NOT NULL) unfinished`

// An open run is always of its queue's present generation.
const selectUnfinishedRuns = `SELECT system_key, alias_key, kind, record,
	(SELECT generation FROM export_states s WHERE (s.system_key, s.alias_key, s.kind) = (unfinished.system_key, unfinished.alias_key, unfinished.kind))
	FROM ` + unfinishedRuns

func scanUnfinishedRun(row pgx.CollectableRow) (dispatch.Run, error) {
	var key dispatch.Key
	var record []byte
	var generation int64
	if err := row.Scan(&key.SystemKey, &key.AliasKey, nullText(&key.Kind), &record, &generation); err != nil {
		return dispatch.Run{}, err
	}
	return readRecord(record, key, generation)
}

// FindRun finds a run by its id, or else any one run of the backfill with that id.
func (s *Store) FindRun(ctx context.Context, id string) (run dispatch.Run, found bool, err error) {
	for _, column := range []string{"id", "backfill"} {
		var open, finished []dispatch.Run
		err = s.snapshot(ctx, func(batch *pgx.Batch) {
			condition := ` WHERE ` + column + ` = $1 LIMIT 1`
			collect(batch.Queue(selectUnfinishedRuns+condition, id), scanUnfinishedRun, &open)
			collect(batch.Queue(selectFinishedRuns(`SELECT * FROM finished_runs`+condition), id), scanFinishedRun, &finished)
		})
		if err != nil {
			return run, false, err
		}
		if runs := append(open, finished...); len(runs) > 0 {
			return runs[0], true, nil
		}
	}
	return run, false, nil
}

// RunFilter picks a page of runs. Zero fields match everything.
type RunFilter struct {
	Place
	Status   api.RunStatus
	Backfill string
	// From and To bound the scheduled time, and FinishedSince the end.
	From, To, FinishedSince time.Time
	// BeforeTime and BeforeID are those of the last run of the page before.
	BeforeTime time.Time
	BeforeID   string
	Limit      int
}

// page adds the conditions that both kinds of table take, and gives the statement.
func (f RunFilter) page(q *query, selectFrom string) string {
	q.whereIf(f.Status != "", "status = ?", f.Status)
	q.whereIf(f.Backfill != "", "backfill = ?", f.Backfill)
	q.whereIf(!f.From.IsZero(), "scheduled_time >= ?", f.From)
	q.whereIf(!f.To.IsZero(), "scheduled_time < ?", f.To)
	q.whereIf(!f.FinishedSince.IsZero(), "finished_at >= ?", f.FinishedSince)
	q.whereIf(!f.BeforeTime.IsZero(), "(scheduled_time, id) < (?, ?)", f.BeforeTime, f.BeforeID)
	return q.sql(selectFrom, "scheduled_time DESC, id DESC", f.Limit)
}

// Runs lists runs, the latest scheduled first.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]dispatch.Run, error) {
	var byKey query
	byKey.whereKeys(filter.Place)
	byID, err := s.queryByID(ctx, filter.Place)
	if err != nil {
		return nil, err
	}
	openSQL := filter.page(&byKey, selectUnfinishedRuns)
	finishedSQL := selectFinishedRuns(filter.page(&byID, `SELECT * FROM finished_runs`))

	var open, finished []dispatch.Run
	err = s.search(ctx, func(batch *pgx.Batch) {
		if filter.Status != api.Succeeded && filter.Status != api.Cancelled {
			collect(batch.Queue(openSQL, byKey.values...), scanUnfinishedRun, &open)
		}
		if filter.Status != api.Queued && filter.Status != api.Running {
			collect(batch.Queue(finishedSQL, byID.values...), scanFinishedRun, &finished)
		}
	})
	if err != nil {
		return nil, err
	}
	return firstOf(filter.Limit, open, finished, func(a, b dispatch.Run) int {
		return cmp.Or(b.ScheduledTime.Compare(a.ScheduledTime), cmp.Compare(b.ID, a.ID))
	}), nil
}

// firstOf makes one page of the pages of two tables.
func firstOf[T any](limit int, a, b []T, order func(a, b T) int) []T {
	all := slices.Concat(a, b)
	slices.SortFunc(all, order)
	return all[:min(limit, len(all))]
}

// ExpiredLeases lists queues whose live run has outlived its lease or its maxRunSeconds.
func (s *Store) ExpiredLeases(ctx context.Context) ([]dispatch.Key, error) {
	return list(ctx, s, pgx.RowToStructByPos[dispatch.Key],
		`SELECT system_key, alias_key, kind FROM export_states WHERE live_run_id IS NOT NULL AND due_at <= now() + $1 LIMIT $2`, s.clockShift(), MostFound)
}

// AheadOfTheClock lists exports whose state lies more than tolerance after the database's clock, as after
// that has stepped back. It reads them all only if the index shows a run that ended or began in the future.
func (s *Store) AheadOfTheClock(ctx context.Context, tolerance time.Duration) ([]dispatch.Key, error) {
	return list(ctx, s, pgx.RowToStructByPos[dispatch.Key], `
		SELECT system_key, alias_key, kind FROM export_states
		WHERE ((SELECT max(finished_at) FROM finished_runs) > now() + $1
			OR EXISTS (SELECT FROM export_states WHERE live_run_id IS NOT NULL AND live_scheduled_time > now() + $1))
		AND health IS NOT NULL AND greatest(last_execution, began, slots_after, live_scheduled_time) > now() + $1 LIMIT $2`, s.clockShift()+tolerance, MostFound)
}

// ChangedByTheClock lists exports that have come to be missed or stalled, or that are no longer missed since the clock has stepped back.
func (s *Store) ChangedByTheClock(ctx context.Context) ([]dispatch.Key, error) {
	const keys = `SELECT system_key, alias_key, kind FROM export_states WHERE `
	return list(ctx, s, pgx.RowToStructByPos[dispatch.Key],
		keys+`late_at <= now() + $1 AND missed_at <= now() + $1
		UNION ALL `+keys+`stall_at <= now() + $1
		UNION ALL `+keys+`health = 'missed' AND missed_at > now() + $1 LIMIT $2`, s.clockShift(), MostFound)
}

// RunKeys gives the queues of those of some runs that are a system's, by the runs' ids.
func (s *Store) RunKeys(ctx context.Context, systemKey string, ids []string) (map[string]dispatch.Key, error) {
	var open, finished []dispatch.Run
	err := s.snapshot(ctx, func(batch *pgx.Batch) { queueRunsByID(batch, ids, &open, &finished) })
	keys := map[string]dispatch.Key{}
	for _, run := range slices.Concat(open, finished) {
		if run.Key.SystemKey == systemKey {
			keys[run.ID] = run.Key
		}
	}
	return keys, err
}

func queueRunsByID(batch *pgx.Batch, ids []string, open, finished *[]dispatch.Run) {
	collect(batch.Queue(selectUnfinishedRuns+` WHERE id = ANY ($1)`, ids), scanUnfinishedRun, open)
	collect(batch.Queue(selectFinishedRuns(`SELECT * FROM finished_runs WHERE id = ANY ($1)`), ids), scanFinishedRun, finished)
}
