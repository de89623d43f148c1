package cli

import (
	"testing"

	"example.com/ame/api"
)

// Whoever removes a key too early loses the secrets that it sealed.
func TestOnlyARemovableKeyIsSaidToBeAbleToGo(t *testing.T) {
	for _, c := range []struct {
		key  api.Key
		want string
	}{
		{api.Key{Role: "seals"}, "keep it"},
		{api.Key{Role: "seals", Lacking: 2}, "add it to the 2 running replicas without it"},
		{api.Key{Role: "opens", Secrets: 3}, "keep it, and run 'ame key rotate'"},
		{api.Key{Role: "opens", Sealing: 1}, "keep it: 1 running replica still sealing with it"},
		{api.Key{Role: "opens", Removable: true}, "it can go, after 'ame encrypt --refresh' in each of your repositories"},
		{api.Key{Role: "missing", Secrets: 3}, "add it to AME_KEYS, or enter its secrets again"},
		{api.Key{Role: "missing", Removable: true}, "only a running replica has it; if it is the new key, add it to AME_KEYS here too"},
	} {
		if got := advise(c.key); got != c.want {
			t.Errorf("%+v gave %q, want %q", c.key, got, c.want)
		}
	}
}
