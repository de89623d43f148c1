// Package timetoken finds, checks and renders the dynamic values in a
// definition, such as [__SCHEDULEDTIME_MINUS_1_DAYS_AS_DATE__].
package timetoken

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Moment is what a token stands for.
type Moment string

// The moments. LastFilterValue is the watermark, and takes no offset or format.
const (
	ExecutionTime   Moment = "EXECUTIONTIME"
	ScheduledTime   Moment = "SCHEDULEDTIME"
	LastExecution   Moment = "LASTEXECUTION"
	LastFilterValue Moment = "LASTFILTERVALUE"
)

// Unit is the unit of a token's offset.
type Unit string

// Units lists the units, shortest first.
var Units = []Unit{"SECONDS", "MINUTES", "HOURS", "DAYS", "WEEKS"}

const day = 24 * time.Hour

var unitLengths = map[Unit]time.Duration{
	"SECONDS": time.Second, "MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": day, "WEEKS": 7 * day,
}

// Token is one dynamic value in a text.
type Token struct {
	Moment Moment
	Amount int
	Unit   Unit
	// Format is empty when the token inherits one.
	Format Format

	// Start and End are byte offsets in the text.
	Start, End int
	// Bare is set for [SCHEDULEDTIME], written without the underscores.
	Bare bool
	// Older is set for a spelling that still resolves but has been replaced.
	Older bool
	// Fix is set, and Moment is not, for text that only looks like a token.
	Fix string
}

// LookBack is the token's offset, with days taken as 24 hours.
func (t Token) LookBack() time.Duration { return time.Duration(t.Amount) * unitLengths[t.Unit] }

// String gives the token in its current spelling.
func (t Token) String() string {
	text := "[__" + string(t.Moment)
	if t.Unit != "" {
		text += "_MINUS_" + strconv.Itoa(t.Amount) + "_" + string(t.Unit)
	}
	if t.Format != "" {
		text += "_AS_" + string(t.Format)
	}
	return text + "__]"
}

var momentReadings = map[Moment]string{
	ExecutionTime:   "the moment the run starts",
	ScheduledTime:   "the time the run is scheduled for",
	LastExecution:   "the scheduled time of the last successful run",
	LastFilterValue: "the watermark that the last successful run left",
}

// Reading says in plain English what the token resolves to.
func (t Token) Reading(inherited Format) string {
	reading := momentReadings[t.Moment]
	if t.Moment == LastFilterValue {
		return reading
	}
	if t.Amount > 0 {
		unit := strings.ToLower(string(t.Unit))
		if t.Amount == 1 {
			unit = strings.TrimSuffix(unit, "s")
		}
		reading = fmt.Sprintf("%d %s before %s", t.Amount, unit, reading)
	}
	return reading + ", written like " + t.FormatOr(inherited).Example()
}

// FormatOr gives the token's own format, or else the inherited one.
func (t Token) FormatOr(inherited Format) Format {
	if t.Format != "" {
		return t.Format
	}
	return inherited
}
