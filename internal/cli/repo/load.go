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
	// base is the export that an overlay is for.
	base *Document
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
	files := make([][]*Document, len(folders))
	for i, folder := range folders {
		if files[i], err = r.readAll(folder); err != nil {
			return nil, err
		}
	}
	known := knownEnvironments(files, options.Environment)
	overlays := 0
	for i, folder := range folders {
		r.findExportOverlays(files[i], known)
		documents, merged := r.mergeOverlays(files[i], options.Environment)
		overlays += merged
		if len(files[i]) > 0 {
			r.addSystem(folder, documents, options)
		}
	}
	switch {
	case len(r.Systems)+len(r.Findings) == 0:
		return nil, fmt.Errorf("%s has no system: each is a folder with a connection.json, and `ame init` makes one", directory)
	case options.Environment != "" && overlays+len(r.Findings) == 0:
		return nil, fmt.Errorf("no system in %s has an overlay such as connection.%s.json: check the spelling of --env", directory, options.Environment)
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

// LoadAlone reads a document that belongs to no system, with its references resolved. It gives what is wrong with it.
func LoadAlone(path string, options Options) (*Document, []Finding) {
	var r Repo
	d := &Document{File: path}
	var err error
	if d.Tree, err = ReadFile(path, document.MaxBytes); err != nil {
		r.unreadable(path, err)
	} else {
		r.resolve(d, options)
	}
	return d, r.Findings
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
				documents[i].classify()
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

// addSystem sorts out a folder's documents.
func (r *Repo) addSystem(folder string, documents []*Document, options Options) {
	absolute, _ := filepath.Abs(folder) // fails only with no working directory, which reading would have shown
	name, err := model.SystemName(filepath.Base(absolute))
	if err != nil {
		r.fail(folder, 0, api.CodeInvalidName, "A folder of documents is named after its system. %s If it is no system, start its name with a dot.", model.Detail(err))
		return
	}
	if slices.ContainsFunc(r.Systems, func(other *System) bool { return other.Name.Key == name.Key }) {
		r.fail(folder, 0, api.CodeDuplicate, "Another folder has this name in other letter case, and both would be one system. Merge them.")
	}
	system, first := &System{Name: name}, map[[2]string]*Document{}
	for _, d := range documents {
		r.nameExport(d, options)
		identity := [2]string{string(d.Kind), d.Alias.Key}
		if other := first[identity]; other != nil && (d.Kind != api.DefinitionDocument || d.Alias.Key != "") {
			r.fail(d.File, 1, api.CodeDuplicate, "This is the same %s as %s. Remove one, or give it another alias; an overlay is named like Leads.prod.yaml beside Leads.yaml.", d.Kind, other.File)
			continue
		}
		first[identity] = d
		system.Documents = append(system.Documents, d)
	}
	if system.Connection() == nil && (len(documents) != 1 || documents[0].Kind != api.SystemDocument) {
		r.fail(folder, 0, api.CodeRequired, "This folder has no connection.json. Add one; or, if the folder is no system, start its name with a dot.")
	}
	for _, d := range system.Documents {
		r.resolve(d, options)
	}
	r.Systems = append(r.Systems, system)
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
