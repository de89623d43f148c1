package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
)

func TestAStepShowsEachChangeAndWhatBecomesOfTheWatermark(t *testing.T) {
	step := api.Step{
		Kind:   api.DefinitionDocument,
		System: "Shop",
		Alias:  "Orders",
		Result: api.Updated,
		Changes: []api.Change{
			{Pointer: "/filterColumn", From: []byte(`"id"`), To: []byte(`"number"`)},
			{Pointer: "/timezone", To: []byte(`"UTC"`)},
			{Pointer: "/filterCondition/token", From: []byte(`"********"`), Note: "the secret changes"},
		},
		Watermark: "undecided",
		Position:  "42",
	}

	var out strings.Builder
	printStep(&out, step)

	const want = `~ definition Shop/Orders
    /filterColumn: "id" → "number"
    /timezone: (unset) → "UTC"
    /filterCondition/token: the secret changes
    the watermark, 42, may no longer mean the same: apply needs --watermark=keep or --watermark=reset
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}
