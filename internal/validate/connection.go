package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// CheckedConnection is a connection in its stored form, but with its secrets open.
type CheckedConnection struct {
	Document *document.Node
	Secrets  []Secret
	Operator *operator.Operator
	// OperatorSource says how Operator was chosen.
	OperatorSource string
}

// Connection checks a connection of a system. It gives nil if the document is
// too far from one for its operator to be known.
func Connection(typed *document.Node, system model.Name, open Opener, now time.Time, report *model.Report) *CheckedConnection {
	o, how := chooseOperator(typed, report)
	if o == nil {
		return nil
	}
	c := &CheckedConnection{Operator: o, OperatorSource: how, Document: o.Connection().Read(withoutEmptySections(typed, o.Type), report)}
	section := c.Document.Get(string(o.Type))
	if section.Empty() || o.ID == "" {
		return nil
	}
	splitPort(typed.Get("DB"), report)
	matchName(section.Get("sourceSystem"), o.Pointer("sourceSystem"), system, report)
	section.Get("sourceSystem").Text = system.Text
	c.recordOperator(section, report)

	isSecret := secretsIn(o, c.Document, report)
	checkNotSecret(c.Document, isSecret, report)
	c.Secrets = openSecrets(c.Document, isSecret, inConnections, open, report)
	checkMaskKey(c.Document.Get("maskKey").Value(), report)
	checkBlackouts(typed.Get("blackouts"), c.Document.Get("blackouts"), report)
	values := o.ValuesOf(c.Document)
	values.Now = now
	applyRules(o.Rules, o.Section, values, o.Pointer(""), report)
	if o.Type == api.TypeAPI {
		checkWebAPI(typed.Get("API"), c.Document, isSecret, report)
	}
	if !slices.ContainsFunc(o.Destination, func(path string) bool { return report.Failed(o.Pointer(path)) }) {
		bind(c.Secrets, destination(o, values), report)
	}
	return c
}

var hostAndPort = regexp.MustCompile(`^\s*([\w.\\-]+)\s*[,:]\s*(\d{1,5})\s*$`)

// splitPort offers to move a port out of the host, unless the two ports disagree.
func splitPort(section *document.Node, report *model.Report) {
	parts := hostAndPort.FindStringSubmatch(section.Get("DBServerAddr").Value())
	if parts != nil && slices.Contains([]string{"", parts[2]}, section.Get("DBServerPort").Value()) {
		report.Repair("/DB/DBServerAddr", parts[1])
		report.Repair("/DB/DBServerPort", parts[2])
	}
}

// shortestMaskKey is the length below which a key can be guessed.
const shortestMaskKey = 16

func checkMaskKey(key string, report *model.Report) {
	if key != "" && len(key) < shortestMaskKey && !standsForSecret(key) {
		report.Warn(export.MaskKeyPointer, api.CodeCheck, "A key this short can be guessed, and then so can the values behind its hashes. Make one with: openssl rand -hex 32")
	}
}

func checkWebAPI(typed, stored *document.Node, isSecret map[*document.Node]bool, report *model.Report) {
	headers := stored.Get("API").Get("APIHeader")
	checkHeaders(headers, "/API/APIHeader", report)
	publicQuery(stored, "/API/APITokenUrl", report)
	carriesKey := slices.ContainsFunc(headers.Children(), func(header *document.Node) bool { return isSecret[header] })
	if document.SameKey(typed.Get("APIAuthMethod").Value(), "apikey") && !carriesKey {
		report.Fail("/API/APIHeader", api.CodeRequired, "With apikey, a header must carry the key. Add one such as X-API-Key.")
	}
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
	named := operator.Called(typed.Get("operator").Value())
	if named != nil && named.Type == connectionType && !named.SelfNaming() {
		return named, operator.Named
	}
	if chosen, how = operator.Detect(connectionType, typed.Get(string(connectionType))); chosen == nil {
		chosen = operator.Unknown(connectionType)
	}
	return chosen, how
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
	if c.Document.Remove("operator"); c.Operator.SelfNaming() {
		return
	}
	detected, how := operator.Detect(c.Operator.Type, section)
	switch {
	case c.OperatorSource == operator.ByDefault && c.Operator.Type == api.TypeDB && !report.Failed(c.Operator.Pointer("DBServerPort")):
		report.Warn("/operator", api.CodeOperatorUnknown,
			`The port does not tell which database this is, so generic-db is used. Name it with a top-level "operator": %s.`,
			strings.Join(operator.IDs(api.TypeDB), ", "))
	case how == operator.FromPort && detected != c.Operator:
		report.Warn("/operator", api.CodeOperatorDiffers, "The port suggests %s, but operator says %s. Check that it is the one you mean.", detected.ID, c.Operator.ID)
	}
	c.Document.Items = slices.Insert(c.Document.Items, 1, document.NewString("operator", c.Operator.ID))
}

// destination lists the values that decide where a connection's secrets go.
func destination(o *operator.Operator, section operator.Values) []string {
	var values []string
	for _, path := range o.Destination {
		value := section.Get(path)
		if f := operator.FieldAt(o.Section, path); f != nil {
			value = cmp.Or(value, f.Default)
		}
		values = append(values, value)
	}
	for _, f := range o.Section {
		for _, pair := range section.Node.Get(f.Name).Children() {
			if operator.BindsByName(f.Fields, pair.Key) {
				values = append(values, pair.Key+"="+pair.Text)
			}
		}
	}
	return values
}
