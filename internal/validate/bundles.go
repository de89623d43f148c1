package validate

import (
	"cmp"
	"iter"
	"math"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// WatermarkChoice is the field or parameter that picks what a save does to a watermark that its definition no longer matches.
var WatermarkChoice = field.Field{Name: "watermark", Kind: field.Keyword, Choices: []string{string(export.Keep), string(export.Reset)}}

var bundleFields = field.List{
	{Name: "systems", Kind: field.Unread, Use: field.Required, Help: "Give an object with the documents of each system under its name."},
	{Name: "prune", Kind: field.Bool, Default: "false"},
	{Name: "paused", Kind: field.Bool, Default: "false"},
	WatermarkChoice,
	{Name: "unmask", Kind: field.Names, Sparse: true},
	{Name: "env", Kind: field.Text, Tidy: label},
	{Name: "switchEnv", Kind: field.Bool, Default: "false"},
	{Name: "plan", Kind: field.Text},
}

var bundledSystemFields = field.List{
	{Name: string(api.SystemDocument), Kind: field.Unread, Sparse: true},
	{Name: string(api.ConnectionDocument), Kind: field.Unread, Sparse: true},
	{Name: string(api.SelectionDocument), Kind: field.Unread, Sparse: true},
	{Name: "definitions", Kind: field.Unread, Sparse: true},
}

// Bundled is one document of a bundle, not yet parsed.
type Bundled struct {
	Kind  api.DocumentKind
	Alias model.Name
	Text  string
}

// BundledSystem is a system's documents, in the order in which to apply them.
type BundledSystem struct {
	Name      model.Name
	Documents []Bundled
}

// Bundle reads the frame of an apply request. Its documents stay text, so
// that only one at a time need be a tree.
func Bundle(body []byte) (options api.Bundle, systems []BundledSystem, err error) {
	const systemDepth = 3
	typed, err := document.ParseFrame(body, func(depth int, key string) bool {
		return depth > systemDepth || depth == systemDepth && !document.SameKey(key, "definitions")
	})
	if err != nil {
		return options, nil, err
	}
	var report model.Report
	frame := bundleFields.Read(typed, &report)
	for name, node := range named(frame.Get("systems"), "/systems", model.SystemName, &report) {
		var own model.Report
		parts, system := bundledSystemFields.Read(node, &own), BundledSystem{Name: name}
		report.Include(document.Member("/systems", name.Text), own)
		for _, part := range parts.Items {
			if part.Key != "definitions" && part.Key != string(api.SelectionDocument) {
				system.Documents = append(system.Documents, Bundled{Kind: api.DocumentKind(part.Key), Text: part.Text})
			}
		}
		for alias, definition := range named(parts.Get("definitions"), document.Member("/systems", name.Text)+"/definitions", model.AliasName, &report) {
			system.Documents = append(system.Documents, Bundled{api.DefinitionDocument, alias, cmp.Or(definition.Text, "null")})
		}
		// It comes last, so that it finds the posted definitions in place.
		if selection := parts.Get(string(api.SelectionDocument)); selection != nil {
			system.Documents = append(system.Documents, Bundled{Kind: api.SelectionDocument, Text: selection.Text})
		}
		systems = append(systems, system)
	}
	frame.Remove("systems")
	decode(frame, &options, &report)
	return options, systems, report.Err()
}

// named yields the members of an object whose keys are names, each name once.
func named(object *document.Node, pointer string, check func(string) (model.Name, error), report *model.Report) iter.Seq2[model.Name, *document.Node] {
	return func(yield func(model.Name, *document.Node) bool) {
		if !object.Empty() && object.Kind != document.Object {
			report.Fail(pointer, api.CodeType, "This must be an object, with each name as a key.")
			return
		}
		seen := map[string]bool{}
		for _, member := range object.Children() {
			switch name, err := check(member.Key); {
			case err != nil:
				report.Fail(document.Member(pointer, member.Key), api.CodeInvalidName, "%s", model.Detail(err))
			case seen[name.Key]:
				report.Fail(document.Member(pointer, member.Key), api.CodeDuplicate, "This name is given twice, in different spellings. Keep one.")
			default:
				if seen[name.Key] = true; !yield(name, member) {
					return
				}
			}
		}
	}
}

// RollbackFields are those of an api.Rollback.
var RollbackFields = field.List{
	{Name: "revision", Kind: field.Integer, Use: field.Required, Min: 1, Max: math.MaxInt64 - 1, Help: "Pick one from the history."},
	{Name: "secrets", Kind: field.Pairs, Open: true},
}

// PurgeFields are those of an api.Purge.
var PurgeFields = RollbackFields[:1]

var loadFields = field.List{OverrideFields[0], {Name: "watermarks", Kind: field.Unread, Use: field.Required, Help: "List each export with its state."}}

var loadedFields = field.List{
	{Name: "sourceSystem", Kind: field.Text, Use: field.Required, Help: "Name the export's system."},
	{Name: "alias", Kind: field.Text, Use: field.Required, Help: "Name the export."},
	positionFields[0], positionFields[1],
}

// Load reads a request to set many watermarks.
func Load(body []byte) (load api.WatermarkLoad, err error) {
	var report model.Report
	frame, list, err := listFrame(body, loadFields, "watermarks", &report)
	if err != nil {
		return load, err
	}
	err = list.each(&report, func(typed *document.Node, report *model.Report) {
		load.Watermarks = append(load.Watermarks, api.LoadedWatermark{})
		decode(loadedFields.Read(typed, report), &load.Watermarks[len(load.Watermarks)-1], report)
	})
	load.Reason = frame.Get("reason").Value()
	return load, cmp.Or(err, report.Err())
}

// longList has the items of a list as text, so that only one at a time need be parsed.
type longList struct {
	name  string
	items []*document.Node
}

// listFrame reads an object with one long list.
func listFrame(body []byte, fields field.List, name string, report *model.Report) (*document.Node, longList, error) {
	typed, err := document.ParseFrame(body, func(depth int, _ string) bool { return depth > 1 })
	if err != nil {
		return nil, longList{}, err
	}
	frame := fields.Read(typed, report)
	items := frame.Get(name)
	if !items.Empty() && items.Kind != document.Array {
		report.Fail("/"+name, api.CodeType, "%s must be a list, in square brackets.", name)
		return frame, longList{}, nil
	}
	return frame, longList{name, items.Children()}, nil
}

// each hands the items to read, and reports each one's faults at its place in the list.
func (l longList) each(report *model.Report, read func(*document.Node, *model.Report)) error {
	for i, item := range l.items {
		part, err := document.ParsePart(cmp.Or(item.Text, "null"))
		if err != nil {
			return err
		}
		var own model.Report
		read(part, &own)
		report.Include(document.Index("/"+l.name, i), own)
	}
	return nil
}

// RefreshTokenFields are those of an api.RefreshToken.
var RefreshTokenFields = field.List{{Name: "refresh_token", Kind: field.Verbatim, Use: field.Required, Help: "Send the token that the provider has just issued."}}
