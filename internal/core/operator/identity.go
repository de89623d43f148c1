package operator

import (
	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

const withoutIdentity = "unless auth is identity"

var auth = field.Field{Name: "auth", Kind: field.Keyword, Choices: []string{api.AuthIdentity}, Sparse: true,
	Help: "identity has the agent sign in with its own cloud identity, so that no key is stored."}

func hasIdentity(v Values) bool   { return v.Identity }
func hasNoIdentity(v Values) bool { return !v.Identity }

// keyRules ask for an operator's keys, or with the agent's own identity refuse them.
func keyRules(paths []string) []Rule {
	if len(paths) == 0 {
		return nil
	}
	rules := []Rule{needs(withoutIdentity, hasNoIdentity, paths...)}
	for _, path := range paths {
		rules = append(rules, onlyIf(hasIdentity,
			refuses(path, isSet(path), "With auth identity no key is stored, and an agent would not know which to use. Remove this, or auth."))...)
	}
	return rules
}

// ValuesOf gives what the rules read of a whole connection.
func (o *Operator) ValuesOf(connection *document.Node) Values {
	return Values{Node: connection.Get(string(o.Type)), Identity: document.SameKey(connection.Get(auth.Name).Value(), api.AuthIdentity)}
}
