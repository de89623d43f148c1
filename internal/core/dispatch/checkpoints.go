package dispatch

import (
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

// Series is the files that checkpoints have listed for one delivery. An export has at most two.
type Series struct {
	// OfFull is set for that of a full run.
	OfFull bool
}

// Listed is what a checkpoint adds to its Series.
type Listed struct {
	Series
	// Begins is set for its first checkpoint. What an earlier series has left is then to be dropped.
	Begins  bool
	Outputs []api.Output
	// Began is when its attempt did.
	Began time.Time
}

// Checkpointed is a file of a Series, with the time at which its attempt began.
type Checkpointed struct {
	api.Output
	Began time.Time
}

// Checkpoint takes what a run has landed so far as delivered. It gives the files to keep
// until a run succeeds. A repeat changes nothing.
func (q *Queue) Checkpoint(run Run, actor string, checkpoint api.Checkpoint) (Listed, error) {
	if run.Instruction == nil || !run.Instruction.Checkpoints {
		return Listed{}, model.ErrorAt(model.Invalid, "/checkpoint", api.CodeNoCheckpoints,
			`This run takes no checkpoint. One that does has "checkpoints":true in its instruction: it reads by a filterColumn, its claim named checkpoints in supports, and its export's columns, masks and format have not changed since.`)
	}
	series, exists := q.SeriesOf(run)
	listed := Listed{Series: series, Begins: !exists, Outputs: checkpoint.Outputs, Began: run.LastAttempt().StartedAt}
	if listed.Outputs == nil {
		listed.Outputs = []api.Output{{Name: run.Instruction.OutputFileName}}
	}
	gotFurther, err := q.moveToCheckpoint(&run, actor, checkpoint.LastFilterValue)
	if err != nil {
		return listed, model.Below("/checkpoint", err)
	}
	if gotFurther {
		run.Forgiven = max(run.Forgiven, run.LastAttempt().Attempt-1) // a run that gets on does not use up its attempts
	}
	q.put(run)
	return listed, nil
}

func (q *Queue) moveToCheckpoint(run *Run, actor, value string) (gotFurther bool, err error) {
	delivery := export.Delivery{Value: value, Began: run.LastAttempt().StartedAt, Now: q.Now}
	if run.Trigger == api.ByFullLoad {
		gotFurther, err = q.Export.CheckpointFull(run.ID, delivery)
		run.LastFilterValue = q.Export.Full.Reached
		return gotFurther, err
	}
	move, err := q.Export.Checkpoint(actor, delivery, run.FirstRun)
	if move != nil {
		q.recordMove(move)
		run.LastFilterValue = q.Export.Watermark
	}
	return move != nil, err
}

// SeriesOf gives the series that a run's success would deliver, and whether there is one.
// If so, its files must be in Checkpointed before that run is completed.
func (q *Queue) SeriesOf(run Run) (series Series, exists bool) {
	switch {
	case !q.Export.Exists() || !run.movesState():
		return series, false
	case run.Trigger == api.ByFullLoad:
		return Series{OfFull: true}, q.Export.Full.Run == run.ID
	default:
		return series, q.Export.Carried.Active
	}
}

// takeInCheckpoints makes a run that has succeeded stand for all that it goes on from. It comes before the state moves.
func (q *Queue) takeInCheckpoints(run *Run) {
	series, exists := q.SeriesOf(*run)
	if !exists {
		return
	}
	if series.OfFull {
		run.FromFilterValue = ""
		run.FirstRun = true
		return
	}
	run.FromFilterValue = q.Export.Carried.From
	run.FirstRun = q.Export.Carried.First
}

// joinOutputs gives those of checkpoints, and then the own of an attempt that began at some time.
// A file that is in both comes once, as it was last listed.
func joinOutputs(checkpointed []Checkpointed, own []api.Output, began time.Time) []api.Output {
	files := slices.Clone(checkpointed)
	places := make(map[string]int, len(files))
	for i, file := range files {
		places[file.Name] = i
	}
	for _, output := range own {
		if i, listed := places[output.Name]; listed {
			files[i].Output = output
		} else {
			files = append(files, Checkpointed{output, began})
		}
	}
	return withAttempts(files)
}

// withAttempts numbers the attempts that some files are of, if there are several.
func withAttempts(files []Checkpointed) []api.Output {
	areSeveral := slices.ContainsFunc(files, func(file Checkpointed) bool { return !file.Began.Equal(files[0].Began) })
	outputs := make([]api.Output, len(files))
	var attempt int64
	for i, file := range files {
		if areSeveral && (i == 0 || !file.Began.Equal(files[i-1].Began)) {
			attempt++
		}
		outputs[i] = file.Output
		outputs[i].Attempt = attempt
	}
	return outputs
}

// endCheckpoints has the live run make no more, since the next attempt's files would not be like its own.
func (q *Queue) endCheckpoints() {
	if run, found := q.live(); found && run.Instruction != nil && run.Instruction.Checkpoints {
		run.Instruction = new(*run.Instruction)
		run.Instruction.Checkpoints = false
		q.put(run)
	}
}

// reachedBy gives the highest value that checkpoints have left for a run, or "".
func (q *Queue) reachedBy(run Run) string {
	series, exists := q.SeriesOf(run)
	switch {
	case !exists:
		return ""
	case series.OfFull:
		return q.Export.Full.Reached
	default:
		return q.Export.Watermark
	}
}

func (q *Queue) watermarkBeforeCheckpoints() string {
	if q.Export.Carried.Active {
		return q.Export.Carried.From
	}
	return q.Export.Watermark
}
