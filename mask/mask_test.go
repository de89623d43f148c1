package mask

import (
	"encoding/json"
	"os"
	"testing"

	"example.com/ame/api"
)

// The first keyed vector is test case 2 of RFC 4231.
func TestVectors(t *testing.T) {
	for _, file := range []string{"vectors.json", "keyed_vectors.json"} {
		var vectors []struct {
			api.Mask
			Key, Value, Masked string
		}
		content, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(content, &vectors) != nil || len(vectors) == 0 {
			t.Fatal(file, "cannot be read", err)
		}
		for _, v := range vectors {
			apply, err := NewWithKey(v.Mask, v.Key)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := apply(v.Value); got != v.Masked || err != nil {
				t.Errorf("%+v gave %q, %v", v, got, err)
			}
		}
	}
}

func TestAKeyedHashIsNeverMadeWithoutItsKey(t *testing.T) {
	for _, key := range []string{"", api.ReferencePrefix + "env:MASK_KEY"} {
		if _, err := NewWithKey(api.Mask{Algorithm: Hash, Keyed: new(true)}, key); err == nil {
			t.Errorf("the key %q was taken", key)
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
