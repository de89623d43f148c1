package validate

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// clockTolerance is how far ahead of the database's clock an agent's may be.
const clockTolerance = time.Hour

// Position is a watermark, a LASTEXECUTION, or both. Zero values are not given.
type Position struct {
	Value string
	// LastExecution is model.Beginning for "as before the first run".
	LastExecution time.Time
}

// ReadPosition checks the lastFilterValue and lastExecution of a request.
func ReadPosition(export *instruction.Export, value, lastExecution string, now time.Time, report *model.Report) Position {
	var position Position
	switch {
	case value == "", value == "0" && !export.KeepsWatermark():
	case !export.KeepsWatermark():
		report.Fail("/lastFilterValue", api.CodeNoFilterColumn, "This export has no filterColumn, so it keeps no lastFilterValue. Leave it out, or add a filterColumn.")
	case model.HoldsEnvelope(value): // it would be opened for the agent, which could post it back
		report.Fail("/lastFilterValue", api.CodeInvalid, "lastFilterValue is no secret, so it cannot hold an envelope.")
	default:
		var fix string
		if position.Value, fix = export.WatermarkType().Tidy(value); fix != "" {
			report.Fail("/lastFilterValue", api.CodeInvalid, "lastFilterValue %s", fix)
		}
	}
	if lastExecution != "" {
		position.LastExecution = ReadPast(lastExecution, "/lastExecution", export.Zone, now, report)
	}
	return position
}

// ReadPast reads a time that has happened. One that lies ahead would make the
// next runs skip everything before it.
func ReadPast(text, pointer string, zone *time.Location, now time.Time, report *model.Report) time.Time {
	t := ReadTime(text, pointer, zone, report)
	switch {
	case t.IsZero():
	case t.After(now.Add(clockTolerance)):
		report.Fail(pointer, api.CodeFuture, "This time lies in the future, so later runs would skip the data before it. Check the clock and the UTC offset.")
		return time.Time{}
	case t.Before(model.Beginning.AddDate(0, 0, 1)):
		return model.Beginning
	}
	return t
}

// ReadTime reads a time, to the microsecond that the database keeps. One with
// no offset is in zone. It gives zero for a time that it refuses.
func ReadTime(text, pointer string, zone *time.Location, report *model.Report) time.Time {
	t, ok := schedule.ParseTime(text, zone)
	if !ok {
		report.Fail(pointer, api.CodeInvalid, "Write the time as 2026-08-12T14:30:45Z, or with its UTC offset.")
		return time.Time{}
	}
	return t.UTC().Truncate(time.Microsecond)
}
