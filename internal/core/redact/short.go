package redact

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A secret such as x or postgres also turns up in ordinary text, and "does not e[redacted]ist"
// tells what it is. So it is left where it is part of a word, and removed where it is given as a
// credential. Where it stands alone, nobody can tell which it is, and the whole text is withheld.

// Withheld stands for a text that a short secret could not be taken out of.
const Withheld = "The agent's message is withheld, because it has a word that is also one of the system's secrets, and a hole would show which. " +
	"Use a longer secret, or if a header, a property or a parameter is none, put its pointer in notSecret."

var (
	ordinaryWord = regexp.MustCompile(`^(?:(?s:.){1,3}|\pL{1,12}|\d{1,7})$`)
	// beforeCredential matches what introduces one, as in password=, pwd: " or ://user:.
	beforeCredential = regexp.MustCompile(`(?i)(?:(?:password|passwd|passphrase|pwd|secret|token|key)['"]?(?: is| was)?\s*[:=]?|://[^/\s:]*:|identified by)\s*['"{\x60]?$`)
)

// longestIntroduction is how far before a secret beforeCredential is looked for.
const longestIntroduction = 80

func isShort(secret string) bool { return ordinaryWord.MatchString(secret) }

// hideShort marks a short secret wherever it is given as a credential, and reports whether the rest of the text can stay.
func (v view) hideShort(secret string, hidden []bool) (canStay bool) {
	for from := 0; ; from++ {
		skipped := strings.Index(v.text[from:], secret)
		if skipped < 0 {
			return true
		}
		from += skipped
		end := from + len(secret)
		before, _ := utf8.DecodeLastRuneInString(v.text[:from])
		after, _ := utf8.DecodeRuneInString(v.text[end:])
		isInWord := isWordPart(before) || isWordPart(after)
		switch {
		case hidden[v.origin[from]], isInWord && len(secret) < minPart:
		case !isInWord && beforeCredential.MatchString(v.text[max(0, from-longestIntroduction):from]):
			v.mark(from, end, hidden)
		default:
			return false
		}
	}
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
