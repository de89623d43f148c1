package sqltext

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These read SQL as Essence writes it.
const (
	sourceNow = `(?:now|current_timestamp|localtimestamp|utc_timestamp|sysdate|systimestamp|getdate|getutcdate|sysdatetime|sysutcdatetime)(?: \( \d? ?\))?`
	above     = `(?i)> (?:= )?(?:\( )?`
	unit      = `(?P<unit>second|minute|hour|day|week)`
)

var clockLookBacks = []*regexp.Regexp{
	regexp.MustCompile(above + `(?:` + sourceNow + ` -|date_sub \( ` + sourceNow + ` ,) interval '?(?P<count>\d{1,4})'? ?` + unit + `s?(?:'|$|[^\w ]| \D)`),
	regexp.MustCompile(above + `dateadd \( ` + unit + ` , - (?P<count>\d{1,4}) , ` + sourceNow),
	regexp.MustCompile(above + sourceNow + ` - (?P<count>\d{1,4})(?:$| [a-z)/])`),
}

var unitLengths = map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}

// ClockLookBack finds a condition such as t > now() - interval '1 hour', and gives at most how far back it reaches.
func (d *Dialect) ClockLookBack(sql string) (length time.Duration, found bool) {
	essence := d.Essence(sql)
	for _, pattern := range clockLookBacks {
		match := pattern.FindStringSubmatch(essence)
		if match == nil {
			continue
		}
		count, _ := strconv.Atoi(match[pattern.SubexpIndex("count")]) // it has only digits
		name := "day"
		if i := pattern.SubexpIndex("unit"); i >= 0 {
			name = strings.ToLower(match[i])
		}
		return time.Duration(count) * unitLengths[name[0]], true
	}
	return 0, false
}
