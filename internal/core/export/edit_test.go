package export_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

type fields = coretest.Fields

var (
	noon    = coretest.Noon
	morning = noon.Add(-3 * time.Hour)
)

// saved gives an export that was created in the morning, and has reached a watermark unless that is "".
func saved(t *testing.T, changes fields, watermark string) *export.Export {
	t.Helper()
	e := new(export.Export)
	if _, err := e.Apply(coretest.Edit(t, changes, morning), new(model.Report)); err != nil {
		t.Fatal(err)
	}
	if watermark != "" {
		e.Watermark = watermark
		e.LastExecution = morning
	}
	return e
}

func TestWhatASaveDoesToTheState(t *testing.T) {
	type outcome struct {
		Code       string
		Watermark  string
		Version    int64
		Guarded    bool
		Interrupts bool
		NewSlots   bool
		Warnings   []string
	}
	otherTable := fields{"fromClause": "public.returns"}
	for name, c := range map[string]struct {
		before, after fields
		watermark     string
		choice        export.Choice
		want          outcome
	}{
		"the same again":             {watermark: "7", want: outcome{Watermark: "7", Version: 1}},
		"another suffix":             {after: fields{"suffix": "x[__SCHEDULEDTIME__]"}, watermark: "7", want: outcome{Watermark: "7", Version: 1}},
		"another cycle":              {after: fields{"scheduleCycle": "daily"}, watermark: "7", want: outcome{Watermark: "7", Version: 1, NewSlots: true}},
		"a seed for one that exists": {after: fields{"lastFilterValue": "99"}, watermark: "7", want: outcome{Watermark: "7", Version: 1, Warnings: []string{api.CodeStateKept}}},
		"another table, no choice":   {after: otherTable, watermark: "7", want: outcome{Code: api.CodeWatermarkExists}},
		"another column, no choice":  {after: fields{"filterColumn": "number"}, watermark: "7", want: outcome{Code: api.CodeWatermarkExists}},
		"another table, kept":        {after: otherTable, watermark: "7", choice: export.Keep, want: outcome{Watermark: "7", Version: 1, Interrupts: true}},
		"another table, reset":       {after: otherTable, watermark: "7", choice: export.Reset, want: outcome{Version: 2, Guarded: true, Interrupts: true}},
		"another table, a dry run":   {after: otherTable, watermark: "7", choice: export.Undecided, want: outcome{Watermark: "7", Version: 1, Interrupts: true}},
		"another table, never run":   {after: otherTable, want: outcome{Version: 2, Interrupts: true}},
		"another table, no state":    {before: fields{"filterColumn": ""}, after: fields{"filterColumn": "", "fromClause": "public.returns"}, want: outcome{Version: 1}},
		"a number kept as a time":    {after: fields{"filterType": "timestamp"}, watermark: "7", choice: export.Keep, want: outcome{Code: api.CodeWatermarkExists}},
		"a number kept as a pointer": {after: fields{"filterColumn": "", "syncMode": "cdc"}, watermark: "7", choice: export.Keep, want: outcome{Code: api.CodeWatermarkExists}},
	} {
		t.Run(name, func(t *testing.T) {
			e := saved(t, c.before, c.watermark)
			edit := coretest.Edit(t, c.after, noon)
			edit.Choice = c.choice
			var report model.Report
			effects, err := e.Apply(edit, &report)
			got := outcome{Code: coretest.Code(err)}
			if err == nil {
				got = outcome{"", e.Watermark, e.Version, e.Guarded, effects.Interruption != "", effects.NewSlots, coretest.Codes(report.Warnings)}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyANewCycleRestartsTheRhythm(t *testing.T) {
	for name, c := range map[string]struct {
		after fields
		want  time.Time
	}{
		"another suffix":   {fields{"suffix": "x[__SCHEDULEDTIME__]"}, morning},
		"another interval": {fields{"scheduleCycleInterval": "2"}, noon},
	} {
		e := saved(t, nil, "")
		if _, err := e.Apply(coretest.Edit(t, c.after, noon), new(model.Report)); err != nil || !e.ScheduledSince.Equal(c.want) {
			t.Errorf("after %s it is scheduled since %v, with %v", name, e.ScheduledSince, err)
		}
	}
}

func TestARecreatedExportStartsAfreshButRepeatsNoNumber(t *testing.T) {
	e := saved(t, fields{"lastFilterValue": "5"}, "")
	e.Reset("editor", "")
	e.Paused = true
	e.Delete()
	effects, err := e.Apply(coretest.Edit(t, fields{"lastFilterValue": "9"}, noon), new(model.Report))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(export.State{Watermark: "9", Memory: export.Memory{FileEpoch: 2}, Version: 3, Guarded: true, Moves: 3}, e.State); diff != "" {
		t.Error(diff)
	}
	if effects.Move.Action != export.Seeded || effects.Move.Number != 3 {
		t.Errorf("the move is %+v", effects.Move)
	}
}

func TestWhoMayDeleteASelectedExport(t *testing.T) {
	for _, c := range []struct {
		selected bool
		hold     export.HoldReason
		want     string
	}{
		{false, "", ""},
		{true, "", api.CodeSelected},
		{true, export.Drifted, api.CodeSelected},
		{true, export.Unselected, ""},
	} {
		e := saved(t, nil, "")
		e.Resolve(api.Resolution{Selected: c.selected, SyncMode: api.SyncIncremental})
		e.Hold.Reason = c.hold
		if got := coretest.Code(e.CheckDeletable()); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

func TestTransformsMayStayOrGoButNotCome(t *testing.T) {
	type list = []api.Substitution
	upper := api.Substitution{Type: api.SubstitutionTransform, Column: "a", Replace: "a.upper()"}
	lower := api.Substitution{Type: api.SubstitutionTransform, Column: "a", Replace: "a.lower()"}
	for name, c := range map[string]struct {
		before, after list
		want          string
	}{
		"kept":           {list{upper}, list{upper}, ""},
		"removed":        {list{upper, lower}, list{lower}, ""},
		"no code":        {nil, list{{Column: "a", Replace: "b"}}, ""},
		"added":          {nil, list{upper}, api.CodeCode},
		"changed":        {list{upper}, list{lower}, api.CodeCode},
		"run once again": {list{upper}, list{upper, upper}, api.CodeCode},
	} {
		if got := coretest.Code(export.RefuseNewCode(c.before, c.after)); got != c.want {
			t.Errorf("%s gave %q", name, got)
		}
	}
}
