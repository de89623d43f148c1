package validate

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

// zoneMark matches what marks the time before it as one in UTC or at a fixed offset, after any rest of that time.
var zoneMark = regexp.MustCompile(`^(?:(?:[T ]|%20)\d\d:\d\d(?::\d\d)?)?(?:\.\d+)?(Z\b| ?(?:UTC|GMT)\b| ?(?:[+-]|%2[Bb])\d\d(?::|%3[Aa])?\d\d\b)`)

// formatFix says why the source would refuse or misread a time value, or gives "".
func (c definitionCheck) formatFix(template instruction.Template, token timetoken.Token) string {
	if template.Place == instruction.InSuffix {
		return ""
	}
	if fix := c.zoneFix(template, token); fix != "" {
		return fix
	}
	format := token.FormatOr(c.Format())
	instead := func(better timetoken.Format) string {
		token.Format = better
		return " Write " + token.String() + "."
	}
	switch dialect := c.Operator.Dialect; {
	case template.Place != instruction.InSQL:
		if format == timetoken.ISO && isODataFilter(template, token) {
			return "gives an offset such as +0100, and an OData filter takes only +01:00 or Z." + instead(timetoken.RFC3339)
		}
	case format.Local() || format.Numeric():
	case dialect == sqltext.MySQL && format != timetoken.RFC3339, dialect == sqltext.SQLServer && format == timetoken.ISO:
		return "resolves to " + format.Example() + ", whose offset " + dialect.Title + " does not read." + instead(timetoken.RFC3339)
	case dialect == sqltext.Oracle && !strings.Contains(strings.ToUpper(template.Text), "TIMESTAMP_TZ"):
		return "resolves to " + format.Example() + ", which Oracle reads only in TO_TIMESTAMP_TZ. The session has the export's zone, so it needs no offset." + instead(timetoken.DateTime)
	}
	return ""
}

// zoneFix finds text that gives a time value another zone than it has.
func (c definitionCheck) zoneFix(template instruction.Template, token timetoken.Token) string {
	format := token.FormatOr(c.Format())
	if format.Grain() == timetoken.NoGrain || format.Named() && format.Numeric() {
		return ""
	}
	after := template.Text[token.End:]
	if !format.Named() { // a pattern may have the mark itself
		after = string(format[strings.LastIndexByte(string(format), ']')+1:]) + after
	}
	mark := zoneMark.FindStringSubmatch(after)
	if mark == nil || template.Place == instruction.InFilePath && !strings.Contains(mark[1], "Z") {
		return ""
	}
	written := strings.TrimSpace(mark[1])
	meansUTC := strings.Trim(strings.NewReplacer("%2B", "", "%2b", "", "%3A", "", "%3a", "").Replace(written), "ZUTCGM+-:0") == ""
	switch {
	case !format.Local():
		return "already ends in its zone. Remove the " + written + " after it."
	case meansUTC && isUTC(c.Zone.String()):
		return ""
	case format.Grain() > timetoken.Minute:
		return "is a date in " + c.Zone.String() + ", and " + written + " after it says otherwise. Set timezone to UTC, or give the whole time with _AS_UTC."
	case meansUTC:
		token.Format = timetoken.UTC
	default:
		token.Format = timetoken.RFC3339
	}
	return "is a time in " + c.Zone.String() + ", and " + written + " after it says otherwise. Write " + token.String() + ", which has its own zone."
}

func isUTC(zone string) bool {
	switch strings.TrimPrefix(zone, "Etc/") {
	case "UTC", "GMT", "Zulu", "Universal", "UCT":
		return true
	default:
		return false
	}
}

var odataComparison = regexp.MustCompile(`(?i)(?: |%20|\+)(?:eq|ne|gt|ge|lt|le)(?: |%20|\+)+(?:datetimeoffset')?$`)

// isODataFilter reports whether a token is the value of a comparison such as "modified gt …".
func isODataFilter(template instruction.Template, token timetoken.Token) bool {
	const longest = 40
	return odataComparison.MatchString(template.Text[max(0, token.Start-longest):token.Start])
}

// severalConditions matches a parameter that has more than one, in words or as members of JSON.
var severalConditions = regexp.MustCompile(`(?i) and |,\s*"`)

// cursor checks an API export's use of its watermark. named is its filterColumn as it was typed.
func (c definitionCheck) cursor(named string) {
	if named != "" && !c.HasCursor() {
		c.report.Warn("/filterColumn", api.CodeIgnored, "filterColumn is kept, but has no effect until apiPath or a parameter has [__LASTFILTERVALUE__].")
	}
	for _, template := range c.Templates {
		hasCursor := slices.ContainsFunc(template.Tokens, func(token timetoken.Token) bool { return token.Moment == timetoken.LastFilterValue })
		if hasCursor && template.Pointer != "/apiPath" && severalConditions.MatchString(template.Text) {
			c.report.Warn(template.Pointer, api.CodeCheck, "Until there is a cursor this whole parameter is left out, with its other conditions. To keep them in the first run, give lastFilterValue.")
		}
	}
}
