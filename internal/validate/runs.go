package validate

import (
	"bytes"
	"math"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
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

// Heartbeat reads a heartbeat, with its checkpoint if it has one.
func Heartbeat(body []byte) (api.Beat, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return api.Beat{}, err
	}
	beat, err := read[api.Beat](typed, heartbeatFields)
	if err != nil || beat.Checkpoint == nil {
		return beat, err
	}
	beat.Checkpoint.Outputs, err = listedOutputs(typed.Get("checkpoint"), beat.Checkpoint.Outputs)
	return beat, model.Below("/checkpoint", err)
}

var heartbeatFields = slices.Concat(leaseFields, field.List{{Name: "checkpoint", Kind: field.Object, Sparse: true, Fields: field.List{
	{Name: "lastFilterValue", Kind: field.Verbatim, Use: field.Required, Help: "Send the value up to which every row has landed."},
	outputsField,
}}})

var leaseFields = field.List{{Name: "lease", Kind: field.Text, Use: field.Required, Help: "Send the lease that came with the run."}}

var landedFields = field.List{count("rows"), count("bytes"), count("files"), outputsField}

func count(name string) field.Field {
	return field.Field{Name: name, Kind: field.Integer, Max: math.MaxInt64, Sparse: true}
}

var expiredField = field.Field{Name: "pointerExpired", Kind: field.Bool, Sparse: true}

var errorField = field.Field{Name: "error", Kind: field.Message}

// FailureFields are those of an api.Failure.
var FailureFields = slices.Concat(leaseFields, field.List{
	errorField,
	{Name: "retryable", Kind: field.Bool, Default: "true"},
	expiredField,
	{Name: "interrupted", Kind: field.Bool, Sparse: true},
})

// RunRequest reads a request for an export's run.
func RunRequest(body []byte) (api.RunRequest, error) {
	request, err := Request[api.RunRequest](orEmpty(body), runFields)
	switch request.Kind {
	case api.KindExport:
		request.Kind = ""
	case api.KindProfile:
		if err == nil && request != (api.RunRequest{Kind: api.KindProfile}) {
			err = model.ErrorAt(model.Invalid, "/kind", api.CodeConflict, "A profile is of all that the export reads, so it takes no other field.")
		}
	}
	return request, err
}

var runFields = field.List{
	{Name: "kind", Kind: field.Keyword, Choices: []string{string(api.KindExport), string(api.KindProfile)}, Sparse: true},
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
