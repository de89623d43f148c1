// Package repo reads and writes a directory of configuration: one folder for
// each system, with its connection and one file for each export.
package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Repo is a directory as it was read.
type Repo struct {
	Systems  []*System
	Findings []Finding
}

// System is one folder.
type System struct {
	Name      model.Name
	Documents []*Document
}

// Document is one file, with any overlay merged into it.
type Document struct {
	Kind  api.DocumentKind
	Alias model.Name
	File  string
	// Tree is nil if the file cannot be read.
	Tree *document.Node

	// environment is set for an overlay, such as connection.prod.json.
	environment string
	// overlaid gives the file of each value that came from an overlay.
	overlaid map[*document.Node]string
	// unknown holds the references that could not be resolved.
	unknown []reference
	// resolved holds the values that came from references.
	resolved map[*document.Node]bool
}

// Options say how to read a directory.
type Options struct {
	// Environment picks the overlays to merge.
	Environment string
	Getenv      func(string) string
	// Lenient leaves a reference that cannot be resolved unchecked, and not a fault.
	Lenient bool
}

// ownKinds are the documents that a folder has at most one of, by their file's stem.
var ownKinds = []api.DocumentKind{api.SystemDocument, api.ConnectionDocument, api.SelectionDocument}

// Load reads a directory of systems, or the folder of one.
func Load(directory string, options Options) (*Repo, error) {
	folders, err := systemFolders(directory)
	if err != nil {
		return nil, err
	}
	r := &Repo{}
	overlays := 0
	for _, folder := range folders {
		documents, err := r.readAll(folder)
		if err != nil {
			return nil, err
		}
		if len(documents) > 0 {
			overlays += r.addSystem(folder, documents, options)
		}
	}
	switch {
	case len(r.Systems)+len(r.Findings) == 0:
		return nil, fmt.Errorf("%s has no system: each is a folder with a connection.json, and `ame init` makes one", directory)
	case options.Environment != "" && overlays == 0:
		return nil, fmt.Errorf("no system in %s has a connection.%s.json: check the spelling of --env", directory, options.Environment)
	}
	return r, nil
}

func systemFolders(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is a file, and a document is read together with its connection: give its folder, %s", directory, filepath.Dir(directory))
	}
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if isDocument(path) && strings.EqualFold(stem(path), string(api.ConnectionDocument)) {
			return []string{directory}, nil
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && !hidden(path) {
			folders = append(folders, path)
		}
	}
	return folders, nil
}

func hidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

func isDocument(path string) bool {
	return !hidden(path) && (isYAML(path) || strings.EqualFold(filepath.Ext(path), ".json"))
}

// documentFiles lists the JSON and YAML files below a folder.
func documentFiles(folder string) (files []string, err error) {
	// The trailing separator has a folder that is a link followed.
	root := folder + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && hidden(path):
			return filepath.SkipDir
		case !entry.IsDir() && isDocument(path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// ReadFile reads a JSON or YAML file of at most limit bytes.
func ReadFile(path string, limit int64) (*document.Node, error) {
	content, err := readUpTo(path, limit)
	switch {
	case err != nil:
		return nil, err
	case isYAML(path):
		return document.ParseYAML(content)
	default:
		return document.Parse(content)
	}
}

func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return document.ReadUpTo(file, limit)
}

// readAll reads every document below a folder, and records those that it cannot.
func (r *Repo) readAll(folder string) ([]*Document, error) {
	files, err := documentFiles(folder)
	documents, failures := make([]*Document, len(files)), make([]error, len(files))
	var readers errgroup.Group
	for first := range min(runtime.GOMAXPROCS(0), len(files)) {
		readers.Go(func() error {
			for i := first; i < len(files); i += runtime.GOMAXPROCS(0) {
				documents[i] = &Document{File: files[i]}
				documents[i].Tree, failures[i] = ReadFile(files[i], document.MaxBytes)
			}
			return nil
		})
	}
	err = cmp.Or(err, readers.Wait())
	for i, failure := range failures {
		if failure != nil {
			r.unreadable(files[i], failure)
		}
	}
	return documents, err
}

// addSystem sorts out a folder's documents, and gives how many overlays it merged.
func (r *Repo) addSystem(folder string, documents []*Document, options Options) (merged int) {
	absolute, _ := filepath.Abs(folder) // fails only with no working directory, which reading would have shown
	name, err := model.SystemName(filepath.Base(absolute))
	if err != nil {
		r.fail(folder, 0, api.CodeInvalidName, "A folder of documents is named after its system. %s If it is no system, start its name with a dot.", model.Detail(err))
		return 0
	}
	if slices.ContainsFunc(r.Systems, func(other *System) bool { return other.Name.Key == name.Key }) {
		r.fail(folder, 0, api.CodeDuplicate, "Another folder has this name in other letter case, and both would be one system. Merge them.")
	}
	system, first := &System{Name: name}, map[[3]string]*Document{}
	for _, d := range documents {
		if d.classify(); d.environment != "" && !strings.EqualFold(d.environment, options.Environment) {
			continue
		}
		r.nameExport(d, options)
		identity := [3]string{string(d.Kind), d.Alias.Key, strings.ToLower(d.environment)}
		if other := first[identity]; other != nil && (d.Kind != api.DefinitionDocument || d.Alias.Key != "") {
			r.fail(d.File, 1, api.CodeDuplicate, "This is the same %s as %s. Remove one, or give it another alias; only a connection takes an overlay.", d.Kind, other.File)
		} else if first[identity] = d; d.environment == "" {
			system.Documents = append(system.Documents, d)
		}
	}
	connection := system.Connection()
	if connection == nil && (len(documents) > 1 || documents[0].Kind != api.SystemDocument) {
		r.fail(folder, 0, api.CodeRequired, "This folder has no connection.json. Add one; or, if the folder is no system, start its name with a dot.")
	}
	if overlay := first[[3]string{string(api.ConnectionDocument), "", strings.ToLower(options.Environment)}]; overlay != connection && overlay != nil && connection != nil {
		connection.merge(overlay)
		merged++
	}
	for _, d := range system.Documents {
		r.resolve(d, options)
	}
	r.Systems = append(r.Systems, system)
	return merged
}

func (d *Document) classify() {
	d.Kind = api.DefinitionDocument
	if d.Tree.Get("suffix") != nil || d.Tree.Get("alias") != nil {
		return // an export may be called anything
	}
	first, environment, _ := strings.Cut(stem(d.File), ".")
	if kind := api.DocumentKind(strings.ToLower(first)); kind == api.ConnectionDocument || environment == "" && slices.Contains(ownKinds, kind) {
		d.Kind, d.environment = kind, environment
	}
}

// nameExport takes the alias from the document, or else from its file's name.
func (r *Repo) nameExport(d *Document, options Options) {
	if d.Kind != api.DefinitionDocument {
		return
	}
	text := d.Tree.Get("alias").Value()
	if ref, isReference := referenceIn(d.Tree.Get("alias")); isReference {
		text, _ = ref.read(d.File, options.Getenv) // resolving it reports why not
	}
	var err error
	if d.Alias, err = model.AliasName(cmp.Or(strings.TrimSpace(text), stem(d.File))); err != nil {
		r.Findings = append(r.Findings, d.finding(Error, api.Fault{Pointer: "/alias", Code: api.CodeInvalidName, Message: model.Detail(err)}))
	}
}

// Count gives the number of documents.
func (r *Repo) Count() (count int) {
	for _, system := range r.Systems {
		count += len(system.Documents)
	}
	return count
}

// Connection gives the system's connection, or nil.
func (s *System) Connection() *Document { return s.Find(api.ConnectionDocument, "") }

// Find gives a document by its kind and alias, or nil.
func (s *System) Find(kind api.DocumentKind, aliasKey string) *Document {
	for _, d := range s.Documents {
		if d.Kind == kind && d.Alias.Key == aliasKey {
			return d
		}
	}
	return nil
}
