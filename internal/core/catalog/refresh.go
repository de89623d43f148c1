package catalog

import (
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
)

// An entry may stand for many tables. These leave out of one table's definition what cannot hold for it.

// leaveOutUnfitLoad has a table that lacks the filter or the key which its entry's load needs get the default load.
func (g *Generated) leaveOutUnfitLoad() {
	hasFilter := g.FilterColumn != ""
	hasKey := len(g.Load.Key)+len(g.Resolution.PrimaryKey) > 0
	strategy := loading.Asked(&g.Definition)
	followsFilter := g.RefreshType == api.RefreshTimestamp || g.RefreshType == api.RefreshSequence
	lacksFilter := !hasFilter && (followsFilter || strategy == api.LoadDeleteInsert && g.Load.Window == "")
	if lacksFilter || strategy == api.LoadMerge && !hasKey {
		g.RefreshType = ""
		g.Load.Strategy = ""
	}
}

// AfterFor gives the exports that one of the entry's runs after. One that is among them waits for none, since it would wait for itself.
func (e *Entry) AfterFor(own model.ExportName) []string {
	isOwn := func(text string) bool {
		name, _ := model.ReadExportName(text, own.System)
		return name.Key() == own.Key()
	}
	if slices.ContainsFunc(e.Template.After, isOwn) {
		return nil
	}
	return e.Template.After
}
