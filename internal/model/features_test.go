package model

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The bits are stored, so these values are frozen.
func TestEachFeatureKeepsItsNameAndItsBit(t *testing.T) {
	for _, c := range []struct {
		feature Features
		name    string
		bit     Features
	}{
		{Probe, "probe", 1},
		{Discover, "discover", 2},
		{Masks, "masks", 4},
		{TimestampWatermark, "timestamp", 8},
		{OpaqueWatermark, "opaque", 16},
		{Overlap, "overlap", 32},
		{ChangeTracking, "ct", 64},
		{ChangeDataCapture, "cdc", 128},
		{Paging, "paging", 1 << 17},
		{Checkpoints, "checkpoints", 1 << 18},
		{Profile, "profile", 1 << 19},
		{Parquet, "parquet", 1 << 20},
	} {
		if named := FeaturesNamed(c.name); named != c.bit || c.feature != c.bit {
			t.Errorf("%s is %d by name and %d as a constant, want %d", c.name, named, c.feature, c.bit)
		}
	}
}

func TestFeaturesAreReadAsAgentsSendThem(t *testing.T) {
	for _, c := range []struct {
		name       string
		sent, want []string
	}{
		{"none", nil, nil},
		{"a list, in any order", []string{"cdc", "probe"}, []string{"probe", "cdc"}},
		{"commas, spaces and upper case", []string{"Masks, CT", "overlap"}, []string{"masks", "overlap", "ct"}},
		{"a name twice", []string{"masks,masks"}, []string{"masks"}},
		{"a name from a newer agent", []string{"streaming,masks"}, []string{"masks"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, FeaturesNamed(c.sent...).Names()); diff != "" {
				t.Errorf("features (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAnAgentMustSupportAllThatAnExportNeeds(t *testing.T) {
	for _, c := range []struct {
		name            string
		supports, needs Features
		want            bool
	}{
		{"a plain agent and a plain export", 0, 0, true},
		{"more than is needed", Masks | Overlap, Masks, true},
		{"only part of it", Masks, Masks | Overlap, false},
		{"something else", Probe, Masks, false},
	} {
		if got := c.supports.Covers(c.needs); got != c.want {
			t.Errorf("%s: Covers is %t", c.name, got)
		}
	}
}
