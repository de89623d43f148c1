package validate

import (
	"cmp"
	"math"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// mostFiles is how many one request lists, which bounds how long it holds its system.
const mostFiles = 100_000

var listingFields = append(field.List{{Name: "files", Kind: field.Unread, Help: "List each file with its path, size and modifiedAt."}}, leaseFields...)

var fileFields = field.List{
	{Name: "path", Kind: field.Verbatim, Use: field.Required, Help: "Give the file's path, spelled the same in every run."},
	{Name: "size", Kind: field.Integer, Use: field.Required, Max: math.MaxInt64, Help: "Give the file's size in bytes."},
	{Name: "modifiedAt", Kind: field.Text, Use: field.Required, Tidy: tidyInstant, Help: "Give when the file was last changed."},
}

func tidyInstant(text string) (stored, fix string) {
	if _, err := time.Parse(time.RFC3339, text); err != nil {
		return "", "must be a time with its UTC offset, such as 2026-08-12T14:30:45.5Z."
	}
	return text, ""
}

// Files reads the files that a run has found.
func Files(body []byte) (listed api.Files, err error) {
	var report model.Report
	frame, list, err := listFrame(body, listingFields, "files", &report)
	if err != nil {
		return listed, err
	}
	if len(list.items) > mostFiles {
		return listed, model.ErrorAt(model.TooLarge, "/files", api.CodeTooMany, "A request lists at most %d files. Send the rest in further requests.", mostFiles)
	}
	err = list.each(&report, func(typed *document.Node, report *model.Report) {
		var file api.File
		if stored := fileFields.Read(typed, report); len(report.Errors) == 0 {
			decode(stored, &file, report)
		}
		listed.Files = append(listed.Files, file)
	})
	listed.Lease = frame.Get("lease").Value()
	return listed, cmp.Or(err, report.Err())
}
