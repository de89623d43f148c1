package export

import (
	"cmp"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/watermark"
)

// ClockTolerance is how far ahead of the database's clock another may be.
const ClockTolerance = time.Minute

// Position is a watermark, a LASTEXECUTION, or both. Zero values are not given.
type Position struct {
	Value string
	// LastExecution is model.Beginning for "as before the first run".
	LastExecution time.Time
}

// ReadPosition checks the lastFilterValue and lastExecution of a request.
func ReadPosition(plan *instruction.Export, value, lastExecution string, now time.Time, report *model.Report) Position {
	position := Position{Value: readValue(plan, value, report)}
	if isFuture(plan, position.Value, now) {
		report.Fail("/lastFilterValue", api.CodeFuture, "This time lies in the future, so later runs would skip the rows before it. Give an earlier one.")
	}
	if lastExecution != "" {
		position.LastExecution = ReadPast(lastExecution, "/lastExecution", plan.Zone, now, report)
	}
	return position
}

// readValue gives the stored spelling of a filter value, or "" for none and for one that it refuses.
func readValue(plan *instruction.Export, value string, report *model.Report) string {
	const pointer = "/lastFilterValue"
	switch {
	case value == "", value == "0" && !plan.KeepsWatermark():
		return ""
	case !plan.KeepsWatermark():
		report.Fail(pointer, api.CodeNoFilterColumn, "This export has no filterColumn, so it keeps no lastFilterValue. Leave it out, or add a filterColumn.")
		return ""
	case model.HoldsEnvelope(value): // it would be opened for the agent, which could post it back
		report.Fail(pointer, api.CodeInvalid, "lastFilterValue is no secret, so it cannot hold an envelope.")
		return ""
	}
	return ReadFilterValue(plan, value, "lastFilterValue", report)
}

// ReadFilterValue gives the stored spelling of the value in a request's field, or "" for one that it refuses.
func ReadFilterValue(plan *instruction.Export, value, field string, report *model.Report) string {
	stored, fix := plan.WatermarkType().Tidy(value)
	if fix = cmp.Or(fix, plan.ValueFix(stored)); fix != "" {
		report.Fail("/"+field, api.CodeInvalid, "%s %s", field, fix)
		return ""
	}
	return stored
}

// ReadPast reads a time that has happened. One that lies ahead would make the
// next runs skip everything before it.
func ReadPast(text, pointer string, zone *time.Location, now time.Time, report *model.Report) time.Time {
	t := schedule.ReadTime(text, pointer, zone, report)
	switch {
	case t.IsZero():
	case t.After(now.Add(ClockTolerance)):
		report.Fail(pointer, api.CodeFuture, "This time lies in the future, so later runs would skip the data before it. Check the clock and the UTC offset.")
		return time.Time{}
	case t.Before(model.Beginning.AddDate(0, 0, 1)):
		return model.Beginning
	}
	return t
}

func isFuture(plan *instruction.Export, value string, now time.Time) bool {
	return value != "" && plan.WatermarkType() == watermark.Timestamp && watermark.IsFuture(value, now)
}
