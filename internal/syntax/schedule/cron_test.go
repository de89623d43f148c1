package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/ame/api"
)

func cronIn(line, zone string) Schedule {
	return Of(&api.Definition{ScheduleCycle: Cron, ScheduleCron: line}, zoneNamed(zone), time.Time{})
}

func TestTheSlotsOfACronLine(t *testing.T) {
	for _, c := range []struct{ line, zone, from, want string }{
		{"0 6,18 * * mon-fri", "UTC", "2026-08-14T07:00:00Z", "08-14 18:00Z, 08-17 06:00Z, 08-17 18:00Z"},
		{"*/20 8-9 * * *", "UTC", "2026-08-12T09:21:00Z", "08-12 09:40Z, 08-13 08:00Z"},
		{"30 2 L * *", "UTC", "2028-01-31T03:00:00Z", "02-29 02:30Z, 03-31 02:30Z, 04-30 02:30Z"},
		{"0 3 * * friL", "UTC", "2026-08-01T00:00:00Z", "08-28 03:00Z, 09-25 03:00Z"},
		{"0 3 * * 5L", "UTC", "2026-08-01T00:00:00Z", "08-28 03:00Z"},
		{"0 3 * JAN,sep MON#1", "UTC", "2026-08-01T00:00:00Z", "09-07 03:00Z, 01-04 03:00Z"},
		{"0 0 1 * mon", "UTC", "2026-08-25T00:00:00Z", "08-31 00:00Z, 09-01 00:00Z, 09-07 00:00Z"},
		{"0 0 * * 7", "UTC", "2026-08-12T00:00:00Z", "08-16 00:00Z"},
		{"0 0 29 2 *", "UTC", "2097-01-01T00:00:00Z", "02-29 00:00Z"},
		// A time that the clocks skip runs at the end of the gap, and one that they repeat runs once, first.
		{"30 2 * * *", "Europe/Stockholm", "2027-03-27T12:00:00Z", "03-28 03:00+02:00, 03-29 02:30+02:00"},
		{"0,30 2,3 * * *", "Europe/Stockholm", "2027-03-27T12:00:00Z", "03-28 03:00+02:00, 03-28 03:30+02:00"},
		{"30 * * * *", "Europe/Stockholm", "2026-10-24T23:00:00Z", "10-25 01:30+02:00, 10-25 02:30+02:00, 10-25 03:30+01:00"},
	} {
		s, slot := cronIn(c.line, c.zone), must(time.Parse(time.RFC3339, c.from))
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			slot = s.AtOrAfter(slot)
			got = append(got, slot.Format("01-02 15:04Z07:00"))
			slot = slot.Add(time.Nanosecond)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s from %s gives %v, want %s", c.line, c.from, got, c.want)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestACronLineIsTidiedOrRefusedWithItsFix(t *testing.T) {
	for text, want := range map[string]string{
		"0  6, 18 *\t* mon–fri": "0 6,18 * * mon-fri",
		"@Daily":                "0 0 * * *",
		"0 0 ? * sun":           "0 0 ? * sun",
		"0 0 30 2 *":            "never comes",
		"0 0 31 apr,jun *":      "never comes",
		"60 0 * * *":            "a minute",
		"*/0 0 * * *":           "a minute",
		"0 24 * * *":            "an hour",
		"0 0 0 * *":             "a day of month",
		"0 0 * 13 *":            "a month",
		"0 0 * * monday":        "a weekday",
		"0 0 6 * * ?":           "seconds",
		"0 6 * *":               "too few",
		"@every 5m":             "knows only",
		"TZ=UTC 0 0 * * *":      "timezone",
	} {
		if stored, fix := TidyCron(text); stored != want && !strings.Contains(fix, want) {
			t.Errorf("%q gives %q, %q; want %q", text, stored, fix, want)
		}
	}
}

func TestTheGapsOfACronLine(t *testing.T) {
	for line, want := range map[string][2]time.Duration{
		"0 6,18 * * mon-fri": {12 * time.Hour, 60 * time.Hour},
		"*/7 * * * *":        {4 * time.Minute, 7 * time.Minute},
		"0 0 L * *":          {28 * day, 31 * day},
	} {
		if s := cronIn(line, "UTC"); s.ShortestGap() != want[0] || s.LongestGap() != want[1] {
			t.Errorf("%s has the gaps %s and %s, want %v", line, s.ShortestGap(), s.LongestGap(), want)
		}
	}
}

// The clocks of these zones change by an hour, by half an hour, and at midnight.
var cronChanges = map[string][]string{
	"Europe/Stockholm":    {"2026-10-25", "2027-03-28"},
	"Australia/Lord_Howe": {"2026-10-04", "2027-04-04"},
	"America/Santiago":    {"2026-09-06", "2027-04-04"},
	"America/Nuuk":        {"2026-10-25", "2027-03-28"},
}

func TestACronLineAgreesWithAWalkThroughEachMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		zone := one("Europe/Stockholm", "Australia/Lord_Howe", "America/Santiago", "America/Nuuk")
		s := cronIn(strings.Join([]string{one("0", "30", "*/15", "10,59"), one("*", "0", "2", "1-3", "23"), "* *", one("*", "sun", "sat", "mon-sat")}, " "), zone)
		from := must(time.Parse(time.DateOnly, one(cronChanges[zone]...))).Add(-2*day + time.Duration(rapid.IntRange(0, 2000).Draw(t, "start"))*time.Minute)
		to := from.Add(3 * day)

		// A minute is a slot if the clocks pass one of the line's readings in it for the first time.
		var want []time.Time
		reached := Clock(from.Add(-3 * time.Hour).In(s.zone))
		for minute := from.Add(-3 * time.Hour); minute.Before(to); minute = minute.Add(time.Minute) {
			if reading := Clock(minute.In(s.zone)); reading.After(reached) {
				if !s.calendar.after(reached).After(reading) && !minute.Before(from) {
					want = append(want, minute)
				}
				reached = reading
			}
		}
		var got []time.Time
		for slot := s.AtOrAfter(from); slot.Before(to); slot = s.After(slot) {
			if len(got) > 0 && !s.Before(slot).Equal(got[len(got)-1]) || !s.AtOrBefore(slot).Equal(slot) {
				t.Fatalf("going back from %s gives %s", slot, s.Before(slot))
			}
			got = append(got, slot)
		}
		if !slices.EqualFunc(got, want, time.Time.Equal) || s.Count(from, to) != int64(len(want)) {
			t.Fatalf("the slots are %v, counted as %d; want %v", got, s.Count(from, to), want)
		}
	})
}

func FuzzCron(f *testing.F) {
	for _, line := range []string{"0 6,18 * * mon-fri", "59 23 L-3 nov-feb 5L", "* * 31W 2 *", ", , , , ,", "0 0 * 2 sun#5"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stored, fix := TidyCron(text)
		if fix != "" {
			return
		}
		s, from := cronIn(stored, "Europe/Stockholm"), time.Date(2026, time.August, 12, 0, 0, 0, 0, time.UTC)
		slot := s.After(from)
		if again, _ := TidyCron(stored); again != stored || !slot.After(from) || !s.Before(s.After(slot)).Equal(slot) {
			t.Fatalf("%q is stored as %q and then %q, and has the slot %s", text, stored, again, slot)
		}
	})
}
