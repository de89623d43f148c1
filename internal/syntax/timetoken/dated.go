package timetoken

import (
	"strings"
	"time"

	"example.com/ame/internal/syntax/schedule"
)

// Dated gives the latest time that a text's tokens spell out, to the day or finer.
// Two runs can render the same text only if it gives the same for both. It gives
// zero if no tokens spell a whole date, as for a fixed text or a time of day.
func Dated(tokens []Token, inherited Format, times Times) (latest time.Time) {
	// Several tokens may each write a part of one time.
	written := map[int64]string{}
	for _, token := range tokens {
		at := times.At(token)
		format := token.FormatOr(inherited)
		if format == Epoch || format == EpochMillis || format == UTC {
			latest = schedule.Later(latest, at.UTC().Truncate(time.Second))
			continue
		}
		written[at.UnixMicro()] += format.parts()
		latest = schedule.Later(latest, spelledBy(written[at.UnixMicro()], at))
	}
	return latest
}

// parts names the parts of a time that f writes, as a pattern would.
func (f Format) parts() string {
	switch f {
	case Timestamp, DateTime, ISO, RFC3339, UTC, Epoch, EpochMillis:
		return "[YYYY][MM][DD][HH][MI][SS]"
	case Date, DateCompact:
		return "[YYYY][MM][DD]"
	case Time:
		return "[HH][MI][SS]"
	}
	if f.Hive() {
		return strings.Join([]string{"[YYYY]", "[MM]", "[DD]", "[HH]"}[:f.hiveDepth()], "")
	}
	return string(f)
}

// spelledBy gives the clock's reading at t, cut to what parts tell of it.
func spelledBy(parts string, t time.Time) time.Time {
	has := func(part string) bool { return strings.Contains(parts, part) }
	hasYear := has("[YYYY]") || has("[YY]")
	clock := schedule.Clock(t)
	switch {
	case !hasYear || !has("[MM]") || !has("[DD]"):
		return time.Time{}
	case !has("[HH]"):
		return clock.Truncate(day)
	case !has("[MI]"):
		return clock.Truncate(time.Hour)
	case !has("[SS]"):
		return clock.Truncate(time.Minute)
	default:
		return clock.Truncate(time.Second)
	}
}
