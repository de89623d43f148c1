// Command postgres-loader is an example loader. It follows AME's feed, and loads the JSON files that
// postgres-agent lands into PostgreSQL: a schema for each system, and a table for each export.
//
//	AME_URL=… AME_TOKEN=… TARGET_URL=postgres://… go run ./examples/postgres-loader -landing ./landing
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/client"
)

type loader struct {
	target  *pgx.Conn
	landing *os.Root
	system  string
	// except are the aliases whose deliveries it passes over.
	except []string
	// cursor is the one that the target has.
	cursor string
}

func main() {
	landing := flag.String("landing", "landing", "the directory that the agent writes to")
	var l loader
	flag.StringVar(&l.system, "system", "", "load only this system's exports")
	flag.Func("except", "an alias to pass over; repeat for more", func(alias string) error {
		l.except = append(l.except, alias)
		return nil
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := l.run(ctx, *landing)
	stopped := ctx.Err() != nil
	stop()
	if !stopped {
		log.Fatal(err)
	}
}

func (l *loader) run(ctx context.Context, landing string) error {
	ame, err := client.FromEnvironment()
	if err != nil {
		return err
	}
	if os.Getenv("TARGET_URL") == "" {
		return errors.New("set TARGET_URL to the database to load into")
	}
	if l.target, err = pgx.Connect(ctx, os.Getenv("TARGET_URL")); err != nil {
		return err
	}
	if err := os.MkdirAll(landing, 0o750); err != nil {
		return err
	}
	// A root keeps an output's name from leading out of the directory.
	if l.landing, err = os.OpenRoot(landing); err != nil {
		return err
	}
	if err := l.readCursor(ctx); err != nil {
		return err
	}
	return ame.Follow(ctx, l.cursor, func(page api.Events) error { return l.loadPage(ctx, page) },
		client.Query("type", string(api.RunSucceeded)), client.Query("system", l.system))
}

// readCursor waits for any other loader of the system to end, also one that was killed while it committed.
func (l *loader) readCursor(ctx context.Context) error {
	if _, err := l.target.Exec(ctx, `SELECT pg_advisory_lock(hashtext('ame_loader ' || $1))`, l.system); err != nil {
		return err
	}
	if _, err := l.target.Exec(ctx, `CREATE TABLE IF NOT EXISTS ame_loader (system text PRIMARY KEY, cursor text NOT NULL)`); err != nil {
		return err
	}
	return l.target.QueryRow(ctx, `SELECT coalesce(max(cursor), '') FROM ame_loader WHERE system = $1`, l.system).Scan(&l.cursor)
}

func (l *loader) loadPage(ctx context.Context, page api.Events) error {
	for _, event := range page.Items {
		if err := l.commit(ctx, event.Cursor, func(tx pgx.Tx) error { return l.load(ctx, tx, event) }); err != nil {
			return fmt.Errorf("load run %s of %s: %w; to go on without that export, add -except %[2]s", event.Data.Run, event.Alias, err)
		}
	}
	if page.Next == l.cursor {
		return nil
	}
	// The cursor must also pass the events of others, or it would be pruned in a quiet month.
	return l.commit(ctx, page.Next, func(pgx.Tx) error { return nil })
}

// commit stores the cursor in the transaction of the data. So after a crash, each delivery is still loaded exactly once.
func (l *loader) commit(ctx context.Context, cursor string, write func(pgx.Tx) error) error {
	l.cursor = cursor
	return pgx.BeginFunc(ctx, l.target, func(tx pgx.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO ame_loader VALUES ($1, $2) ON CONFLICT (system) DO UPDATE SET cursor = $2`, l.system, cursor)
		return err
	})
}
