package export

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/mask"
)

// MaskKeyPointer is where a connection has the key of its hashes.
const MaskKeyPointer = "/maskKey"

// Rehashed names a column whose hash goes from plain to keyed or back, or gives "".
func Rehashed(before, after []api.Mask) string {
	for _, old := range before {
		differs := func(m api.Mask) bool {
			return m.Algorithm == mask.Hash && m.IsKeyed() != old.IsKeyed() && strings.EqualFold(m.Column, old.Column)
		}
		if old.Algorithm == mask.Hash && slices.ContainsFunc(after, differs) {
			return old.Column
		}
	}
	return ""
}

// masksMore reports whether a definition masks a column that the one before it did not, and may have read.
func masksMore(before, after *instruction.Export) bool {
	return slices.ContainsFunc(after.Masks, func(m api.Mask) bool {
		_, wasMasked := before.MaskOf(m.Column)
		return !wasMasked
	})
}
