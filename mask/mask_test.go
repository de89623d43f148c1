package mask

import (
	"encoding/json"
	"os"
	"testing"

	"example.com/ame/api"
)

func TestVectors(t *testing.T) {
	var vectors []struct{ Algorithm, Param, Value, Masked string }
	content, err := os.ReadFile("vectors.json")
	if err != nil || json.Unmarshal(content, &vectors) != nil || len(vectors) == 0 {
		t.Fatal("vectors.json cannot be read", err)
	}
	for _, v := range vectors {
		apply, err := New(api.Mask{Algorithm: v.Algorithm, Param: v.Param})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := apply(v.Value); got != v.Masked || err != nil {
			t.Errorf("%+v gave %q, %v", v, got, err)
		}
	}
}

func FuzzRoundingTwiceChangesNothing(f *testing.F) {
	f.Add("0.05", "-1.025")
	f.Add("1e3", "52500")
	f.Fuzz(func(t *testing.T, interval, value string) {
		apply, err := New(api.Mask{Algorithm: Round, Param: interval})
		if err != nil {
			return
		}
		if once, err := apply(value); err == nil {
			if twice, _ := apply(once); twice != once {
				t.Fatalf("%s became %s and then %s", value, once, twice)
			}
		}
	})
}
