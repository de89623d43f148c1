package validate

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

func (c definitionCheck) tokens() {
	for _, template := range c.Templates {
		for _, misfit := range template.Misfits {
			if misfit.Fix == "" {
				misfit.Fix = "Here it needs its underscores: write " + misfit.String() + "."
			}
			c.report.Fail(template.Pointer, api.CodeTimeValue, "%s is not a time value. %s", template.Text[misfit.Start:misfit.End], misfit.Fix)
		}
		for _, token := range template.Tokens {
			c.token(template, token)
		}
		c.respell(template)
	}
	if c.Windowed() && !c.DefaultWindow && c.Source.ChosenZone(c.Definition) == "" && !c.report.Failed("/timezone") {
		c.report.Warn("/timezone", api.CodeUTCAssumed, "No time zone is set, so time values are in UTC. If the source keeps local time, set timezone here or on the connection.")
	}
}

// respell offers the current spelling of tokens whose meaning is certain.
func (c definitionCheck) respell(template instruction.Template) {
	tokens := slices.DeleteFunc(slices.Concat(template.Tokens, template.Misfits), func(t timetoken.Token) bool { return t.Fix != "" || !t.Older && !t.Bare })
	if len(tokens) == 0 || len(template.Misfits) == 0 && !slices.ContainsFunc(tokens, func(t timetoken.Token) bool { return t.Older }) {
		return
	}
	slices.SortFunc(tokens, func(a, b timetoken.Token) int { return a.Start - b.Start })
	c.report.Repair(template.Pointer, timetoken.Replace(template.Text, tokens, timetoken.Token.String))
}

func (c definitionCheck) token(template instruction.Template, token timetoken.Token) {
	written := template.Text[token.Start:token.End]
	fail := func(format string, args ...any) {
		c.report.Fail(template.Pointer, api.CodeTimeValue, written+" "+format, args...)
	}
	if token.Older {
		c.report.Warn(template.Pointer, api.CodeOlderSpelling, "%s is an older spelling. It resolves, but write %s.", written, token)
	}
	if template.Pointer == "/fromClause" || strings.HasPrefix(template.Pointer, "/inclColumns") {
		c.report.Warn(template.Pointer, api.CodeClaimsOnly, "%s resolves in the runs that AME hands out, but an agent that writes its own SQL may leave it. sqlOverride is safe for both.", written)
	}
	format, inSQL := token.FormatOr(c.Format()), template.Place == instruction.InSQL
	switch {
	case token.Moment == timetoken.LastFilterValue && template.Place == instruction.InSuffix:
		fail("cannot name a file. Use a time value.")
	case token.Moment == timetoken.LastFilterValue && c.FilterColumn == "":
		fail("needs a database or API export with a filterColumn, whose highest value the agent reports.")
	case token.Moment == timetoken.LastFilterValue && template.Around(token).Kind == sqltext.OddString:
		fail("cannot be escaped in this kind of string. Put it in plain single quotes.")
	case token.Moment == timetoken.LastFilterValue:
	case format.Hive() && template.Place != instruction.InFilePath:
		fail("is a partition path, which belongs in filePath only. Use a format such as DATE here.")
	case inSQL && template.Quotes(token) && strings.ContainsAny(string(format), `'"\$`):
		fail("would break its SQL string, because dateTimeFormat holds a quote, a backslash or a $. Remove that, or give the value an _AS_ format.")
	case inSQL && !template.Quotes(token) && !format.Numeric():
		fail("resolves to %s, which SQL reads only as a string. Put it in single quotes: '%s'.", format.Example(), written)
	default:
		if fix := c.formatFix(template, token); fix != "" {
			fail("%s", fix)
		}
	}
}

func (c definitionCheck) suffix() {
	if c.report.Failed("/suffix") {
		return
	}
	example := c.example(c.Templates[0])
	switch {
	case strings.ContainsAny(example, `/\`) || strings.Contains(example, ".."):
		c.report.Fail("/suffix", api.CodeInvalid, `A suffix is part of a file name and cannot hold a path. Remove / \ and .. from it and from the dateTimeFormat that it uses.`)
	case strings.ContainsFunc(example, unicode.IsControl):
		c.report.Fail("/suffix", api.CodeInvalid, "A suffix is part of a file name. Remove the line break or control character.")
	case c.NameTooLong():
		c.report.Fail("/suffix", api.CodeTooLong, "The alias and the suffix together exceed %d bytes, too long for a file name. Shorten one.", instruction.MaxFileNameStem)
	}
}

// distinctNames warns of a suffix that is too coarse for its schedule.
func (c definitionCheck) distinctNames(now time.Time) {
	if c.Schedule.LongestGap() == 0 || c.report.Failed("/suffix") || c.report.Failed("/dateTimeFormat") {
		return
	}
	tokens := c.Templates[0].Tokens
	if slices.ContainsFunc(tokens, func(t timetoken.Token) bool {
		format := t.FormatOr(c.Format())
		return format.Named() && !slices.Contains([]timetoken.Format{timetoken.Date, timetoken.DateCompact, timetoken.Time}, format)
	}) {
		return
	}
	first := c.Schedule.AtOrAfter(now)
	second := c.Schedule.After(first)
	others := []time.Time{second, c.Schedule.After(second), c.Schedule.AtOrAfter(first.AddDate(0, 0, 1))}
	names := []string{c.suffixAt(first)}
	for i, slot := range others {
		name := c.suffixAt(slot)
		if slices.Contains(names, name) && !slices.ContainsFunc(others[:i], slot.Equal) {
			c.report.Warn("/suffix", api.CodeRepeats, "Several runs get the same suffix, so an agent that names its own files overwrites them. Use [__SCHEDULEDTIME__].")
			return
		}
		names = append(names, name)
	}
}

func (c definitionCheck) suffixAt(slot time.Time) string {
	times := timetoken.Times{Zone: c.Zone, Execution: slot, Scheduled: slot, LastExecution: slot}
	return timetoken.Replace(c.Suffix, c.Templates[0].Tokens, func(t timetoken.Token) string { return t.FormatOr(c.Format()).Render(times.At(t)) })
}

// offered warns of a cycle or a format that is not among the operator's.
func (c definitionCheck) offered() {
	if written := c.WrittenFormat(); written != c.OutputFormat {
		c.report.Warn("/outputFormat", api.CodeIgnored, "outputFormat is kept, but %s does not write %s, so the files are %s.", c.Operator.Title, c.OutputFormat, written)
	}
}
