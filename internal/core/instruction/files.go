package instruction

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// The keys of filterCondition that make a file export's window.
const (
	windowStart = "start_timestamp"
	windowEnd   = "end_timestamp"
)

const conditionPointer = "/filterCondition/"

// addDefaultWindow has an export with no start read the files that came since its last run.
func (e *Export) addDefaultWindow() {
	if e.FilterCondition[windowStart] != "" || e.selectsByNameTime() {
		return
	}
	conditions := map[string]string{}
	maps.Copy(conditions, e.FilterCondition)
	conditions[windowEnd] = cmp.Or(conditions[windowEnd], "[__SCHEDULEDTIME_AS_TIMESTAMP__]")
	conditions[windowStart] = "[__LASTEXECUTION_AS_TIMESTAMP__]"
	e.FilterCondition = conditions
	e.DefaultWindow = true
}

func (e *Export) selectsByNameTime() bool {
	return e.FilterCondition["use_filename_timestamps"] == "true"
}

// ReadsFilesSinceLastRun reports whether this is a file export whose window starts at LASTEXECUTION.
func (e *Export) ReadsFilesSinceLastRun() bool {
	return e.Operator.Type == api.TypeFile && slices.ContainsFunc(e.templateAt(conditionPointer+windowStart).Tokens,
		func(token timetoken.Token) bool { return token.Moment == timetoken.LastExecution })
}

func (r *resolver) addFiles(out *api.Instruction) {
	out.FilePath = r.render(r.templateAt("/filePath"))
	out.FileName = r.render(r.templateAt("/fileName"))
	out.FilePattern = r.render(r.templateAt("/filePattern"))
	out.FullPath = JoinPath(r.Source.Connection.File.BasePath, out.FilePath)
	out.Parameters = r.parameters()
	out.Window = &api.Window{Start: r.windowEdge(windowStart), End: r.windowEdge(windowEnd)}
	if r.run.ListsFiles && r.ReadsFilesSinceLastRun() {
		out.Window.Start = time.Time{}
		delete(out.Parameters, windowStart)
	}
}

// WindowStart gives the time after which a run reads files, for an agent that does not ask AME which are new.
func (e *Export) WindowStart(run Run) time.Time { return e.resolver(run).windowEdge(windowStart) }

// JoinPath keeps the two slashes that start the name of a network share.
func JoinPath(base, below string) string {
	joined := path.Join(base, below)
	if strings.HasPrefix(base, "//") && !strings.HasPrefix(base, "///") {
		return "/" + joined
	}
	return joined
}

// windowEdge gives one end of a file window as an instant.
func (r *resolver) windowEdge(key string) time.Time {
	t := r.templateAt(conditionPointer + key)
	switch {
	case t.Text == "":
		return r.run.Execution.UTC()
	case r.isInstant(t):
		return r.timeOf(t, t.Tokens[0]).UTC()
	default:
		at, _ := schedule.ParseTime(r.render(t), r.Zone) // checked when it was saved
		return at.UTC()
	}
}

// isInstant reports whether an end of a file window is one token that has a time of day. The
// window then has that token's instant, since its text could mean either pass of a repeated hour.
func (e *Export) isInstant(t Template) bool {
	if len(t.Tokens) != 1 || t.Tokens[0].End-t.Tokens[0].Start != len(t.Text) {
		return false
	}
	format := t.Tokens[0].FormatOr(e.Format())
	return format.Named() && format != timetoken.Date
}

// DeletesFiles reports whether the agent removes each file that it has delivered.
func (e *Export) DeletesFiles() bool { return e.FilterCondition["delete"] == "true" }

// HasDatedDirectories reports whether filePath changes with the time.
func (e *Export) HasDatedDirectories() bool { return len(e.templateAt("/filePath").Tokens) > 0 }
