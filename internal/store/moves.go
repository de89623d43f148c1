package store

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
)

type moveRow struct {
	export.Move
	exportID, generation int64
	at                   time.Time
	detail               []byte
}

var movesTable = newTable("watermark_moves", 2,
	number("export_id", func(r *moveRow) int64 { return r.exportID }),
	number("number", func(r *moveRow) int64 { return r.Number }),
	number("generation", func(r *moveRow) int64 { return r.generation }),
	instant("at", func(r *moveRow) time.Time { return r.at }),
	flag("routine", func(r *moveRow) bool { return r.Routine() }),
	text("action", func(r *moveRow) string { return string(r.Action) }),
	text("actor", func(r *moveRow) string { return r.Actor }),
	text("detail", func(r *moveRow) string { return string(r.detail) }),
)

// AddMove records a move that belongs to no run, of an export that has been put.
func (tx *Tx) AddMove(key dispatch.Key, move export.Move) error {
	queue, _ := tx.queues.get(key)
	detail, err := json.Marshal(move.Detail())
	appendRow(tx, &tx.moves, moveRow{Move: move, exportID: queue.id, generation: queue.Generation, at: tx.Now, detail: detail})
	return err
}

// PastMove is an entry of a watermark's history.
type PastMove struct {
	Number int64
	api.WatermarkMove
}

// Moves lists the moves of an export's state that are numbered below before, newest first.
func (s *Store) Moves(ctx context.Context, queue Queue, before int64, limit int) ([]PastMove, error) {
	var apart, ofRuns []PastMove
	err := s.search(ctx, func(batch *pgx.Batch) {
		arguments := []any{queue.id, queue.Generation, before, limit}
		collect(batch.Queue(`
			SELECT number, at, action, actor, detail FROM watermark_moves
			WHERE export_id = $1 AND generation = $2 AND number < $3 ORDER BY number DESC LIMIT $4`, arguments...), scanMove, &apart)
		collect(batch.Queue(selectFinishedRuns(`
			SELECT * FROM finished_runs
			WHERE export_id = $1 AND generation = $2 AND move_number < $3 ORDER BY move_number DESC LIMIT $4`), arguments...), scanMoveOfRun, &ofRuns)
	})
	if err != nil {
		return nil, err
	}
	return firstOf(limit, apart, ofRuns, func(a, b PastMove) int { return cmp.Compare(b.Number, a.Number) }), nil
}

func scanMove(row pgx.CollectableRow) (move PastMove, err error) {
	var detail []byte
	if err := row.Scan(&move.Number, &move.At, &move.Action, &move.Actor, &detail); err != nil {
		return move, err
	}
	err = json.Unmarshal(detail, &move.WatermarkMove)
	return move, err
}

func scanMoveOfRun(row pgx.CollectableRow) (PastMove, error) {
	run, err := scanFinishedRun(row)
	if err != nil {
		return PastMove{}, err
	}
	move := PastMove{Number: run.Move.Number, WatermarkMove: run.Move.Detail()}
	move.Action = string(run.Move.Action)
	move.Actor = run.Move.Actor
	move.At = run.FinishedAt
	return move, nil
}
