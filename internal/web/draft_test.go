package web

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/internal/model"
)

// draftCase is a document, the form that was posted for it, and the resulting draft.
type draftCase struct {
	name, base string
	form       url.Values
	want       string
}

func expectDrafts(t *testing.T, cases []draftCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.form.Set("base", c.base)
			draft, err := readDraft(c.form)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, string(draft.JSON())); diff != "" {
				t.Errorf("draft (-want +got):\n%s", diff)
			}
		})
	}
}

func TestATextControlChangesOnlyWhatWasEdited(t *testing.T) {
	expectDrafts(t, []draftCase{
		{
			name: "an edit leaves the other fields alone",
			base: `{"a":"old","b":1}`,
			form: url.Values{"text:/a": {"new"}, "action": {"save"}},
			want: `{"a":"new","b":1}`,
		},
		{
			name: "a new field gets the objects around it",
			base: `{}`,
			form: url.Values{"text:/DB/DBNm": {"shop"}},
			want: `{"DB":{"DBNm":"shop"}}`,
		},
		{
			name: "an emptied field is removed",
			base: `{"a":"old"}`,
			form: url.Values{"text:/a": {""}},
			want: `{}`,
		},
		{
			name: "an untouched number stays a number",
			base: `{"a":5}`,
			form: url.Values{"text:/a": {"5"}},
			want: `{"a":5}`,
		},
		{
			name: "untouched text keeps its own line breaks",
			base: `{"a":"x\r\ny\nz"}`,
			form: url.Values{"text:/a": {"x\r\ny\r\nz"}},
			want: `{"a":"x\r\ny\nz"}`,
		},
		{
			name: "edited text gets plain line breaks",
			base: `{"a":"x"}`,
			form: url.Values{"text:/a": {"x\r\ny"}},
			want: `{"a":"x\ny"}`,
		},
		{
			name: "a pointer deeper than any form's is passed over",
			base: `{}`,
			form: url.Values{"text:/a/b/c/d/e": {"x"}},
			want: `{}`,
		},
	})
}

func TestASecretStaysUntilItIsReplacedOrCleared(t *testing.T) {
	const stored = `{"password":"ame:v1:a"}`
	expectDrafts(t, []draftCase{
		{
			name: "left empty",
			base: stored,
			form: url.Values{"secret:/password": {""}},
			want: stored,
		},
		{
			name: "replaced, byte for byte",
			base: stored,
			form: url.Values{"secret:/password": {" new "}},
			want: `{"password":" new "}`,
		},
		{
			name: "cleared",
			base: stored,
			form: url.Values{"secret:/password": {""}, "clear:/password": {"on"}},
			want: `{}`,
		},
		{
			name: "both cleared and replaced",
			base: stored,
			form: url.Values{"secret:/password": {"new"}, "clear:/password": {"on"}},
			want: `{"password":"new"}`,
		},
	})
}

func TestATextAreaIsReadAsLinesOrAsJSON(t *testing.T) {
	expectDrafts(t, []draftCase{
		{
			name: "blank lines are no items",
			base: `{}`,
			form: url.Values{"lines:/columns": {"id\r\n \r\ntotal\r\n"}},
			want: `{"columns":["id","total"]}`,
		},
		{
			name: "an item that was shown on one line keeps its breaks",
			base: `{"columns":["a +\nb"]}`,
			form: url.Values{"lines:/columns": {"id\r\na + b"}},
			want: `{"columns":["id","a +\nb"]}`,
		},
		{
			name: "JSON keeps its numbers exact",
			base: `{}`,
			form: url.Values{"json:/metadata": {`{ "id": 9007199254740993 }`}},
			want: `{"metadata":{"id":9007199254740993}}`,
		},
		{
			name: "broken JSON is kept for the validator to refuse",
			base: `{}`,
			form: url.Values{"json:/metadata": {" {id: 1 "}},
			want: `{"metadata":"{id: 1"}`,
		},
		{
			name: "emptied areas are removed",
			base: `{"columns":["id"],"metadata":{"a":1}}`,
			form: url.Values{"lines:/columns": {""}, "json:/metadata": {""}},
			want: `{}`,
		},
	})
}

// Each row posts the key that it was shown with, and then its key and value as they are now.
func TestRowsOfPairsReplaceOnlyTheKeysThatHadRows(t *testing.T) {
	expectDrafts(t, []draftCase{
		{
			name: "one row is edited and the blank one filled in",
			base: `{"h":{"known":"0","a":"1"}}`,
			form: url.Values{"pairs:/h": {"a", ""}, "key:/h": {"a", " b "}, "value:/h": {"2", "3"}},
			want: `{"h":{"known":"0","a":"2","b":"3"}}`,
		},
		{
			name: "a row whose key is emptied is removed",
			base: `{"h":{"a":"1","b":"2"}}`,
			form: url.Values{"pairs:/h": {"a", "b", ""}, "key:/h": {"", "b", ""}, "value:/h": {"1", "2", ""}},
			want: `{"h":{"b":"2"}}`,
		},
		{
			name: "two rows may swap their keys",
			base: `{"h":{"a":"1","b":"2"}}`,
			form: url.Values{"pairs:/h": {"a", "b"}, "key:/h": {"b", "a"}, "value:/h": {"1", "2"}},
			want: `{"h":{"b":"1","a":"2"}}`,
		},
		{
			name: "a secret, which is never shown, follows its row",
			base: `{"h":{"a":"ame:v1:a"}}`,
			form: url.Values{"pairs:/h": {"a"}, "key:/h": {"b"}, "value:/h": {""}},
			want: `{"h":{"b":"ame:v1:a"}}`,
		},
		{
			name: "a new value with no key is kept for the validator to refuse",
			base: `{}`,
			form: url.Values{"pairs:/h": {""}, "key:/h": {""}, "value:/h": {"1"}},
			want: `{"h":{"":"1"}}`,
		},
	})
}

func TestRowsOfItemsRebuildTheirList(t *testing.T) {
	expectDrafts(t, []draftCase{
		{
			name: "an emptied row is removed and the blank one filled in",
			base: `{"list":[{"from":"a","to":"b"},{"from":"c"}]}`,
			form: url.Values{"items:/list": {"0", "1", "2"}, "part:/list/from": {"", "c", "d"}, "part:/list/to": {"", "", "e"}},
			want: `{"list":[{"from":"c"},{"from":"d","to":"e"}]}`,
		},
		{
			name: "an untouched part keeps its own line breaks",
			base: `{"list":[{"from":"a\rb"}]}`,
			form: url.Values{"items:/list": {"0"}, "part:/list/from": {"a\r\nb"}},
			want: `{"list":[{"from":"a\rb"}]}`,
		},
	})
}

func TestAFormWithABrokenBaseIsUnreadable(t *testing.T) {
	_, err := readDraft(url.Values{"base": {"{"}})

	if model.KindOf(err) != model.Unreadable {
		t.Errorf("the error is %v", err)
	}
}
