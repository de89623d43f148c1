package validate

import (
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/syntax/timetoken"
)

// example gives a template's text as some run would see it.
func (c definitionCheck) example(template instruction.Template) string {
	return timetoken.Replace(template.Text, template.Tokens, func(t timetoken.Token) string {
		if t.Moment == timetoken.LastFilterValue {
			return "1"
		}
		return t.FormatOr(c.Format()).Example()
	})
}

func (c definitionCheck) webAPI() {
	for _, template := range c.Templates {
		text := c.example(template)
		switch {
		case template.Pointer == "/apiPath":
			c.apiPath(text)
		case template.Place == instruction.InValue && len(template.Misfits) == 0 &&
			strings.Contains(text, "{") && strings.Contains(text, "}") && !jsontext.Value(text).IsValid():
			c.report.Fail(template.Pointer, api.CodeInvalid, "Agents read a value with braces as JSON, and this is not valid JSON. Put names, text and time values in double quotes.")
		}
	}
}

// apiPath keeps requests, and so credentials, at the connection's own server,
// whether an agent appends the path or resolves it as a link.
func (c definitionCheck) apiPath(path string) {
	base := c.Source.Connection.API.URL
	home, _ := url.Parse(base) // checked when the connection was saved
	route, _, _ := strings.Cut(path, "?")
	appended, err := url.Parse(base + strings.NewReplacer("%", "_", " ", "_").Replace(route))
	link, _ := url.Parse(route)
	switch {
	case strings.ContainsFunc(path, unicode.IsControl) || strings.ContainsAny(route, `\#`):
		c.report.Fail("/apiPath", api.CodeInvalid, `apiPath cannot hold a line break, a backslash or a #. Use / between its parts, and percent-encode the rest.`)
	case err != nil || appended.Host != home.Host || appended.User != nil || strings.HasPrefix(route, "//") || link != nil && link.Scheme != "" && link.Opaque == "":
		c.report.Fail("/apiPath", api.CodeLeavesHost, "Added to the connection's URL, this would change its scheme, host or port. Give only the route, starting with one /.")
	case route != "" && !strings.HasPrefix(route, "/") && !strings.HasSuffix(base, "/"):
		c.report.Warn("/apiPath", api.CodeNoSlash, "An agent that appends this to APIUrl runs the two together. Start it with /.")
	}
}

func (c definitionCheck) fileWindow(now time.Time) {
	sound := true
	for _, template := range c.Templates {
		if !strings.HasSuffix(template.Pointer, "_timestamp") {
			continue
		}
		_, readable := schedule.ParseTime(c.example(template), c.Zone)
		if sound = sound && readable; !readable && !c.report.Failed(template.Pointer) {
			c.report.Fail(template.Pointer, api.CodeInvalid, "This must be an ISO time such as 2026-08-12T14:30:45, or a time value in the TIMESTAMP, DATETIME, DATE, ISO, RFC3339 or UTC format.")
		}
	}
	if !sound || c.FilterCondition["start_timestamp"] == "" || c.DefaultWindow {
		return
	}
	// Late in a day, so that a start on that day's date is not mistaken for a later one.
	slot := schedule.Wall(schedule.Clock(now.In(c.Zone)).Truncate(24*time.Hour).Add(23*time.Hour), c.Zone)
	run := instruction.Run{Scheduled: slot, Execution: slot}
	if window := c.Instruction(run).Window; window.Start.After(window.End) {
		c.report.Fail("/filterCondition/start_timestamp", api.CodeConflict, "The window starts after it ends, so it selects no file. Swap start_timestamp and end_timestamp.")
	}
}
