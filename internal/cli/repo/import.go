package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Import is a tree of existing files, sorted into a directory that AME can apply.
type Import struct {
	Files Files `json:"-"`
	// Documents counts those among Files.
	Documents int `json:"documents"`
	// Repairs are the fixes that were made, and Findings what is left to do.
	Repairs  []Repair  `json:"repairs"`
	Findings []Finding `json:"findings"`
	// Secrets gives, for each variable to set, the secret that it stands for.
	Secrets    Variables             `json:"secrets"`
	Watermarks []api.LoadedWatermark `json:"watermarks"`
}

// Repair is a finding, and the value that has mended it.
type Repair struct {
	Finding
	To string `json:"to"`
}

// WatermarksFile is where an import puts the state that it finds.
const WatermarksFile = "watermarks.json"

// Import reads every document below source, wherever it lies and whatever it is called.
func (c Checker) Import(source string) (*Import, error) {
	found := &Repo{}
	files, err := found.readAll(source)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, tree := range documentsIn(file.Tree) {
			found.place(&Document{File: file.File, Tree: tree})
		}
	}
	result := &Import{Files: Files{}, Findings: found.Findings, Secrets: Variables{}}
	for _, system := range found.Systems {
		result.addSystem(c, system)
	}
	if len(result.Watermarks) > 0 {
		encoded, err := json.Marshal(result.Watermarks)
		if result.Files[WatermarksFile] = document.Indent(encoded); err != nil {
			return nil, err
		}
	}
	if result.Documents+len(result.Findings) == 0 {
		return nil, fmt.Errorf("%s has no JSON or YAML file", source)
	}
	Sorted(result.Findings)
	return result, nil
}

func documentsIn(tree *document.Node) []*document.Node {
	if tree == nil || tree.Kind == document.Array {
		return tree.Children()
	}
	return []*document.Node{tree}
}

func sectionOf(connection *document.Node) *document.Node {
	for _, name := range operator.Types {
		if section := connection.Get(string(name)); !section.Empty() && section.Kind == document.Object {
			return section
		}
	}
	return nil
}

// place files a document under its system, by what it holds.
func (r *Repo) place(d *Document) {
	names := d.Tree
	switch section := sectionOf(d.Tree); {
	case section != nil:
		d.Kind, names = api.ConnectionDocument, section
	case slices.ContainsFunc([]string{"alias", "suffix", "fromClause", "apiPath"}, func(key string) bool { return d.Tree.Get(key) != nil }):
		d.Kind = api.DefinitionDocument
		if r.nameExport(d, Options{Getenv: func(string) string { return "" }}); d.Alias.Key == "" {
			return
		}
	default:
		r.Findings = append(r.Findings, d.finding(Warning, api.Fault{Code: api.CodePassedOver, Message: "This is neither a connection nor an export, so it was left out."}))
		return
	}
	absolute, _ := filepath.Abs(d.File) // as in addSystem
	name, err := model.SystemName(cmp.Or(strings.TrimSpace(names.Get("sourceSystem").Value()), filepath.Base(filepath.Dir(absolute))))
	if err != nil {
		r.fail(d.File, int(d.Tree.Line), api.CodeInvalidName, "It was left out. %s", model.Detail(err))
		return
	}
	i := slices.IndexFunc(r.Systems, func(system *System) bool { return system.Name.Key == name.Key })
	if i < 0 {
		i, r.Systems = len(r.Systems), append(r.Systems, &System{Name: name})
	}
	switch other := r.Systems[i].Find(d.Kind, d.Alias.Key); {
	case other == nil:
		r.Systems[i].Documents = append(r.Systems[i].Documents, d)
	case !bytes.Equal(other.Tree.JSON(), d.Tree.JSON()):
		r.fail(d.File, int(d.Tree.Line), api.CodeDuplicate, "It was left out: %s is the same %s with other content. Keep the right one.", other.File, d.Kind)
	}
}

func (m *Import) addSystem(c Checker, system *System) {
	var source *model.Source
	if d := system.Connection(); d != nil {
		m.add(system.Name, d, func() (found checked) {
			found, source = c.connection(d, system.Name)
			return found
		})
	} else {
		m.Findings = append(m.Findings, system.Documents[0].finding(Error, api.Fault{
			Code: api.CodeNoConnection, Message: "No connection of " + system.Name.Text + " was found, so its exports are unchecked. Add one with 'ame init'.",
		}))
	}
	for _, d := range system.Documents {
		if d.Kind != api.DefinitionDocument {
			continue
		}
		m.takeState(system.Name, d)
		m.add(system.Name, d, func() checked {
			if source == nil {
				return checked{}
			}
			return c.definition(d, *source)
		})
	}
}

// takeState moves a definition's state aside: in Git it would only go stale.
func (m *Import) takeState(system model.Name, d *Document) {
	state := stateIn(d.Tree)
	state.SourceSystem, state.Alias = system.Text, d.Alias.Text
	if d.Tree.Get("filterColumn").Empty() {
		state.LastFilterValue = ""
	}
	if state.LastFilterValue != "" || state.LastExecution != "" {
		m.Watermarks = append(m.Watermarks, state)
	}
	for _, key := range []string{"lastFilterValue", "lastExecution", "state"} {
		if member := d.Tree.Get(key); member != nil {
			d.Tree.Remove(member.Key)
		}
	}
}

// add repairs a document for as long as its check offers repairs, and keeps it:
// in its stored form if it is sound, and otherwise as it was written.
func (m *Import) add(system model.Name, d *Document, check func() checked) {
	const maxRounds = 5
	m.replaceSecrets(system, d)
	found := check()
	for round := 0; len(found.repairs) > 0 && round < maxRounds; round++ {
		for _, finding := range found.findings {
			if to, repaired := found.repairs[finding.Pointer]; repaired {
				m.Repairs = append(m.Repairs, Repair{finding, to})
			}
		}
		for _, pointer := range slices.Sorted(maps.Keys(found.repairs)) {
			d.Tree.Put(pointer, found.repairs[pointer])
		}
		found = check()
	}
	m.Findings = append(m.Findings, found.findings...)
	tree := d.Tree
	if found.stored != nil && Errors(found.findings) == 0 && d.restoreReferences(found.stored) {
		tree = found.stored
	}
	if d.Kind == api.DefinitionDocument && tree.Get("alias").Empty() {
		tree.Items = slices.Insert(tree.Items, 0, document.NewString("sourceSystem", system.Text), document.NewString("alias", d.Alias.Text))
		tree.Items = append(tree.Items[:2], slices.DeleteFunc(tree.Items[2:], func(member *document.Node) bool {
			return document.SameKey(member.Key, "sourceSystem") || document.SameKey(member.Key, "alias")
		})...)
	}
	m.Files.Add(system.Text, d.Kind, d.Alias.Text, tree)
	m.Documents++
}

// restoreReferences puts the references back in place of their stand-ins, and
// reports whether each had a place.
func (d *Document) restoreReferences(stored *document.Node) bool {
	for _, ref := range d.unknown {
		node, exact := stored.Nearest(ref.pointer)
		if !exact {
			return false
		}
		refer(node, ref.source, ref.name)
	}
	return true
}
