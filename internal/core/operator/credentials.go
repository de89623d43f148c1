package operator

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/timetoken"
)

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[^A-Za-z0-9]+`)

	credentialPart = regexp.MustCompile(`passw|passphrase|pwd|secret|token|credential|authoriz|authoris|signature|assertion|cookie|` +
		`accessid|connectionstring|(api|access|private|subscription|account|auth|app)key`)
	credentialWord = regexp.MustCompile(` (pass|pw|auth|bearer|sig|sas|jwt|key|session|sessionid|dsn) `)
	// Keys that say how data is ordered, paged or limited, and open no door. A page token is not
	// among them: at some services that is a page's access token.
	harmlessKey = regexp.MustCompile(` (sort|order|partition|primary|group|row|date|cache|idempotency) key | (next page|continuation|pagination) token | max (\w+ )?tokens | token type | secretar(y|ies|iat) `)

	destinationWord = regexp.MustCompile(` (host|hostname|port|url|uri|endpoint|server|address|proxy|proxies|ssl|tls|verify) `)
)

// words splits a name in any style into lower-case words, each between spaces.
func words(name string) string {
	return " " + strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")) + " "
}

// NamesCredential reports whether a key's name suggests that its value is one.
func NamesCredential(key string) bool {
	spaced := harmlessKey.ReplaceAllString(words(key), " ")
	return credentialPart.MatchString(strings.ReplaceAll(spaced, " ", "")) || credentialWord.MatchString(spaced)
}

var (
	// These names are as often a column's, a choice's or a cursor's, or say something about a credential.
	doubtfulName = regexp.MustCompile(`^ (key|auth|session) $| (key|auth|session) (\w+ )+$|` +
		` (id|name|type|kind|owner|policy|method|mode|format|version|count|length|header|field|column|url|path|location|store|rotation|expiry|expires|at|days) $`)
	pageToken = regexp.MustCompile(` (page|next|sync|skip|delta|resume|cursor) token $|^ (page|skip|delta)token $`)
	// randomLooking matches a run of 16 characters or more, and mixed one in which no word could stand.
	randomLooking = regexp.MustCompile(`[\w+/=.~-]{16,}`)
	mixed         = regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+\d|[a-z][A-Z]{2}|\d{12}`)
)

// IsCredential reports whether a value that is stored readable under some name looks like a
// credential. Where the name alone does not tell, as key and page_token do not, the value does.
func IsCredential(name, value string) bool {
	spaced := " " + strings.TrimSpace(words(name)) + " "
	switch {
	case !NamesCredential(name), slices.Contains([]string{"", "true", "false"}, strings.ToLower(value)), IsTimeValue(value):
		return false
	case pageToken.MatchString(spaced):
		return strings.HasPrefix(value, "EAA") // at Meta a page token is a page's access token, and starts like this
	case doubtfulName.MatchString(spaced):
		return slices.ContainsFunc(randomLooking.FindAllString(value, -1), mixed.MatchString)
	default:
		return true
	}
}

var plainWord = regexp.MustCompile(`^(?:[A-Za-z]?[a-z_]{0,24}|[A-Z]{1,8})$`)

// IsSecretParameter reports whether a parameter is to be sealed. Sealing refuses nobody, so a
// doubtful name is enough, unless the value is a word, as in key=name.
func IsSecretParameter(name, value string) bool {
	return IsCredential(name, value) || NamesCredential(name) && !IsTimeValue(value) && !plainWord.MatchString(value)
}

// IsTimeValue reports whether a text is one time value, such as an API's cursor, and nothing else.
func IsTimeValue(text string) bool {
	tokens := timetoken.Find(text)
	return len(tokens) == 1 && tokens[0].Fix == "" && !tokens[0].Bare && tokens[0].End-tokens[0].Start == len(text)
}

// NamesDestination reports whether a key that no operator knows may still
// decide where secrets are sent. Envelopes are bound to the values of such keys.
func NamesDestination(key string) bool { return destinationWord.MatchString(words(key)) }

// BindsByName reports whether envelopes are bound to a header or a property beside some known ones, where it is set.
// That goes on for a key which an earlier release did not know, so that its envelopes are still taken.
func BindsByName(known field.List, key string) bool {
	wasUnknown := known.Find(key) < 0 || key == "endpoint_url" || key == "host_key"
	return wasUnknown && NamesDestination(key)
}

// connectionKeys holds, by lower-case name, whether some operator calls a field secret.
var connectionKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{}
	for _, o := range All {
		for _, f := range describeFields(o.Connection(), "") {
			keys[strings.ToLower(f.Name)] = keys[strings.ToLower(f.Name)] || f.Secret
		}
	}
	return keys
})

// Known reports whether any operator's connection has a field of this name.
func Known(key string) bool {
	_, known := connectionKeys()[strings.ToLower(key)]
	return known
}

// SecretSomewhere reports whether any operator's connection has a secret of this name.
func SecretSomewhere(key string) bool { return connectionKeys()[strings.ToLower(key)] }

// HoldsPairs reports whether a field of this name holds headers, properties or conditions.
func HoldsPairs(key string) bool {
	return slices.ContainsFunc([]string{"APIHeader", "APIConnectionProperties", storageProperties, customProperties, "filterCondition"},
		func(name string) bool { return document.SameKey(key, name) })
}

// MayBeSecret reports whether a pointer is one at which some document has a secret.
func MayBeSecret(pointer string) bool {
	steps := strings.Split(pointer, "/")
	return pointer == "/maskKey" || len(steps) >= 3 && steps[1] != "metadata" && (SecretSomewhere(steps[2]) || HoldsPairs(steps[len(steps)-2]))
}
