package watermark

import (
	"strconv"
	"strings"
	"time"

	"example.com/ame/internal/model"
)

// DefaultOverlap is how long after its stamp a row may be written, unless filterOverlap says otherwise.
const DefaultOverlap = 5 * time.Minute

// Span reads a timestamp's overlap: whole seconds, or a span such as 2h.
func Span(overlap string) (time.Duration, bool) {
	if seconds, err := strconv.ParseUint(overlap, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	length, ok := model.ParseSpan(overlap)
	return length, ok && length%time.Second == 0
}

// OverlapFix says what is wrong with a filterOverlap, or gives "".
func (t Type) OverlapFix(overlap string) string {
	_, isSpan := Span(overlap)
	_, notNumber := tidyNumber(overlap)
	switch {
	case overlap == "", overlap == "0":
	case t == Opaque:
		return "cannot be taken from an opaque watermark. Remove it, or set it to 0."
	case t == Timestamp && !isSpan:
		return "must be whole seconds, or a span such as 30m, 2h or 1d."
	case t == Number && (notNumber != "" || strings.HasPrefix(overlap, "-")):
		return "must be a number of 0 or more. For a span of time, set filterType to timestamp."
	}
	return ""
}

// Before gives the number that lies a checked overlap before a stored one.
func Before(mark, overlap string) string {
	value := exact(mark)
	decimals, _ := value.Sub(value, exact(overlap)).FloatPrec()
	return value.FloatString(decimals)
}

// IsOff reports whether an overlap says to read nothing again.
func IsOff(overlap string) bool { return overlap != "" && strings.Trim(overlap, "0.") == "" }
