package web

import (
	"slices"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// control is one field of a form. Its Name says how draft reads it back.
type control struct {
	ID, Name string
	// Kind is text, long, select, secret, pairs or items.
	Kind                     string
	Title, Key, Help         string
	Value, Placeholder       string
	Choices                  []string
	Required, Ignored, Timed bool
	Stored, Redraws          bool
	Errors, Warnings         []string
	// Rows are those of pairs or items. The last is empty, for a new one.
	Rows []row

	group string
}

type row struct {
	// Was identifies the row in the document that the form was made from.
	Was   string
	Cells []control
}

type group struct {
	Title    string
	Controls []control
	// Folded groups open only if something in them needs attention.
	Folded bool
}

// plainControl is a text field of a small form, which is not a document's.
func plainControl(v *visit, name, title, help string) control {
	return control{ID: anchor("/" + name), Name: name, Kind: "text", Title: title, Help: help, Value: v.Value(name), Errors: v.ErrorsAt("/" + name)}
}

// formMaker turns the registry's fields, and a document, into controls.
type formMaker struct {
	document         *document.Node
	errors, warnings []api.Fault
	// needed lists the pointers that the rules now require, and hidden those with no control.
	needed, hidden []string
	controls       []control
}

func newFormMaker(v *visit, d *document.Node) *formMaker {
	m := &formMaker{document: d, warnings: v.Warnings}
	if v.Problem != nil {
		m.errors = v.Problem.Errors
	}
	return m
}

// These decide which other fields are required, so the form is drawn again when they change.
var deciding = []string{"APIAuthMethod", "APITokenUrl", "grant_type", "connection_method", "DBServerPort", "APIUrl", "auth"}

func (m *formMaker) add(fields field.List, parent string) {
	for i := range fields {
		f := &fields[i]
		pointer := parent + "/" + f.Name
		value := valueAt(m.document, pointer)
		if slices.Contains(m.hidden, pointer) || operator.Foreign(f) && value.Empty() {
			continue
		}
		if f.Kind == field.Object || f.Kind == field.Pairs {
			m.add(f.Fields, pointer)
		}
		if f.Kind != field.Object && (f.Kind != field.Pairs || f.Open) {
			m.controls = append(m.controls, m.control(f, pointer, value))
		}
	}
}

func valueAt(d *document.Node, pointer string) *document.Node {
	if node, exact := d.Nearest(pointer); exact {
		return node
	}
	return nil
}

func (m *formMaker) control(f *field.Field, pointer string, value *document.Node) control {
	label, whole := operator.LabelOf(f.Name), f.Kind != field.Pairs
	c := control{
		ID: anchor(pointer), Name: asText + pointer, Kind: "text", Title: label.Title, Help: f.Help, Value: value.Value(), Placeholder: f.Default,
		Required: f.Use == field.Required || slices.Contains(m.needed, pointer), Ignored: f.Use == field.Ignored, Timed: label.Timed,
		Redraws: slices.Contains(deciding, f.Name), group: label.Group,
		Errors: messagesAt(m.errors, pointer, whole), Warnings: messagesAt(m.warnings, pointer, whole),
	}
	if c.Title != f.Name {
		c.Key = f.Name
	}
	switch c.Choices = choicesOf(f); {
	case f.Secret || model.HoldsEnvelope(c.Value):
		if api.IsReference(c.Value) {
			c.Help += " It is now " + c.Value + "."
		}
		c.Kind, c.Name, c.Stored, c.Value = "secret", asSecret+pointer, c.Value != "", ""
	case f.Kind == field.Pairs:
		c.Kind, c.Name, c.Rows = "pairs", pointer, m.pairRows(f, pointer, value)
	case f.Kind == field.Objects:
		c.Kind, c.Name, c.Rows = "items", pointer, itemRows(f, pointer, value)
	case f.Kind == field.Names || f.Kind == field.Expressions:
		c.Kind, c.Name, c.Value, c.Help = "long", asLines+pointer, linesOf(value), c.Help+" One on each line."
	case f.Kind == field.Free:
		c.Kind, c.Name, c.Value = "long", asJSON+pointer, jsonOf(value)
	case c.Choices != nil:
		if c.Kind = "select"; c.Value != "" && !slices.Contains(c.Choices, c.Value) {
			c.Choices = append(slices.Clone(c.Choices), c.Value)
		}
	case label.Long || strings.ContainsAny(c.Value, "\r\n"):
		c.Kind = "long"
	}
	return c
}

func choicesOf(f *field.Field) []string {
	switch f.Kind {
	case field.YesNo:
		return []string{"yes", "no"}
	case field.Flag:
		return []string{"0", "1"}
	case field.Bool, field.BoolText:
		return []string{"true", "false"}
	default:
		return f.Choices
	}
}

func oneLine(text string) string { return strings.ReplaceAll(asBrowsersSend(text), "\n", " ") }

func linesOf(list *document.Node) string {
	var lines []string
	for _, item := range list.Children() {
		lines = append(lines, oneLine(item.Text))
	}
	return strings.Join(lines, "\n")
}

// jsonOf gives an object as JSON, and what was typed but is no object as it is.
func jsonOf(value *document.Node) string {
	if value.Empty() || value.Kind == document.String {
		return value.Value()
	}
	return strings.TrimSpace(string(document.Indent(value.JSON())))
}

// pairRows has the keys that the operator does not know; the others have controls of their own.
func (m *formMaker) pairRows(f *field.Field, pointer string, pairs *document.Node) (rows []row) {
	for i, pair := range append(slices.Clone(pairs.Children()), &document.Node{}) {
		if f.Fields.Find(pair.Key) >= 0 {
			continue
		}
		id, at := anchor(pointer)+"-"+strconv.Itoa(i), document.Member(pointer, pair.Key)
		value := control{
			ID: anchor(at), Name: pairValue + pointer, Kind: "long", Title: "Value", Value: pair.Text, Timed: operator.LabelOf(f.Name).Timed,
			Errors: messagesAt(m.errors, at, false), Warnings: messagesAt(m.warnings, at, false),
		}
		if model.HoldsEnvelope(pair.Text) {
			value.Stored, value.Value, value.Timed, value.Placeholder = true, "", false, "A secret; kept unless you enter another"
		}
		rows = append(rows, row{pair.Key, []control{{ID: id, Name: pairKey + pointer, Kind: "text", Title: "Key", Value: pair.Key}, value}})
	}
	return rows
}

func itemRows(f *field.Field, pointer string, items *document.Node) (rows []row) {
	for i, item := range append(slices.Clone(items.Children()), nil) {
		r := row{Was: strconv.Itoa(i)}
		for _, part := range f.Fields {
			cell := control{ID: anchor(document.Index(pointer, i) + "/" + part.Name), Name: itemPart + pointer + "/" + part.Name, Kind: "text", Title: part.Name, Value: cellOf(item.Get(part.Name))}
			if cell.Choices = choicesOf(&part); cell.Choices != nil {
				cell.Kind = "select"
			} else if strings.ContainsAny(cell.Value, "\r\n") {
				cell.Kind = "long"
			}
			r.Cells = append(r.Cells, cell)
		}
		rows = append(rows, r)
	}
	return rows
}

// cellOf gives a value as one line, with commas between the items of a list.
func cellOf(value *document.Node) string {
	var texts []string
	for _, item := range value.AsList() {
		texts = append(texts, item.Text)
	}
	return strings.Join(texts, ", ")
}

// groups sorts the controls under titles, the required first in each.
func (m *formMaker) groups(titles []string, titleOf func(control) string) (groups []group) {
	slices.SortStableFunc(m.controls, func(a, b control) int { return rank(a) - rank(b) })
	for i, title := range titles {
		g := group{Title: title, Folded: i == len(titles)-1}
		for _, c := range m.controls {
			if titleOf(c) == title {
				g.Controls, g.Folded = append(g.Controls, c), g.Folded && len(c.Errors)+len(c.Warnings) == 0
			}
		}
		if len(g.Controls) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

func rank(c control) int {
	switch {
	case c.Required:
		return 0
	case c.Ignored:
		return 3
	case c.Rows != nil:
		return 2
	default:
		return 1
	}
}
