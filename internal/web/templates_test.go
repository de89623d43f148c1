package web

import (
	"testing"
	"time"
)

func TestANameIsOneSegmentOfALink(t *testing.T) {
	got := link("/systems", "Köp", "Order #1/a?b")

	if want := "/systems/K%C3%B6p/Order%20%231%2Fa%3Fb"; got != want {
		t.Errorf("the link is %s, want %s", got, want)
	}
}

func TestAnAnchorNeedsNoEscapingInALink(t *testing.T) {
	for pointer, want := range map[string]string{
		"/DB/DBNm":             "at-DB-DBNm",
		"/filterCondition/a #": "at-filterCondition-a_20_23",
	} {
		if got := anchor(pointer); got != want {
			t.Errorf("%s gave %s, want %s", pointer, got, want)
		}
	}
}

func TestATimeIsShownInUTCOrAsNever(t *testing.T) {
	for _, c := range []struct {
		name string
		time time.Time
		want string
	}{
		{"another zone", time.Date(2026, time.August, 12, 14, 30, 0, 0, time.FixedZone("", 2*3600)), "2026-08-12 12:30:00 UTC"},
		{"no time", time.Time{}, "never"},
		{"the time before a first run", time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC), "never"},
	} {
		if got := when(c.time); got != c.want {
			t.Errorf("%s gave %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnAgeIsRoundedDownToOneUnit(t *testing.T) {
	for age, want := range map[time.Duration]string{
		-time.Hour:       "just now", // the database's clock may be ahead
		10 * time.Second: "just now",
		time.Minute:      "1 min ago",
		59 * time.Minute: "59 min ago",
		time.Hour:        "1 h ago",
		47 * time.Hour:   "47 h ago",
		48 * time.Hour:   "2 days ago",
		71 * time.Hour:   "2 days ago",
	} {
		if got := ago(time.Now().Add(-age)); got != want {
			t.Errorf("%v gave %q, want %q", age, got, want)
		}
	}
}
