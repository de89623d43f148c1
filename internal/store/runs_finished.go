package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

// finishedRow is a run that has ended, with each fact in it once. The columns
// say all there is to say of a run that succeeded at its first attempt.
type finishedRow struct {
	// run lacks what the other fields stand for: attempts, instruction, move and detail.
	run                dispatch.Run
	systemID, exportID int64

	agent     string
	startedAt time.Time

	moveNumber, stateVersion int64
	previousExecution        time.Time
	movedBy, previousValue   string

	formDigest, form, blanks string
	// detail is JSON with the fields of a dispatch.Run that the columns do not give.
	detail string
}

// runDetail has the names that a dispatch.Run has, so that it can be read over one.
type runDetail struct {
	Note          string        `json:"note,omitzero"`
	Attempts      []api.Attempt `json:"attempts,omitzero"`
	Forgiven      int           `json:"forgiven,omitzero"`
	Move          *export.Move  `json:"move,omitzero"`
	Fill          api.Range     `json:"fill,omitzero"`
	ToFilterValue string        `json:"toFilterValue,omitzero"`
	OverranLease  string        `json:"overranLease,omitzero"`
	Outputs       []api.Output  `json:"outputs,omitzero"`
	ProfileOf     int64         `json:"profileOf,omitzero"`
	Profile       *api.Profile  `json:"profile,omitzero"`
}

// packRun makes the row of a run. definition is text whose numbers are the same in every run.
func packRun(run dispatch.Run, definition string) (row finishedRow, err error) {
	row.run = run
	if run.Instruction != nil {
		encoded, err := json.Marshal(withSetup(abbreviations, run.Instruction), json.Deterministic(true))
		if err != nil {
			return row, err
		}
		row.form, row.blanks = cutForm(string(encoded), definition, run.Instruction.Suffix, run.FromFilterValue)
		row.formDigest = digestOf(run.Key.SystemKey, row.form)
	}
	detail := runDetail{
		Note:          run.Note,
		Forgiven:      run.Forgiven,
		Fill:          run.Fill,
		ToFilterValue: run.ToFilterValue,
		OverranLease:  run.OverranLease,
		Outputs:       run.Outputs,
		ProfileOf:     run.ProfileOf,
		Profile:       run.Profile,
	}
	if !row.takeAttempts(run.Attempts) {
		detail.Attempts = run.Attempts
	}
	if run.Move != nil && !row.takeMove(*run.Move) {
		detail.Move = run.Move
	}
	encoded, err := json.Marshal(detail)
	if string(encoded) != "{}" {
		row.detail = string(encoded)
	}
	return row, err
}

// takeAttempts sets the columns for a run's attempts, and reports whether they give them exactly.
func (r *finishedRow) takeAttempts(attempts []api.Attempt) bool {
	if len(attempts) == 1 {
		r.agent = attempts[0].Agent
		r.startedAt = attempts[0].StartedAt
	}
	return slices.Equal(r.attempts(), attempts)
}

func (r *finishedRow) attempts() []api.Attempt {
	if r.startedAt.IsZero() {
		return nil
	}
	only := api.Attempt{Attempt: 1, Agent: r.agent, Status: r.run.Status, StartedAt: r.startedAt, FinishedAt: r.run.FinishedAt}
	if r.run.Instruction != nil {
		only.OutputFileName = r.run.Instruction.OutputFileName
	}
	return []api.Attempt{only}
}

// takeMove sets the columns for a run's move, and reports whether they give it exactly.
func (r *finishedRow) takeMove(move export.Move) bool {
	r.moveNumber = move.Number
	r.stateVersion = move.After.StateVersion
	r.previousExecution = move.Previous.LastExecution
	if move.Actor != r.agent {
		r.movedBy = move.Actor
	}
	if move.Previous.LastFilterValue != r.run.FromFilterValue {
		r.previousValue = move.Previous.LastFilterValue
	}
	return *r.move() == move
}

func (r *finishedRow) move() *export.Move {
	if r.moveNumber == 0 {
		return nil
	}
	previous := cmp.Or(r.previousValue, r.run.FromFilterValue)
	return &export.Move{
		Number:   r.moveNumber,
		Action:   export.Advanced,
		Actor:    cmp.Or(r.movedBy, r.agent),
		Previous: api.Watermark{LastFilterValue: previous, LastExecution: r.previousExecution, StateVersion: r.stateVersion},
		After:    api.Watermark{LastFilterValue: cmp.Or(r.run.LastFilterValue, previous), LastExecution: r.run.ScheduledTime, StateVersion: r.stateVersion},
	}
}

// unpack gives the run that was packed.
func (r *finishedRow) unpack() (dispatch.Run, error) {
	if r.form != "" {
		r.run.Instruction = new(api.Instruction)
		if err := json.Unmarshal([]byte(fillForm(r.form, r.blanks)), r.run.Instruction); err != nil {
			return r.run, fmt.Errorf("read the instruction of run %s: %w", r.run.ID, err)
		}
		r.run.Instruction = withSetup(expansions, r.run.Instruction)
	}
	run := r.run
	run.Attempts = r.attempts()
	run.Move = r.move()
	if r.detail != "" {
		if err := json.Unmarshal([]byte(r.detail), &run); err != nil {
			return run, fmt.Errorf("read run %s: %w", run.ID, err)
		}
	}
	return run, nil
}

func (r *finishedRow) isSealed() bool {
	return strings.Contains(r.blanks, model.EnvelopePrefix) || strings.Contains(r.detail, model.EnvelopePrefix)
}

func (r *finishedRow) kindUnlessExport() string {
	if r.run.Kind == api.KindExport {
		return ""
	}
	return string(r.run.Kind)
}

var finishedRunsTable = newTable("finished_runs", 1,
	identifier("id", func(r *finishedRow) string { return r.run.ID }),
	number("system_id", func(r *finishedRow) int64 { return r.systemID }),
	optionalNumber("export_id", func(r *finishedRow) int64 { return r.exportID }),
	number("generation", func(r *finishedRow) int64 { return r.run.Generation }),
	instant("scheduled_time", func(r *finishedRow) time.Time { return r.run.ScheduledTime }),
	instant("slot", func(r *finishedRow) time.Time { return r.run.Slot }),
	instant("created_at", func(r *finishedRow) time.Time { return r.run.CreatedAt }),
	instant("started_at", func(r *finishedRow) time.Time { return r.startedAt }),
	instant("finished_at", func(r *finishedRow) time.Time { return r.run.FinishedAt }),
	typed("landed_rows", "bigint", func(r *finishedRow) *int64 { return r.run.Rows }),
	typed("landed_bytes", "bigint", func(r *finishedRow) *int64 { return r.run.Bytes }),
	typed("landed_files", "bigint", func(r *finishedRow) *int64 { return r.run.Files }),
	optionalNumber("move_number", func(r *finishedRow) int64 { return r.moveNumber }),
	instant("previous_execution", func(r *finishedRow) time.Time { return r.previousExecution }),
	optionalNumber("state_version", func(r *finishedRow) int64 { return r.stateVersion }),
	instant("read_from", func(r *finishedRow) time.Time { return r.run.Range.From }),
	instant("read_to", func(r *finishedRow) time.Time { return r.run.Range.To }),
	identifier("backfill", func(r *finishedRow) string { return r.run.Backfill }),
	identifier("form", func(r *finishedRow) string { return r.formDigest }),
	flag("late", func(r *finishedRow) bool { return r.run.Late }),
	flag("sealed", (*finishedRow).isSealed),
	optional("kind", (*finishedRow).kindUnlessExport),
	text("trigger", func(r *finishedRow) string { return string(r.run.Trigger) }),
	text("status", func(r *finishedRow) string { return string(r.run.Status) }),
	optional("agent", func(r *finishedRow) string { return r.agent }),
	optional("lease", func(r *finishedRow) string { return r.run.Lease }),
	optional("from_value", func(r *finishedRow) string { return r.run.FromFilterValue }),
	optional("last_value", func(r *finishedRow) string { return r.run.LastFilterValue }),
	optional("moved_by", func(r *finishedRow) string { return r.movedBy }),
	optional("previous_value", func(r *finishedRow) string { return r.previousValue }),
	optional("blanks", func(r *finishedRow) string { return r.blanks }),
	optional("detail", func(r *finishedRow) string { return r.detail }),
)

// selectFinishedRuns adds their names and forms to the rows of finished_runs that a query picks.
func selectFinishedRuns(picked string) string {
	return `SELECT r.id, s.key, s.name, d.alias_key, d.alias, coalesce(kind, 'export'), generation, trigger, status,
			scheduled_time, slot, late, backfill, r.created_at, finished_at,
			landed_rows, landed_bytes, landed_files, lease, from_value, last_value, agent, started_at,
			move_number, state_version, previous_execution, moved_by, previous_value, f.form, blanks, detail, read_from, read_to
		FROM (` + picked + `) r
		JOIN LATERAL (SELECT key, name FROM systems WHERE id = r.system_id LIMIT 1) s ON true
		LEFT JOIN LATERAL (SELECT alias_key, alias FROM definitions WHERE id = r.export_id LIMIT 1) d ON true
		LEFT JOIN LATERAL (SELECT form FROM instruction_forms WHERE digest = r.form LIMIT 1) f ON true`
}

func scanFinishedRun(row pgx.CollectableRow) (dispatch.Run, error) {
	var r finishedRow
	run := &r.run
	err := row.Scan(&run.ID, &run.Key.SystemKey, &run.System, nullText(&run.Key.AliasKey), nullText(&run.Alias),
		nullText(&run.Kind), &run.Generation, nullText(&run.Trigger), nullText(&run.Status),
		&run.ScheduledTime, nullTime(&run.Slot), &run.Late, nullText(&run.Backfill), nullTime(&run.CreatedAt), &run.FinishedAt,
		&run.Rows, &run.Bytes, &run.Files, nullText(&run.Lease), nullText(&run.FromFilterValue), nullText(&run.LastFilterValue),
		nullText(&r.agent), nullTime(&r.startedAt),
		nullNumber(&r.moveNumber), nullNumber(&r.stateVersion), nullTime(&r.previousExecution), nullText(&r.movedBy), nullText(&r.previousValue),
		nullText(&r.form), nullText(&r.blanks), nullText(&r.detail), nullTime(&run.Range.From), nullTime(&run.Range.To))
	if err != nil {
		return r.run, err
	}
	run.Key.Kind = run.Kind
	if run.Kind == api.KindProfile {
		run.Key.AliasKey = "" // it is listed with its export, and queued with its system
	}
	return r.unpack()
}
