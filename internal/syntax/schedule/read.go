package schedule

import (
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// ReadTime reads a time, to the microsecond that the database keeps. One with
// no offset is in zone. It gives zero for a time that it refuses.
func ReadTime(text, pointer string, zone *time.Location, report *model.Report) time.Time {
	t, ok := ParseTime(text, zone)
	if !ok {
		report.Fail(pointer, api.CodeInvalid, "Write the time as 2026-08-12T14:30:45Z, or with its UTC offset.")
		return time.Time{}
	}
	return t.UTC().Truncate(time.Microsecond)
}

// ReadPeriod reads the from and to of a request. An end that is left out stays zero.
func ReadPeriod(fromText, toText string, zone *time.Location) (from, to time.Time, err error) {
	var report model.Report
	if fromText != "" {
		from = ReadTime(fromText, "/from", zone, &report)
	}
	if toText != "" {
		to = ReadTime(toText, "/to", zone, &report)
	}
	if !from.IsZero() && !to.IsZero() && !from.Before(to) {
		report.Fail("/to", api.CodeInvalid, "to must be later than from.")
	}
	return from, to, report.Err()
}

// Earlier gives the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// Later gives the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
