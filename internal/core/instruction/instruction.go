package instruction

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// Run is what an instruction is resolved against.
type Run struct {
	Scheduled, Execution time.Time
	// LastExecution and Watermark are zero for a run that reads everything.
	LastExecution time.Time
	Watermark     string

	// Began is when the run before began, or zero if this one does not go on from it.
	Began time.Time
	// Settled, if set, is a value below Watermark that late rows may still have come above.
	Settled string
	// Frontier, if set, is where the periods that were read so far end.
	Frontier time.Time
	// ListsFiles is set if the agent asks AME which files are new.
	ListsFiles bool
	// Checkpoints is set if the agent makes them.
	Checkpoints bool

	// UpTo is set for a run that reads the rows from Watermark to this value again.
	UpTo string
	// Fill is the period of a run that reads between two others.
	Fill api.Range
	// Past is set for a backfill, which reads what a run at its slot would have.
	Past bool
	// AsWritten is set for an agent that resolves the time values itself.
	AsWritten bool
}

func (e *Export) times(run Run) timetoken.Times {
	return timetoken.Times{
		Zone: e.Zone, Execution: run.Execution, Scheduled: run.Scheduled,
		ScheduledClock: e.Schedule.ClockOf(run.Scheduled), LastExecution: run.LastExecution,
	}
}

// resolver writes the instruction of one run.
type resolver struct {
	*Export
	run     Run
	moments timetoken.Times
}

func (e *Export) resolver(run Run) *resolver {
	return &resolver{Export: e, run: run, moments: e.times(run)}
}

// Instruction resolves everything that an agent needs for one run.
func (e *Export) Instruction(run Run) api.Instruction {
	run.Checkpoints = run.Checkpoints && e.TakesCheckpoints()
	r := e.resolver(run)
	out := api.Instruction{Suffix: e.suffix(run), OutputFormat: e.WrittenFormat()}
	out.OutputFileName = e.FileNameWith(out.Suffix)
	out.Checkpoints = run.Checkpoints
	if e.Operator.Type != api.TypeDB {
		out.Masks = e.RecordMasks()
	}
	switch {
	case e.Operator.Type == api.TypeDB:
		e.addSync(&out, run.Watermark)
		r.addQuery(&out)
	case e.Operator.Type == api.TypeAPI:
		r.addRequest(&out)
	case e.Operator.Type == api.TypeFile:
		r.addFiles(&out)
	case e.Operator.Queue:
		out.MaxBatchBytes = e.batchBound("max_batch_bytes")
		out.MaxBatchSeconds = e.batchBound("max_batch_seconds")
		out.MaxBatchesPerRun = new(e.batchBound("max_batches_per_run"))
	default:
		out.Parameters = r.parameters()
	}
	return out
}

// WrittenFormat is the format of the file that the operator really writes.
func (e *Export) WrittenFormat() string {
	if slices.Contains(e.Operator.Formats, e.OutputFormat) {
		return e.OutputFormat
	}
	return e.Operator.Formats[0]
}

// FileNameWith gives the name of the output file that has a suffix.
func (e *Export) FileNameWith(suffix string) string {
	return e.Alias + "_" + suffix + "." + e.WrittenFormat()
}

func (e *Export) templateAt(pointer string) Template {
	if i := slices.IndexFunc(e.Templates, func(t Template) bool { return t.Pointer == pointer }); i >= 0 {
		return e.Templates[i]
	}
	return Template{}
}

// render resolves the time values of a template.
func (r *resolver) render(t Template) string {
	return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string { return r.spell(t, token) })
}

// conditions gives the keys of filterCondition, each with its template.
func (e *Export) conditions() (keys []string, templates []Template) {
	keys = slices.Sorted(maps.Keys(e.FilterCondition))
	return keys, e.Templates[len(e.Templates)-len(keys):] // New added them last, in this order
}

func (r *resolver) parameters() map[string]string {
	keys, templates := r.conditions()
	parameters := make(map[string]string, len(keys))
	for i, t := range templates {
		if text, ready := r.renderValue(t); ready {
			parameters[keys[i]] = text
		}
	}
	return parameters
}

func (e *Export) batchBound(key string) int64 {
	text := cmp.Or(e.FilterCondition[key], e.Source.Connection.Custom.Properties[key], operator.FieldAt(operator.BatchBounds, key).Default)
	bound, _ := strconv.ParseInt(text, 10, 64) // checked when it was saved
	return bound
}

// Preview gives the first count slots at or after from. The first follows on
// from state, and each later one from the slot before it.
func (e *Export) Preview(from time.Time, count int, state Run) api.Preview {
	preview := api.Preview{Timezone: e.Zone.String()}
	slot := e.Schedule.AtOrAfter(from)
	if !slot.IsZero() && !state.LastExecution.Before(slot) {
		state.LastExecution = e.Schedule.Before(slot)
		state.Began = schedule.Earlier(state.Began, state.LastExecution)
	}
	for ; !slot.IsZero() && len(preview.Slots) < count && slot.Year() <= 9000; slot = e.Schedule.After(slot) {
		state.Scheduled = slot
		state.Execution = slot
		preview.Slots = append(preview.Slots, api.Slot{ScheduledTime: slot.UTC(), Instruction: e.Instruction(state)})
		state.Frontier = e.Period(state).To
		state.LastExecution = slot
		if !e.KeepsWatermark() {
			state.Began = slot // as if each run began on time
		}
	}
	for _, t := range e.Templates {
		for _, token := range t.Tokens {
			if !e.DefaultWindow || !strings.HasSuffix(t.Pointer, "_timestamp") {
				preview.TimeValues = append(preview.TimeValues, api.TimeValue{Pointer: t.Pointer, Token: t.Text[token.Start:token.End], Reading: token.Reading(e.Format())})
			}
		}
	}
	return preview
}
