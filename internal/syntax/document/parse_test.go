package document

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/internal/model"
)

func TestErrorsSayWhereAndNeverQuote(t *testing.T) {
	for input, want := range map[string]string{
		"{\"a\":\"marker\" \"b\":1}":          "line 1, column 15. Look for a missing comma",
		"{\n\"å\":\"db\\SALES marker\"}":      `line 2, column 8. Inside a string, write each backslash as \\`,
		"{'a':'marker'}":                      "straight double quotes",
		"{“a”:1}":                             "straight double quotes",
		"{\"a\":1 // marker\n}":               "no comments",
		"{\"a\":\"marker":                     "ends early",
		"{\"a\":\"marker\n\"}":                "line break",
		"{}{\"a\":\"marker\"}":                "column 3. More text follows",
		"{\x00}\x00":                          "UTF-16",
		"@marker.json":                        "--data-binary",
		"{\"a\":\"mark\xe5er\"}":              "Latin-1",
		"\xff\xfe\"\x00\x00\xd8\"\x00":        "not valid",
		"{\"a\":\"\\ud800marker\"}":           "not valid",
		"{\"a\":\"marker\",\"a\":\"marker\"}": "twice",
	} {
		_, err := Parse([]byte(input))
		if model.KindOf(err) != model.Unreadable || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "mark"+"er") {
			t.Errorf("%q gave %v, want %q", input, err, want)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if _, err := Parse(nested(MaxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := Parse(nested(MaxDepth + 1)); model.KindOf(err) != model.TooLarge {
		t.Errorf("one level more gave %v", err)
	}
}

func TestDiffPointsToEachChange(t *testing.T) {
	from, _ := Parse([]byte(`{"same":[1],"list":[1],"o":{"a/b":1,"gone":2}}`))
	to, _ := Parse([]byte(`{"same":[1],"list":[1,2],"o":{"a/b":1.0},"new":{"x":true}}`))
	var pointers []string
	for _, difference := range Diff(from, to) {
		pointers = append(pointers, difference.Pointer)
	}
	want := []string{"/list", "/o/a~1b", "/o/gone", "/new/x"}
	if diff := cmp.Diff(want, pointers); diff != "" {
		t.Errorf("differences (-want +got):\n%s", diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1e400,"\u00e5",null,true,{}]}`, "\xef\xbb\xbf[]", "\xff\xfe1\x00", `{"a":1,}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		tree, err := Parse(input)
		if err != nil {
			if kind := model.KindOf(err); kind != model.Unreadable && kind != model.TooLarge {
				t.Fatalf("an error that is not the input's: %v", err)
			}
			return
		}
		again, err := Parse(tree.JSON())
		if err != nil || !bytes.Equal(again.JSON(), tree.JSON()) || len(Diff(tree, again)) > 0 {
			t.Fatalf("%s does not read back: %v", tree.JSON(), err)
		}
	})
}

func TestYAMLKeepsWhatWasTyped(t *testing.T) {
	tree, err := ParseYAML([]byte("\ufeffa: 007\r\nb: no\r\nc: 02:00:00\r\nd: 12345678901234567890123\r\ne: [__SCHEDULEDTIME__]\r\nf: [id]\r\ng: &x 0x1F\r\nh: *x\r\ni: ~\r\nj: 2026-08-12\r\n"))
	want := `{"a":"007","b":"no","c":"02:00:00","d":12345678901234567890123,"e":"[__SCHEDULEDTIME__]","f":["id"],"g":"0x1F","h":"0x1F","i":null,"j":"2026-08-12"}`
	if err != nil || string(tree.JSON()) != want || tree.Get("e").Line != 5 {
		t.Fatalf("got %s, %v", tree.JSON(), err)
	}
	for _, input := range []string{"a: *marker", "a: &marker b", "a: !marker", "a: 1\na: 2", "a: 1\n---\nb: marker", "a: &a [*a]", "a: [YYYY][MM]", ""} {
		if _, err := ParseYAML([]byte(input)); err == nil || strings.Contains(err.Error(), "mark"+"er") {
			t.Errorf("%q gave %v", input, err)
		}
	}
}

func TestAnUnquotedStarIsFoundOnItsLine(t *testing.T) {
	_, err := ParseYAML([]byte("a: &x 1\nb: *x\nc: *marker\n"))
	if err == nil || !strings.Contains(err.Error(), "line 3") || strings.Contains(err.Error(), "marker") {
		t.Errorf("the error is %v", err)
	}
}

func FuzzParseYAML(f *testing.F) {
	f.Add([]byte("a: &x [1, {b: ~}]\nc: *x\n? [k]\n: !!binary /w==\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if tree, err := ParseYAML(input); err == nil {
			if _, err := Parse(tree.JSON()); model.KindOf(err) == model.Unreadable {
				t.Fatalf("%s is not JSON: %v", tree.JSON(), err)
			}
		}
	})
}
