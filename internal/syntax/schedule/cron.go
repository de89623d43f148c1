package schedule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	cronlib "github.com/netresearch/go-cron"
)

// calendar is a cron line in clock readings, which are times in UTC. It knows of no zone.
type calendar struct {
	line string
	// days matches the midnight of each day that has slots.
	days *cronlib.SpecSchedule
	// times are the slots of such a day, in order.
	times []time.Duration
	// The gaps are the least and the most clock time between two slots.
	shortestGap, longestGap time.Duration
}

const (
	// calendarCycle is the years after which dates fall on the same weekdays again.
	calendarCycle = 28
	// searchYears also crosses a century that has no leap year.
	searchYears   = 41
	mostCalendars = 4096
	cronExample   = "Write five fields: minute, hour, day of month, month and weekday. 0 6,18 * * mon-fri is weekdays at 06:00 and 18:00."
)

var (
	cronParser = cronlib.MustNewParser(cronlib.Minute | cronlib.Hour | cronlib.Dom | cronlib.Month | cronlib.Dow |
		cronlib.Extended | cronlib.DowOrDom).WithMaxSearchYears(searchYears)

	// calendars saves going through a calendar cycle each time that a definition is read.
	calendars = otter.Must(&otter.Options[string, *calendar]{MaximumSize: mostCalendars})

	cronNicknames = map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
		"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
	}
	// lastWeekday is 5L or friL, which the library knows as 5#L.
	lastWeekday = regexp.MustCompile(`(?i)\b([0-7]|sun|mon|tue|wed|thu|fri|sat)L\b`)
	// Word processors and chat programs turn a hyphen into a dash.
	plainDashes = strings.NewReplacer("–", "-", "—", "-", "‑", "-")
	spacedComma = regexp.MustCompile(`\s*,\s*`)
)

// TidyCron gives the stored spelling of a cron line, or else how to fix it.
func TidyCron(text string) (stored, fix string) {
	stored = strings.Join(strings.Fields(spacedComma.ReplaceAllString(plainDashes.Replace(text), ",")), " ")
	if spelledOut, isNickname := cronNicknames[strings.ToLower(stored)]; isNickname {
		stored = spelledOut
	}
	if _, fix = calendarOf(stored); fix != "" {
		return "", fix
	}
	return stored, ""
}

// NamesDayTwice reports whether a cron line limits both the day of month and the weekday. It then runs on either.
func NamesDayTwice(line string) bool {
	fields := strings.Fields(line)
	isAny := func(field string) bool { return field == "*" || field == "?" }
	return len(fields) == 5 && !isAny(fields[2]) && !isAny(fields[4])
}

// HasUnevenStep reports whether a cron line has a step of minutes that does not divide the hour, or of hours the day.
func HasUnevenStep(line string) bool {
	fields := strings.Fields(line)
	for i, whole := range []int{60, 24}[:min(2, len(fields))] {
		text, isStep := strings.CutPrefix(fields[i], "*/")
		if step, err := strconv.Atoi(text); isStep && err == nil && step > 0 && whole%step != 0 {
			return true
		}
	}
	return false
}

func calendarOf(line string) (_ *calendar, fix string) {
	if known, found := calendars.GetIfPresent(line); found {
		return known, ""
	}
	line = strings.Clone(line) // it is kept, and may be part of a large document
	spec, fix := parseCron(line)
	if fix != "" {
		return nil, fix
	}
	c := &calendar{line: line, days: spec}
	for minute := range 24 * 60 {
		if spec.Hour&(1<<(minute/60)) != 0 && spec.Minute&(1<<(minute%60)) != 0 {
			c.times = append(c.times, time.Duration(minute)*time.Minute)
		}
	}
	spec.Hour = 1
	spec.Minute = 1
	spec.Location = time.UTC
	if len(c.times) == 0 || !c.measureGaps() {
		return nil, "names a day that never comes, as 30 February does. Check the day of month against the month; L is a month's last day."
	}
	calendars.Set(line, c)
	return c, ""
}

func parseCron(line string) (_ *cronlib.SpecSchedule, fix string) {
	fields := strings.Fields(line)
	switch {
	case strings.Contains(line, "TZ="):
		return nil, "cannot name a zone. Put that in timezone."
	case strings.HasPrefix(line, "@"):
		return nil, "knows only @hourly, @daily, @weekly, @monthly and @yearly. " + cronExample
	case len(fields) > 5:
		return nil, "has more than five fields. Leave out seconds, the year and any command. " + cronExample
	case len(fields) < 5:
		return nil, "has too few fields. " + cronExample
	}
	fields[4] = lastWeekday.ReplaceAllString(fields[4], "$1#L")
	parsed, err := cronParser.Parse(strings.Join(fields, " "))
	spec, isSpec := parsed.(*cronlib.SpecSchedule)
	if err != nil || !isSpec {
		return nil, faultyCronField(fields)
	}
	return spec, ""
}

var cronFieldFixes = []string{
	"has a minute that cannot be read. The first field takes 0 to 59, as in 30, 0,30 or */15.",
	"has an hour that cannot be read. The second field takes 0 to 23, as in 6, 6,18 or 8-17.",
	"has a day of month that cannot be read. The third field takes 1 to 31, or L for the last.",
	"has a month that cannot be read. The fourth field takes 1 to 12, or jan to dec.",
	"has a weekday that cannot be read. The fifth field takes 0 to 7 or sun to sat, as in mon-fri; friL is a month's last Friday.",
}

// faultyCronField tries each field alone, since the library's errors do not say which one is wrong.
func faultyCronField(fields []string) (fix string) {
	for i, field := range fields {
		alone := strings.Fields("* * * * *")
		alone[i] = field
		if _, err := cronParser.Parse(strings.Join(alone, " ")); err != nil {
			return cronFieldFixes[i]
		}
	}
	return "cannot be read. " + cronExample
}

// measureGaps reports whether there are any slots.
func (c *calendar) measureGaps() bool {
	start := time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)
	first := c.days.Next(start)
	if first.IsZero() {
		return false
	}
	var gaps []time.Duration
	for i := 1; i < len(c.times); i++ {
		gaps = append(gaps, c.times[i]-c.times[i-1])
	}
	busyTime := c.times[len(c.times)-1] - c.times[0]
	end := first.AddDate(calendarCycle, 0, 0)
	for today := first; today.Before(end); {
		next := c.days.Next(today)
		gaps = append(gaps, next.Sub(today)-busyTime)
		today = next
	}
	c.shortestGap = slices.Min(gaps)
	c.longestGap = slices.Max(gaps)
	return true
}

func (c *calendar) hasDay(midnight time.Time) bool {
	return c.days.Next(midnight.Add(-time.Second)).Equal(midnight)
}

// timesUpTo counts the day's slots up to and with a reading.
func (c *calendar) timesUpTo(reading time.Time) int {
	count, _ := slices.BinarySearch(c.times, reading.Sub(date(reading))+1)
	return count
}

// after gives the first reading after another that has a slot.
func (c *calendar) after(reading time.Time) time.Time {
	today := date(reading)
	if i := c.timesUpTo(reading); i < len(c.times) && c.hasDay(today) {
		return today.Add(c.times[i])
	}
	return c.days.Next(today).Add(c.times[0])
}

// atOrBefore gives the last reading up to another that has a slot.
func (c *calendar) atOrBefore(reading time.Time) time.Time {
	today := date(reading)
	if i := c.timesUpTo(reading); i > 0 && c.hasDay(today) {
		return today.Add(c.times[i-1])
	}
	return c.days.Prev(today).Add(c.times[len(c.times)-1])
}

// slotAtOrAfter gives the first slot in a zone that is not before t.
func (c *calendar) slotAtOrAfter(t time.Time, zone *time.Location) time.Time {
	return Wall(c.after(highestReading(t.Add(-time.Nanosecond), zone)), zone)
}

// readingAtOrBefore gives the reading of the last slot in a zone that is not after t.
func (c *calendar) readingAtOrBefore(t time.Time, zone *time.Location) time.Time {
	return c.atOrBefore(highestReading(t, zone))
}

// restOfDay counts the slots that follow one before to, on its day and before any clock change. It also gives the last of them.
func (c *calendar) restOfDay(slot, to time.Time, zone *time.Location) (count int64, last time.Time) {
	reading := Clock(slot.In(zone))
	if !c.hasDay(date(reading)) {
		return 0, slot // the clocks jumped over it, and into the next day
	}
	end := Earlier(to, slot.Add(date(reading).Add(day).Sub(reading)))
	if _, change := slot.In(zone).ZoneBounds(); change.After(slot) {
		end = Earlier(end, change)
	}
	lastReading := reading.Add(end.Sub(slot) - 1)
	count = int64(c.timesUpTo(lastReading) - c.timesUpTo(reading))
	if count == 0 {
		return 0, slot
	}
	return count, slot.Add(c.atOrBefore(lastReading).Sub(reading))
}

// highestReading gives the latest reading that a zone's clocks have shown by t. In an hour that repeats, it is not the present one.
func highestReading(t time.Time, zone *time.Location) time.Time {
	local := t.In(zone)
	change, _ := local.ZoneBounds()
	if change.IsZero() {
		return Clock(local)
	}
	return Later(Clock(local), Clock(change.Add(-time.Nanosecond)))
}
