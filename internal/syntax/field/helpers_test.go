package field

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// read gives the stored form of a typed document, and what was reported.
func read(t *testing.T, fields List, typed string) (stored string, report model.Report) {
	t.Helper()
	tree, err := document.Parse([]byte(typed))
	if err != nil {
		t.Fatal(err)
	}
	stored = string(fields.Read(tree, &report).JSON())
	return stored, report
}

// expectStored allows no error and no warning.
func expectStored(t *testing.T, fields List, typed, want string) {
	t.Helper()
	got, report := read(t, fields, typed)
	if len(report.Errors) > 0 || len(report.Warnings) > 0 {
		t.Errorf("%s has errors %v and warnings %v", typed, report.Errors, report.Warnings)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("stored form of %s (-want +got):\n%s", typed, diff)
	}
}

func expectErrors(t *testing.T, fields List, typed string, want ...api.Fault) {
	t.Helper()
	_, report := read(t, fields, typed)
	if diff := cmp.Diff(want, report.Errors); diff != "" {
		t.Errorf("errors of %s (-want +got):\n%s", typed, diff)
	}
}

func fault(pointer, code, message string) api.Fault {
	return api.Fault{Pointer: pointer, Code: code, Message: message}
}
