package operator

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/ame/internal/syntax/timetoken"
)

var (
	// foreignDate matches how other tools write a date in a name: {YYYY}, {{ ds }}, ${date}, @{…}, %Y and <yyyy>.
	foreignDate = regexp.MustCompile(`(?i)\{\{.*\}\}|[$@]\{.*\}|[{<\[](?:yy(?:yy)?|mm|dd|hh|year|month|day|hour|date|ds)(?:[-_/.:]?(?:mm|dd|hh|nodash|%\w))*[}>\]]|(?-i:%[Yy][-_/]?%m|%Y\b)|y{4}[-_]?mm[-_]?dd`)
	// regularExpression matches what a name seldom has, and an expression nearly always.
	regularExpression = regexp.MustCompile(`\\\.\w|\.\*|\.\+|^\^|\w\$$|\\[dw][+*{]|\\d\\d|\(\w+(?:\|\w+)+\)|\]\{\d|\]\+`)
	glob              = regexp.MustCompile(`[*?]|\[!?\w-\w\]|\{\w+(?:,\w+)+\}`)
)

const useTimeValue = "has another tool's way to write a date, which AME would take as plain text. Use a time value, such as [__SCHEDULEDTIME_AS_DATE__]"

// withoutTokens gives a text with a digit for each time value.
func withoutTokens(text string) string {
	return timetoken.Replace(text, timetoken.Find(text), func(timetoken.Token) string { return "0" })
}

func leavesBase(text string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(text, `\`, "/"), "/"), "..") || strings.Contains(text, "://")
}

func tidyFilePath(text string) (stored, fix string) {
	switch plain := withoutTokens(text); {
	case leavesBase(text):
		return "", "must stay below the connection's base path. Remove .. and any scheme, or change StorageBasePath."
	case foreignDate.MatchString(plain):
		return "", useTimeValue + " or [__SCHEDULEDTIME_AS_HIVE_PADDED__]."
	case glob.MatchString(plain), regularExpression.MatchString(plain) && !strings.Contains(plain, `\`) && !strings.HasSuffix(plain, "$"):
		return "", "is one directory, so a pattern matches nothing. Put the part that varies in filePattern, such as */orders/*.csv."
	}
	return text, ""
}

func tidyFileName(text string) (stored, fix string) {
	switch plain := withoutTokens(text); {
	case foreignDate.MatchString(plain):
		return "", useTimeValue + ", or a glob in filePattern."
	case glob.MatchString(plain), regularExpression.MatchString(plain):
		return "", "is matched as plain text, so a pattern matches nothing. Use filePattern with a glob such as *.csv, or keep only the part that the names share."
	}
	return text, ""
}

// globDotStar is a .* that a glob means: a name with any extension.
var globDotStar = regexp.MustCompile(`[\w*?\]}]\.\*$`)

var (
	extensionAlone = regexp.MustCompile(`^\.\w+$`)
	listOfGlobs    = regexp.MustCompile(`^[^{]*\.\w+ ?[,;| ] ?[^{]*\*|\{[^}]*, `)
)

func tidyFilePattern(text string) (stored, fix string) {
	switch plain := withoutTokens(text); {
	case leavesBase(text) || strings.HasPrefix(text, "/"):
		return "", "must stay below filePath. Remove .., any scheme, and a / at its start."
	case foreignDate.MatchString(plain):
		return "", useTimeValue + ", or ? for each digit."
	case strings.Contains(plain, `\`), regularExpression.MatchString(globDotStar.ReplaceAllString(strings.ReplaceAll(plain, ".*.", "."), "")):
		return "", `is a glob, such as orders_*.csv, and no regular expression. Write * for any text, ? for one character, and / between directories.`
	case extensionAlone.MatchString(plain):
		return "", "must match a whole name. Write *" + text + "."
	case listOfGlobs.MatchString(plain):
		return "", "is one glob. Put its choices in braces, with no space after a comma: *.{csv,tsv}."
	case !doublestar.ValidatePattern(plain):
		return "", "has a [ or a { that is not closed. Write [[] to match a [ itself."
	}
	return text, ""
}
