package web

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/ame/api"
)

func secondsPastNoon(seconds int) time.Time {
	return time.Date(2026, time.August, 12, 12, 0, seconds, 0, time.UTC)
}

func attemptBetween(start, end int, status api.RunStatus) api.Attempt {
	return api.Attempt{Status: status, StartedAt: secondsPastNoon(start), FinishedAt: secondsPastNoon(end)}
}

func endedRun(alias string, attempts ...api.Attempt) api.Run {
	last := attempts[len(attempts)-1]
	return api.Run{
		Kind:          api.KindExport,
		System:        "Shop",
		Alias:         alias,
		Status:        last.Status,
		ScheduledTime: attempts[0].StartedAt,
		FinishedAt:    last.FinishedAt,
		Attempts:      attempts,
	}
}

func TestBarsAreScaledToTheHighestWithTheOldestFirst(t *testing.T) {
	older := endedRun("Orders", attemptBetween(0, 10, api.Failed))
	newer := endedRun("Orders", attemptBetween(60, 100, api.Succeeded))
	newer.Rows = new(int64(500))

	got := newCharts([]api.Run{newer, older})

	// Two bars take two of twelve slots, and a bar of nothing is still 1% high.
	want := []chart{
		{
			Title: "Duration", Highest: "40s", First: secondsPastNoon(0), Last: secondsPastNoon(60),
			Bars: []mark{
				{X: "0.00%", Y: "75.00%", Width: "6.67%", Height: "25.00%", Status: api.Failed, Label: "2026-08-12 12:00:00 UTC: 10s"},
				{X: "8.33%", Y: "0.00%", Width: "6.67%", Height: "100.00%", Status: api.Succeeded, Label: "2026-08-12 12:01:00 UTC: 40s"},
			},
		},
		{
			Title: "Rows", Highest: "500", First: secondsPastNoon(0), Last: secondsPastNoon(60),
			Bars: []mark{
				{X: "0.00%", Y: "99.00%", Width: "6.67%", Height: "1.00%", Status: api.Failed, Label: "2026-08-12 12:00:00 UTC: not reported"},
				{X: "8.33%", Y: "0.00%", Width: "6.67%", Height: "100.00%", Status: api.Succeeded, Label: "2026-08-12 12:01:00 UTC: 500"},
			},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("charts (-want +got):\n%s", diff)
	}
}

func TestManyBarsOfZeroStillFitTheChart(t *testing.T) {
	var runs []api.Run
	for range 20 {
		runs = append(runs, endedRun("Orders", attemptBetween(0, 0, api.Succeeded)))
	}

	last := newCharts(runs)[0].Bars[19]

	want := mark{X: "95.00%", Y: "99.00%", Width: "4.00%", Height: "1.00%"}
	if diff := cmp.Diff(want, last, cmpopts.IgnoreFields(mark{}, "Status", "Label")); diff != "" {
		t.Errorf("the last bar (-want +got):\n%s", diff)
	}
}

func TestThereIsNoChartUntilARunHasStartedAndEnded(t *testing.T) {
	running := api.Run{Attempts: []api.Attempt{{StartedAt: secondsPastNoon(0)}}}
	cancelledInTheQueue := api.Run{FinishedAt: secondsPastNoon(0)}

	if charts := newCharts([]api.Run{running, cancelledInTheQueue}); len(charts) > 0 {
		t.Errorf("the charts are %+v", charts)
	}
}

func TestTheTimelineHasALaneForEachExportAndAMarkForEachAttempt(t *testing.T) {
	probe := endedRun("", attemptBetween(0, 500, api.Succeeded))
	probe.Kind = api.KindProbe

	got := newTimeline([]api.Run{
		endedRun("Lines", attemptBetween(100, 100, api.Succeeded)),
		endedRun("Orders", attemptBetween(0, 10, api.Failed), attemptBetween(50, 100, api.Succeeded)),
		{Kind: api.KindExport, System: "Shop", Alias: "Queued"},
		probe,
	})

	// The last 0.6% is kept free, so that a mark of no length shows at the very end.
	want := timeline{
		Start: secondsPastNoon(0),
		End:   secondsPastNoon(100),
		Lanes: []lane{
			{System: "Shop", Alias: "Lines", Marks: []mark{
				{X: "99.40%", Width: "0.60%", Status: api.Succeeded, Label: "2026-08-12 12:01:40 UTC: succeeded after 0s"},
			}},
			{System: "Shop", Alias: "Orders", Marks: []mark{
				{X: "0.00%", Width: "9.94%", Status: api.Failed, Label: "2026-08-12 12:00:00 UTC: failed after 10s"},
				{X: "49.70%", Width: "49.70%", Status: api.Succeeded, Label: "2026-08-12 12:00:50 UTC: succeeded after 50s"},
			}},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("timeline (-want +got):\n%s", diff)
	}
}

func TestAFullTimelineTakesNoMoreLanesButFillsThoseItHas(t *testing.T) {
	attempt := attemptBetween(0, 1, api.Succeeded)
	var runs []api.Run
	for i := range 16 {
		runs = append(runs, endedRun("Table"+strconv.Itoa(i), attempt))
	}
	runs = append(runs, endedRun("Table0", attempt))

	lanes := newTimeline(runs).Lanes

	if len(lanes) != 15 {
		t.Fatalf("there are %d lanes, want 15", len(lanes))
	}
	if marks := len(lanes[0].Marks); marks != 2 {
		t.Errorf("the first lane has %d marks, want 2", marks)
	}
}
