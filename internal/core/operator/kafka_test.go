package operator

import "testing"

func FuzzBrokersAreStoredOneWay(f *testing.F) {
	f.Add("a:9092, [2001:db8::5]:9093")
	f.Add("kafka://a:09092")
	f.Fuzz(func(t *testing.T, typed string) {
		stored, fix := tidyBrokers(typed)
		if again, _ := tidyBrokers(stored); fix == "" && again != stored {
			t.Fatalf("%q is stored as %q, and that as %q", typed, stored, again)
		}
	})
}
