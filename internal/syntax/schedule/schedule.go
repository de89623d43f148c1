package schedule

import (
	"cmp"
	"time"

	"example.com/ame/api"
)

// The cycles.
const (
	Never   = "never"
	Minute  = "minute"
	Hourly  = "hourly"
	Daily   = "daily"
	Monthly = "monthly"
	Cron    = "cron"
)

// Cycles lists the cycles.
var Cycles = []string{Never, Minute, Hourly, Daily, Monthly, Cron}

const day = 24 * time.Hour

// Schedule yields the slots of one export. They fall in numbered periods: a
// day, or for the monthly cycle a month.
type Schedule struct {
	cycle      string
	interval   int
	startTime  time.Duration
	dayOfMonth int
	// anchor is the date that intervals count from.
	anchor time.Time
	// earliest is the start of an explicit scheduleStartDate, or zero.
	earliest time.Time
	zone     *time.Location
	// calendar is set for the cron cycle, which has no periods.
	calendar *calendar
}

// Of gives the schedule of a checked definition whose schedule was first
// saved at firstSaved.
func Of(definition *api.Definition, zone *time.Location, firstSaved time.Time) Schedule {
	s := Schedule{
		cycle:      cmp.Or(definition.ScheduleCycle, Never),
		interval:   max(definition.ScheduleInterval, 1),
		dayOfMonth: max(definition.ScheduleDayOfMonth, 1),
		anchor:     date(firstSaved.In(zone)),
		zone:       zone,
	}
	if clock, err := time.Parse(time.TimeOnly, definition.ScheduleStartTime); err == nil {
		s.startTime = clock.Sub(date(clock))
	}
	if definition.ScheduleStartDate != "" {
		s.anchor, _ = time.Parse(time.DateOnly, definition.ScheduleStartDate) // checked when it was saved
		s.earliest = Wall(s.anchor, zone)
	}
	if s.cycle == Cron {
		s.interval = 1
		s.startTime = 0
		s.dayOfMonth = 1
		if s.calendar, _ = calendarOf(definition.ScheduleCron); s.calendar == nil {
			s.cycle = Never // only while a definition with a refused line is being checked
		}
	}
	return s
}

// Step is the time between the slots of one day, or 0 for a longer cycle.
func (s Schedule) Step() time.Duration {
	switch s.cycle {
	case Minute:
		return time.Duration(s.interval) * time.Minute
	case Hourly:
		return time.Duration(s.interval) * time.Hour
	default:
		return 0
	}
}

// LongestGap is the most clock time between two slots, or 0 with no slots.
func (s Schedule) LongestGap() time.Duration {
	switch s.cycle {
	case Never:
		return 0
	case Cron:
		return s.calendar.longestGap
	case Daily:
		return time.Duration(s.interval) * day
	case Monthly:
		return time.Duration(s.interval) * 31 * day
	}
	lastSlot := s.startTime + (day - 1 - s.startTime).Truncate(s.Step())
	return max(day-lastSlot+s.startTime, min(s.Step(), day))
}

// ShortestGap is the least clock time between two slots of a cron line, and otherwise Step.
func (s Schedule) ShortestGap() time.Duration {
	if s.cycle == Cron {
		return s.calendar.shortestGap
	}
	return s.Step()
}

// Rhythm is the time between slots that a cycle stands for. A cron line's is that of its busiest time.
func (s Schedule) Rhythm() time.Duration {
	if s.cycle == Cron {
		return s.calendar.shortestGap
	}
	return s.LongestGap()
}

// HasSlots reports whether the export runs by itself.
func (s Schedule) HasSlots() bool { return s.cycle != Never }

// AtOrAfter gives the first slot that is not before t, or zero if there is none.
func (s Schedule) AtOrAfter(t time.Time) time.Time {
	if s.cycle == Never {
		return time.Time{}
	}
	if t.Before(s.earliest) {
		t = s.earliest
	}
	if s.cycle == Cron {
		return s.calendar.slotAtOrAfter(t, s.zone)
	}
	// A slot that the clocks jumped over can fall in the period after its own.
	for period := s.periodOf(t) - 1; ; period++ {
		slot, end := s.slots(period)
		if step := s.Step(); step > 0 && slot.Before(t) {
			slot = slot.Add((t.Sub(slot) + step - 1).Truncate(step))
		}
		if !slot.Before(t) && slot.Before(end) && !s.periodDate(period).Before(s.firstDate()) {
			return slot
		}
	}
}

// After gives the first slot after t, or zero if there is none.
func (s Schedule) After(t time.Time) time.Time { return s.AtOrAfter(t.Add(time.Nanosecond)) }

// AtOrBefore gives the last slot that is not after t, or zero if there is none.
func (s Schedule) AtOrBefore(t time.Time) time.Time {
	if s.cycle == Never {
		return time.Time{}
	}
	if s.cycle == Cron {
		if slot := Wall(s.calendar.readingAtOrBefore(t, s.zone), s.zone); !slot.Before(s.earliest) {
			return slot
		}
		return time.Time{}
	}
	for period := s.periodOf(t) + 1; !s.periodDate(period).Before(s.firstDate()); period-- {
		slot, end := s.slots(period)
		if slot.After(t) || !slot.Before(end) {
			continue
		}
		if step := s.Step(); step > 0 {
			slot = slot.Add(min(t.Sub(slot), end.Sub(slot)-1).Truncate(step))
		}
		return slot
	}
	return time.Time{}
}

// Before gives the last slot before t, or zero if there is none.
func (s Schedule) Before(t time.Time) time.Time { return s.AtOrBefore(t.Add(-time.Nanosecond)) }

// Has reports whether t is a slot.
func (s Schedule) Has(t time.Time) bool { return s.AtOrAfter(t).Equal(t) }

// Count gives the number of slots in [from, to).
func (s Schedule) Count(from, to time.Time) (count int64) {
	for slot := s.AtOrAfter(from); !slot.IsZero() && slot.Before(to); slot = s.After(slot) {
		count++
		if s.cycle == Cron {
			more, last := s.calendar.restOfDay(slot, to, s.zone)
			count += more
			slot = last
		} else if _, end := s.slots(s.periodOf(slot)); s.Step() > 0 && slot.Before(end) {
			// The rest of the day is arithmetic.
			more := (min(to.Sub(slot), end.Sub(slot)) - 1) / s.Step()
			count, slot = count+int64(more), slot.Add(more*s.Step())
		}
	}
	return count
}

// SameAs reports whether two schedules have the same slots.
func (s Schedule) SameAs(other Schedule) bool {
	if s.interval == 1 || s.Step() > 0 {
		other.anchor = s.anchor // nothing is counted from it
	}
	if s.cycle == Cron && other.cycle == Cron && s.calendar.line != other.calendar.line {
		return false
	}
	return s.cycle == other.cycle && s.interval == other.interval && s.startTime == other.startTime && s.dayOfMonth == other.dayOfMonth &&
		s.anchor.Equal(other.anchor) && s.earliest.Equal(other.earliest) && s.zone.String() == other.zone.String()
}

// ClockOf gives the clock reading that t stands for: its own, unless t is a
// daily, monthly or cron slot that ran late because the clocks jumped over it.
func (s Schedule) ClockOf(t time.Time) time.Time {
	if s.cycle == Cron && s.Has(t) {
		return s.calendar.readingAtOrBefore(t, s.zone)
	}
	if s.cycle == Daily || s.cycle == Monthly {
		for _, period := range []int{s.periodOf(t), s.periodOf(t) - 1} {
			if slot, _ := s.slots(period); slot.Equal(t) {
				return s.periodDate(period).Add(s.startTime)
			}
		}
	}
	return Clock(t.In(s.zone))
}

// slots gives the first slot of a period, and the instant that its slots end before.
func (s Schedule) slots(period int) (first, end time.Time) {
	midnight := s.periodDate(period)
	first = Wall(midnight.Add(s.startTime), s.zone)
	if s.Step() == 0 {
		return first, first.Add(time.Nanosecond)
	}
	return first, Wall(midnight.Add(day), s.zone)
}

func (s Schedule) firstDate() time.Time {
	if s.earliest.IsZero() {
		return time.Time{}
	}
	return s.anchor
}

func (s Schedule) periodDate(period int) time.Time {
	switch s.cycle {
	case Monthly:
		first := time.Date(s.anchor.Year(), s.anchor.Month()+time.Month(period*s.interval), 1, 0, 0, 0, 0, time.UTC)
		return first.AddDate(0, 0, min(s.dayOfMonth, first.AddDate(0, 1, -1).Day())-1)
	case Daily:
		return s.anchor.AddDate(0, 0, period*s.interval)
	default:
		return s.anchor.AddDate(0, 0, period)
	}
}

func (s Schedule) periodOf(t time.Time) int {
	today := date(t.In(s.zone))
	days := int((today.Unix() - s.anchor.Unix()) / int64(day/time.Second))
	switch s.cycle {
	case Monthly:
		return floorDivide(12*(today.Year()-s.anchor.Year())+int(today.Month()-s.anchor.Month()), s.interval)
	case Daily:
		return floorDivide(days, s.interval)
	default:
		return days
	}
}

func floorDivide(a, b int) int { return (a - (a%b+b)%b) / b }

// date gives t's calendar date as midnight in UTC.
func date(t time.Time) time.Time {
	year, month, dayOfMonth := t.Date()
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}
