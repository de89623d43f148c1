// Package store holds all of AME's SQL. It sees only ciphertext.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

const (
	// quickTimeout bounds the queries that every request waits for.
	quickTimeout = 3 * time.Second
	readTimeout  = 30 * time.Second
	minPoolSize  = 12
)

// Store is AME's state in PostgreSQL.
type Store struct {
	pool    *pgxpool.Pool
	hub     *hub
	known   known
	barrier batcher[*check]
	// lastSight is the barrier's own.
	lastSight   sight
	exportViews batcher[*exportView]
	lanes       lanes
	// contended takes, for each lock, the writes that found it held.
	contended [lockCount]batcher[*write]
	// alone and blocked bound the long transactions and those that wait for a
	// lock, so that they cannot drain the pool.
	alone, blocked chan struct{}
	// listing bounds the lists, which can be slow, for the same reason.
	listing chan struct{}
	// diskFull is set from a write that found no room until one that does.
	diskFull atomic.Bool

	clockShift func() time.Duration
}

// Open connects to PostgreSQL and brings the schema up to date. Tests give a
// clockShift, which is added to the database's clock.
func Open(ctx context.Context, url string, clockShift func() time.Duration) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message may repeat the URL with its password.
		return nil, errors.New("the database URL cannot be read: write it as postgres://user:password@host:5432/database, with special characters in the password percent-encoded")
	}
	config.MaxConns = max(config.MaxConns, minPoolSize)
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = quickTimeout
	}
	config.ConnConfig.RuntimeParams["application_name"] = "ame"
	// A pooler may pass on notifications that nobody here reads, and pgx would keep them all.
	config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC}})
		return nil
	}
	if behindPooler(ctx, config.ConnConfig) {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	s := &Store{
		pool:       pool,
		hub:        newHub(),
		known:      known{systems: map[string]*knownSystem{}},
		alone:      make(chan struct{}, 2),
		blocked:    make(chan struct{}, 2),
		listing:    make(chan struct{}, config.MaxConns/3),
		clockShift: clockShift,
	}
	if clockShift == nil {
		s.clockShift = func() time.Duration { return 0 }
	}
	s.barrier.run, s.exportViews.run = s.runChecks, s.runExportViews
	for i := range s.contended {
		s.contended[i].run = s.commitContended
	}
	s.lanes.commit = func(writes []*write) {
		if !s.commitPresuming(writes) {
			s.commit(writes, tryLocks)
		}
	}
	return s, nil
}

// behindPooler reports whether connections are shared, so that a named prepared
// statement may not be there. A pooler makes up the process id that it greets with.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) bool {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false // the migration reports why
	}
	defer conn.Close(ctx)
	var pid uint32
	return conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid) == nil && pid != conn.PgConn().PID()
}

// Now is this replica's clock. Whatever is stored uses the database's, Tx.Now.
func (s *Store) Now() time.Time { return time.Now().UTC().Add(s.clockShift()) }

// Close ends every connection.
func (s *Store) Close() { s.pool.Close() }

// read runs queries that change nothing. It tries once more on fresh
// connections, because the pooled ones outlive a restart of the database.
func (s *Store) read(ctx context.Context, queries func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := queries(ctx)
	if away(err) && ctx.Err() == nil {
		s.pool.Reset()
		err = queries(ctx)
	}
	return classify(err)
}

// list runs a query in its turn, and scans each of its rows.
func list[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	select {
	case s.listing <- struct{}{}:
	case <-ctx.Done():
		return nil, classify(ctx.Err())
	}
	defer func() { <-s.listing }()
	return lookUp(ctx, s, scan, sql, args...)
}

// lookUp is list for a query by key, which waits for no list.
func lookUp[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) (items []T, err error) {
	err = s.read(ctx, func(ctx context.Context) error {
		rows, _ := s.pool.Query(ctx, sql, args...) // the rows carry the error
		items, err = pgx.CollectRows(rows, scan)
		return err
	})
	return items, err
}

// snapshot runs queries in one round trip, on one view of the database.
func (s *Store) snapshot(ctx context.Context, queue func(*pgx.Batch)) error {
	return s.read(ctx, func(ctx context.Context) error {
		var batch pgx.Batch
		batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		queue(&batch)
		batch.Queue("COMMIT")
		return s.pool.SendBatch(ctx, &batch).Close()
	})
}

// collect has a queued query scan its rows into items.
func collect[T any](query *pgx.QueuedQuery, scan pgx.RowToFunc[T], items *[]T) {
	query.Query(func(rows pgx.Rows) (err error) {
		*items, err = pgx.CollectRows(rows, scan)
		return err
	})
}

// away reports whether err means that the database cannot serve now, and not
// that a statement is wrong.
func away(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, transaction state, resources, operator intervention, system error.
		return strings.Contains("08 25 53 57 58", failure.Code[:2])
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, context.Canceled) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}

func classify(err error) error {
	if !away(err) {
		return err
	}
	unavailable := model.Errorf(model.Unavailable, api.CodeDatabaseUnavailable, "The database is not answering. Try again shortly.")
	if noRoom(err) {
		unavailable = model.Errorf(model.Unavailable, api.CodeDatabaseFull, "The database's disk is full, so nothing was stored. Make room, and try again.")
	}
	unavailable.Cause = err
	return unavailable
}
