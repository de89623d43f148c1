package instruction

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// Run is what an instruction is resolved against.
type Run struct {
	Scheduled, Execution time.Time
	// LastExecution and Watermark are zero for a run that reads everything.
	LastExecution time.Time
	Watermark     string
}

func (e *Export) times(run Run) timetoken.Times {
	return timetoken.Times{
		Zone: e.Zone, Execution: run.Execution, Scheduled: run.Scheduled,
		ScheduledClock: e.Schedule.ClockOf(run.Scheduled), LastExecution: run.LastExecution,
	}
}

// Instruction resolves everything that an agent needs for one run.
func (e *Export) Instruction(run Run) api.Instruction {
	times := e.times(run)
	out := api.Instruction{Suffix: e.suffix(run), OutputFormat: e.WrittenFormat()}
	out.OutputFileName = e.FileNameWith(out.Suffix)
	switch e.Operator.Type {
	case api.TypeDB:
		if e.addSync(&out, run.Watermark); e.Overlaps() {
			run.Watermark = e.WatermarkType().Before(run.Watermark, e.FilterOverlap)
		} else if e.Mode().FollowsChanges() {
			run.Watermark = ""
		}
		out.SetupSQL, out.SQL = e.setupSQL(), e.sql(times, run.Watermark)
	case api.TypeAPI:
		web := e.Source.Connection.API
		out.URL, out.Method = e.url(web.URL, times), strings.ToUpper(cmp.Or(web.Headers["method"], "get"))
		out.Parameters = e.parameters(times)
	case api.TypeFile:
		out.FilePath, out.FileName = e.resolve("/filePath", times, verbatim), e.resolve("/fileName", times, verbatim)
		out.FullPath = path.Join(e.Source.Connection.File.BasePath, out.FilePath)
		out.Parameters = e.parameters(times)
		out.Window = &api.Window{Start: e.windowEnd("start_timestamp", times), End: e.windowEnd("end_timestamp", times)}
	case api.TypeCustom:
		if !e.Operator.Queue {
			out.Parameters = e.parameters(times)
			break
		}
		out.MaxBatchBytes, out.MaxBatchSeconds = e.batchBound("max_batch_bytes"), e.batchBound("max_batch_seconds")
		out.MaxBatchesPerRun = new(e.batchBound("max_batches_per_run"))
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

func verbatim(text string) string { return text }

func (e *Export) render(t Template, times timetoken.Times, escape func(string) string) string {
	return timetoken.Replace(t.Text, t.Tokens, func(token timetoken.Token) string {
		return escape(token.FormatOr(e.Format()).Render(times.At(token)))
	})
}

func (e *Export) resolve(pointer string, times timetoken.Times, escape func(string) string) string {
	return e.render(e.templateAt(pointer), times, escape)
}

func (e *Export) url(base string, times timetoken.Times) string {
	route := e.resolve("/apiPath", times, func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") })
	if strings.HasPrefix(route, "?") {
		return base + route
	}
	return strings.TrimRight(base, "/") + "/" + strings.TrimPrefix(route, "/")
}

func (e *Export) parameters(times timetoken.Times) map[string]string {
	parameters := make(map[string]string, len(e.FilterCondition))
	keys := slices.Sorted(maps.Keys(e.FilterCondition))
	// New added the conditions last, in this order.
	for i, t := range e.Templates[len(e.Templates)-len(keys):] {
		parameters[keys[i]] = e.render(t, times, verbatim)
	}
	return parameters
}

// windowEnd gives one end of a file window as an instant. A lone token gives
// its own, since its text could mean either pass of a repeated hour.
func (e *Export) windowEnd(key string, times timetoken.Times) time.Time {
	t := e.templateAt(document.Member("/filterCondition", key))
	if t.Text == "" {
		return times.Execution.UTC()
	}
	if len(t.Tokens) == 1 && t.Tokens[0].End-t.Tokens[0].Start == len(t.Text) {
		if format := t.Tokens[0].FormatOr(e.Format()); format.Named() && format != timetoken.Date {
			return times.At(t.Tokens[0]).UTC()
		}
	}
	at, _ := schedule.ParseTime(e.render(t, times, verbatim), e.Zone) // checked when it was saved
	return at.UTC()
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
	}
	for ; !slot.IsZero() && len(preview.Slots) < count && slot.Year() <= 9000; slot = e.Schedule.After(slot) {
		state.Scheduled, state.Execution = slot, slot
		preview.Slots = append(preview.Slots, api.Slot{ScheduledTime: slot.UTC(), Instruction: e.Instruction(state)})
		state.LastExecution = slot
	}
	for _, t := range e.Templates {
		for _, token := range t.Tokens {
			preview.TimeValues = append(preview.TimeValues, api.TimeValue{Pointer: t.Pointer, Token: t.Text[token.Start:token.End], Reading: token.Reading(e.Format())})
		}
	}
	return preview
}
