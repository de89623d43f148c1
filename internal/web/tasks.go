package web

import (
	"cmp"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/schedule"
)

type tasksView struct {
	// Export has an alias on the page of one export.
	Export service.ExportRef
	// From and To are the first and the last day shown, in UTC.
	From, To string
	Status   api.Status
	Healths  []api.Health
	// Missing are exports whose work has not started, and Missed counts slots on this page.
	Missing, Missed int64
	Runs            api.Page[api.Run]
	Timeline        timeline
	Charts          []chart
}

// Total gives the number of exports in a state.
func (t tasksView) Total(state api.Health) int64 { return t.Status.Totals[state] }

func (s *site) tasksPage(v *visit) (err error) {
	const day, shownRuns = 24 * time.Hour, 100
	t := tasksView{Export: v.export(), Healths: api.Healths}
	days := 1
	if t.Export.Alias != "" {
		days = 29
	}
	now := s.use.Now()
	t.From, t.To = cmp.Or(v.Value("first"), now.AddDate(0, 0, -days).Format(time.DateOnly)), cmp.Or(v.Value("last"), now.Format(time.DateOnly))
	period := service.Period{From: t.From, To: t.To}
	if last, ok := schedule.ParseTime(t.To, time.UTC); ok {
		period.To = last.Add(day).Format(time.RFC3339)
	}
	system := cmp.Or(t.Export.System, v.Value("system"))
	t.Status, err = s.use.Status(v.ctx, v.Caller, service.StatusQuery{
		Period: period, System: system, Alias: t.Export.Alias, State: api.Health(v.Value("state")), Paging: service.Paging{Limit: pageSize, Cursor: v.Value("cursor")},
	})
	if err == nil {
		t.Runs, err = s.use.Runs(v.ctx, v.Caller, service.RunQuery{
			Period: period, System: system, Alias: t.Export.Alias, Status: api.RunStatus(v.Value("status")), Paging: service.Paging{Limit: shownRuns, Cursor: v.Value("older")},
		})
	}
	if err != nil {
		v.refused(err)
	}
	t.Missing = t.Status.Totals[api.HealthMissed]
	for _, export := range t.Status.Exports {
		t.Missed += export.Missed
	}
	if t.Timeline = newTimeline(t.Runs.Items); t.Export.Alias != "" {
		t.Charts = newCharts(t.Runs.Items)
	}
	return v.render("tasks", cmp.Or(t.Export.Alias, "Tasks"), t)
}

func (s *site) stepIn(v *visit) (err error) {
	ref, done := service.ExportRef{System: v.Value("of-system"), Alias: v.Value("of-alias")}, "queued"
	switch v.Value("action") {
	case "run":
		_, err = s.use.Trigger(v.ctx, v.Caller, ref, api.RunRequest{}, service.WriteOptions{})
	case "full":
		_, err = s.use.Trigger(v.ctx, v.Caller, ref, api.RunRequest{Full: true}, service.WriteOptions{})
	case "backfill":
		// Left empty, the two would ask for a run now.
		_, err = s.use.Trigger(v.ctx, v.Caller, ref, api.RunRequest{From: cmp.Or(strings.TrimSpace(v.Value("from")), "?"), To: cmp.Or(strings.TrimSpace(v.Value("to")), "?")}, service.WriteOptions{})
	case "retry":
		_, err = s.use.Retry(v.ctx, v.Caller, v.Value("id"))
	case "cancel":
		_, err = s.use.Cancel(v.ctx, v.Caller, v.Value("id"))
		done = "cancelled"
	case "pause":
		_, err = s.use.Pause(v.ctx, v.Caller, ref, service.PauseOptions{})
		done = "paused"
	case "resume":
		var pause api.Pause
		if pause, err = s.use.Resume(v.ctx, v.Caller, ref, service.PauseOptions{}); pause.Paused {
			v.Warnings = pause.Warnings
			return s.tasksPage(v)
		}
		done = "resumed"
	default:
		done = ""
	}
	return v.act(err, done, s.tasksPage)
}
