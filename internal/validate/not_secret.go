package validate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// NotSecret gives the values that a document says are no secrets, each with its pointer.
// In a selection the defaults and each entry speak for their own fields.
func NotSecret(tree *document.Node) map[*document.Node]string {
	var declared map[*document.Node]string
	readOwner := func(prefix string, owner *document.Node) {
		list := owner.Get("notSecret")
		for _, item := range append(slices.Clip(list.Children()), list) { // a lone value stands for a list of one
			pointer := "/" + strings.TrimPrefix(strings.TrimSpace(item.Value()), "/")
			if node, exact := owner.Nearest(pointer); exact && node.Text != "" {
				if declared == nil {
					declared = map[*document.Node]string{}
				}
				declared[node] = prefix + pointer
			}
		}
	}
	readOwner("", tree)
	readOwner("/defaults", tree.Get("defaults"))
	for _, list := range []string{"tables", "views"} {
		for i, entry := range tree.Get(list).Children() {
			readOwner(document.Index("/"+list, i), entry)
		}
	}
	return declared
}

// NewlyNotSecret points to the values that a document says are no secrets, unless the one before it said so of the same text.
func NewlyNotSecret(before, after *document.Node) []string {
	had := map[[2]string]bool{}
	for node, pointer := range NotSecret(before) {
		had[[2]string{pointer, node.Text}] = true
	}
	declared := NotSecret(after)
	maps.DeleteFunc(declared, func(node *document.Node, pointer string) bool { return had[[2]string{pointer, node.Text}] })
	return slices.Sorted(maps.Values(declared))
}

// checkNotSecret tells of a pointer in notSecret that leads to no value, or to one that is a secret in any case.
func checkNotSecret(stored *document.Node, isSecret map[*document.Node]bool, report *model.Report) {
	for i, item := range stored.Get("notSecret").Children() {
		switch node, exact := stored.Nearest(item.Text); {
		case !exact || node.Text == "":
			report.Warn(document.Index("/notSecret", i), api.CodeIgnored, "This points to no value. Give the whole pointer of one, such as /apiPath.")
		case isSecret[node]:
			report.Warn(document.Index("/notSecret", i), api.CodeIgnored, "This is a secret field, an envelope or a reference, so it stays a secret.")
		}
	}
}

var selectionPart = regexp.MustCompile(`^/(?:defaults|(?:tables|views)/\d+)`)

// orNotSecret is the way out for a value that is taken for a credential.
func orNotSecret(pointer string) string {
	return ` If it is none, say so with "notSecret": ["` + selectionPart.ReplaceAllString(pointer, "") + `"].`
}
