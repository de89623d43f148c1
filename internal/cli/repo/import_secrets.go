package repo

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// replaceSecrets never trusts a document to be valid: in a connection it
// replaces every value whose key it does not know to be harmless.
func (m *Import) replaceSecrets(system model.Name, d *Document) {
	plain := d.Tree.Get("plainKeys")
	declared := validate.NotSecret(d.Tree)
	d.Tree.Walk("", func(pointer string, node *document.Node) bool {
		if operator.HoldsPairs(node.Key) {
			m.readPairs(d, pointer, node)
		}
		ref, isReference := referenceIn(node)
		isReadable := node.Text == "" || api.IsReference(node.Text) || declared[node] != "" && (d.Kind != api.ConnectionDocument || !operator.SecretSomewhere(node.Key))
		if !isReference && !isReadable && looksSecret(d.Kind, pointer, node, plain) {
			ref, isReference = reference{source: fromEnv, name: m.Secrets.Refer(node, system.Text, d.Alias.Text), node: node}, true
		}
		if ref.pointer = pointer; isReference {
			d.unknown = append(d.unknown, ref)
		}
		return !isReference
	})
}

func looksSecret(kind api.DocumentKind, pointer string, node, plainKeys *document.Node) bool {
	key := strings.TrimSpace(node.Key)
	switch {
	case strings.HasPrefix(strings.ToLower(pointer), "/notsecret"):
		return false
	case !validate.Harmless(kind, node.Text) || operator.HoldsPairs(key):
		return true
	case kind == api.DefinitionDocument:
		// An item of a list is judged by the list's name.
		isSecretUnder := func(name string) bool { return operator.IsSecretParameter(name, node.Text) }
		if strings.HasPrefix(strings.ToLower(pointer), "/metadata/") {
			isSecretUnder = func(name string) bool { return operator.IsCredential(name, node.Text) }
		}
		return slices.ContainsFunc(strings.Split(pointer, "/"), isSecretUnder) || key == "" && strings.HasPrefix(strings.ToLower(pointer), "/filtercondition")
	case operator.SecretSomewhere(key):
		return true
	case operator.Known(key) || key == "$schema" || strings.HasPrefix(strings.ToLower(pointer), "/plainkeys"):
		return false
	default:
		listed := slices.ContainsFunc(append(plainKeys.Children(), plainKeys), func(item *document.Node) bool { return key != "" && document.SameKey(item.Value(), key) })
		return !listed || operator.NamesCredential(key)
	}
}

// headerLine matches a pair as curl takes it.
var headerLine = regexp.MustCompile(`^\s*([\w.-]+): +(.*)$`)

// readPairs turns a list of "key=value" strings into an object, so that each
// value is judged by its own key and keeps it.
func (m *Import) readPairs(d *Document, pointer string, list *document.Node) {
	items := list.Items
	if list.Kind == document.String {
		items = []*document.Node{list}
	}
	if list.Kind == document.Object || slices.ContainsFunc(items, func(item *document.Node) bool {
		return item.Kind != document.String || strings.HasPrefix(item.Text, "@{")
	}) {
		return
	}
	var pairs []*document.Node
	for i, item := range items {
		pair, ok := document.SplitPair(item.Text)
		switch line := headerLine.FindStringSubmatch(item.Text); {
		case item.Empty() || ok && pair.Empty():
			continue
		case line != nil:
			pair = document.NewString(line[1], line[2])
		case !ok:
			// The name marks it as a credential, since nothing says that it is none.
			pair = document.NewString("unnamed secret "+strconv.Itoa(i+1), item.Text)
			m.Findings = append(m.Findings, d.finding(Error, api.Fault{
				Pointer: document.Index(pointer, i), Code: api.CodeUnnamed, Message: "This is not key=value, so it was kept as " + strconv.Quote(pair.Key) + ". Give it its key there, or remove it.",
			}))
		}
		pair.Line, pairs = item.Line, append(pairs, pair)
	}
	list.Kind, list.Text, list.Items = document.Object, "", pairs
}
