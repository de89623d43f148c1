package export

import (
	"cmp"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

const (
	defaultPreviewSlots = 5
	// maxPreviewBytes bounds the slots of a large definition, each of which repeats it.
	maxPreviewBytes = 32 << 20
)

// Preview shows count slots from a time on, with their instructions. By default it shows the next five.
func (e *Export) Preview(from string, count int, now time.Time) (api.Preview, error) {
	var report model.Report
	count = cmp.Or(count, defaultPreviewSlots)
	if most := maxPreviewBytes / len(e.Document); count > most {
		report.Fail("/count", api.CodeTooLarge, "This definition is so large that a preview shows at most %d slots. Ask for fewer.", most)
	}
	start := now
	if from != "" {
		start = schedule.ReadTime(from, "/from", e.Plan.Zone, &report)
	}
	if err := report.Err(); err != nil {
		return api.Preview{}, err
	}
	return e.Plan.Preview(start, count, e.NextRun()), nil
}
