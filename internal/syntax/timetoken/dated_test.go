package timetoken

import (
	"testing"
	"time"
)

func TestWhichTimeATextSpellsOut(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	slot := time.Date(2026, time.August, 12, 14, 30, 45, 0, zone)
	times := Times{Zone: zone, Scheduled: slot, Execution: slot.Add(time.Hour)}
	for text, want := range map[string]string{
		"fixed":                       "",
		"[__SCHEDULEDTIME_AS_TIME__]": "",
		"[__SCHEDULEDTIME_AS_HIVE_MONTH_PADDED__]":                     "",
		"[__SCHEDULEDTIME_AS_DATE__]":                                  "2026-08-12 00:00:00",
		"[__SCHEDULEDTIME__]":                                          "2026-08-12 14:00:00",
		"[__SCHEDULEDTIME_AS_EPOCH__]":                                 "2026-08-12 12:30:45",
		"[__SCHEDULEDTIME_AS_DATE__]_[__SCHEDULEDTIME_AS_TIME__]":      "2026-08-12 14:30:45",
		"[__SCHEDULEDTIME_AS_DATE__]_[__EXECUTIONTIME_AS_TIME__]":      "2026-08-12 00:00:00",
		"[__SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE__]_[__SCHEDULEDTIME__]": "2026-08-12 14:00:00",
		"[__SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE__]":                     "2026-08-11 00:00:00",
	} {
		got := ""
		if dated := Dated(Find(text), "[YYYY][MM][DD]_[HH]", times); !dated.IsZero() {
			got = dated.Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%s gave %q", text, got)
		}
	}
}
