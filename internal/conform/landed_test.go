package conform

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func TestWhatCountsAsLanded(t *testing.T) {
	wanted := []row{{id: "1", name: "a", amount: "1.50", code: "007", changed: time.Unix(0, 1000)}}
	const changed = `,"changed":"1970-01-01 01:00:00.000001+01"}`
	for content, want := range map[string]string{
		`{"id":1,"name":"a","amount":1.5,"email":null,"code":"007"` + changed:                "<nil>",
		"\n" + `{"id":"1","name":"a","amount":"15e-1","code":"007"` + changed + "\r\n":       "<nil>",
		`{"id":1,"name":"a","amount":1.5,"code":7}`:                                          `it landed as "7"`,
		`{"id":1,"name":"a","amount":1.5000000000000002,"code":"007"}`:                       "as the amount of row 1",
		`{"id":1,"name":"a","amount":1.5,"email":""}`:                                        `it landed as ""`,
		`{"id":1,"name":"a","amount":1.5,"code":"007","changed":"1970-01-01T00:00:00.000Z"}`: "as the changed of row 1",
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

func TestParquetMayHaveTypesOfItsOwn(t *testing.T) {
	type typed struct {
		ID      int64     `parquet:"id"`
		Amount  int64     `parquet:"amount,decimal(2:18)"`
		Changed time.Time `parquet:"changed,timestamp(microsecond)"`
	}
	changed := time.Unix(1786537845, 123456000)
	var content bytes.Buffer
	if err := parquet.Write(&content, []typed{{7, -150, changed}}); err != nil {
		t.Fatal(err)
	}
	landed, err := readRows("parquet", content.Bytes())
	if err := cmp.Or(err, compareRows(landed, []row{{id: "7", amount: "-1.5", changed: changed}}, nil)); err != nil {
		t.Error(err)
	}
}
