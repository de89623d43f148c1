package export

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// Choice is what an editor wants done with a watermark that a save gives another meaning.
type Choice string

// The choices. With none, such a save is refused.
const (
	Keep  Choice = "keep"
	Reset Choice = "reset"
	// Undecided lets a dry run show that a choice will be needed.
	Undecided Choice = "undecided"
)

// Edit is a checked definition that is to be saved.
type Edit struct {
	Actor string
	Now   time.Time
	// Document is the stored form, and Plan is the same definition read.
	Document   string
	Plan       *instruction.Export
	Resolution api.Resolution
	// Seed is the state that the document proposes.
	Seed   Position
	Choice Choice
}

// Effects are what a save asks of the export's runs, and tells its editor.
type Effects struct {
	// Choice is set if the save had to make one.
	Choice Choice
	// Move is set if the save seeded or reset the state.
	Move *Move
	// Interruption, if set, says why a live run must end.
	Interruption string
	// NewSlots is set if the export's slots start afresh.
	NewSlots bool
	// NewVersion is set if a report of work that began earlier must not count.
	NewVersion bool
}

// Apply makes an edit the export's definition. It moves the state only to seed
// a new export, or where the editor chose a reset. After an error the export is
// half changed, and must not be stored.
func (e *Export) Apply(edit Edit, report *model.Report) (Effects, error) {
	before := e.Plan
	e.Document = edit.Document
	e.Plan = edit.Plan
	e.Resolve(edit.Resolution)
	if before == nil {
		return e.start(edit), nil
	}
	effects, err := e.carryState(before, edit)
	if err != nil {
		return effects, err
	}
	effects.NewSlots = e.carrySchedule(before, edit.Now)
	e.warnOfSeed(edit.Seed, report)
	return effects, nil
}

// Resolve records what the catalog has decided for the export.
func (e *Export) Resolve(resolution api.Resolution) {
	e.Plan.Resolution = resolution
	e.Resolution = ""
	if resolution.SyncMode != "" {
		encoded, _ := json.Marshal(resolution) // it holds only checked text
		e.Resolution = string(encoded)
	}
}

// start gives a new export its state. The version and its guard go on from any
// deleted export with the alias, so a report meant for that one is refused.
func (e *Export) start(edit Edit) Effects {
	e.Alias = edit.Plan.Alias
	e.CreatedAt = edit.Now
	e.ScheduledSince = edit.Now
	e.Plan.Schedule = schedule.Of(e.Plan.Definition, e.Plan.Zone, e.ScheduledSince)
	e.State = State{Version: e.Version + 1, Guarded: e.Guarded, Moves: e.Moves}

	effects := Effects{NewSlots: true}
	previous := e.Served()
	e.setPosition(edit.Seed)
	if e.Reached() != "" {
		effects.Move = e.moved(Seeded, edit.Actor, previous, "")
	}
	return effects
}

// carrySchedule keeps the rhythm unless the cycle has changed, and reports whether the slots differ.
func (e *Export) carrySchedule(before *instruction.Export, now time.Time) bool {
	if e.Plan.ScheduleCycle != before.ScheduleCycle || e.Plan.ScheduleInterval != before.ScheduleInterval {
		e.ScheduledSince = now
	}
	e.Plan.Schedule = schedule.Of(e.Plan.Definition, e.Plan.Zone, e.ScheduledSince)
	return !e.Plan.Schedule.SameAs(before.Schedule)
}

// carryState decides what becomes of the state when a definition is replaced.
func (e *Export) carryState(before *instruction.Export, edit Edit) (effects Effects, err error) {
	field := ChangedSource(before, e.Plan)
	if field == "" {
		return effects, nil
	}
	if before.ReadsState() || e.Plan.ReadsState() {
		effects.Interruption = field + " was changed by " + edit.Actor + "."
	}
	if !e.hasStateThatDependsOn(field) {
		// A first run may be under way, and would report a value of the old column.
		if before.ReadsState() && edit.Choice != Keep {
			e.Version++
			effects.NewVersion = true
		}
		return effects, nil
	}
	effects.Choice = edit.Choice
	switch edit.Choice {
	case Reset:
		effects.Move = e.Reset(edit.Actor, field+" changed")
		return effects, nil
	case Keep:
		return effects, e.keepWatermark(before)
	case Undecided:
		return effects, nil
	default:
		return effects, model.ErrorAt(model.Conflict, "/"+field, api.CodeWatermarkExists,
			"%s changes, and the export's watermark may not mean the same there. Say watermark=keep to go on from it, or watermark=reset to read everything again.", field)
	}
}

func (e *Export) hasStateThatDependsOn(field string) bool {
	if e.Watermark != "" {
		return true
	}
	readsSinceLastRun := !e.LastExecution.IsZero() && e.Plan.SelectsBy(timetoken.LastExecution)
	return readsSinceLastRun && field == "fromClause"
}

// keepWatermark refuses a watermark that the new definition could not read.
func (e *Export) keepWatermark(before *instruction.Export) error {
	from, to := before.Mode(), e.Plan.Mode()
	if from != to && (from.FollowsChanges() || to.FollowsChanges()) {
		return model.ErrorAt(model.Conflict, "/syncMode", api.CodeWatermarkExists,
			"A change pointer means nothing in another sync mode, so it cannot be kept. Use ?watermark=reset.")
	}
	if e.Watermark == "" {
		return nil
	}
	tidied, fix := e.Plan.WatermarkType().Tidy(e.Watermark)
	if fix != "" {
		return model.ErrorAt(model.Conflict, "/filterType", api.CodeWatermarkExists,
			"The watermark is not a %s, so it cannot be kept. Use ?watermark=reset.", e.Plan.WatermarkType())
	}
	e.Watermark = tidied
	return nil
}

// ChangedSource names the field whose change alters what a watermark means, or gives "".
func ChangedSource(before, after *instruction.Export) string {
	switch {
	case strings.TrimSpace(before.FromClause) != strings.TrimSpace(after.FromClause):
		return "fromClause"
	case before.FilterColumn != after.FilterColumn:
		return "filterColumn"
	case before.Mode() != after.Mode():
		return "syncMode"
	case before.WatermarkType() != after.WatermarkType():
		return "filterType"
	default:
		return ""
	}
}

func (e *Export) warnOfSeed(seed Position, report *model.Report) {
	const seedsOnly = "only seeds a new export, so the stored one stands. To move it, PUT the watermark."
	served := e.Served()
	if seed.Value != "" && seed.Value != served.LastFilterValue {
		report.Warn("/lastFilterValue", api.CodeStateKept, "lastFilterValue "+seedsOnly)
	}
	if !seed.LastExecution.IsZero() && !seed.LastExecution.Equal(served.LastExecution) {
		report.Warn("/lastExecution", api.CodeStateKept, "lastExecution "+seedsOnly)
	}
}
