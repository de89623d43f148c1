package crypto

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

func TestWhenKeysCanBeRotatedAndRemoved(t *testing.T) {
	ring := &Keyring{ids: []string{"new", "old"}}
	for name, c := range map[string]struct {
		envelopes map[string]int64
		replicas  [][]string
		removable []string
		refusal   string
	}{
		"all is rotated":                  {map[string]int64{"new": 2}, [][]string{{"new", "old"}}, []string{"old"}, ""},
		"secrets are under the old one":   {map[string]int64{"old": 2}, nil, nil, ""},
		"a replica still seals with it":   {nil, [][]string{{"old", "new"}}, nil, ""},
		"a replica lacks the new one":     {nil, [][]string{{"old"}}, nil, api.CodeReplicaLacksKey},
		"a replica seals with a third":    {nil, [][]string{{"third", "new"}}, []string{"old"}, api.CodeReplicaSealsOtherwise},
		"secrets are under one that went": {map[string]int64{"lost": 1}, nil, []string{"old"}, api.CodeKeyMissing},
	} {
		keys := ring.Status(c.envelopes, c.replicas)
		var removable []string
		for _, key := range keys {
			if key.Removable {
				removable = append(removable, key.ID)
			}
		}
		var refusal string
		if coded, ok := errors.AsType[*model.Error](errors.Join(CheckRotation(keys), CheckNoneMissing(keys))); ok {
			refusal = coded.Faults[0].Code
		}
		if diff := cmp.Diff(c.removable, removable) + cmp.Diff(c.refusal, refusal); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
