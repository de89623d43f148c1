package validate

import (
	"bytes"
	"math"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
)

// MaxWaitSeconds is the longest that a claim or a poll is held.
const MaxWaitSeconds = 300

// Claim reads a claim, and fills in its defaults.
func Claim(body []byte) (api.Claim, error) { return Request[api.Claim](orEmpty(body), claimFields) }

var claimFields = field.List{
	{Name: "agent", Kind: field.Text, Tidy: label},
	{Name: "max", Kind: field.Integer, Min: 1, Max: 1000, Default: "1"},
	{Name: "leaseSeconds", Kind: field.Integer, Min: 1, Max: 86400, Default: "60"},
	{Name: "waitSeconds", Kind: field.Integer, Max: MaxWaitSeconds, Default: "0"},
	{Name: "supports", Kind: field.Names},
}

// Heartbeat reads the lease that a heartbeat is for.
func Heartbeat(body []byte) (lease string, err error) {
	request, err := Request[api.Completion](body, leaseFields)
	return request.Lease, err
}

var leaseFields = field.List{{Name: "lease", Kind: field.Text, Use: field.Required, Help: "Send the lease that came with the run."}}

var landedFields = field.List{count("rows"), count("bytes"), count("files"), outputsField}

func count(name string) field.Field {
	return field.Field{Name: name, Kind: field.Integer, Max: math.MaxInt64, Sparse: true}
}

var expiredField = field.Field{Name: "pointerExpired", Kind: field.Bool, Sparse: true}

var errorField = field.Field{Name: "error", Kind: field.Message}

// FailureFields are those of an api.Failure.
var FailureFields = slices.Concat(leaseFields, field.List{errorField, {Name: "retryable", Kind: field.Bool, Default: "true"}, expiredField})

// RunRequest reads a request for an export's run.
func RunRequest(body []byte) (api.RunRequest, error) {
	return Request[api.RunRequest](orEmpty(body), runFields)
}

var runFields = field.List{
	{Name: "from", Kind: field.Text},
	{Name: "to", Kind: field.Text},
	{Name: "full", Kind: field.Bool, Default: "false"},
	{Name: "fromFilterValue", Kind: field.Verbatim},
	{Name: "toFilterValue", Kind: field.Verbatim},
}

// SystemRunKind reads a request for a system's own work.
func SystemRunKind(body []byte) (api.RunKind, error) {
	request, err := Request[struct {
		Kind api.RunKind `json:"kind"`
	}](orEmpty(body), systemRunFields)
	return request.Kind, err
}

var systemRunFields = field.List{{Name: "kind", Kind: field.Keyword, Choices: []string{string(api.KindProbe), string(api.KindDiscover)}, Default: string(api.KindProbe)}}

// orEmpty lets a request whose fields are all optional come with no body.
func orEmpty(body []byte) []byte {
	if len(bytes.TrimSpace(body)) == 0 {
		return []byte("{}")
	}
	return body
}
