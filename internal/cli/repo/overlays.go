package repo

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/ame/api"
)

// usualEnvironments are taken for such in a file's name even where nothing else shows that they are.
var usualEnvironments = strings.Fields("prod production dev development test staging stage qa uat preprod local")

// classify gives a document its kind, and for one of a system's own any environment that it is an overlay for.
func (d *Document) classify() {
	d.Kind = api.DefinitionDocument
	if d.Tree.Get("suffix") != nil || d.Tree.Get("alias") != nil {
		return // an export may be called anything
	}
	first, environment, _ := strings.Cut(stem(d.File), ".")
	if kind := api.DocumentKind(strings.ToLower(first)); slices.Contains(ownKinds, kind) {
		d.Kind = kind
		d.environment = environment
	}
}

// pathKey is the same for a file's names in any letter case and with any extension.
func pathKey(file string) string {
	return strings.ToLower(strings.TrimSuffix(file, filepath.Ext(file)))
}

// findExportOverlays marks each file such as Leads.prod.yaml that is an overlay for one beside it.
// An alias may have dots too, so a file that is a whole export is an overlay only if the
// last part of its name is known as an environment. One with an alias of its own never is.
func (r *Repo) findExportOverlays(documents []*Document, known map[string]bool) {
	exports := map[string]*Document{}
	for _, d := range documents {
		if d.Kind == api.DefinitionDocument {
			exports[pathKey(d.File)] = d
		}
	}
	for _, d := range documents {
		key := pathKey(d.File)
		environment := strings.TrimPrefix(filepath.Ext(key), ".")
		base := exports[strings.TrimSuffix(key, "."+environment)]
		if d.Kind != api.DefinitionDocument || environment == "" {
			continue
		}
		alias := d.Tree.Get("alias").Value()
		partial := d.Tree != nil && d.Tree.Get("suffix") == nil
		if base == nil {
			if partial && alias == "" && known[environment] {
				r.fail(d.File, 1, api.CodeRequired, "This looks like an overlay for %s, and the folder has no export to merge it over. If that was renamed, rename this file too.", environment)
				d.environment = environment
			}
			continue
		}
		ownAlias := alias != "" && !strings.EqualFold(alias, base.Tree.Get("alias").Value()) && !strings.EqualFold(alias, stem(base.File))
		if !ownAlias && (known[environment] || partial) {
			d.environment = environment
			d.base = base
		}
	}
}

// knownEnvironments gives the usual names, the one that is asked for, and those that some system has an overlay for.
func knownEnvironments(folders [][]*Document, asked string) map[string]bool {
	known := map[string]bool{strings.ToLower(asked): true}
	for _, name := range usualEnvironments {
		known[name] = true
	}
	for _, d := range slices.Concat(folders...) {
		known[strings.ToLower(d.environment)] = true
	}
	return known
}

// mergeOverlays merges a folder's overlays for an environment into their documents. It gives the documents, and how many it merged.
func (r *Repo) mergeOverlays(files []*Document, environment string) (documents []*Document, merged int) {
	for _, d := range files {
		if d.environment == "" {
			documents = append(documents, d)
		}
	}
	for _, overlay := range files {
		if overlay.environment == "" || !strings.EqualFold(overlay.environment, environment) {
			continue
		}
		base := overlay.base
		ofAnExport := overlay.Kind == api.DefinitionDocument
		if i := slices.IndexFunc(documents, func(d *Document) bool { return d.Kind == overlay.Kind }); !ofAnExport && i >= 0 {
			base = documents[i]
		}
		switch {
		case base == nil && ofAnExport: // it has been reported
		case base == nil:
			r.fail(overlay.File, 1, api.CodeRequired, "This is an overlay, and the folder has no %s.json to merge it over. Add that, with what all environments share.", overlay.Kind)
		case base.overlaid != nil:
			r.fail(overlay.File, 1, api.CodeDuplicate, "%s already has an overlay for %s. Remove one.", base.File, environment)
		default:
			base.merge(overlay)
			merged++
		}
	}
	return documents, merged
}
