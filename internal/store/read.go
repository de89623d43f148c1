package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// retrying runs something that is safe to repeat. If the database does not
// answer it drops the pooled connections, which may lead to a server that has
// restarted or is no longer the primary, and tries once more.
func (s *Store) retrying(ctx context.Context, attempt func() error) error {
	err := attempt()
	if !isUnavailable(err) || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	s.pool.Reset()
	if ctx.Err() != nil {
		return err
	}
	return attempt()
}

// read runs queries in one round trip, on the primary.
func (s *Store) read(ctx context.Context, queue func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return classify(s.retrying(ctx, func() error {
		var batch pgx.Batch
		queue(&batch)
		refuseStandby(batch.Queue(`SELECT pg_is_in_recovery()`))
		return s.pool.SendBatch(ctx, &batch).Close()
	}))
}

// snapshot is read, with one view of the database for all the queries.
func (s *Store) snapshot(ctx context.Context, queue func(*pgx.Batch)) error {
	return s.read(ctx, func(batch *pgx.Batch) {
		batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		queue(batch)
		batch.Queue("COMMIT")
	})
}

// search is snapshot for queries that can be slow. It waits for its turn, and has
// them planned for their values: whether a filter is rare decides which index is right.
func (s *Store) search(ctx context.Context, queue func(*pgx.Batch)) error {
	select {
	case s.listSlots <- struct{}{}:
	case <-ctx.Done():
		return classify(ctx.Err())
	}
	defer func() { <-s.listSlots }()
	return s.snapshot(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`)
		queue(batch)
	})
}

// list is search for one query, and scans each of its rows.
func list[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	var items []T
	err := s.search(ctx, func(batch *pgx.Batch) { collect(batch.Queue(sql, args...), scan, &items) })
	if err != nil {
		return nil, err
	}
	return items, nil
}

// lookUp gives the row that a query by key finds. It waits for no list.
func lookUp[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) (item T, found bool, err error) {
	var items []T
	err = s.read(ctx, func(batch *pgx.Batch) { collect(batch.Queue(sql, args...), scan, &items) })
	if err != nil || len(items) == 0 {
		return item, false, err
	}
	return items[0], true, nil
}

// collect has a queued query scan its rows into items.
func collect[T any](query *pgx.QueuedQuery, scan pgx.RowToFunc[T], items *[]T) {
	query.Query(func(rows pgx.Rows) (err error) {
		*items, err = pgx.CollectRows(rows, scan)
		return err
	})
}
