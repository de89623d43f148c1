// Package watermark reads and compares filter values exactly, never through
// a float.
package watermark

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/ame/internal/syntax/schedule"
)

// Type is a definition's filterType. The empty Type is Number.
type Type string

// The types of watermark.
const (
	Number    Type = "number"
	Timestamp Type = "timestamp"
	Opaque    Type = "opaque"
)

const (
	maxDigits      = 200
	maxOpaqueBytes = 4096
)

var (
	numberPattern   = regexp.MustCompile(`^[+-]?(?:\d+(?:\.(\d*))?|\.(\d+))(?:[eE]([+-]?\d{1,3}))?$`)
	fractionPattern = regexp.MustCompile(`\.\d+`)
)

// TypeOf gives the type that a definition's filterType names.
func TypeOf(filterType string) Type { return cmp.Or(Type(filterType), Number) }

// Initial is what is served before the first run.
func (t Type) Initial() string {
	switch t {
	case Timestamp:
		return "1900-01-01T00:00:00"
	case Opaque:
		return ""
	default:
		return "0"
	}
}

// Tidy gives the stored spelling of a value, or else how to fix it.
func (t Type) Tidy(text string) (stored, fix string) {
	switch t {
	case Opaque:
		if len(text) > maxOpaqueBytes || strings.ContainsFunc(text, unicode.IsControl) {
			return "", "must be at most " + strconv.Itoa(maxOpaqueBytes) + " bytes, with no control characters."
		}
		return text, ""
	case Timestamp:
		text = strings.TrimSpace(text)
		if _, ok := schedule.ParseTime(text, time.UTC); !ok || len(text) > maxDigits {
			return "", "must be a time such as 2026-08-12 14:30:45.1234567, with or without a UTC offset, and before the year 9000. For text in another form, make filterColumn a CAST of it."
		}
		return text, ""
	default:
		return tidyNumber(strings.TrimSpace(text))
	}
}

// tidyNumber writes a number out in full, keeping the decimals that it has.
func tidyNumber(text string) (stored, fix string) {
	const notANumber = "must be a number of at most 200 digits, such as 4711 or 12.5, with no thousands separator. For a date column, set filterType to timestamp."
	if word := strings.ToLower(text); word == "nan" || word == "infinity" {
		return "", "cannot be " + text + ", above which no row lies. Give the highest number, or filter on NULLIF(column, '" + text + "')."
	}
	if len(text) > 2*maxDigits {
		return "", notANumber
	}
	parts := numberPattern.FindStringSubmatch(text)
	if parts == nil {
		return "", notANumber
	}
	exponent, _ := strconv.Atoi(parts[3]) // absent is 0
	stored = exact(text).FloatString(max(0, len(parts[1])+len(parts[2])-exponent))
	if len(stored) > maxDigits+len("-.") {
		return "", notANumber
	}
	return stored, ""
}

// Compare orders two stored values. A time with no offset is in zone. Opaque
// values have no order: any other value counts as later.
func (t Type) Compare(next, current string, zone *time.Location) int {
	switch {
	case next == current:
		return 0
	case t == Opaque:
		return 1
	case t == Timestamp:
		a, aFraction := instant(next, zone)
		b, bFraction := instant(current, zone)
		return cmp.Or(a.Compare(b), aFraction.Cmp(bFraction))
	default:
		return exact(next).Cmp(exact(current))
	}
}

// instant splits a time at the second, since time.Time stops at nine decimals.
func instant(text string, zone *time.Location) (second time.Time, fraction *big.Rat) {
	second, _ = schedule.ParseTime(fractionPattern.ReplaceAllString(text, ""), zone)
	return second, exact("0" + fractionPattern.FindString(text))
}

func exact(number string) *big.Rat {
	value, _ := new(big.Rat).SetString(number) // callers pass what a pattern has matched
	return value
}
