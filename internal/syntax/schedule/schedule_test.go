package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ame/api"
)

func zoneNamed(name string) *time.Location {
	zone, ok := Zone(name)
	if !ok {
		panic(name)
	}
	return zone
}

func TestSlotsAtTheEdgesOfTheCalendar(t *testing.T) {
	for name, c := range map[string]struct {
		api.Definition
		zone, from, want string
	}{
		"a missing time runs at the end of the gap": {api.Definition{ScheduleCycle: Daily, ScheduleStartTime: "02:30:00"},
			"Europe/Stockholm", "2026-03-28", "03-28 02:30+01, 03-29 03:00+02, 03-30 02:30+02"},
		"a repeated time runs once, first": {api.Definition{ScheduleCycle: Daily, ScheduleStartTime: "02:00:00"},
			"Europe/Stockholm", "2026-10-24", "10-24 02:00+02, 10-25 02:00+02, 10-26 02:00+01"},
		"hours are elapsed time": {api.Definition{ScheduleCycle: Hourly},
			"Europe/Stockholm", "2026-10-25 01:00", "10-25 01:00+02, 10-25 02:00+02, 10-25 02:00+01, 10-25 03:00+01"},
		"each day starts afresh": {api.Definition{ScheduleCycle: Hourly, ScheduleInterval: 7, ScheduleStartTime: "02:00:00"},
			"UTC", "2026-08-12 10:00", "08-12 16:00+00, 08-12 23:00+00, 08-13 02:00+00"},
		"day 31 neither skips nor drifts": {api.Definition{ScheduleCycle: Monthly, ScheduleDayOfMonth: 31},
			"UTC", "2026-02-01", "02-28 00:00+00, 03-31 00:00+00, 04-30 00:00+00"},
		"intervals count from the first save, also backwards": {api.Definition{ScheduleCycle: Daily, ScheduleInterval: 3},
			"UTC", "2026-06-08", "06-09 00:00+00, 06-12 00:00+00, 06-15 00:00+00"},
		"nothing runs before a start date": {api.Definition{ScheduleCycle: Monthly, ScheduleInterval: 3, ScheduleStartDate: "2026-02-10"},
			"UTC", "2025-01-01", "05-01 00:00+00, 08-01 00:00+00"},
		"a whole day was skipped": {api.Definition{ScheduleCycle: Daily},
			"Pacific/Apia", "2011-12-29", "12-29 00:00-10, 12-31 00:00+14, 01-01 00:00+14"},
	} {
		zone := zoneNamed(c.zone)
		s := Of(&c.Definition, zone, time.Date(2026, time.June, 15, 12, 0, 0, 0, time.UTC))
		from, _ := ParseTime(c.from, zone)
		want := strings.Split(c.want, ", ")
		var got []string
		for slot := s.AtOrAfter(from); len(got) < len(want); slot = s.After(slot) {
			got = append(got, slot.Format("01-02 15:04-07"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestZonesAreFoundInAnyCase(t *testing.T) {
	for typed, want := range map[string]string{"america/new_york": "America/New_York", "utc": "UTC", "Local": "", "localtime": "", "../etc/passwd": "", "+02:00": "", "": ""} {
		if zone, ok := Zone(typed); ok != (want != "") || ok && zone.String() != want {
			t.Errorf("%q gave %v", typed, zone)
		}
	}
}

// These zones change by half an hour or two, at midnight, or for Ramadan.
var awkwardZones = strings.Fields(`Europe/Stockholm Europe/Dublin America/New_York America/Sao_Paulo America/Havana America/Santiago
	America/St_Johns America/Nuuk Australia/Lord_Howe Pacific/Chatham Africa/Casablanca Africa/Cairo Asia/Tehran Asia/Beirut Asia/Kathmandu
	Antarctica/Troll Europe/Moscow UTC`)

func TestNoSlotIsLostOrDoubledAtAClockChange(t *testing.T) {
	for _, name := range awkwardZones {
		zone := zoneNamed(name)
		rapid.Check(t, func(t *rapid.T) {
			somewhen := time.Unix(rapid.Int64Range(8e8, 24e8).Draw(t, "time"), 0).In(zone)
			if _, change := somewhen.ZoneBounds(); !change.IsZero() {
				somewhen = change
			}
			definition := api.Definition{
				ScheduleCycle:     rapid.SampledFrom([]string{Minute, Hourly, Daily}).Draw(t, "cycle"),
				ScheduleInterval:  1,
				ScheduleStartTime: rapid.SampledFrom([]string{"00:00:00", "00:30:00", "01:00:00", "02:00:00", "02:15:00", "03:00:00", "23:30:00"}).Draw(t, "start"),
			}
			if definition.ScheduleCycle != Daily {
				definition.ScheduleInterval = rapid.SampledFrom([]int{5, 7, 15, 24}).Draw(t, "interval")
			}
			s := Of(&definition, zone, somewhen)
			first, last := date(somewhen).AddDate(0, 0, -2), date(somewhen).AddDate(0, 0, 2)
			want := slotsByWalking(s, first, last)
			if got := s.Count(want[1], want[len(want)-1]); got != int64(len(want)-2) {
				t.Fatalf("Count gives %d, want %d", got, len(want)-2)
			}
			for i, slot := 0, want[0]; i < len(want); i, slot = i+1, s.After(slot) {
				if !slot.Equal(want[i]) || !s.Has(slot) || i > 0 && !s.Before(slot).Equal(want[i-1]) {
					t.Fatalf("slot %d is %v, after %v; want %v", i, slot, s.Before(slot), want[i])
				}
			}
		})
	}
}

// slotsByWalking watches the wall clock a quarter of an hour at a time, and
// shares no arithmetic with Schedule.
func slotsByWalking(s Schedule, first, last time.Time) (slots []time.Time) {
	reaches := func(clock time.Time) time.Time {
		t := clock.Add(-15 * time.Hour)
		for t.In(s.zone).Format(time.DateTime) < clock.Format(time.DateTime) {
			t = t.Add(15 * time.Minute)
		}
		// St John's used to change at one minute past midnight.
		for t.Add(-time.Minute).In(s.zone).Format(time.DateTime) >= clock.Format(time.DateTime) {
			t = t.Add(-time.Minute)
		}
		return t
	}
	for midnight := first; !midnight.After(last); midnight = midnight.Add(day) {
		slot := reaches(midnight.Add(s.startTime))
		if s.Step() == 0 {
			slots = append(slots, slot)
			continue
		}
		for end := reaches(midnight.Add(day)); slot.Before(end); slot = slot.Add(s.Step()) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func FuzzParseTime(f *testing.F) {
	f.Add("2026-10-25 02:30:00.5+01")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, ok := ParseTime(text, zoneNamed("Europe/Stockholm")); ok {
			if _, err := parsed.UTC().MarshalJSON(); err != nil {
				t.Error(err)
			}
		}
	})
}
