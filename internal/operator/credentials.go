package operator

import (
	"regexp"
	"strings"
)

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|[^A-Za-z0-9]+`)

	credentialPart = regexp.MustCompile(`passw|passphrase|pwd|secret|token|credential|authoriz|authoris|signature|assertion|cookie|` +
		`accessid|connectionstring|(api|access|private|subscription|account|auth|app)key`)
	credentialWord = regexp.MustCompile(` (pass|pw|auth|bearer|sig|sas|jwt|key|session|sessionid|dsn) `)
	// Keys that say how data is ordered or paged, and open no door.
	harmlessKey = regexp.MustCompile(` (sort|order|partition|primary|group|row|date|cache|idempotency) key `)

	destinationWord = regexp.MustCompile(` (host|hostname|port|url|uri|endpoint|server|address|proxy|proxies|ssl|tls|verify) `)
)

// words splits a name in any style into lower-case words, each between spaces.
func words(name string) string {
	return " " + strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")) + " "
}

// NamesCredential reports whether a key's name suggests that its value is one.
func NamesCredential(key string) bool {
	spaced := words(key)
	return credentialPart.MatchString(strings.ReplaceAll(spaced, " ", "")) || credentialWord.MatchString(harmlessKey.ReplaceAllString(spaced, " "))
}

// NamesDestination reports whether a key that no operator knows may still
// decide where secrets are sent. Envelopes are bound to the values of such keys.
func NamesDestination(key string) bool { return destinationWord.MatchString(words(key)) }
