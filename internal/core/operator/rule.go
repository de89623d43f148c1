package operator

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Rule is a condition between the fields of one document. Where it holds, it
// either needs some fields, or is itself a fault.
type Rule struct {
	Holds func(Values) bool

	// When describes the condition of Needs, to follow "is required".
	When  string
	Needs []string
	// Instead is a field that can take the place of Needs. A fault in it is the only one to tell of.
	Instead string

	// At is the path of the fault, and Message its cause and fix.
	At, Message string
	Warning     bool
}

func needs(when string, holds func(Values) bool, paths ...string) Rule {
	return Rule{Holds: holds, When: when, Needs: paths}
}

func refuses(at string, holds func(Values) bool, message string) Rule {
	return Rule{Holds: holds, At: at, Message: message}
}

func warns(at string, holds func(Values) bool, message string) Rule {
	return Rule{Holds: holds, At: at, Message: message, Warning: true}
}

// onlyIf narrows rules to where a condition holds too.
func onlyIf(condition func(Values) bool, rules ...Rule) []Rule {
	narrowed := slices.Clone(rules)
	for i, rule := range rules {
		narrowed[i].Holds = func(v Values) bool { return condition(v) && rule.Holds(v) }
	}
	return narrowed
}

func always(Values) bool { return true }

func isSet(path string) func(Values) bool { return func(v Values) bool { return v.Has(path) } }

func is(path string, values ...string) func(Values) bool {
	return func(v Values) bool { return slices.Contains(values, v.Get(path)) }
}

// Values is a connection's section, or a definition, in its stored form and
// with its secrets open.
type Values struct {
	Node *document.Node
	Now  time.Time
	// Identity is set if the connection's auth is identity.
	Identity bool
}

// Get gives the text at a path, or "".
func (v Values) Get(path string) string {
	node := v.Node
	for name := range strings.SplitSeq(path, "/") {
		node = node.Get(name)
	}
	return node.Value()
}

// Has reports whether a path has a value.
func (v Values) Has(path string) bool { return v.Get(path) != "" }

// readable gives a secret's text, unless it is absent, a reference, or
// unknown because the document is being checked without a key.
func (v Values) readable(path string) (text string, ok bool) {
	text = v.Get(path)
	return text, text != "" && !model.HoldsEnvelope(text) && !api.IsReference(text)
}

func (v Values) url(path string) *url.URL {
	parsed, err := url.Parse(strings.TrimSpace(v.Get(path)))
	if err != nil {
		return &url.URL{}
	}
	return parsed
}

func (v Values) host(path string) string { return strings.ToLower(v.url(path).Hostname()) }
