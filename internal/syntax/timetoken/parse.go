package timetoken

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxTokenBytes = 100
	// maxLookBack keeps an offset within what time.Duration holds.
	maxLookBack = 200 * 365 * day

	grammar = "Write [__<TIME>_MINUS_<N>_<UNIT>_AS_<FORMAT>__], where TIME is SCHEDULEDTIME, EXECUTIONTIME or LASTEXECUTION, and the MINUS and AS parts are optional. The watermark is [__LASTFILTERVALUE__]."
)

// Find gives the tokens in text, and the near misses, which have a Fix.
// Other text in square brackets is left alone: it may be a quoted SQL name.
func Find(text string) []Token {
	var tokens []Token
	for start := 0; ; start++ {
		skipped := strings.IndexByte(text[start:], '[')
		if skipped < 0 {
			return tokens
		}
		start += skipped
		end := start + 1
		for end < len(text) && end-start < maxTokenBytes && isTokenByte(text[end]) {
			end++
		}
		inner := text[start+1 : end]
		closed := end < len(text) && text[end] == ']'
		if token, found := read(inner, closed); found {
			token.Start, token.End = start, end
			if closed {
				token.End++
			}
			tokens = append(tokens, token)
		}
	}
}

func isTokenByte(b byte) bool {
	return 'A' <= b && b <= 'Z' || 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || strings.IndexByte("_ +-:./", b) >= 0
}

func read(inner string, closed bool) (token Token, found bool) {
	body := strings.Trim(inner, "_ ")
	upper := strings.ToUpper(body)
	wrapped := closed && body != "" && strings.HasPrefix(inner, "__") && strings.HasSuffix(inner, "__")
	bare := closed && inner == body
	if !wrapped && !startsWithMoment(upper) || !closed && !strings.HasPrefix(inner, "__") {
		return Token{}, false
	}
	token, fix := parse(upper)
	if fix == "" && (body != upper || !bare && (!closed || inner != "__"+body+"__")) {
		fix = "Write it as " + token.String() + "."
	}
	if fix != "" {
		return Token{Fix: fix, Bare: !strings.HasPrefix(inner, "__")}, true
	}
	token.Bare = bare
	return token, true
}

func startsWithMoment(body string) bool {
	first, _, _ := strings.Cut(body, "_")
	return momentReadings[Moment(first)] != "" || first == "LASTEXECUTIONTIME"
}

// parse reads what stands between the brackets and underscores.
func parse(body string) (token Token, fix string) {
	when, format, formatted := strings.Cut(body, "_AS_")
	words := strings.Split(when, "_")
	switch {
	case len(words) == 3 && words[0] == "LAST" && words[2] == "DAYS":
		words, token.Older = []string{string(ExecutionTime), "MINUS", words[1], "DAYS"}, true
	case words[0] == "LASTEXECUTIONTIME":
		words[0], token.Older = string(LastExecution), true
	}
	token.Moment, token.Format = Moment(words[0]), Format(format)
	switch {
	case momentReadings[token.Moment] == "":
		return token, grammar
	case token.Moment == LastFilterValue && (formatted || len(words) > 1):
		return token, "The watermark takes no offset or format. Write [__LASTFILTERVALUE__]."
	case formatted && !token.Format.Named() && !token.Format.Hive():
		return token, "After _AS_, use one of " + formatList + ", or HIVE with an optional grain (YEAR, MONTH, DAY, HOUR) and _PADDED."
	case len(words) == 1:
		return token, ""
	}
	return withOffset(token, words[1:])
}

func withOffset(token Token, words []string) (Token, string) {
	switch {
	case words[0] == "PLUS":
		return token, "There is no _PLUS_: an export reads what has already happened. Use _MINUS_."
	case len(words) != 3 || words[0] != "MINUS":
		return token, grammar
	case !slices.Contains(Units, Unit(words[2])):
		return token, "The unit must be SECONDS, MINUTES, HOURS, DAYS or WEEKS, in the plural even for 1."
	}
	token.Unit = Unit(words[2])
	amount, err := strconv.ParseUint(words[1], 10, 31)
	if err != nil || int64(amount) > int64(maxLookBack/unitLengths[token.Unit]) {
		return token, "The offset must be a whole number, as in _MINUS_7_DAYS, and reach back at most 200 years."
	}
	token.Amount = int(amount)
	return token, ""
}
