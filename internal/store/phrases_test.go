package store

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/ame/internal/core/instruction"
)

func TestAbbreviatedTextComesBackWhole(t *testing.T) {
	pieces := rapid.SampledFrom(append([]string{phraseSign, "a", "b", " ", instruction.StockPhrases[0][:9]}, instruction.StockPhrases...))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		if got := expansions.Replace(abbreviations.Replace(text)); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}

func TestStoredRunsKeepTheirPhrases(t *testing.T) {
	const released, digest = 9, "6aa2d24a5fd522f170e4e097369cb605"
	if got := digestOf(instruction.StockPhrases[:released]...); got != digest {
		t.Errorf("the phrases have the digest %s. Stored runs refer to them, so keep the old text in its place and add the new one at the end", got)
	}
}
