package field

import (
	"testing"

	"example.com/ame/api"
)

var knownProperties = List{
	{Name: "timeout", Kind: IntegerText, Min: 1, Max: 60, Default: "30"},
	{Name: "verify_ssl", Kind: BoolText},
}

var openProperties = List{{Name: "properties", Kind: Pairs, Open: true, Fields: knownProperties}}

func TestPairsAreStoredAsASortedObjectOfStrings(t *testing.T) {
	for _, c := range []struct{ name, typed, want string }{
		{"a known key takes its own spelling", `{"VERIFY_SSL":"no"}`, `{"verify_ssl":"false"}`},
		{"another key is only trimmed", `{" X-Region ":" north "}`, `{"X-Region":" north "}`},
		{"known and other keys are sorted together", `{"z":1,"timeout":5,"a":true}`, `{"a":"true","timeout":"5","z":"1"}`},
		{"defaults and empty values are left out", `{"timeout":"","a":null,"b":""}`, `{}`},
		{"an object becomes its JSON text", `{"body":{"b":1,"a":2}}`, `{"body":"{\"a\":2,\"b\":1}"}`},
		{"a list is split at each first equals sign", `["timeout=5","","q=a=b"]`, `{"q":"a=b","timeout":"5"}`},
		{"a lone string is a list of one", `"page=2"`, `{"page":"2"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectStored(t, openProperties, `{"properties":`+c.typed+`}`, `{"properties":`+c.want+`}`)
		})
	}
}

func TestPairsThatCannotBeSentAreRefused(t *testing.T) {
	const (
		twice   = "This key is given twice, perhaps in different letter case. Keep one."
		badKey  = "properties has a key that is empty or holds a line break. Name it properly or remove it."
		notPair = `properties must be a JSON object, or a list of "key=value" strings.`
		list    = "A list cannot be sent as one value. Write it as the text that the source expects, such as a,b,c."
		flat    = "PowerShell flattened this object to text. Run ConvertTo-Json with -Depth 10."
	)
	for _, c := range []struct {
		name, typed string
		want        api.Fault
	}{
		{"a key twice", `{"page":1,"PAGE":2}`, fault("/properties/PAGE", "duplicate", twice)},
		{"a blank key", `{" ":1}`, fault("/properties", "invalid", badKey)},
		{"a line break in a key", `{"a\nb":1}`, fault("/properties", "invalid", badKey)},
		{"a list as a value", `{"ids":[1,2]}`, fault("/properties/ids", "type", list)},
		{"an item with no equals sign", `["a=1","b"]`, fault("/properties/1", "type", notPair)},
		// Read as pairs, these two would put part of a secret in a key.
		{"a header line", `["Authorization: Basic dXNlcg=a"]`, fault("/properties/0", "type", notPair)},
		{"padded base64", `["dXNlcg=="]`, fault("/properties/0", "type", notPair)},
		{"a flattened object", `"@{a=1; b=2}"`, fault("/properties", "truncated", flat)},
		{
			"a known key out of range", `["Timeout=61"]`,
			fault("/properties/timeout", "invalid", "timeout must be a whole number from 1 to 60."),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			expectErrors(t, openProperties, `{"properties":`+c.typed+`}`, c.want)
		})
	}
}

func TestClosedPairsTakeOnlyKnownKeys(t *testing.T) {
	fields := List{{Name: "properties", Kind: Pairs, Fields: knownProperties}}

	expectErrors(t, fields, `{"properties":{"timout":5}}`,
		fault("/properties/timout", "unknown", "This field is not known. Did you mean timeout?"))
}

func TestARequiredPairIsMissedEvenWithNoPairsAtAll(t *testing.T) {
	queue := List{{Name: "queue_name", Kind: Text, Use: Required, Help: "Name the queue."}}
	fields := List{{Name: "properties", Kind: Pairs, Fields: queue}}

	expectErrors(t, fields, `{}`, fault("/properties/queue_name", "required", "queue_name is required. Name the queue."))
}
