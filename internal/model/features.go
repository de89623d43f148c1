package model

import (
	"slices"
	"strings"
)

// Features is a set of the kinds of work that a plain agent would get wrong.
// An export needs some, and an agent supports some.
type Features int32

// The features. Their bits are stored, so add new ones at the end.
const (
	Probe Features = 1 << iota
	Discover
	Masks
	TimestampWatermark
	OpaqueWatermark
	Overlap
	ChangeTracking
	ChangeDataCapture
	Files
	Glob
	Cursor
	KeyedMasks
	References

	// Only an agent with its own clock needs these. For one that claims, AME sees to them.
	Cron
	After
	Blackouts
	MaxConcurrentRuns

	Paging
	Checkpoints
	Profile
	Parquet
)

// Claims marks the visit of an agent that claims. It has no name, so no agent can say it.
const Claims Features = 1 << 30

var featureNames = []string{
	"probe", "discover", "masks", "timestamp", "opaque", "overlap", "ct", "cdc", "files", "glob", "cursor", "keyedMasks", "references",
	"cron", "after", "blackouts", "maxConcurrentRuns",
	"paging", "checkpoints", "profile", "parquet",
}

// FeaturesNamed reads names, which may be joined by commas. It passes over
// those that it does not know, since an agent may be newer than AME.
func FeaturesNamed(names ...string) Features {
	var features Features
	for name := range strings.SplitSeq(strings.Join(names, ","), ",") {
		isNamed := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
		if i := slices.IndexFunc(featureNames, isNamed); i >= 0 {
			features |= 1 << i
		}
	}
	return features
}

// Covers reports whether f has all of needs.
func (f Features) Covers(needs Features) bool { return needs&^f == 0 }

// Names lists the features in f.
func (f Features) Names() []string {
	var names []string
	for i, name := range featureNames {
		if f.Covers(1 << i) {
			names = append(names, name)
		}
	}
	return names
}
