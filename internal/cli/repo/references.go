package repo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/syntax/document"
)

const (
	fromEnv  = "fromEnv"
	fromFile = "fromFile"
)

// reference is {"fromEnv":"NAME"} or {"fromFile":"path"}.
type reference struct {
	source, name string
	pointer      string
	node         *document.Node
}

func referenceIn(node *document.Node) (reference, bool) {
	for _, source := range []string{fromEnv, fromFile} {
		if target := node.Get(source); target != nil && len(node.Items) == 1 {
			return reference{source: source, name: target.Text, node: node}, true
		}
	}
	return reference{}, false
}

func isReference(node *document.Node) bool {
	_, found := referenceIn(node)
	return found
}

// refer turns a value into a reference.
func refer(node *document.Node, source, name string) {
	*node = document.Node{Kind: document.Object, Key: node.Key, Line: node.Line, Items: []*document.Node{document.NewString(source, name)}}
}

// isOwnFile reports whether a path leads to AME's own credentials. With those,
// a change to a document could read out the token of the job that applies it.
func isOwnFile(path string, getenv func(string) string) bool {
	target, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(settings.CredentialFiles(getenv), func(own string) bool {
		info, err := os.Stat(own)
		return err == nil && os.SameFile(target, info)
	})
}

var errOwnCredential = errors.New("a document may not read AME's own credentials")

// read gives a reference's value. A path is relative to the file that names it.
func (ref reference) read(file string, getenv func(string) string) (string, error) {
	if ref.source == fromEnv {
		value := getenv(ref.name)
		switch {
		case slices.Contains(settings.Credentials(), strings.ToUpper(ref.name)):
			return "", errOwnCredential
		case value == "":
			return "", fmt.Errorf("the variable %s is not set, or is empty", ref.name)
		}
		return document.TextOf([]byte(value))
	}
	path := filepath.FromSlash(ref.name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	if isOwnFile(path, getenv) {
		return "", errOwnCredential
	}
	content, err := readUpTo(path, document.MaxBytes)
	if err != nil {
		return "", err
	}
	value, err := document.ValueOf(content)
	if err == nil && value == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return value, err
}

// resolve replaces each reference with its value.
func (r *Repo) resolve(d *Document, options Options) {
	if !d.Tree.Any(isReference) {
		return
	}
	d.Tree.Walk("", func(pointer string, node *document.Node) (descend bool) {
		ref, found := referenceIn(node)
		if !found {
			return true
		}
		value, err := ref.read(d.File, options.Getenv)
		switch ref.pointer = pointer; {
		case err == nil:
			if node.Kind, node.Text, node.Items = document.String, value, nil; d.resolved == nil {
				d.resolved = map[*document.Node]bool{}
			}
			d.resolved[node] = true
		case options.Lenient && ref.name != "" && !errors.Is(err, errOwnCredential):
			d.unknown = append(d.unknown, ref)
		default:
			r.Findings = append(r.Findings, d.finding(Error, api.Fault{Pointer: pointer, Code: api.CodeReference, Message: "The reference cannot be resolved: " + err.Error() + "."}))
		}
		return false
	})
}

// merge lays an overlay over d: objects merge, null removes, and all else replaces.
func (d *Document) merge(overlay *Document) {
	if d.Tree == nil || overlay.Tree == nil {
		return
	}
	d.overlaid = map[*document.Node]string{}
	overlay.Tree.Walk("", func(_ string, node *document.Node) bool {
		d.overlaid[node] = overlay.File
		return true
	})
	d.Tree = merged(d.Tree, overlay.Tree)
}

func merged(base, overlay *document.Node) *document.Node {
	if base == nil || base.Kind != document.Object || overlay.Kind != document.Object || isReference(base) || isReference(overlay) {
		return overlay
	}
	for _, member := range overlay.Items {
		old := base.Get(strings.TrimSpace(member.Key))
		base.Items = slices.DeleteFunc(base.Items, func(item *document.Node) bool { return item == old })
		if member.Kind != document.Null {
			base.Items = append(base.Items, merged(old, member))
		}
	}
	return base
}
