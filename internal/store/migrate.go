package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"example.com/ame/migrations"
)

const oldestPostgres = 15

// The advisory locks. lockClass sets them apart from other programs'.
const (
	lockClass        = 0x414d45
	migrationLock    = -1
	lineageLock      = -2
	dependenciesLock = -3
	notifiersLock    = -4
)

// ErrEarlierRelease means that a database needs an upgrade which was not asked for.
var ErrEarlierRelease = errors.New("it is of an earlier release, and only `ame serve` upgrades it: use that release's binary for this command, or upgrade first")

// liftTimeouts lifts for one transaction those that the server has. The last is new in PostgreSQL 17.
const liftTimeouts = `SELECT set_config(name, '0', true) FROM pg_settings
	WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')`

// migrate applies the pending migrations. Replicas take turns on a lock that a
// transaction holds: unlike goose's session lock, it works through PgBouncer.
func migrate(ctx context.Context, pool *pgxpool.Pool, options Options) error {
	err := pgx.BeginFunc(ctx, pool, func(turn pgx.Tx) error {
		// This transaction is idle for as long as the migrations take.
		if _, err := turn.Exec(ctx, liftTimeouts); err != nil {
			return err
		}
		var major int
		var encoding string
		if err := turn.QueryRow(ctx, `
			SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')
			FROM pg_advisory_xact_lock($1, $2)`, lockClass, migrationLock).Scan(&major, &encoding); err != nil {
			return err
		}
		if major < oldestPostgres || encoding != "UTF8" {
			return fmt.Errorf("AME needs PostgreSQL %d or later and a database with ENCODING 'UTF8'; this is %d with %s", oldestPostgres, major, encoding)
		}
		return applyMigrations(ctx, pool, options)
	})
	if err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}
	return nil
}

func applyMigrations(ctx context.Context, pool *pgxpool.Pool, options Options) error {
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its schema is at version %d, newer than the %d that this binary knows: run a newer AME", current, known)
	}
	earlier := 0 < current && current < known
	if earlier && !options.Upgrade {
		return ErrEarlierRelease
	}
	if earlier && options.OnUpgrade != nil {
		options.OnUpgrade(current, known)
	}
	_, err = provider.Up(ctx)
	return err
}
