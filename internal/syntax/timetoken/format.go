package timetoken

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Format is a named format, a Hive format, or a pattern such as [YYYY]-[MM].
type Format string

// The named formats.
const (
	Timestamp   Format = "TIMESTAMP"
	DateTime    Format = "DATETIME"
	Date        Format = "DATE"
	DateCompact Format = "DATECOMPACT"
	Time        Format = "TIME"
	ISO         Format = "ISO"
	RFC3339     Format = "RFC3339"
	UTC         Format = "UTC"
	Epoch       Format = "EPOCH"
	EpochMillis Format = "EPOCHMS"
)

// Formats lists the named formats.
var Formats = []Format{Timestamp, DateTime, Date, DateCompact, Time, ISO, RFC3339, UTC, Epoch, EpochMillis}

const formatList = "TIMESTAMP, DATETIME, DATE, DATECOMPACT, TIME, ISO, RFC3339, UTC, EPOCH, EPOCHMS"

var layouts = map[Format]string{
	Timestamp:   "2006-01-02T15:04:05",
	DateTime:    time.DateTime,
	Date:        time.DateOnly,
	DateCompact: "20060102",
	Time:        time.TimeOnly,
	ISO:         "2006-01-02T15:04:05-0700",
	RFC3339:     "2006-01-02T15:04:05-07:00",
}

var patternParts = []struct{ part, layout string }{
	{"[YYYY]", "2006"}, {"[YY]", "06"}, {"[MM]", "01"}, {"[DD]", "02"}, {"[HH]", "15"}, {"[MI]", "04"}, {"[SS]", "05"},
}

var exampleTime = time.Date(2026, time.August, 12, 14, 30, 45, 0, time.FixedZone("", 2*60*60))

// TidyFormat gives the stored spelling of a dateTimeFormat, or else how to fix it.
func TidyFormat(text string) (stored, fix string) {
	switch named := Format(strings.ToUpper(strings.TrimSpace(text))); {
	case named.Named():
		return string(named), ""
	case named.Hive():
		return "", "cannot be a Hive format, which is a path. Put _AS_" + string(named) + " on the value in filePath instead."
	}
	if stored, fix = TidyPattern(text); fix != "" {
		fix += " Or use one of " + formatList + "."
	}
	return stored, fix
}

// TidyPattern checks a literal pattern such as [YYYY][MM][DD].
func TidyPattern(text string) (stored, fix string) {
	rendered := Format(text).pattern(exampleTime)
	if rendered == text || strings.ContainsAny(rendered, "[]") {
		return "", "must be built from [YYYY] [YY] [MM] [DD] [HH] [MI] [SS], in capitals, as in [YYYY]-[MM]-[DD]."
	}
	if strings.Count(text, "[MM]") > 1 && strings.Contains(text, "[HH]") && !strings.Contains(text, "[MI]") {
		return "", "has [MM], the month, twice. Minutes are [MI]."
	}
	return text, ""
}

// Named reports whether f is one of Formats.
func (f Format) Named() bool { return slices.Contains(Formats, f) }

// Hive reports whether f renders a partition path.
func (f Format) Hive() bool { return f.hiveDepth() > 0 }

func (f Format) hiveDepth() int {
	grain := strings.TrimSuffix(string(f), "_PADDED")
	if grain == "HIVE" {
		grain = "HIVE_DAY"
	}
	return slices.Index([]string{"HIVE_YEAR", "HIVE_MONTH", "HIVE_DAY", "HIVE_HOUR"}, grain) + 1
}

// Local reports whether f writes only the clock's reading, so that its reader must know the zone.
func (f Format) Local() bool {
	return f != ISO && f != RFC3339 && f != UTC && f != Epoch && f != EpochMillis
}

// Example shows what f renders.
func (f Format) Example() string { return f.Render(exampleTime) }

// Numeric reports whether f renders digits alone, which SQL reads unquoted.
func (f Format) Numeric() bool { return strings.Trim(f.Example(), "0123456789") == "" }

// Render writes t in format f.
func (f Format) Render(t time.Time) string {
	switch {
	case f == Epoch:
		return strconv.FormatInt(t.Unix(), 10)
	case f == EpochMillis:
		return strconv.FormatInt(t.UnixMilli(), 10)
	case f == UTC:
		return t.UTC().Format(time.RFC3339)
	case f.Named():
		return t.Format(layouts[f])
	case f.Hive():
		return f.hive(t)
	default:
		return f.pattern(t)
	}
}

func (f Format) hive(t time.Time) string {
	names := []string{"year=", "month=", "day=", "hour="}[:f.hiveDepth()]
	for i, value := range []int{t.Year(), int(t.Month()), t.Day(), t.Hour()}[:len(names)] {
		if value < 10 && strings.HasSuffix(string(f), "_PADDED") {
			names[i] += "0"
		}
		names[i] += strconv.Itoa(value)
	}
	return strings.Join(names, "/")
}

func (f Format) pattern(t time.Time) string {
	text := string(f)
	for _, p := range patternParts {
		text = strings.ReplaceAll(text, p.part, t.Format(p.layout))
	}
	return text
}
