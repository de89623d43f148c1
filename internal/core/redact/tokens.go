package redact

import (
	"regexp"
	"slices"
	"strings"
)

// knownShapes match credentials that AME was never given. The first group of each is the one to remove.
var knownShapes = []*regexp.Regexp{
	regexp.MustCompile(`://[^/?#\s:]*:([^/\s@]+)@`),
	regexp.MustCompile(`(?i)\bbasic ([A-Za-z0-9+/]{12,}={0,2})`),
	// A JWT, which each of AME's tokens is, also one that is cut short.
	regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]*(?:\.[\w-]*)?)`),
	regexp.MustCompile(`(?i)(?:access|refresh|id|session|vault)[_-]?token['"]?\s*[:=]\s*['"]?([^\s'"&,;]{8,})`),
	regexp.MustCompile(`(?i)authorization['"]?\s*[:=]\s*['"]?(?:token|api-?key|ssws) ([^\s'",;]{8,})`),
	// One of AME's keys, and a token of Vault's.
	regexp.MustCompile(`(amekey1_[\w-]+|\bhv[sbr]\.[\w-]{20,})`),
}

var (
	// A token's own alphabet is RFC 6750's, and providers add ! | : and %.
	bearerToken = regexp.MustCompile(`(?i)\bbearer(?:\s+|\+)['"]?([\w.~+/!|:%*-]*[\w~+/*-]=*)`)
	// notTokens follow the word in a sentence, or in a WWW-Authenticate header.
	notTokens = strings.Fields("token tokens auth authentication authorization credentials header scheme is was or and not realm= error= scope=")
)

// hideTokens marks what is a credential by its shape.
func (v view) hideTokens(hidden []bool) {
	for _, shape := range knownShapes {
		for _, match := range shape.FindAllStringSubmatchIndex(v.text, -1) {
			v.mark(match[2], match[3], hidden)
		}
	}
	for _, match := range bearerToken.FindAllStringSubmatchIndex(v.text, -1) {
		if !slices.Contains(notTokens, strings.ToLower(v.text[match[2]:match[3]])) {
			v.mark(match[2], match[3], hidden)
		}
	}
}
