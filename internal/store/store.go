// Package store holds all of AME's SQL. It sees only ciphertext.
//
// Reads are methods of Store. Every change goes through Store.Write, which hands
// its caller a Tx with the locked rows. docs/architecture.md describes the tables.
package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// quickTimeout bounds the queries that every request waits for.
	quickTimeout = 3 * time.Second
	readTimeout  = 30 * time.Second
	// minPoolSize leaves connections for reads when every write and list slot is in use.
	minPoolSize = 16
)

// Store is AME's state in PostgreSQL.
type Store struct {
	pool   *pgxpool.Pool
	hub    *hub
	writes *scheduler
	// recent tells which exports this replica's last commits have changed.
	recent recentCommits

	barrier batcher[*pendingCheck]
	// lastReading belongs to the barrier's goroutine.
	lastReading reading
	exportViews batcher[*exportView]
	// listSlots bounds the lists, which can be slow, so that they cannot drain the pool.
	listSlots chan struct{}
	// diskFull is set from a write that found no room until one that does.
	diskFull atomic.Bool

	clockShift func() time.Duration
}

// Options qualify Open.
type Options struct {
	// Upgrade migrates a database of an earlier release, which that release can then no longer use.
	Upgrade bool
	// OnUpgrade, if set, is told the two schema versions as an upgrade begins.
	OnUpgrade func(from, to int64)
	// ClockShift, which tests give, is added to the database's clock.
	ClockShift func() time.Duration
}

// Open connects to PostgreSQL, and gives an empty database the schema.
func Open(ctx context.Context, url string, options Options) (*Store, error) {
	config, err := poolConfig(ctx, url)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	if err := migrate(ctx, pool, options); err != nil {
		pool.Close()
		return nil, err
	}
	if options.ClockShift == nil {
		options.ClockShift = func() time.Duration { return 0 }
	}
	s := &Store{
		pool:       pool,
		hub:        newHub(),
		listSlots:  make(chan struct{}, config.MaxConns/3),
		clockShift: options.ClockShift,
	}
	s.writes = newScheduler(s.commit)
	s.barrier.run = s.runChecks
	s.exportViews.run = s.runExportViews
	return s, nil
}

func poolConfig(ctx context.Context, url string) (*pgxpool.Config, error) {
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
	config.ConnConfig.ValidateConnect = requirePrimary(config.ConnConfig.ValidateConnect)
	// A pooler may pass on notifications that nobody here reads, and pgx would keep them all.
	config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC}})
		return nil
	}
	if behindPooler(ctx, config.ConnConfig) {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return config, nil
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
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return err == nil && pid != conn.PgConn().PID()
}

// Now is this replica's clock. Whatever is stored uses the database's, Tx.Now.
func (s *Store) Now() time.Time { return time.Now().UTC().Add(s.clockShift()) }

// Close ends every connection.
func (s *Store) Close() { s.pool.Close() }
