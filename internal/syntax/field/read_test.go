package field

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
)

var server = List{
	{Name: "host", Kind: Text, Use: Required, Help: "Name the server."},
	{Name: "port", Kind: Integer, Min: 1, Max: 65535, Default: "5432"},
}

func TestFieldsAreStoredInTheirOwnOrderAndSpelling(t *testing.T) {
	expectStored(t, server, `{"PORT":1," Host ":"db.example.test"}`, `{"host":"db.example.test","port":1}`)
}

func TestAnUnsetFieldIsStoredAsItsDefault(t *testing.T) {
	for _, c := range []struct {
		name  string
		field Field
		want  string
	}{
		{"text", Field{Kind: Text}, `{"value":""}`},
		{"text with a default", Field{Kind: Text, Default: "csv"}, `{"value":"csv"}`},
		{"a number", Field{Kind: Integer}, `{"value":null}`},
		{"a number with a default", Field{Kind: Integer, Default: "-1"}, `{"value":-1}`},
		{"a boolean with a default", Field{Kind: Bool, Default: "true"}, `{"value":true}`},
		{"a list", Field{Kind: Names}, `{"value":[]}`},
		{"a list with a default", Field{Kind: Names, Default: "*"}, `{"value":["*"]}`},
		{"pairs", Field{Kind: Pairs}, `{"value":{}}`},
		{"a sparse field is left out", Field{Kind: Text, Default: "csv", Sparse: true}, `{}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.field.Name = "value"
			for _, unset := range []string{`{}`, `{"value":null}`, `{"value":""}`, `{"value":[]}`, `{"value":{}}`} {
				expectStored(t, List{c.field}, unset, c.want)
			}
		})
	}
}

func TestARequiredFieldMayNotBeMissingOrBlank(t *testing.T) {
	for _, typed := range []string{`{}`, `{"host":null}`, `{"host":"  "}`} {
		expectErrors(t, server, typed, fault("/host", "required", "host is required. Name the server."))
	}
}

func TestARefusedValueIsNotAlsoCalledMissing(t *testing.T) {
	want := fault("/host", "type", "host takes a single value here, not a list or an object.")
	expectErrors(t, server, `{"host":["db.example.test"]}`, want)
}

// Later rules run on the stored form, so that one answer can list every fault.
func TestARefusedValueReadsAsUnset(t *testing.T) {
	got, _ := read(t, server, `{"host":"db.example.test","port":0}`)

	if diff := cmp.Diff(`{"host":"db.example.test","port":5432}`, got); diff != "" {
		t.Errorf("stored form (-want +got):\n%s", diff)
	}
}

func TestADocumentThatIsNoObjectHasOneFault(t *testing.T) {
	expectErrors(t, server, `["db.example.test"]`, fault("", "type", "The document must be one JSON object, in braces."))
}

func TestEveryUnknownOrRepeatedKeyIsReported(t *testing.T) {
	expectErrors(t, server, `{"host":"a","HOST":"b","prt":1,"user/name":"c"}`,
		fault("/host", "duplicate", "This key is given twice, perhaps in different letter case. Keep one."),
		fault("/prt", "unknown", "This field is not known. Did you mean port?"),
		fault("/user~1name", "unknown", "This field is not known. Use one of: host, port."),
	)
}

func TestASchemaKeyIsPassedOverOnlyAtTheTop(t *testing.T) {
	fields := List{{Name: "server", Kind: Object, Fields: server}}

	expectStored(t, fields, `{"$schema":"x","server":{"host":"a"}}`, `{"server":{"host":"a","port":5432}}`)
	expectErrors(t, fields, `{"server":{"$schema":"x","host":"a"}}`,
		fault("/server/$schema", "unknown", "This field is not known. Use one of: host, port."))
}

func TestAnIgnoredFieldIsKeptAndWarnsUnlessItIsTheDefault(t *testing.T) {
	fields := List{{Name: "columns", Kind: Names, Use: Ignored, Default: "*", Help: "Files are copied whole."}}
	expectStored(t, fields, `{"columns":["*"]}`, `{"columns":["*"]}`)

	stored, report := read(t, fields, `{"columns":["id"]}`)

	if stored != `{"columns":["id"]}` {
		t.Errorf("the stored form is %s", stored)
	}
	want := []api.Fault{fault("/columns", "ignored", "columns is kept, but this operator does not use it. Files are copied whole.")}
	if diff := cmp.Diff(want, report.Warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}

func TestListsAndObjectsHaveOneStoredForm(t *testing.T) {
	for _, c := range []struct {
		name        string
		kind        Kind
		typed, want string
	}{
		{"names are trimmed and keep their order", Names, `[" b ","a"]`, `["b","a"]`},
		{"expressions are not trimmed", Expressions, `[" b ","a"]`, `[" b ","a"]`},
		{"a lone value is a list of one", Names, `"a,b"`, `["a,b"]`},
		{"a lone object is a list of one", Objects, `{"host":"a"}`, `[{"host":"a","port":5432}]`},
		{"a lone empty expression is no list", Expressions, `[""]`, `[]`},
		{"a lone empty object is no list", Objects, `[{}]`, `[]`},
		{"a free object is sorted at every depth", Free, `{"b":[2,{"z":1,"y":1.0}],"a":null}`, `{"a":null,"b":[2,{"y":1.0,"z":1}]}`},
		{"an unread value stays as it is", Unread, `{"b":" x ","a":1}`, `{"b":" x ","a":1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			fields := List{{Name: "value", Kind: c.kind, Fields: server}}
			expectStored(t, fields, `{"value":`+c.typed+`}`, `{"value":`+c.want+`}`)
		})
	}
}

func TestAFaultInAListPointsToItsItem(t *testing.T) {
	fields := List{
		{Name: "tables", Kind: Names},
		{Name: "servers", Kind: Objects, Fields: server},
	}
	const emptyItem = "tables has an empty item. Fill it in or remove it."

	expectErrors(t, fields, `{"tables":[""]}`, fault("/tables/0", "required", emptyItem))
	expectErrors(t, fields, `{"tables":["a"," ","c"]}`, fault("/tables/1", "required", emptyItem))
	expectErrors(t, fields, `{"servers":[{"host":"a"},{"port":1}]}`,
		fault("/servers/1/host", "required", "host is required. Name the server."))
}

// Operators derive their fields from shared lists.
func TestWithLeavesTheOriginalListAlone(t *testing.T) {
	original := List{{Name: "host"}, {Name: "port"}}

	changed := original.With(func(f *Field) { f.Use = Ignored }, "port")

	if diff := cmp.Diff(List{{Name: "host"}, {Name: "port", Use: Ignored}}, changed); diff != "" {
		t.Errorf("the copy (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(List{{Name: "host"}, {Name: "port"}}, original); diff != "" {
		t.Errorf("the original (-want +got):\n%s", diff)
	}
}
