package operator

import (
	"regexp"
	"strings"
)

// privateKeyRules refuse what is pasted in place of a key, or a key that has lost part of itself on the way.
func privateKeyRules(path string) []Rule {
	looks := func(like func(text string) bool) func(Values) bool {
		return func(v Values) bool {
			text, ok := v.readable(path)
			return ok && like(strings.TrimSpace(text))
		}
	}
	return []Rule{
		refuses(path, looks(func(text string) bool { return strings.HasPrefix(text, "{") }),
			"This is a whole key file. Put its private_key here, and its client_email in that property."),
		refuses(path, looks(func(text string) bool { return strings.HasPrefix(text, "PuTTY-") }),
			"This key is in PuTTY's format, which few libraries read. Convert it: puttygen key.ppk -O private-openssh"),
		refuses(path, looks(func(text string) bool {
			return strings.Contains(text, "PRIVATE KEY-----") && !strings.Contains(text, "\n")
		}),
			`This key has lost its line breaks. In JSON, write each as \n with one backslash, or use ame secret set with the key's file.`),
		refuses(path, looks(func(text string) bool { return !wholePrivateKey.MatchString(text) }),
			"This must be a whole private key, from -----BEGIN to the line with -----END. A public key, a certificate or a path will not do."),
	}
}

var (
	wholePrivateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----\s+\S.*\n\s*-----END [A-Z ]*PRIVATE KEY-----`)
	// hostKeyLine matches a public key as ssh-keyscan or a .pub file has it, or its fingerprint.
	hostKeyLine = regexp.MustCompile(`(?:^|\s)(?:(?:ssh|ecdsa|sk)-\S+\s+AAAA\S+|SHA256:[A-Za-z0-9+/]{43}=?)(?:\s|$)`)
)

// isHostKey reports whether a text has a server's key on each line, but for comments.
func isHostKey(text string) (found bool) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if found = hostKeyLine.MatchString(line); !found {
			return false
		}
	}
	return found
}
