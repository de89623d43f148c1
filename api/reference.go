package api

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ReferencePrefix starts a secret that only the agent resolves, so that AME never has it.
const ReferencePrefix = "ame:ref:"

// IsReference reports whether a secret's text stands for a value that is kept elsewhere.
func IsReference(text string) bool { return strings.HasPrefix(text, ReferencePrefix) }

// Reference is a URI such as env:NAME, file:/path or vault://mount/path#key.
type Reference struct {
	Scheme string
	// Target is what follows the scheme and its colon, up to any #. Key is what follows that.
	Target, Key string
}

const maxReferenceBytes = 2000

var (
	schemePattern   = regexp.MustCompile(`^[a-z][a-z0-9+.-]*$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	drivePattern    = regexp.MustCompile(`^[A-Za-z]:/`)
)

// ParseReference reads a secret that starts with ReferencePrefix. Its error does not quote the text.
func ParseReference(text string) (Reference, error) {
	var ref Reference
	uri, _ := strings.CutPrefix(text, ReferencePrefix)
	scheme, rest, _ := strings.Cut(uri, ":")
	ref.Scheme = scheme
	ref.Target, ref.Key, _ = strings.Cut(rest, "#")
	switch {
	case !IsReference(text) || !schemePattern.MatchString(scheme) || ref.Target == "" || len(text) > maxReferenceBytes:
		return ref, errors.New("a reference is ame:ref: and then env:NAME, file:/path, vault://mount/path#key, or a URI for a resolver of your agent's own")
	case strings.ContainsFunc(text, unicode.IsControl) || strings.TrimSpace(text) != text:
		return ref, errors.New("a reference is one line, with no white space at its end")
	// An agent allows references by how they start, so none may lead elsewhere from there.
	case strings.ContainsAny(ref.Target, `\%?*{`) || slices.ContainsFunc(strings.Split(ref.Target, "/"), isDots):
		return ref, errors.New(`a reference names its secret directly, with no .., \, %, ?, * or {variable}`)
	}
	err := ref.checkKnownScheme()
	if ref.Scheme == "file" && strings.HasPrefix(ref.Target, "///") {
		ref.Target = ref.Target[len("//"):]
	}
	return ref, err
}

func isDots(step string) bool { return step == "." || step == ".." }

func (r Reference) checkKnownScheme() error {
	switch r.Scheme {
	case "env":
		if !variablePattern.MatchString(r.Target) || r.Key != "" {
			return errors.New("env: takes the name of a variable alone, as in ame:ref:env:SHOP_PASSWORD")
		}
	case "file":
		hasHost := strings.HasPrefix(r.Target, "//") && !strings.HasPrefix(r.Target, "///")
		isAbsolute := strings.HasPrefix(r.Target, "/") || drivePattern.MatchString(r.Target)
		if !isAbsolute || hasHost || r.Key != "" {
			return errors.New("file: takes a whole path on the agent, as in ame:ref:file:/run/secrets/shop")
		}
	case "vault":
		place, slashed := strings.CutPrefix(r.Target, "//")
		steps := strings.Split(place, "/")
		if !slashed || len(steps) < 2 || slices.Contains(steps, "") || r.Key == "" || strings.ContainsAny(steps[0], ":@") {
			return errors.New("vault: takes a mount, a path and a key, and no server, as in ame:ref:vault://secret/shop#password")
		}
	}
	return nil
}

// String gives the URI, without ReferencePrefix.
func (r Reference) String() string {
	if r.Key == "" {
		return r.Scheme + ":" + r.Target
	}
	return r.Scheme + ":" + r.Target + "#" + r.Key
}
