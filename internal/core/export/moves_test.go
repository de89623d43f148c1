package export_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/export"
)

type moveOutcome struct {
	Code      string
	Watermark string
	Moved     bool
}

func TestAnAgentsReport(t *testing.T) {
	type report = api.WatermarkAdvance
	for name, c := range map[string]struct {
		definition fields
		guarded    bool
		report     report
		want       moveOutcome
	}{
		"forward":                     {report: report{LastFilterValue: "10"}, want: moveOutcome{"", "10", true}},
		"the same, spelled otherwise": {report: report{LastFilterValue: "7.0"}, want: moveOutcome{"", "7", false}},
		"backward":                    {report: report{LastFilterValue: "6"}, want: moveOutcome{api.CodeBackwards, "7", false}},
		"backward within an overlap":  {definition: fields{"filterOverlap": "5"}, report: report{LastFilterValue: "6"}, want: moveOutcome{"", "7", false}},
		"nothing":                     {want: moveOutcome{api.CodeRequired, "7", false}},
		"no number":                   {report: report{LastFilterValue: "1; DROP"}, want: moveOutcome{api.CodeInvalid, "7", false}},
		"a later run":                 {report: report{LastExecution: "2026-08-12T11:00:00Z"}, want: moveOutcome{"", "7", true}},
		"an earlier run":              {report: report{LastExecution: "2026-08-12T08:00:00Z"}, want: moveOutcome{api.CodeBackwards, "7", false}},
		"a run in the future":         {report: report{LastExecution: "2026-08-12T14:00:00Z"}, want: moveOutcome{api.CodeFuture, "7", false}},
		"of an older version":         {report: report{LastFilterValue: "10", StateVersion: new(int64(0))}, want: moveOutcome{api.CodeStateMoved, "7", false}},
		"guarded, with no version":    {guarded: true, report: report{LastFilterValue: "10"}, want: moveOutcome{api.CodeStateMoved, "7", false}},
		"guarded, with the version":   {guarded: true, report: report{LastFilterValue: "10", StateVersion: new(int64(1))}, want: moveOutcome{"", "10", true}},
	} {
		t.Run(name, func(t *testing.T) {
			e := saved(t, c.definition, "7")
			e.Guarded = c.guarded
			_, move, err := e.Advance("agent", c.report, noon)
			if diff := cmp.Diff(c.want, moveOutcome{coretest.Code(err), e.Watermark, move != nil}); diff != "" {
				t.Error(diff)
			}
			if e.Guarded != (c.guarded && err != nil) {
				t.Errorf("guarded is %v", e.Guarded)
			}
		})
	}
}

func TestALeasedRunsDelivery(t *testing.T) {
	for name, c := range map[string]struct {
		delivery export.Delivery
		want     moveOutcome
	}{
		"new rows":                  {export.Delivery{Value: "9", Scheduled: noon}, moveOutcome{"", "9", true}},
		"no rows":                   {export.Delivery{Scheduled: noon}, moveOutcome{"", "7", true}},
		"less than before":          {export.Delivery{Value: "3", Scheduled: noon}, moveOutcome{api.CodeBackwards, "7", false}},
		"less, after reading all":   {export.Delivery{Value: "3", Scheduled: noon, Full: true}, moveOutcome{"", "3", true}},
		"none, after reading all":   {export.Delivery{Scheduled: noon, Full: true}, moveOutcome{"", "", true}},
		"nothing new, and no later": {export.Delivery{Value: "7", Scheduled: morning}, moveOutcome{"", "7", false}},
	} {
		e := saved(t, nil, "7")
		_, move, err := e.Deliver("agent", c.delivery)
		if diff := cmp.Diff(c.want, moveOutcome{coretest.Code(err), e.Watermark, move != nil}); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnEditorsMoveIsRecordedAndVoidsWorkUnderWay(t *testing.T) {
	e := saved(t, nil, "7")
	move, err := e.Set("editor", api.WatermarkOverride{LastFilterValue: "2", Reason: "read again"}, coretest.Noon)
	if err != nil {
		t.Fatal(err)
	}
	want := &export.Move{
		Number: 1, Action: export.WasSet, Actor: "editor", Reason: "read again",
		Previous: api.Watermark{LastFilterValue: "7", LastExecution: morning, StateVersion: 1},
		After:    api.Watermark{LastFilterValue: "2", LastExecution: morning, StateVersion: 2},
	}
	if diff := cmp.Diff(want, move); diff != "" || move.Routine() {
		t.Errorf("routine is %v: %s", move.Routine(), diff)
	}
	if _, _, err := e.Advance("agent", api.WatermarkAdvance{LastFilterValue: "8"}, noon); coretest.Code(err) != api.CodeStateMoved {
		t.Errorf("a run that began earlier gave %v", err)
	}
}

func TestOnlyAChangeLogHasAPointerToExpire(t *testing.T) {
	if _, err := saved(t, nil, "7").ReportExpiredPointer("agent", nil); coretest.Code(err) != api.CodeConflict {
		t.Errorf("an incremental export gave %v", err)
	}
	e := saved(t, fields{"filterColumn": "", "syncMode": "cdc"}, "0/16B3748")
	if move, err := e.ReportExpiredPointer("agent", nil); err != nil || move.Action != export.WasReset || e.Watermark != "" || e.Guarded {
		t.Errorf("the move is %+v and the state %+v, with %v", move, e.State, err)
	}
}

func TestHistoryIsAnUnbrokenChainWhateverTheClockDoes(t *testing.T) {
	start := *saved(t, nil, "")
	rapid.Check(t, func(t *rapid.T) {
		e := start
		last := export.Move{After: e.Served()}
		for range rapid.IntRange(1, 20).Draw(t, "moves") {
			value := rapid.IntRange(1, 50).Draw(t, "value")
			now := noon.Add(time.Duration(rapid.IntRange(-99, 99).Draw(t, "hours")) * time.Hour)
			before, _ := strconv.Atoi(e.Served().LastFilterValue)
			var move *export.Move
			switch rapid.SampledFrom([]string{"advance", "deliver", "set", "reset"}).Draw(t, "action") {
			case "advance":
				_, move, _ = e.Advance("agent", api.WatermarkAdvance{LastFilterValue: strconv.Itoa(value), StateVersion: new(e.Version)}, now)
			case "deliver":
				_, move, _ = e.Deliver("agent", export.Delivery{Value: strconv.Itoa(value), Scheduled: now})
			case "set":
				move, _ = e.Set("editor", api.WatermarkOverride{LastFilterValue: strconv.Itoa(value)}, now)
			default:
				move = e.Reset("editor", "")
			}
			if move != nil {
				after, _ := strconv.Atoi(move.After.LastFilterValue)
				if move.Number != last.Number+1 || move.Previous != last.After || move.Routine() && after < before {
					t.Fatalf("%+v follows %+v", move, last)
				}
				last = *move
			}
			if e.Served() != last.After {
				t.Fatalf("the state is %+v, and history ends with %+v", e.Served(), last)
			}
		}
	})
}
