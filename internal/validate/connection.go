package validate

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/document"
	"example.com/ame/internal/field"
	"example.com/ame/internal/model"
	"example.com/ame/internal/operator"
)

// CheckedConnection is a connection in its stored form, but with its secrets open.
type CheckedConnection struct {
	Document *document.Node
	Secrets  []Secret
	Operator *operator.Operator
	// OperatorSource says how Operator was chosen.
	OperatorSource string
}

// Connection checks a connection of a system. It gives nil if the document
// does not say what type it is.
func Connection(typed *document.Node, system model.Name, open Opener, report *model.Report) *CheckedConnection {
	c := &CheckedConnection{}
	if c.Operator, c.OperatorSource = chooseOperator(typed, report); c.Operator == nil {
		return nil
	}
	c.Document = c.Operator.Connection().Read(withoutEmptySections(typed, c.Operator.Type), report)
	section := c.Document.Get(string(c.Operator.Type))
	if section.Empty() {
		return nil
	}
	matchName(section.Get("sourceSystem"), c.pointer("sourceSystem"), system, report)
	section.Get("sourceSystem").Text = system.Text
	c.recordOperator(section, report)

	c.Secrets = openSecrets(c.Document, c.isSecret, open, report)
	if !slices.ContainsFunc(c.Operator.Destination, func(name string) bool { return report.Failed(c.pointer(name)) }) {
		bind(c.Secrets, destination(c.Operator, section), report)
	}
	return c
}

// pointer points to a field of the connection's section.
func (c *CheckedConnection) pointer(name string) string {
	return "/" + string(c.Operator.Type) + "/" + name
}

func chooseOperator(typed *document.Node, report *model.Report) (chosen *operator.Operator, how string) {
	name, _ := operator.TypeField.Choose(typed.Get("Type").Value())
	connectionType := api.ConnectionType(name)
	for _, guess := range operator.Types {
		// The guess only serves to find the other faults; Type is still refused.
		if connectionType == "" && !typed.Get(string(guess)).Empty() {
			connectionType = guess
		}
	}
	if connectionType == "" {
		only := &document.Node{Kind: typed.Kind}
		if given := typed.Get("Type"); given != nil {
			only.Items = []*document.Node{given}
		}
		field.List{operator.TypeField}.Read(only, report)
		return nil, ""
	}
	named := operator.ByID(strings.ToLower(strings.TrimSpace(typed.Get("operator").Value())))
	if named != nil && named.Type == connectionType {
		return named, operator.Named
	}
	return operator.Detect(connectionType, typed.Get(string(connectionType)))
}

// withoutEmptySections drops the "API": null that generated clients send.
func withoutEmptySections(typed *document.Node, keep api.ConnectionType) *document.Node {
	trimmed := *typed
	trimmed.Items = slices.DeleteFunc(slices.Clone(typed.Items), func(member *document.Node) bool {
		name, isSection := operator.TypeField.Choose(member.Key)
		return isSection && name != string(keep) && member.Empty()
	})
	return &trimmed
}

// recordOperator stores the choice, so that agents can read it and no later
// release detects another.
func (c *CheckedConnection) recordOperator(section *document.Node, report *model.Report) {
	detected, how := operator.Detect(c.Operator.Type, section)
	switch {
	case c.OperatorSource == operator.ByDefault && c.Operator.Type == api.TypeDB && !report.Failed(c.pointer("DBServerPort")):
		report.Warn("/operator", "operator_unknown",
			`The port does not tell which database this is, so generic-db is used. Name it with a top-level "operator": %s.`,
			strings.Join(operator.IDs(api.TypeDB), ", "))
	case how != operator.ByDefault && detected != c.Operator:
		report.Warn("/operator", "operator_differs", "The %s suggests %s, but operator says %s. Check that it is the one you mean.", how, detected.ID, c.Operator.ID)
	}
	c.Document.Remove("operator")
	c.Document.Items = slices.Insert(c.Document.Items, 1, document.NewString("operator", c.Operator.ID))
}

func (c *CheckedConnection) isSecret(pointer string, node *document.Node) bool {
	i := c.Operator.Section.Find(node.Key)
	return i >= 0 && c.Operator.Section[i].Secret && pointer == c.pointer(node.Key)
}

// destination lists the values that decide where a connection's secrets go.
func destination(o *operator.Operator, section *document.Node) []string {
	values := make([]string, len(o.Destination))
	for i, name := range o.Destination {
		values[i] = section.Get(name).Value()
	}
	return values
}
