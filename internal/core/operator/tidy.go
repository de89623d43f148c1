package operator

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"example.com/ame/internal/syntax/schedule"
)

func tidyZone(text string) (stored, fix string) {
	zone, ok := schedule.Zone(text)
	if !ok {
		return "", "must be an IANA zone, such as Europe/Stockholm, America/New_York or UTC."
	}
	return zone.String(), ""
}

func tidyClock(text string) (stored, fix string) {
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil && clock.Nanosecond() == 0 {
			return clock.Format(time.TimeOnly), ""
		}
	}
	return "", "must be a time of day on the 24-hour clock, such as 02:00:00."
}

// dateLayouts are the other ways to write a date that can mean only one day.
var dateLayouts = []string{"2006/1/2", "2006.1.2", "2006-1-2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006"}

func tidyDate(text string) (stored, fix string) {
	date, ok := schedule.ParseTime(text, time.UTC)
	plain := strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")
	for _, layout := range dateLayouts {
		if other, err := time.Parse(layout, plain); err == nil {
			date = other
			ok = true
		}
	}
	if !ok || date.Format(time.TimeOnly) != "00:00:00" || date.Year() < 1970 {
		return "", "must be a date from 1970 on, written as 2026-08-12 or 12 Aug 2026. One such as 03/01/2027 could be either of two days."
	}
	return date.Format(time.DateOnly), ""
}

var (
	hostName     = regexp.MustCompile(`^(?:(?i:tcp:)?[\pL\pN_.-]+|\((?i:local|localdb)\))(?:\\[\pL\pN_$#-]+)?$`)
	hostWithPort = regexp.MustCompile(`(?:,\s*\d+|^[^:]*:\d+(?:/.*)?|\]:\d+)$`)
)

// hostBeside checks a host whose port has a field of its own.
func hostBeside(portField string) func(string) (stored, fix string) {
	return func(text string) (stored, fix string) {
		socketDirectory := strings.HasPrefix(text, "/")
		if socketDirectory || len(text) < 300 && hostName.MatchString(text) {
			return text, ""
		}
		if _, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil {
			return text, ""
		}
		if hostWithPort.MatchString(text) && !strings.Contains(text, "://") {
			return "", "holds a port. Keep the host here and put the port in " + portField + "."
		}
		return "", "must be a host name or an IP address alone, such as db.example.test, with no scheme, user or path."
	}
}

// login matches user:password@host, and Oracle's user/password@service. Kerberos's
// service/host@REALM is left alone by its capitals and its dot.
var login = regexp.MustCompile(`^[\w.-]+:[^\s/\\]\S*@[\w(]|^\w+/[^\s@]+@(?:\S*[a-z:/]\S*|\w+)$`)

// HoldsLogin reports whether a database's name or user has a password in it.
func HoldsLogin(text string) bool { return login.MatchString(text) }

func withoutLogin(text string) (stored, fix string) {
	if HoldsLogin(text) {
		return "", "holds a user and a password, which would be stored in the clear. Give each part its own field, and the password DBUsrPwd."
	}
	return text, ""
}

func matching(pattern, fix string) func(string) (string, string) {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) (string, string) {
		if !compiled().MatchString(text) {
			return "", fix
		}
		return text, ""
	}
}

func tidyURL(text string) (stored, fix string) {
	parsed, err := url.Parse(text)
	switch {
	case strings.ContainsAny(text, "{}<> "):
		return "", "holds a space or a placeholder in brackets. Fill in the real value."
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" || strings.ContainsAny(text, `#\`):
		return "", "must be a whole URL, such as https://api.example.test/v1."
	case parsed.User != nil:
		return "", "holds a user or a password, which would be stored in the clear. Move the credential to a header or a property."
	}
	return text, ""
}

func tidyBaseURL(text string) (stored, fix string) {
	if stored, fix = tidyURL(text); strings.Contains(stored, "?") {
		return "", "cannot have a query, since each apiPath is appended to it. Put the parameters in the exports' filterCondition."
	}
	return stored, fix
}
