package watermark

import (
	"testing"
	"time"
)

var noon = time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)

func TestWhereARunResumes(t *testing.T) {
	stockholm, err := time.LoadLocation("Europe/Stockholm")
	if err != nil {
		t.Fatal(err)
	}
	beforeTheClocksGoBack := time.Date(2026, time.October, 25, 0, 50, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		resume Resume
		want   string
	}{
		"a seed":                    {Resume{Mark: "2026-08-12 11:59:00Z"}, "2026-08-12 11:59:00Z"},
		"a new row":                 {Resume{Mark: "2026-08-12 13:59:00.5+02", Began: noon}, "2026-08-12 13:55:00+02:00"},
		"an old row":                {Resume{Mark: "2026-08-01 00:00:00.5Z", Began: noon}, "2026-08-01 00:00:00.5Z"},
		"no overlap":                {Resume{Mark: "2026-08-12 11:59:00Z", Began: noon, Overlap: "0"}, "2026-08-12 11:59:00Z"},
		"a chosen overlap":          {Resume{Mark: "2026-08-01T06:00:00Z", Began: noon, Overlap: "2h"}, "2026-08-01T04:00:00Z"},
		"a row from the west":       {Resume{Mark: "2026-08-12 01:59:00", Began: noon}, "2026-08-12 01:54:00"},
		"a row at midnight there":   {Resume{Mark: "2026-08-12 00:00:00", Began: noon.Add(-2 * time.Hour)}, "2026-08-11 00:00:00"},
		"a date just after its eve": {Resume{Mark: "2026-08-13", Began: noon.Add(10*time.Hour + time.Minute)}, "2026-08-12"},
		"an hour that will repeat":  {Resume{Mark: "2026-10-25 02:49:00", Began: beforeTheClocksGoBack}, "2026-10-25 02:00:00"},
	} {
		c.resume.Zone = stockholm
		if got := c.resume.From(); got != c.want {
			t.Errorf("after %s it resumes at %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatIsKeptOfAReport(t *testing.T) {
	for _, c := range []struct{ value, mark, want string }{
		{"2026-08-12 12:04:00Z", "", "2026-08-12 12:04:00Z"},
		{"2207-01-01 00:00:00+02", "", "2026-08-12 14:00:00+02:00"},
		{"2207-01-01 08:00:00", "", "2026-08-12 00:00:00"},
		{"9999-12-31", "2026-01-01", "2026-08-12"},
		{"infinity", "2026-01-01 00:00:00Z", "2026-08-12 12:00:00Z"},
		{"-infinity", "", ""},
		{"0001-01-01 00:00:00", "", ""},
		{"soon", "", "soon"},
	} {
		got, replaced := Timestamp.Usable(Report{Value: c.value, Mark: c.mark, Began: noon, Now: noon, Zone: time.UTC})
		if got != c.want || replaced != (c.want != c.value) {
			t.Errorf("%s is kept as %q (%v), want %q", c.value, got, replaced, c.want)
		}
	}
}
