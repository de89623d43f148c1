package dispatch

import (
	"cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
)

// recordLanded gives a run all that it delivers: the files of checkpoints, and its own.
// It refuses a list that a loader would lose rows by.
func (q *Queue) recordLanded(run *Run, landed api.Landed) error {
	run.Landed = landed
	if _, hasCheckpoints := q.SeriesOf(*run); hasCheckpoints {
		// An agent with its own clock may have left its files unnamed, and then all stay so.
		if own := run.outputs(); own != nil {
			run.Landed = api.Landed{Outputs: joinOutputs(q.Checkpointed, own, run.LastAttempt().StartedAt)}
		}
	}
	run.Landed = withTotals(run.Landed)
	return checkRows(landed, run.Outputs)
}

// checkRows refuses a count that is neither that of a report's own outputs, nor that of all which it delivers.
func checkRows(landed api.Landed, delivered []api.Output) error {
	ownRows := total(landed.Outputs, rowsOf)
	if landed.Outputs == nil || landed.Rows == nil || ownRows == nil || *landed.Rows == *ownRows {
		return nil
	}
	if allRows := total(delivered, rowsOf); delivered != nil && allRows != nil && *landed.Rows == *allRows {
		return nil
	}
	return model.ErrorAt(model.Invalid, "/outputs", api.CodeConflict, "The outputs have %d rows, and rows is %d. List every file that has landed.", *ownRows, *landed.Rows)
}

func rowsOf(output api.Output) *int64 { return output.Rows }

// withTotals fills in the counts that an agent has left out, and that its outputs give.
func withTotals(landed api.Landed) api.Landed {
	if landed.Outputs == nil {
		return landed
	}
	landed.Rows = cmp.Or(landed.Rows, total(landed.Outputs, rowsOf))
	landed.Bytes = cmp.Or(landed.Bytes, total(landed.Outputs, func(output api.Output) *int64 { return output.Bytes }))
	landed.Files = cmp.Or(landed.Files, new(int64(len(landed.Outputs))))
	return landed
}

// total gives nil unless each output has the count, and their sum is a count too.
func total(outputs []api.Output, countOf func(api.Output) *int64) *int64 {
	var sum int64
	for _, output := range outputs {
		count := countOf(output)
		if count == nil || sum+*count < 0 {
			return nil
		}
		sum += *count
	}
	return &sum
}

// outputs gives the files that a run has landed. It is nil if they are not known, which a loader must not take for none.
func (r Run) outputs() []api.Output {
	switch {
	case r.Outputs != nil:
		return r.Outputs
	case r.Files != nil && *r.Files == 0 && (r.Rows == nil || *r.Rows == 0):
		return []api.Output{}
	case r.Instruction == nil:
		return nil // an agent with its own clock has named them
	default:
		return []api.Output{{Name: r.Instruction.OutputFileName, Rows: r.Rows, Bytes: r.Bytes}}
	}
}

// count gives the run's rows or, where its agent has counted only those, its files.
func (r Run) count() (count int64, known bool) {
	if counted := cmp.Or(r.Rows, r.Files); counted != nil {
		return *counted, true
	}
	return 0, false
}

func (r Run) forLoading() loading.Run {
	return loading.Run{Trigger: r.Trigger, First: r.FirstRun, Period: r.Range, OnlyNewFiles: r.ListsFiles}
}
