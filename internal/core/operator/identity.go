package operator

import (
	"slices"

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
func keyRules(o *Operator) []Rule {
	paths := o.Keys
	if len(paths) == 0 {
		return nil
	}
	isPublic := func(v Values) bool { return o.MayBePublic && !slices.ContainsFunc(paths, v.Has) }
	when := withoutIdentity
	if o.MayBePublic {
		when += " or the bucket is public"
	}
	rules := onlyIf(hasNoIdentity,
		needs(when, func(v Values) bool { return !isPublic(v) }, paths...),
		warns(paths[0], isPublic, `With no keys, only a public bucket can be read. To have the agent sign in as itself, say "auth": "identity".`))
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
