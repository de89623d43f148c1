package model

import (
	"testing"
	"time"
)

func TestASpanIsADurationOrWholeDays(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"90s":   90 * time.Second,
		"12h":   12 * time.Hour,
		"1h30m": 90 * time.Minute,
		"30d":   720 * time.Hour,
		" 2D ":  48 * time.Hour,
	} {
		if got, ok := ParseSpan(typed); !ok || got != want {
			t.Errorf("%q gave %v, %t; want %v", typed, got, ok, want)
		}
	}
}

func TestASpanIsPositiveAndHasAUnit(t *testing.T) {
	// The last would overflow a Duration.
	for _, typed := range []string{"", "30", "d", "0s", "0d", "-1h", "-1d", "1.5d", "2w", "200000d"} {
		if got, ok := ParseSpan(typed); ok {
			t.Errorf("%q is taken as %v", typed, got)
		}
	}
}
