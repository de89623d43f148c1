package repo

import (
	"fmt"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// checkLinks finds definitions that would wait for each other for ever, or for an export that the directory lacks.
func (r *Repo) checkLinks() (findings []Finding) {
	definitions, aliases := r.exports()
	var links dispatch.Links
	for _, system := range r.Systems {
		for _, d := range system.Documents {
			own := model.ExportName{System: system.Name, Alias: d.Alias}
			for i, item := range d.Tree.Get("after").AsList() {
				upstream, ok := model.ReadExportName(item.Value(), system.Name)
				if !ok || upstream.Key() == own.Key() || d.Kind != api.DefinitionDocument {
					continue // the document has its own fault
				}
				links.Add(own, upstream)
				if known := aliases[upstream.System.Key]; known != nil && definitions[upstream.Key()] == nil {
					const mostSuggestions = 20 // each reads all of a system's aliases
					if len(findings) >= mostSuggestions {
						known = nil
					}
					message := fmt.Sprintf("This directory has no export %s. %sThe server refuses the name unless it has one.", upstream, field.DidYouMean(upstream.Alias.Text, known))
					findings = append(findings, d.finding(Warning, api.Fault{Pointer: document.Index("/after", i), Code: api.CodeNotFound, Message: message}))
				}
			}
		}
	}
	if cycle := links.Cycle(); cycle != nil {
		findings = append(findings, definitions[cycle[0].Key()].finding(Error, api.Fault{Pointer: "/after", Code: api.CodeCycle, Message: cycle.Sentence()}))
	}
	return findings
}

// exports gives the definitions by the keys of their names, and the aliases of each system that has no selection to make more.
func (r *Repo) exports() (definitions map[string]*Document, aliases map[string][]string) {
	definitions, aliases = map[string]*Document{}, map[string][]string{}
	for _, system := range r.Systems {
		selects := false
		for _, d := range system.Documents {
			selects = selects || d.Kind == api.SelectionDocument
			if d.Kind == api.DefinitionDocument {
				definitions[model.ExportName{System: system.Name, Alias: d.Alias}.Key()] = d
				aliases[system.Name.Key] = append(aliases[system.Name.Key], d.Alias.Text)
			}
		}
		if selects {
			delete(aliases, system.Name.Key)
		}
	}
	return definitions, aliases
}
