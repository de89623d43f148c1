package validate

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// secretsIn picks a connection's secrets: the fields that the registry calls
// so, and each header or property that it does not know to be harmless.
func secretsIn(o *operator.Operator, connection *document.Node, report *model.Report) map[*document.Node]bool {
	plain := map[string]bool{}
	for i, key := range connection.Get("plainKeys").Children() {
		if plain[strings.ToLower(key.Text)] = !operator.NamesCredential(key.Text); !plain[strings.ToLower(key.Text)] {
			report.Fail(document.Index("/plainKeys", i), api.CodeCredential, "This key is named like a credential, so it is always stored as a secret. Remove it from plainKeys, and if it is none, put its pointer in notSecret.")
		}
	}
	declared := NotSecret(connection)
	secrets := map[*document.Node]bool{connection.Get("maskKey"): true}
	for _, f := range o.Section {
		node := connection.Get(string(o.Type)).Get(f.Name)
		secrets[node] = f.Secret
		for _, pair := range node.Children() {
			i := f.Fields.Find(pair.Key)
			isReadable := plain[strings.ToLower(pair.Key)] || declared[pair] != ""
			secrets[pair] = standsForSecret(pair.Text) || i >= 0 && f.Fields[i].Secret || i < 0 && !isReadable
		}
	}
	return secrets
}

func standsForSecret(text string) bool {
	return model.HoldsEnvelope(text) || model.MentionsReference(text)
}

// OperatorOf gives the operator that a connection, as typed, has so far, or nil.
func OperatorOf(typed *document.Node) *operator.Operator {
	if o, _ := chooseOperator(typed, new(model.Report)); o != nil && o.ID != "" {
		return o
	}
	return nil
}

// ConnectionSecrets picks the values of a connection, as typed, that would be sealed.
func ConnectionSecrets(typed *document.Node) map[*document.Node]bool {
	o, _ := chooseOperator(typed, new(model.Report))
	if o == nil {
		return nil
	}
	return secretsIn(o, typed, new(model.Report))
}

// secretParameters picks an export's secrets: among parameters that are free
// to name, each envelope and each one named like a credential.
func secretParameters(o *operator.Operator, stored *document.Node) map[*document.Node]bool {
	if stored.Get("filterCondition").Empty() || !operator.FieldAt(o.Export, "filterCondition").Open {
		return nil
	}
	return ParameterSecrets(stored)
}

// ParameterSecrets picks the values of a definition that would be sealed.
func ParameterSecrets(definition *document.Node) map[*document.Node]bool {
	secrets := map[*document.Node]bool{}
	declared := NotSecret(definition)
	for _, parameter := range definition.Get("filterCondition").Children() {
		// A URL with a password is refused, as in any other field.
		isURLWithKey := hasCredentialInQuery(parameter.Text) && inAnyText.find(parameter.Text) == nil
		looksSecret := operator.IsSecretParameter(parameter.Key, parameter.Text) || holdsCredential(parameter.Text) || isURLWithKey
		secrets[parameter] = standsForSecret(parameter.Text) || looksSecret && declared[parameter] == ""
	}
	return secrets
}

var jsonKey = regexp.MustCompile(`"([^"\\]{1,100})"\s*:`)

// holdsCredential reports whether a value is JSON with a credential in it.
func holdsCredential(text string) bool {
	return strings.Contains(text, "{") && slices.ContainsFunc(jsonKey.FindAllStringSubmatch(text, -1), func(match []string) bool {
		return namesCredentialInJSON(match[1])
	})
}

// Inside JSON, a bare "key" is nearly always half of a key and a value.
func namesCredentialInJSON(key string) bool {
	return !strings.EqualFold(key, "key") && operator.NamesCredential(key)
}

// inNotes matches a credential within a sentence or a command: a password, a header's token, or a JWT.
var inNotes = regexp.MustCompile(`(?i:\b(?:password|pwd)=[^\s;,'"<${])|(?i:\b(?:bearer|token|basic)) [\w.~+/-]*\d[\w.~+/-]{15}|\beyJ[\w-]{8,}\.[\w-]{8}`)

// checkNotes refuses a credential among a user's own notes, which nothing seals.
func checkNotes(stored *document.Node, report *model.Report) {
	if stored.Get("metadata") == nil {
		return
	}
	declared := NotSecret(stored)
	eachCredential(stored.Get("metadata"), "/metadata", func(pointer string, node *document.Node) {
		if declared[node] == "" && !report.Failed(pointer) {
			report.Fail(pointer, api.CodeCredential, "This looks like a credential, and metadata is stored and shown in the clear. Remove it.%s", orNotSecret(pointer))
		}
	})
}

// eachCredential visits the values of any JSON that look like credentials, by their names or their text.
func eachCredential(tree *document.Node, root string, visit func(pointer string, node *document.Node)) {
	check := func(pointer, name string, node *document.Node) {
		if node.Kind != document.Null && (operator.IsCredential(name, node.Text) || hasCredentialInQuery(node.Text) || inNotes.MatchString(node.Text)) {
			visit(pointer, node)
		}
	}
	tree.Walk(root, func(pointer string, node *document.Node) bool {
		check(pointer, node.Key, node)
		for i := 0; node.Kind == document.Array && i < len(node.Items); i++ {
			check(document.Index(pointer, i), node.Key, node.Items[i]) // an item goes by its list's name
		}
		return true
	})
}

// publicQuery refuses a credential in the query of a URL that is stored as it is.
func publicQuery(stored *document.Node, pointer string, report *model.Report) {
	if node, exact := stored.Nearest(pointer); exact && hasCredentialInQuery(node.Text) && NotSecret(stored)[node] == "" {
		report.Fail(pointer, api.CodePasswordInURL,
			"The query holds a credential, which would be stored in the clear. Move it to filterCondition, a header or a property, where it is sealed.%s", orNotSecret(pointer))
	}
}

func hasCredentialInQuery(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	values, _ := url.ParseQuery(query) // the pairs that can be read are enough
	for name, given := range values {
		if slices.ContainsFunc(given, func(value string) bool { return operator.IsCredential(name, value) }) {
			return true
		}
	}
	return false
}

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func checkHeaders(headers *document.Node, pointer string, report *model.Report) {
	for _, header := range headers.Children() {
		switch at := document.Member(pointer, header.Key); {
		case !headerName.MatchString(header.Key):
			report.Fail(at, api.CodeInvalid, "A header's name has only ASCII letters, digits and hyphens, with no colon or space.")
		case strings.ContainsAny(header.Text, "\r\n"):
			report.Fail(at, api.CodeInvalid, "A header's value is one line. Remove the line break, which often comes along from a file.")
		}
	}
}

// applyRules runs an operator's rules over the part of a document below prefix.
func applyRules(rules []operator.Rule, fields field.List, values operator.Values, prefix string, report *model.Report) {
	for _, rule := range rules {
		if !rule.Holds(values) || rule.Instead != "" && report.Failed(prefix+rule.Instead) {
			continue
		}
		for _, path := range rule.Needs {
			if f := operator.FieldAt(fields, path); !values.Has(path) && !report.Failed(prefix+path) {
				report.Fail(prefix+path, api.CodeRequired, "%s is required %s. %s", f.Name, rule.When, f.Help)
			}
		}
		switch {
		case rule.At == "" || report.Failed(prefix+rule.At):
		case rule.Warning:
			report.Warn(prefix+rule.At, api.CodeCheck, "%s", rule.Message)
		default:
			report.Fail(prefix+rule.At, api.CodeInvalid, "%s", rule.Message)
		}
	}
}
