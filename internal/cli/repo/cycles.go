package repo

import (
	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// cycles finds definitions that would wait for each other for ever. Only the server can tell whether a name is an export's.
func (r *Repo) cycles() []Finding {
	var links dispatch.Links
	documents := map[string]*Document{}
	for _, system := range r.Systems {
		for _, d := range system.Documents {
			own := model.ExportName{System: system.Name, Alias: d.Alias}
			documents[own.Key()] = d
			for _, item := range d.Tree.Get("after").AsList() {
				// An export that names itself has its own fault.
				if upstream, ok := model.ReadExportName(item.Value(), system.Name); ok && upstream.Key() != own.Key() && d.Kind == api.DefinitionDocument {
					links.Add(own, upstream)
				}
			}
		}
	}
	cycle := links.Cycle()
	if cycle == nil {
		return nil
	}
	return []Finding{documents[cycle[0].Key()].finding(Error, api.Fault{Pointer: "/after", Code: api.CodeCycle, Message: cycle.Sentence()})}
}
