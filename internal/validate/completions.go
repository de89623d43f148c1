package validate

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/watermark"
)

const (
	// MaxCompletions is the most that one request has.
	MaxCompletions     = 1000
	maxOutputNameBytes = 2048
)

var outputsField = field.Field{Name: "outputs", Kind: field.Objects, Sparse: true, Fields: field.List{
	{Name: "name", Kind: field.Verbatim, Use: field.Required, Tidy: tidyOutputName, Help: "Name the file as a loader will find it."},
	count("rows"),
	count("bytes"),
	{Name: "sha256", Kind: field.Text, Sparse: true, Tidy: tidyDigest},
}}

var completionFields = slices.Concat(leaseFields, field.List{{Name: "lastFilterValue", Kind: field.Verbatim}}, landedFields, field.List{profileField})

var profileField = field.Field{Name: "profile", Kind: field.Object, Sparse: true, Fields: field.List{
	{Name: "rows", Kind: field.Integer, Max: math.MaxInt64, Use: field.Required, Help: "Send each column of the profile's SQL."},
	count("distinctKeys"),
	count("nullKeys"),
	count("nullFilters"),
	{Name: "lowest", Kind: field.Verbatim, Tidy: tidyFigure},
	{Name: "highest", Kind: field.Verbatim, Tidy: tidyFigure},
}}

// tidyFigure takes any one value that a filter can have, also one that can be no watermark.
func tidyFigure(text string) (stored, fix string) {
	if model.HoldsEnvelope(text) {
		return "", "is no secret, so it cannot hold an envelope."
	}
	return watermark.Opaque.Tidy(text)
}

func tidyOutputName(text string) (stored, fix string) {
	switch {
	case len(text) > maxOutputNameBytes || strings.ContainsFunc(text, unicode.IsControl):
		return "", "must be one line of at most 2,048 bytes."
	case slices.Contains(strings.Split(strings.ReplaceAll(text, `\`, "/"), "/"), ".."):
		return "", "must not lead out of a directory with two dots. Give the name as it is below the landing place."
	case model.HoldsEnvelope(text) || inAnyText.find(text) != nil:
		return "", "holds a credential, and every reader of the feed would get it. Give the file's address without."
	}
	return text, ""
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func tidyDigest(text string) (stored, fix string) {
	if stored = strings.ToLower(text); !digestPattern.MatchString(stored) {
		return "", "must be 64 hexadecimal digits."
	}
	return stored, ""
}

// Completion reads the report of a run that succeeded. files may be a count,
// or a list that is counted.
func Completion(body []byte) (api.Completion, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return api.Completion{}, err
	}
	return readCompletion(typed)
}

func readCompletion(typed *document.Node) (api.Completion, error) {
	if files := typed.Get("files"); files != nil && files.Kind == document.Array {
		*files = *document.NewString(files.Key, strconv.Itoa(len(files.Items)))
	}
	completion, err := read[api.Completion](typed, completionFields)
	if err == nil {
		completion.Outputs, err = listedOutputs(typed, completion.Outputs)
	}
	return completion, err
}

// Advance reads the report of an agent with its own clock.
func Advance(body []byte) (api.WatermarkAdvance, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return api.WatermarkAdvance{}, err
	}
	report, err := read[api.WatermarkAdvance](typed, advanceFields)
	if err == nil {
		report.Outputs, err = listedOutputs(typed, report.Outputs)
	}
	return report, err
}

// listedOutputs checks the outputs that were read from an object. A loader would double the rows of a file that is listed twice.
func listedOutputs(typed *document.Node, outputs []api.Output) ([]api.Output, error) {
	// An empty list says that nothing landed, which no list does not.
	if list := typed.Get("outputs"); list != nil && list.Kind == document.Array && list.Empty() {
		return []api.Output{}, nil
	}
	listed := map[string]bool{}
	for i, output := range outputs {
		if listed[output.Name] {
			return nil, model.ErrorAt(model.Invalid, document.Index("/outputs", i)+"/name", api.CodeDuplicate, "An earlier output has this name. List each file once.")
		}
		listed[output.Name] = true
	}
	return outputs, nil
}

// CheckedCompletion is one of several, with its own refusal or none.
type CheckedCompletion struct {
	api.RunCompletion
	Refusal error
}

var completionsFields = field.List{{Name: "runs", Kind: field.Unread}}

// Completions reads the reports of several runs. A fault in one is that one's alone.
func Completions(body []byte) ([]CheckedCompletion, error) {
	typed, err := document.Parse(body)
	if err != nil {
		return nil, err
	}
	var report model.Report
	completionsFields.Read(typed, &report)
	switch runs := typed.Get("runs"); {
	case runs == nil || runs.Kind != document.Array:
		report.Fail("/runs", api.CodeRequired, "runs must be a list of completions, each with its run's id and lease.")
	case len(runs.Items) > MaxCompletions:
		report.Fail("/runs", api.CodeTooMany, "One request completes at most %d runs. Split it.", MaxCompletions)
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	checked := make([]CheckedCompletion, len(typed.Get("runs").Items))
	for i, item := range typed.Get("runs").Items {
		checked[i].ID = item.Get("id").Value()
		item.Remove("id")
		checked[i].Completion, checked[i].Refusal = readCompletion(item)
		if checked[i].Refusal == nil && checked[i].ID == "" {
			checked[i].Refusal = model.ErrorAt(model.Invalid, "/id", api.CodeRequired, "id is required. Send the id of the run.")
		}
	}
	return checked, nil
}
