package web

import (
	"fmt"
	"slices"
	"time"

	"example.com/ame/api"
)

// The charts are SVG whose positions are percentages, so they need no script
// and no inline style.

type mark struct {
	X, Y, Width, Height string
	Status              api.RunStatus
	Label               string
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

type lane struct {
	System, Alias string
	Marks         []mark
}

type timeline struct {
	Lanes      []lane
	Start, End time.Time
}

// newTimeline lays out each attempt of the exports that ran last.
func newTimeline(runs []api.Run) (t timeline) {
	const maxLanes, thinnest = 15, 0.006
	runs = slices.DeleteFunc(slices.Clone(runs), func(run api.Run) bool { return len(run.Attempts) == 0 || run.Kind != api.KindExport })
	for _, run := range runs {
		if began := run.Attempts[0].StartedAt; t.Start.IsZero() || began.Before(t.Start) {
			t.Start = began
		}
		if end := run.Attempts[len(run.Attempts)-1].StartedAt.Add(duration(run)); end.After(t.End) {
			t.End = end
		}
	}
	span := float64(max(t.End.Sub(t.Start), time.Second)) / (1 - thinnest)
	for _, run := range runs {
		i := slices.IndexFunc(t.Lanes, func(l lane) bool { return l.System == run.System && l.Alias == run.Alias })
		if i < 0 && len(t.Lanes) == maxLanes {
			continue
		}
		if i < 0 {
			i, t.Lanes = len(t.Lanes), append(t.Lanes, lane{System: run.System, Alias: run.Alias})
		}
		for n, attempt := range run.Attempts {
			took := duration(api.Run{Attempts: run.Attempts[:n+1]})
			t.Lanes[i].Marks = append(t.Lanes[i].Marks, mark{
				X: percent(float64(attempt.StartedAt.Sub(t.Start)) / span), Width: percent(max(float64(took)/span, thinnest)), Status: attempt.Status,
				Label: fmt.Sprintf("%s: %s after %s", when(attempt.StartedAt), attempt.Status, took.Round(time.Millisecond)),
			})
		}
	}
	return t
}

type chart struct {
	Title, Highest string
	First, Last    time.Time
	Bars           []mark
}

// newCharts plots the duration and the rows of an export's finished runs, oldest first.
func newCharts(runs []api.Run) []chart {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run api.Run) bool { return len(run.Attempts) == 0 || run.FinishedAt.IsZero() })
	if len(runs) == 0 {
		return nil
	}
	slices.Reverse(runs)
	return []chart{
		newChart("Duration", runs, func(run api.Run) (float64, string) {
			return duration(run).Seconds(), duration(run).Round(time.Millisecond).String()
		}),
		newChart("Rows", runs, func(run api.Run) (float64, string) {
			if run.Rows == nil {
				return 0, "not reported"
			}
			return float64(*run.Rows), fmt.Sprint(*run.Rows)
		}),
	}
}

func newChart(title string, runs []api.Run, measure func(api.Run) (value float64, text string)) chart {
	const fewestSlots, lowest = 12, 0.01
	c, highest := chart{Title: title, First: runs[0].ScheduledTime, Last: runs[len(runs)-1].ScheduledTime}, -1.0
	for _, run := range runs {
		if value, text := measure(run); value > highest {
			highest, c.Highest = value, text
		}
	}
	width := 1 / float64(max(len(runs), fewestSlots))
	for i, run := range runs {
		value, text := measure(run)
		height := max(value/max(highest, 1e-9), lowest)
		c.Bars = append(c.Bars, mark{percent(float64(i) * width), percent(1 - height), percent(0.8 * width), percent(height), run.Status, when(run.ScheduledTime) + ": " + text})
	}
	return c
}
