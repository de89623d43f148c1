package instruction

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

func dbExport(operator string, definition api.Definition) *Export {
	definition.Alias, definition.FromClause, definition.InclColumns, definition.DateTimeFormat = "x", "s.t", []string{"*"}, "DATETIME"
	return New(&definition, model.Source{Operator: operator, DefaultZone: "Europe/Stockholm"}, time.Unix(0, 0))
}

func TestTheRepeatedHourGetsItsOffset(t *testing.T) {
	from := time.Date(2026, time.October, 24, 23, 0, 0, 0, time.UTC)
	for suffix, want := range map[string]string{
		"[__SCHEDULEDTIME_AS_TIME__]":        "01:00:00 02:00:00 02:00:00+0100 03:00:00",
		"[__SCHEDULEDTIME_AS_EPOCH__]":       "1792882800 1792886400 1792890000 1792893600",
		"[__SCHEDULEDTIME_AS_DATECOMPACT__]": "20261025 20261025 20261025 20261025",
	} {
		var got []string
		for _, slot := range dbExport("mysql", api.Definition{Suffix: suffix, ScheduleCycle: schedule.Hourly}).Preview(from, 4, Run{}).Slots {
			got = append(got, slot.Instruction.Suffix)
		}
		if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", suffix, diff)
		}
	}
}

func TestDailyWindowsMeetAcrossTheSpringGap(t *testing.T) {
	export := dbExport("mysql", api.Definition{
		SQLOverride: "[__SCHEDULEDTIME_MINUS_1_DAYS__]", ScheduleCycle: schedule.Daily, ScheduleStartTime: "02:00:00",
	})
	slots := export.Preview(time.Date(2026, time.March, 29, 0, 0, 0, 0, time.UTC), 2, Run{}).Slots
	got := []string{slots[0].Instruction.SQL, slots[1].Instruction.SQL}
	want := []string{"2026-03-28 02:00:00", "2026-03-29 02:00:00"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("starts of the windows (-want +got):\n%s", diff)
	}
}

func TestNoTwoRunsShareAFileName(t *testing.T) {
	for zoneName := range strings.FieldsSeq(`Europe/Stockholm America/New_York America/Sao_Paulo America/Havana America/Nuuk America/St_Johns
		Australia/Lord_Howe Pacific/Chatham Africa/Casablanca Antarctica/Troll`) {
		zone, _ := schedule.Zone(zoneName)
		rapid.Check(t, func(t *rapid.T) {
			_, change := time.Unix(rapid.Int64Range(11e8, 15e8).Draw(t, "time"), 0).In(zone).ZoneBounds()
			definition := api.Definition{
				Timezone: zoneName, ScheduleCycle: schedule.Minute,
				ScheduleInterval:  rapid.SampledFrom([]int{15, 20, 30, 45, 60, 120}).Draw(t, "interval"),
				ScheduleStartTime: rapid.SampledFrom([]string{"00:00:00", "00:30:00", "02:00:00"}).Draw(t, "start"),
				Suffix: "[__SCHEDULEDTIME" + rapid.SampledFrom([]string{"", "_MINUS_3_HOURS", "_MINUS_1_DAYS"}).Draw(t, "offset") +
					rapid.SampledFrom([]string{"", "_AS_TIMESTAMP", "_AS_ISO", "_AS_EPOCH"}).Draw(t, "format") + "__]",
			}
			named := map[string]time.Time{}
			for _, slot := range dbExport("mysql", definition).Preview(change.Add(-5*time.Hour), 36*60/definition.ScheduleInterval, Run{}).Slots {
				if other, taken := named[slot.Instruction.OutputFileName]; taken {
					t.Fatalf("%v and %v are both %s", other, slot.ScheduledTime, slot.Instruction.OutputFileName)
				}
				named[slot.Instruction.OutputFileName] = slot.ScheduledTime
			}
		})
	}
}
