// Package validate takes a document as a user typed it and gives its stored
// form and all of its faults. It does no I/O, so the server, the pages and the
// CLI share it. No message quotes a value that could be a secret.
package validate

import (
	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// Request reads the body of a request that is not stored as a document.
func Request[T any](body []byte, fields field.List) (request T, err error) {
	typed, err := document.Parse(body)
	if err != nil {
		return request, err
	}
	return read[T](typed, fields)
}

// Check holds a request that a page or a command has built to the rules of its fields.
func Check[T any](request T, fields field.List) (T, error) {
	typed, err := treeOf(request)
	if err != nil {
		return request, err
	}
	return read[T](typed, fields)
}

func treeOf[T any](request T) (*document.Node, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, model.Errorf(model.Unreadable, api.CodeEncoding, "A value is not UTF-8 text. Type it again.")
	}
	return document.Parse(encoded)
}

func read[T any](typed *document.Node, fields field.List) (request T, err error) {
	var report model.Report
	stored := fields.Read(typed, &report)
	if err := report.Err(); err != nil {
		return request, err
	}
	err = stored.Decode(&request)
	return request, err
}

// matchName checks a name that the body repeats from the path.
func matchName(typed *document.Node, pointer string, want model.Name, report *model.Report) {
	if text := typed.Value(); text != "" && model.NameKey(text) != want.Key {
		report.Fail(pointer, api.CodeMismatch, "%s differs from the name in the path, %s. Make them the same, or leave it out.", typed.Key, want.Text)
	}
}

// decode fills a wire type from a stored form, which the registry has given
// that type's shape.
func decode(stored *document.Node, target any, report *model.Report) {
	if err := stored.Decode(target); err != nil {
		report.Fail("", api.CodeType, "The document does not have the shape that its operator reads.")
	}
}
