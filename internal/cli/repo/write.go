package repo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Files are documents to write, by their path below a directory.
type Files map[string][]byte

// Add formats a document for review, and gives its path.
func (f Files) Add(system string, kind api.DocumentKind, alias string, tree *document.Node) string {
	name := alias
	switch {
	case kind != api.DefinitionDocument:
		name = string(kind)
	case slices.Contains(ownKinds, api.DocumentKind(strings.ToLower(alias))):
		name += ".export" // the document holds the alias itself
	}
	path := filepath.Join(system, name+".json")
	f[path] = document.Indent(tree.JSON())
	return path
}

// Write stores the files. It writes nothing if mayReplace refuses one that is
// there with other content.
func (f Files) Write(directory string, mayReplace func(path string, present []byte) error) error {
	var refusals []error
	changed := Files{}
	for name, content := range f {
		path := filepath.Join(directory, name)
		switch present, err := os.ReadFile(path); {
		case err == nil && bytes.Equal(present, content):
			continue
		case err == nil:
			refusals = append(refusals, mayReplace(path, present))
		}
		changed[path] = content
	}
	if err := errors.Join(refusals...); err != nil {
		return err
	}
	for path, content := range changed {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// NeverReplace is for a Write that must lose nothing.
func NeverReplace(path string, _ []byte) error {
	return fmt.Errorf("%s exists with other content: move it away, or choose another directory", path)
}

// Twins lists the YAML files that one of f would stand beside, as the same document twice.
func (f Files) Twins(directory string) []string {
	return slices.DeleteFunc(f.Others(directory), func(path string) bool {
		name, _ := filepath.Rel(directory, strings.TrimSuffix(path, filepath.Ext(path))+".json")
		return f[name] == nil
	})
}

// Others lists the documents in the folders of f that are not among its files.
func (f Files) Others(directory string) (others []string) {
	folders := map[string]bool{}
	for name := range f {
		folders[filepath.Dir(name)] = true
	}
	for folder := range folders {
		paths, _ := documentFiles(filepath.Join(directory, folder)) // a folder that is not there has none
		for _, path := range paths {
			if name, _ := filepath.Rel(directory, path); f[name] == nil && !isOverlay(path) {
				others = append(others, path)
			}
		}
	}
	slices.Sort(others)
	return others
}

func isOverlay(path string) bool {
	return strings.HasPrefix(strings.ToLower(stem(path)), string(api.ConnectionDocument)+".")
}

// Variables names the variables that stand for secrets, and keeps them distinct.
type Variables map[string]string

// Refer replaces a value with a reference to a variable named after its place.
func (v Variables) Refer(node *document.Node, place ...string) (name string) {
	place = append(slices.DeleteFunc(place, func(part string) bool { return part == "" }), node.Key)
	base := strings.Trim(strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, strings.Join(place, "_")), "_")
	if base == "" || unicode.IsDigit(rune(base[0])) || strings.HasPrefix(base, "AME_") {
		base = "SECRET_" + base
	}
	name = base
	for n := 2; v[name] != ""; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	v[name] = strings.Join(place, " ")
	refer(node, fromEnv, name)
	return name
}

// ReferToEnvelopes replaces each envelope in a document with a reference.
func (v Variables) ReferToEnvelopes(tree *document.Node, system, alias string) {
	tree.Walk("", func(_ string, node *document.Node) bool {
		if !model.HoldsEnvelope(node.Text) {
			return true
		}
		v.Refer(node, system, alias)
		return false
	})
}

var envelopePattern = regexp.MustCompile(model.EnvelopePrefix + `[\w:-]*`)

// Refresh passes each envelope in a directory's documents through reseal, and
// gives the files that change. It edits their text, so layout and comments stay.
// reseal is told whether the file is an overlay, which may be for another server.
func Refresh(directory string, reseal func(system, file, envelope string, overlay bool) (string, error)) (Files, error) {
	folders, err := systemFolders(directory)
	changed, failures := Files{}, []error{err}
	for _, folder := range folders {
		absolute, _ := filepath.Abs(folder) // as in addSystem
		paths, err := documentFiles(folder)
		failures = append(failures, err)
		for _, path := range paths {
			content, readErr := readUpTo(path, document.MaxBytes)
			before, err := document.DecodeText(content)
			if err := errors.Join(readErr, err); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", path, err))
			}
			overlay := isOverlay(path)
			after := envelopePattern.ReplaceAllFunc(before, func(envelope []byte) []byte {
				resealed, err := reseal(filepath.Base(absolute), path, string(envelope), overlay)
				if err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", path, err))
				}
				return []byte(resealed)
			})
			if !bytes.Equal(before, after) {
				changed[path] = after
			}
		}
	}
	return changed, errors.Join(failures...)
}
