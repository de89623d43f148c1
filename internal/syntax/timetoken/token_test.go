package timetoken

import (
	"strings"
	"testing"
	"time"

	"example.com/ame/internal/syntax/schedule"
)

func resolve(t *testing.T, text string, times Times, inherited Format) string {
	t.Helper()
	return Replace(text, Find(text), func(token Token) string {
		if token.Fix != "" {
			t.Fatalf("%s: %s", text, token.Fix)
		}
		return token.FormatOr(inherited).Render(times.At(token))
	})
}

func TestEveryPartOfTheGrammar(t *testing.T) {
	zone, _ := schedule.Zone("Europe/Stockholm")
	times := Times{Zone: zone, Scheduled: exampleTime, Execution: exampleTime.Add(time.Minute)}
	for text, want := range map[string]string{
		"[__SCHEDULEDTIME__]":                                     "12.08.26 14h30m45 2026",
		"[__SCHEDULEDTIME_AS_TIMESTAMP__]":                        "2026-08-12T14:30:45",
		"[__SCHEDULEDTIME_AS_DATETIME__]":                         "2026-08-12 14:30:45",
		"[__SCHEDULEDTIME_AS_DATE__]_[SCHEDULEDTIME_AS_TIME]":     "2026-08-12_14:30:45",
		"[__SCHEDULEDTIME_AS_DATECOMPACT__]":                      "20260812",
		"[__SCHEDULEDTIME_AS_ISO__]":                              "2026-08-12T14:30:45+0200",
		"[__SCHEDULEDTIME_AS_EPOCH__]":                            "1786537845",
		"[__SCHEDULEDTIME_AS_EPOCHMS__]":                          "1786537845000",
		"[__SCHEDULEDTIME_AS_HIVE__]":                             "year=2026/month=8/day=12",
		"[__SCHEDULEDTIME_AS_HIVE_PADDED__]":                      "year=2026/month=08/day=12",
		"[__SCHEDULEDTIME_AS_HIVE_YEAR__]":                        "year=2026",
		"[__SCHEDULEDTIME_AS_HIVE_MONTH_PADDED__]":                "year=2026/month=08",
		"[__SCHEDULEDTIME_MINUS_7_HOURS_AS_HIVE_HOUR_PADDED__]":   "year=2026/month=08/day=12/hour=07",
		"[__EXECUTIONTIME_MINUS_45_SECONDS_AS_TIME__]":            "14:31:00",
		"[__SCHEDULEDTIME_MINUS_90_MINUTES_AS_TIME__]":            "13:00:45",
		"[__SCHEDULEDTIME_MINUS_26_WEEKS_AS_ISO__]":               "2026-02-11T14:30:45+0100",
		"[__SCHEDULEDTIME_MINUS_4368_HOURS_AS_ISO__]":             "2026-02-11T13:30:45+0100",
		"[__LASTEXECUTION_AS_TIMESTAMP__]":                        "1900-01-01T00:00:00",
		"[__LASTEXECUTIONTIME_AS_DATE__]":                         "1900-01-01",
		"[__LAST_3_DAYS__]":                                       "09.08.26 14h31m45 2026",
		"[Order Details] [__$operation] [__checksum] '[__]' a[1]": "[Order Details] [__$operation] [__checksum] '[__]' a[1]",
	} {
		if got := resolve(t, text, times, "[DD].[MM].[YY] [HH]h[MI]m[SS] [YYYY]"); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestNearMissesHaveAFix(t *testing.T) {
	for text, want := range map[string]string{
		"[__NOW__]":                                "SCHEDULEDTIME",
		"[__scheduledtime__]":                      "[__SCHEDULEDTIME__]",
		"[_SCHEDULEDTIME_]":                        "[__SCHEDULEDTIME__]",
		"[__SCHEDULEDTIME__":                       "[__SCHEDULEDTIME__]",
		"[__SCHEDULEDTIME_PLUS_1_DAYS__]":          "no _PLUS_",
		"[__SCHEDULEDTIME_MINUS_1_DAY__]":          "plural",
		"[__SCHEDULEDTIME_MINUS_1_MONTHS__]":       "WEEKS",
		"[__SCHEDULEDTIME_MINUS_-1_DAYS__]":        "whole number",
		"[__SCHEDULEDTIME_MINUS_99999999_WEEKS__]": "200 years",
		"[__SCHEDULEDTIME_AS_UNIX__]":              "EPOCH",
		"[__LAST_N_DAYS__]":                        "whole number",
		"[__LASTFILTERVALUE_AS_DATE__]":            "no offset",
	} {
		if tokens := Find(text); len(tokens) != 1 || !strings.Contains(tokens[0].Fix, want) {
			t.Errorf("%s gave %+v, want a fix with %q", text, tokens, want)
		}
	}
}

func TestReading(t *testing.T) {
	got := Find("[__SCHEDULEDTIME_MINUS_1_DAYS__]")[0].Reading(Date)
	if want := "1 day before the time the run is scheduled for, written like 2026-08-12"; got != want {
		t.Errorf("the reading is %q", got)
	}
}

func TestFormatsAreChecked(t *testing.T) {
	for typed, want := range map[string]string{
		" datetime ": "DATETIME", "[YYYY]-[MM] ": "[YYYY]-[MM] ",
		"yyyy-MM-dd": "", "%Y%m%d": "", "HIVE": "", "[yyyy]": "", "[YYYY][MON]": "", "[YYYY][MM][DD] [HH]:[MM]": "",
	} {
		if got, fix := TidyFormat(typed); got != want || (fix == "") != (want != "") {
			t.Errorf("%q gave %q, %q", typed, got, fix)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"a[__SCHEDULEDTIME_MINUS_1_DAYS_AS_HIVE_DAY_PADDED__]b", "[[LASTEXECUTION]", "[__LAST_7_DAYS__][__"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tokens := Find(text)
		if got := Replace(text, tokens, func(token Token) string { return text[token.Start:token.End] }); got != text {
			t.Fatalf("the tokens overlap: %q", got)
		}
		for _, token := range tokens {
			if token.Fix != "" {
				continue
			}
			again := Find(token.String())
			if len(again) != 1 || again[0].String() != token.String() || again[0].Older || token.LookBack() < 0 {
				t.Fatalf("%s reads back as %+v", token, again)
			}
		}
	})
}
