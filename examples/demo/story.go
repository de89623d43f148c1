package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// act is a change at the source, and the run that follows it.
type act struct {
	story, sql string
	// discover has the agent report the tables first, and kill has the loader die during the run.
	discover, kill, full bool
}

var acts = []act{
	{story: "The source has three orders. The first run reads them all.", discover: true,
		sql: `INSERT INTO orders (total) SELECT 19.5 * n FROM generate_series(1, 3) n`},
	{story: "Two more arrive, and one changes. The next run reads only those.",
		sql: `INSERT INTO orders (total) VALUES (7), (8); UPDATE orders SET total = 0, version = DEFAULT WHERE id = 1`},
	{story: "The table gets a column, and the loader is killed.", discover: true, kill: true,
		sql: `ALTER TABLE orders ADD due date; UPDATE orders SET due = '2026-08-12', version = DEFAULT WHERE id = 2`},
	{story: "An order is deleted, which only a full run shows.", full: true,
		sql: `DELETE FROM orders WHERE id = 3`},
}

func (d *demo) play(ctx context.Context, a act) error {
	fmt.Println("\n" + a.story)
	if _, err := d.source.Exec(ctx, a.sql); err != nil {
		return err
	}
	if a.discover {
		queued, err := d.ame.TriggerSystem(ctx, system, api.KindDiscover)
		if err != nil {
			return err
		}
		if _, err := d.await(ctx, queued.ID); err != nil {
			return err
		}
	}
	queued, err := d.ame.Trigger(ctx, system, alias, api.RunRequest{Full: a.full})
	if err != nil {
		return err
	}
	run, err := d.await(ctx, queued.ID)
	if err != nil {
		return err
	}
	if a.kill {
		if err := d.restartLoader(ctx); err != nil {
			return err
		}
	}
	landed, err := os.ReadFile(filepath.Join(d.landing, run.Instruction.OutputFileName))
	if err != nil {
		return err
	}
	fmt.Printf("AME hands the agent:  %s\nThe agent lands %s:\n%sThe watermark is now %s.\n", run.Instruction.SQL, run.Instruction.OutputFileName, landed, run.LastFilterValue)
	return d.compare(ctx)
}

// await waits for a run to succeed.
func (d *demo) await(ctx context.Context, id string) (run api.Run, err error) {
	for err == nil && run.Status != api.Succeeded {
		time.Sleep(20 * time.Millisecond)
		if run, err = d.ame.Run(ctx, id); len(run.Attempts) > 0 && run.Attempts[0].Error != "" {
			err = errors.New(run.Attempts[0].Error)
		}
	}
	return run, err
}

// compare waits until the loader has dealt with the last delivery, and then holds the target against the source.
func (d *demo) compare(ctx context.Context) error {
	page, err := d.ame.Events(ctx, "", onlyDeliveries)
	if err != nil {
		return err
	}
	for cursor := ""; cursor != page.Next; time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil {
			return errors.New("the loader has not loaded the delivery")
		}
		_ = d.target.QueryRow(ctx, `SELECT cursor FROM ame_loader`).Scan(&cursor) // the loader may not have made its table yet
	}
	inSource, sourceErr := rowsOf(ctx, d.source, "orders")
	inTarget, err := rowsOf(ctx, d.target, pgx.Identifier{system, alias}.Sanitize())
	if err := errors.Join(sourceErr, err); err != nil {
		return err
	}
	if inTarget != inSource {
		return fmt.Errorf("the target has %s, and the source %s", inTarget, inSource)
	}
	fmt.Printf("The feed tells the loader to %s. The target equals the source.\n", page.Items[len(page.Items)-1].Data.Load.Strategy)
	return nil
}

func rowsOf(ctx context.Context, db *pgx.Conn, table string) (rows string, err error) {
	err = db.QueryRow(ctx, `SELECT jsonb_agg(t ORDER BY id)::text FROM `+table+` t`).Scan(&rows)
	return rows, err
}
