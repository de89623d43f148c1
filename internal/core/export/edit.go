package export

import (
	"cmp"
	"path"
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
	// Deleted is set to restore the state of a deleted export. It is the definition that it last had.
	Deleted *instruction.Export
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
	// Warnings tell the editor what the save means for the files that have landed.
	Warnings []string
	// OutdatesFiles is set if later files are not like earlier ones.
	OutdatesFiles bool
	// Restored is set if a deleted export has got its state back.
	Restored bool
}

// Apply makes an edit the export's definition. It moves the state only to seed
// a new export, or where the editor chose a reset. After an error the export is
// half changed, and must not be stored.
func (e *Export) Apply(edit Edit, report *model.Report) (Effects, error) {
	before := e.Plan
	e.Document = edit.Document
	e.Plan = edit.Plan
	e.Resolve(edit.Resolution)
	var effects Effects
	var err error
	switch {
	case before != nil:
		effects, err = e.carryState(before, edit)
		effects.NewSlots = e.carrySchedule(before, edit.Now)
	case edit.Deleted != nil:
		effects, err = e.restore(edit)
	default:
		effects = e.start(edit)
	}
	if err != nil {
		return effects, err
	}
	if err := e.seedWhereNeeded(edit, &effects); err != nil {
		return effects, err
	}
	e.warnOfSeed(edit.Seed, report)
	return effects, nil
}

// seedWhereNeeded sees to it that an export which cannot run without a watermark has one.
func (e *Export) seedWhereNeeded(edit Edit, effects *Effects) error {
	if e.Watermark != "" || !e.Plan.NeedsSeed() {
		return nil
	}
	if edit.Seed.Value == "" {
		return model.ErrorAt(model.Invalid, "/lastFilterValue", api.CodeRequired,
			"[__LASTFILTERVALUE__] cannot be left out where it stands, so a first run needs a value for it. Give lastFilterValue one below all others. In SQL, column > [__LASTFILTERVALUE__] needs none.")
	}
	previous := e.Served()
	e.Watermark = edit.Seed.Value
	if effects.Move == nil {
		effects.Move = e.moved(Seeded, edit.Actor, previous, "")
	}
	effects.Move.After = e.Served()
	return nil
}

// restore gives a deleted export its state back, unless it now reads other data and the editor chooses a reset.
func (e *Export) restore(edit Edit) (effects Effects, err error) {
	elsewhere := e.DeletedFrom != placeDigest(e.Plan.Source)
	e.DeletedFrom = ""
	e.Version++
	e.carrySchedule(edit.Deleted, edit.Now)
	effects, err = e.carryState(edit.Deleted, edit)
	if err == nil && elsewhere && effects.Choice == "" {
		effects, err = e.choose(sourceChange{what: "The connection has changed since the export was deleted", before: edit.Deleted}, edit)
	}
	effects.NewSlots = true
	effects.Restored = true
	return effects, err
}

// Resolve records what the catalog has decided for the export.
func (e *Export) Resolve(resolution api.Resolution) {
	e.Plan.Resolve(resolution)
	e.Resolution = ""
	if resolution.SyncMode != "" || resolution.FilterType != "" || len(resolution.PrimaryKey)+len(resolution.OffsetColumns)+len(resolution.QuotedColumns) > 0 {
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
	files := e.Memory
	e.State = State{Version: e.Version + 1, Guarded: e.Guarded, Moves: e.Moves}
	if e.Revision > 0 {
		e.Memory = files.forget() // the record may still have a predecessor's files
	}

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
	hasRun, addsMask := e.Reached() != "", masksMore(before, e.Plan)
	if column := Rehashed(before.Masks, e.Plan.Masks); column != "" && hasRun {
		effects, err = e.choose(sourceChange{pointer: "/masks", what: "keyed changes in the mask of " + column, before: before, rehashes: true}, edit)
	} else if field := ChangedSource(before, e.Plan); field != "" {
		effects, err = e.choose(sourceChange{pointer: "/" + field, what: field + " changes", before: before}, edit)
	}
	if addsMask {
		effects.Interruption = cmp.Or(effects.Interruption, "A mask was added by "+edit.Actor+".")
	}
	if addsMask && hasRun {
		effects.Warnings = append(effects.Warnings,
			e.Alias+" has run without the new mask, so what has landed is still in clear. Ask for a full run to replace it in a target, and delete the old files.")
	}
	if outdatesFiles(before, e.Plan) {
		e.undoCheckpoints(edit.Actor, &effects)
	}
	return effects, err
}

// Relocate decides what becomes of the state when the field of the connection at pointer leads to other data, or to other hashes.
func (e *Export) Relocate(actor, pointer string, choice Choice) (Effects, error) {
	change := sourceChange{pointer: pointer, what: path.Base(pointer) + " changes", before: e.Plan, rehashes: pointer == MaskKeyPointer}
	effects, err := e.choose(change, Edit{Actor: actor, Choice: choice})
	if change.rehashes {
		e.undoCheckpoints(actor, &effects)
	}
	return effects, err
}

// sourceChange is a change to which data an export reads.
type sourceChange struct {
	// pointer is the field to blame, and what says in a few words what has happened.
	pointer, what string
	before        *instruction.Export
	// rehashes is set if it is the hashes that change, so that new ones would not join those that have landed.
	rehashes bool
}

// choose keeps or resets the state as the editor says, or else the definition, and refuses if neither does.
func (e *Export) choose(change sourceChange, edit Edit) (effects Effects, err error) {
	choice := edit.Choice
	if choice != Keep && choice != Reset {
		choice = cmp.Or(Choice(e.Plan.OnSourceChange), choice)
	}
	if change.before.ReadsState() || e.Plan.ReadsState() || change.rehashes {
		effects.Interruption = change.what + ", as saved by " + edit.Actor + "."
		e.Full = FullLoad{}
	}
	readsSinceLastRun := !e.LastExecution.IsZero() && e.Plan.SelectsBy(timetoken.LastExecution)
	hasLandedHashes := change.rehashes && e.Reached() != ""
	if e.Watermark == "" && !readsSinceLastRun && !hasLandedHashes {
		// A first run may be under way, and would report a value of the old column.
		if change.before.ReadsState() && choice != Keep {
			e.Version++
			effects.NewVersion = true
		}
		return effects, nil
	}
	effects.Choice = choice
	switch choice {
	case Reset:
		effects.Move = e.Reset(edit.Actor, change.what)
		return effects, nil
	case Keep:
		return effects, e.keepWatermark(change.before)
	case Undecided:
		return effects, nil
	default:
		harm := "the watermark of " + e.Alias + " may not mean the same there"
		if change.rehashes {
			harm = "new hashes would not join those that " + e.Alias + " has landed"
		}
		return effects, model.ErrorAt(model.Conflict, change.pointer, api.CodeWatermarkExists,
			"%s, and %s. Say watermark=keep to go on from where it is, or watermark=reset to read everything again.", change.what, harm)
	}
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
	if before.WatermarkType() != e.Plan.WatermarkType() {
		e.Memory = Memory{FileEpoch: e.FileEpoch, Carried: Carried{Active: e.Carried.Active, First: e.Carried.First}}
	}
	return nil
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
