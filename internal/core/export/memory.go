package export

import (
	"cmp"
	"strconv"
	"time"

	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/watermark"
)

// Memory is the part of a state that few exports have. It is stored as JSON, so
// the names of its fields are a stored format.
type Memory struct {
	// Settled is a value below which no row is still expected, where the source cannot be asked.
	// Settling will be the next, once a run begins long enough after SettlingSince.
	Settled       string    `json:"settled,omitzero"`
	Settling      string    `json:"settling,omitzero"`
	SettlingSince time.Time `json:"settlingSince,omitzero"`

	// Future is the highest value that the last run saw, if that could not be the watermark.
	Future string `json:"future,omitzero"`

	// Carried and Full are what checkpoints have left.
	Carried Carried  `json:"carried,omitzero"`
	Full    FullLoad `json:"full,omitzero"`

	// FilesRecorded is set while the record of delivered files has all that the export has delivered.
	FilesRecorded bool `json:"filesRecorded,omitzero"`
	// FileEpoch changes whenever that record must start afresh.
	FileEpoch int64 `json:"fileEpoch,omitzero"`

	// DeletedFrom is set while the export is deleted. It stands for the source that its state is of.
	DeletedFrom string `json:"deletedFrom,omitzero"`
}

// firstStepBack is how far below its watermark the run after a first one starts, where the source
// cannot be waited for. No earlier watermark tells how many values are drawn in five minutes.
const firstStepBack = "10000"

// forget gives what is left of a memory when a person moves the state.
func (m Memory) forget() Memory { return Memory{FileEpoch: m.FileEpoch + 1} }

func (m *Memory) unsettle() {
	m.Settled = ""
	m.Settling = ""
	m.SettlingSince = time.Time{}
}

// FileScope sets the files that count as delivered apart from those before the state was last moved by a person.
func (e *Export) FileScope() string { return strconv.FormatInt(e.FileEpoch, 10) }

// NextRun gives what a run that goes on from the state is resolved against, but for its own times.
func (e *Export) NextRun() instruction.Run {
	run := instruction.Run{LastExecution: e.LastExecution, Began: e.Began, Settled: e.Settled}
	if e.Plan.KeepsWatermark() {
		run.Watermark = e.Watermark
	}
	return run
}

// noteRun remembers what the next run needs to know of one that has just moved the state from a watermark.
func (e *Export) noteRun(from string, began, now time.Time) {
	if e.Plan.DependsOnClock() {
		e.Began = began
	}
	if !e.Plan.NeedsSettling() || e.Watermark == "" {
		e.unsettle()
		return
	}
	if e.Settling != "" && !began.Before(e.SettlingSince.Add(watermark.DefaultOverlap)) {
		e.Settled = e.Settling
		e.Settling = ""
		e.SettlingSince = time.Time{}
	}
	e.Settled = cmp.Or(e.Settled, from)
	if e.Settled == "" && e.Plan.WatermarkType() == watermark.Number {
		e.Settled = watermark.Before(e.Watermark, firstStepBack)
	}
	if e.Settling == "" && e.Settled != e.Watermark {
		e.Settling = e.Watermark
		e.SettlingSince = now
	}
}

// startsAt gives the value that the next run starts at, if that is below the watermark.
func (e *Export) startsAt() string {
	from := e.Watermark
	switch {
	case from == "" || !e.Plan.KeepsWatermark():
	case e.Plan.WatermarkType() == watermark.Timestamp:
		from = e.Plan.ResumesAt(e.NextRun())
	case e.Plan.NeedsSettling():
		from = cmp.Or(e.Settled, from)
	}
	if from == e.Watermark {
		return ""
	}
	return from
}
