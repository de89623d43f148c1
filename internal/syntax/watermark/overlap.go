package watermark

import (
	"strconv"
	"strings"
	"time"

	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// span reads a timestamp's overlap: whole seconds, or a span such as 2h.
func span(overlap string) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(overlap, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	length, ok := model.ParseSpan(overlap)
	return length, ok && length%time.Second == 0
}

// OverlapFix says what is wrong with a filterOverlap, or gives "".
func (t Type) OverlapFix(overlap string) string {
	_, isSpan := span(overlap)
	_, notNumber := tidyNumber(overlap)
	switch {
	case overlap == "":
	case t == Opaque:
		return "cannot be taken from an opaque watermark. Remove it."
	case t == Timestamp && !isSpan:
		return "must be whole seconds, or a span such as 30m, 2h or 1d."
	case t == Number && (notNumber != "" || strings.HasPrefix(overlap, "-")):
		return "must be a number of 0 or more. For a span of time, set filterType to timestamp."
	}
	return ""
}

// Before gives the value that lies a checked overlap before a stored one.
func (t Type) Before(mark, overlap string) string {
	if overlap == "" || mark == "" {
		return mark
	}
	if t == Number {
		value := exact(mark)
		decimals, _ := value.Sub(value, exact(overlap)).FloatPrec()
		return value.FloatString(decimals)
	}
	length, _ := span(overlap)
	second, _ := instant(mark, time.UTC)
	earlier := second.Add(-length)
	written := earlier.Format("2006-01-02T15:04:05") + fractionPattern.FindString(mark)
	if elsewhere, _ := schedule.ParseTime(mark, time.FixedZone("", 3600)); elsewhere.Unix() == second.Unix() { // it has an offset
		written += earlier.Format("Z07:00")
	}
	return written
}
