package validate

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// MaxWaitSeconds is the longest that a claim or a poll is held.
const MaxWaitSeconds = 300

// ClaimFields are those of an api.Claim.
var ClaimFields = field.List{
	{Name: "agent", Kind: field.Text, Tidy: label},
	{Name: "max", Kind: field.Integer, Min: 1, Max: 1000, Default: "1"},
	{Name: "leaseSeconds", Kind: field.Integer, Min: 1, Max: 86400, Default: "60"},
	{Name: "waitSeconds", Kind: field.Integer, Max: MaxWaitSeconds, Default: "0"},
	{Name: "supports", Kind: field.Names},
}

// LeaseFields are those of a heartbeat.
var LeaseFields = field.List{{Name: "lease", Kind: field.Text, Use: field.Required, Help: "Send the lease that came with the run."}}

var landedFields = field.List{count("rows"), count("bytes"), count("files")}

func count(name string) field.Field {
	return field.Field{Name: name, Kind: field.Integer, Max: math.MaxInt64, Sparse: true}
}

var expiredField = field.Field{Name: "pointerExpired", Kind: field.Bool, Sparse: true}

var errorField = field.Field{Name: "error", Kind: field.Message}

// FailureFields are those of an api.Failure.
var FailureFields = slices.Concat(LeaseFields, field.List{errorField, {Name: "retryable", Kind: field.Bool, Default: "true"}, expiredField})

var completionFields = slices.Concat(LeaseFields, field.List{{Name: "lastFilterValue", Kind: field.Verbatim}}, landedFields)

// Completion reads the report of a run that succeeded. files may be a count,
// or a list that is counted.
func Completion(body []byte) (api.Completion, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return api.Completion{}, err
	}
	if files := typed.Get("files"); files != nil && files.Kind == document.Array {
		*files = *document.NewString(files.Key, strconv.Itoa(len(files.Items)))
	}
	return read[api.Completion](typed, completionFields)
}

// RunFields are those of an api.RunRequest.
var RunFields = field.List{{Name: "from", Kind: field.Text}, {Name: "to", Kind: field.Text}, {Name: "full", Kind: field.Bool, Default: "false"}}

// SystemRunFields are those of a request for a system's own work.
var SystemRunFields = field.List{{Name: "kind", Kind: field.Keyword, Choices: []string{string(api.KindProbe), string(api.KindDiscover)}, Default: string(api.KindProbe)}}

// OrEmpty lets a request whose fields are all optional come with no body.
func OrEmpty(body []byte) []byte {
	if len(bytes.TrimSpace(body)) == 0 {
		return []byte("{}")
	}
	return body
}
