package dispatch

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/coverage"
)

// timeline is what a queue keeps of its source's time. It is stored as JSON, so
// the names of its fields are a stored format. Most exports have an empty one.
type timeline struct {
	coverage.Ledger
	// Zone is the one in which the runs so far have written their times.
	Zone string `json:"zone,omitzero"`
	// OwnClock is set if the last run was reported by an agent that AME cannot hand a fill.
	OwnClock bool           `json:"ownClock,omitzero"`
	Trail    coverage.Trail `json:"trail,omitempty"`
	// Former are the earlier schedules that still have slots to run, oldest first.
	Former []formerSchedule `json:"former,omitempty"`
}

func readTimeline(text string) (line timeline) {
	if text != "" {
		_ = json.Unmarshal([]byte(text), &line) // encode has written it
	}
	return line
}

func (t *timeline) encode() string {
	if t.Zone == "" && len(t.Former) == 0 && t.Numbered == 0 {
		return ""
	}
	encoded, _ := json.Marshal(t) // its times are all within the years that JSON carries
	return string(encoded)
}

// GapID names a gap by its export's id, which a rename does not change, and by its own number.
func GapID(exportID, number int64) string {
	return strconv.FormatInt(exportID, 36) + "-" + strconv.FormatInt(number, 10)
}

// ReadGapID undoes GapID.
func ReadGapID(id string) (exportID, number int64, ok bool) {
	export, own, _ := strings.Cut(id, "-")
	exportID, exportErr := strconv.ParseInt(export, 36, 64)
	number, numberErr := strconv.ParseInt(own, 10, 64)
	return exportID, number, exportErr == nil && numberErr == nil
}

// Coverage gives what the export with an id has read, and what it has not.
func (p Progress) Coverage(exportID int64) api.Coverage {
	line := readTimeline(p.Timeline)
	covered := api.Coverage{Ranges: line.Ranges}
	for _, hole := range line.Holes {
		if hole.Cause != "" {
			covered.Gaps = append(covered.Gaps, api.Gap{ID: GapID(exportID, hole.Number), Range: hole.Range, Cause: hole.Cause})
		}
		if hole.Filling {
			covered.Filling = append(covered.Filling, hole.Range)
		}
	}
	return covered
}

// DescribeGaps says in a sentence what is unread, or gives "".
func DescribeGaps(gaps []api.Gap) string {
	if len(gaps) == 0 {
		return ""
	}
	sentence := gaps[0].From.Format(time.RFC3339) + " to " + gaps[0].To.Format(time.RFC3339) + " was not read. " + gaps[0].Cause
	if len(gaps) > 1 {
		sentence += " It is the oldest of " + strconv.Itoa(len(gaps)) + " gaps."
	}
	return sentence
}
