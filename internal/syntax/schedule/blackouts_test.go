package schedule

import (
	"slices"
	"testing"
	"time"

	"example.com/ame/api"
)

var officeHours = api.Blackout{Days: Weekdays[:5], From: "08:00", To: "17:00"}

func TestWhenABlackoutEnds(t *testing.T) {
	stockholm := zoneNamed("Europe/Stockholm")
	for name, c := range map[string]struct {
		windows  []api.Blackout
		at       string
		open     time.Duration
		wantOpen string
		wantSum  string
	}{
		"in it":                    {[]api.Blackout{officeHours}, "2026-08-12 08:00", time.Hour, "2026-08-12 17:00", "2026-08-12 18:00"},
		"at its end":               {[]api.Blackout{officeHours}, "2026-08-12 17:00", time.Hour, "2026-08-12 17:00", "2026-08-12 18:00"},
		"just before it":           {[]api.Blackout{officeHours}, "2026-08-12 07:55", 15 * time.Minute, "2026-08-12 07:55", "2026-08-12 17:10"},
		"on another day":           {[]api.Blackout{officeHours}, "2026-08-15 09:00", time.Hour, "2026-08-15 09:00", "2026-08-15 10:00"},
		"over Sunday night":        {[]api.Blackout{{Days: []string{"sun"}, From: "22:00", To: "06:00"}}, "2026-08-16 23:00", time.Hour, "2026-08-17 06:00", "2026-08-17 07:00"},
		"days that meet":           {[]api.Blackout{{Days: []string{"sat", "sun"}, To: "23:59"}, {Days: []string{"mon"}, To: "01:00"}}, "2026-08-15 12:00", time.Hour, "2026-08-17 01:00", "2026-08-17 02:00"},
		"ending in a skipped hour": {[]api.Blackout{{From: "01:00", To: "02:30"}}, "2027-03-28 01:30", time.Hour, "2027-03-28 03:00", "2027-03-28 04:00"},
		"none":                     {nil, "2026-08-12 08:00", time.Hour, "2026-08-12 08:00", "2026-08-12 09:00"},
	} {
		b := BlackoutsOf(c.windows, stockholm)
		at, _ := ParseTime(c.at, stockholm)
		local := func(t time.Time) string { return t.In(stockholm).Format("2006-01-02 15:04") }
		if open, sum := local(b.OpenFrom(at)), local(b.AddOpenTime(at, c.open)); open != c.wantOpen || sum != c.wantSum {
			t.Errorf("%s: it opens at %s and has been open long enough at %s; want %s and %s", name, open, sum, c.wantOpen, c.wantSum)
		}
	}
}

func TestBlackoutsThatCoverTheWeek(t *testing.T) {
	for want, cases := range map[bool][][]api.Blackout{
		true:  {{{From: "00:00", To: "24:00"}}, {{From: "00:00", To: "23:59"}}, {{Days: Weekdays}}, {{From: "08:00", To: "20:00"}, {From: "20:00", To: "08:00"}}},
		false: {nil, {officeHours}, {{Days: Weekdays[:6]}}, {{From: "00:05"}}},
	} {
		for _, windows := range cases {
			if BlackoutsOf(windows, time.UTC).CoverTheWeek() != want {
				t.Errorf("%v: want %v", windows, want)
			}
		}
	}
}

func TestWeekdaysAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string][]string{
		"Monday": {"mon"}, "tues, THU": {"tue", "thu"}, "fri - mon": {"fri", "sat", "sun", "mon"}, "1": nil, "t": nil, "mon-": nil,
	} {
		if got, _ := ReadWeekdays(text); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func FuzzWeekdays(f *testing.F) {
	f.Add("mon-fri, sunday")
	f.Fuzz(func(t *testing.T, text string) {
		days, ok := ReadWeekdays(text)
		if ok != (len(days) > 0) || slices.ContainsFunc(days, func(day string) bool { return !slices.Contains(Weekdays, day) }) {
			t.Fatalf("%q gives %v, %v", text, days, ok)
		}
	})
}
