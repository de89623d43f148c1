package dispatch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
)

// Notice is an event of the feed, about the queue's export.
type Notice struct {
	Type api.EventType
	Data api.EventData
	// Delivery is set for api.RunSucceeded, whose Data still lacks its load and its schema.
	Delivery loading.Run
}

// Alerts is what a queue remembers in order to tell of each trouble once. It is stored as
// JSON, so the names of its fields are a stored format. It is zero for most exports.
type Alerts struct {
	Told troubles `json:"told,omitzero"`
	// GapsUpTo is the end of the latest gap that was told of.
	GapsUpTo time.Time `json:"gapsUpTo,omitzero"`

	// QuietSince is when the export last had new rows, or began to expect them. LastRows is the last run's count.
	QuietSince time.Time `json:"quietSince,omitzero"`
	LastRows   int64     `json:"lastRows,omitzero"`
	// Short is set if that count was below the one expected.
	Short bool `json:"short,omitzero"`

	// Stuck is the id of the run that waits for its retry, or for a person.
	Stuck string `json:"stuck,omitzero"`
}

// troubles are those that the feed has told of, and that have not ended. Their bits are stored.
type troubles uint8

const (
	missed troubles = 1 << iota
	failed
	held
	stalled
	gapped
)

func (q *Queue) notify(kind api.EventType, data api.EventData) {
	q.notices = append(q.notices, Notice{Type: kind, Data: data})
}

// tellOnce tells of a trouble unless that is done.
func (q *Queue) tellOnce(trouble troubles, kind api.EventType, data api.EventData) {
	if q.Alerts.Told&trouble == 0 {
		q.Alerts.Told |= trouble
		q.notify(kind, data)
	}
}

// NoteSchemaChange tells of changes to the columns of the export's table.
func (q *Queue) NoteSchemaChange(changes []string) {
	if len(changes) > 0 && q.Export.Exists() {
		q.notify(api.SchemaChanged, api.EventData{Changes: changes, Message: "The columns of its table have changed. Rows that have landed stay as they are, unless you ask for a full run."})
	}
}

// noteEnd tells of a run that has ended.
func (q *Queue) noteEnd(run Run) {
	data := api.EventData{Run: run.ID, Trigger: run.Trigger, ScheduledTime: run.ScheduledTime}
	switch {
	case !q.Export.Exists():
	case run.Status == api.Succeeded:
		q.notices = append(q.notices, Notice{Type: api.RunSucceeded, Data: q.withDelivery(data, run), Delivery: run.forLoading()})
		if run.movesState() {
			q.Alerts.Told &^= failed
			q.hasDelivered = true
		}
	case run.Status == api.Failed:
		data.Message = cmp.Or(run.LastAttempt().Error, run.Note)
		data.Attempts = run.LastAttempt().Attempt
		q.notify(api.RunFailed, data)
		if run.movesState() {
			q.Alerts.Told |= failed
		}
	}
}

func (q *Queue) withDelivery(data api.EventData, run Run) api.EventData {
	data.Rows = run.Rows
	data.Outputs = run.outputs()
	data.Format = q.Export.Plan.WrittenFormat()
	if run.Instruction != nil {
		data.Format = run.Instruction.OutputFormat // the definition may have changed since
	}
	data.Range = api.ReadRange{From: run.Range.From, To: run.Range.To, FromFilterValue: run.FromFilterValue, ToFilterValue: run.ToFilterValue}
	if data.Range.ToFilterValue == "" {
		data.Range.ToFilterValue = cmp.Or(run.LastFilterValue, run.FromFilterValue)
	}
	return data
}

// judgeDelivery compares a run that has moved the state with what the export expects. before is the watermark that it started from.
func (q *Queue) judgeDelivery(run Run, before string) {
	expect := q.Export.Plan.Expect
	if expect == (api.Expectation{}) {
		return
	}
	rows, counted := run.count()
	hasMoved := q.Export.Watermark != before
	var isNew bool
	switch byFilter := q.Export.Plan.Mode() == api.SyncIncremental; {
	case !counted:
		isNew = hasMoved || !byFilter
	case byFilter && !hasMoved && run.LastFilterValue != "":
		isNew = rows > q.Alerts.LastRows // the rest were read again
	default:
		isNew = rows > 0
	}
	if isNew {
		q.Alerts.QuietSince = q.Now
	}
	q.Alerts.LastRows = rows
	q.Alerts.Short = counted && rows < expect.MinRows
}

// followExpectation starts the wait for new rows, and forgets what the definition no longer expects.
func (q *Queue) followExpectation() {
	expect := q.Export.Plan.Expect
	q.Alerts.Short = q.Alerts.Short && q.Alerts.LastRows < expect.MinRows
	if expect == (api.Expectation{}) {
		q.Alerts.LastRows = 0
	}
	q.StallAt = time.Time{}
	within, expected := model.ParseSpan(expect.NewRowsWithin)
	if !expected || q.isPaused() {
		q.Alerts.QuietSince = time.Time{} // no rows are expected of a paused export
		return
	}
	q.Alerts.QuietSince = earliest(q.Alerts.QuietSince, q.Now)
	if stallAt := q.Alerts.QuietSince.Add(within); stallAt.After(q.Now) {
		q.StallAt = stallAt
	}
}

func (p Progress) isQuiet() bool { return !p.Alerts.QuietSince.IsZero() && p.StallAt.IsZero() }

func (p Progress) isStalled() bool { return p.Alerts.Short || p.isQuiet() }

// describeStall says how an export falls short of what it expects, or gives "".
func (p Progress) describeStall(expect api.Expectation) string {
	switch {
	case p.Alerts.Short:
		return fmt.Sprintf("Its last run delivered %d rows, and expect.minRows is %d.", p.Alerts.LastRows, expect.MinRows)
	case p.isQuiet():
		return fmt.Sprintf("It has had no new rows since %s, and expect.newRowsWithin is %s.", stamp(p.Alerts.QuietSince), expect.NewRowsWithin)
	default:
		return ""
	}
}

func (q *Queue) isMissed() bool { return !q.MissedAt.IsZero() && !q.MissedAt.After(q.Now) }

// noteMissed tells of a slot that has not started in time. Open does so too, since the write at hand may be the one that starts it.
func (q *Queue) noteMissed() {
	if !q.isMissed() || q.Alerts.Told&missed != 0 {
		return
	}
	message := "The slot at " + stamp(q.NextSlot) + " has not started."
	if wait := q.DescribeWait(); wait != "" {
		message += " " + wait
	}
	q.tellOnce(missed, api.ExportMissed, api.EventData{ScheduledTime: q.NextSlot, Message: message})
}

// noteTroubles tells of those that have begun, and that the last has ended. It comes after all else is settled.
func (q *Queue) noteTroubles() {
	// A backlog of many slots is one trouble, which ends when the export has caught up.
	if q.hasDelivered && !q.isMissed() {
		q.Alerts.Told &^= missed
	}
	q.noteMissed()
	if q.Export.Hold.Active() {
		q.tellOnce(held, api.ExportHeld, api.EventData{Message: q.Export.Hold.Sentence()})
	} else {
		q.Alerts.Told &^= held
	}
	if q.isStalled() {
		q.tellOnce(stalled, api.ExportStalled, api.EventData{Message: q.describeStall(q.Export.Plan.Expect)})
	} else if !q.isPaused() {
		q.Alerts.Told &^= stalled
	}
	q.noteGaps()
	if q.Alerts.Told == 0 && q.wasTroubled {
		q.notify(api.ExportRecovered, api.EventData{Message: "It is well again."})
	}
	q.wasTroubled = q.Alerts.Told != 0
}

func (q *Queue) noteGaps() {
	if !q.line.HasGaps() {
		q.Alerts.Told &^= gapped
		q.Alerts.GapsUpTo = time.Time{}
		return
	}
	gaps := slices.DeleteFunc(q.Coverage(q.ExportID).Gaps, func(gap api.Gap) bool { return !gap.To.After(q.Alerts.GapsUpTo) })
	if len(gaps) > 0 {
		q.Alerts.Told |= gapped
		q.Alerts.GapsUpTo = gaps[len(gaps)-1].To
		q.notify(api.ExportGap, api.EventData{Gaps: gaps, Message: DescribeGaps(gaps)})
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
