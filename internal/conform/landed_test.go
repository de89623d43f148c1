package conform

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhatCountsAsLanded(t *testing.T) {
	wanted := []row{{id: "1", name: "a", amount: "1.50", code: "007"}}
	for content, want := range map[string]string{
		`{"id":1,"name":"a","amount":1.5,"email":null,"code":"007"}`:          "<nil>",
		"\n" + `{"id":"1","name":"a","amount":"15e-1","code":"007"}` + "\r\n": "<nil>",
		`{"id":1,"name":"a","amount":1.5,"code":7}`:                           `it landed as "7"`,
		`{"id":1,"name":"a","amount":1.5000000000000002,"code":"007"}`:        "as the amount of row 1",
		`{"id":2}`:    "2 landed, and 1 did not",
		`{"data":[]}`: "no field id, but data",
		`[{"id":1}]`:  "line 1 is not one JSON object",
		``:            "1 did not land",
	} {
		landed, err := readRows("json", []byte(content))
		if err == nil {
			err = compareRows(landed, wanted, nil)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

// An agent under test may land anything.
func FuzzNoLandedFileStopsTheGrader(f *testing.F) {
	for _, seed := range []string{`{"id":1e999,"amount":"-"}`, "id,name\n1,\"a\"\"\"\n", "PAR1\x00\x00\x00\x00PAR1"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, format := range []string{"json", "csv", "parquet"} {
			landed, err := readRows(format, content)
			if err == nil && compareRows(landed, rowsOf("t", time.Time{}, beyondFloats), nil) == nil {
				t.Fatalf("%q counts as a row that it lacks", content)
			}
		}
	})
}
