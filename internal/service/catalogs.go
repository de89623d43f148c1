package service

import (
	"context"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

// SaveCatalog takes an agent's report of the tables, and brings the exports in line with it.
func (s *Service) SaveCatalog(ctx context.Context, caller *Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.system(system, access.Execute)
	if err != nil {
		return result, err
	}
	reported, err := validate.Catalog(body)
	if err != nil {
		return result, err
	}
	err = s.onCatalog(ctx, caller, t, options, func(x *expansion) error {
		x.stored.Tables, x.choice = catalog.Merge(x.stored.Tables, reported), validate.ResetWatermark
		changed, err := x.run()
		system := x.tx.System(t.system.Key)
		if result = (api.SaveResult{Result: api.Unchanged}); changed || system.CatalogRevision == 0 {
			system.CatalogRevision++
			x.tx.PutSystem(system)
			audit(x.tx, caller, "catalog.updated", x.target, x.counts)
			result.Result = api.Updated
		}
		result.Revision, result.Exports, result.Warnings, result.DryRun = system.CatalogRevision, &x.counts, x.report.Warnings, options.DryRun
		return err
	})
	return result, err
}

// Catalog gives the tables as they were last reported.
func (s *Service) Catalog(ctx context.Context, caller *Caller, system string) (reported api.Catalog, err error) {
	t, err := caller.system(system, access.ReadExports)
	if err != nil {
		return reported, err
	}
	view, err := s.store.ViewSystem(ctx, t.system.Key)
	if err == nil && view.System.CatalogRevision == 0 {
		err = model.Errorf(model.NotFound, api.CodeNotFound, "No agent has reported the catalog of %s. Ask for one with `ame run %[1]s --discover`.", t.system.Text)
	}
	if err != nil {
		return reported, err
	}
	tables, err := s.store.Tables(ctx, store.TableFilter{SystemKey: t.system.Key, Limit: math.MaxInt32})
	for _, table := range tables {
		if !table.Gone {
			reported.Tables = append(reported.Tables, table.Table)
		}
	}
	return reported, err
}

// Tables gives a page of the tables whose names hold some text, with their aliases.
func (s *Service) Tables(ctx context.Context, caller *Caller, system string, query SystemQuery) (api.Page[*catalog.Table], error) {
	return s.tables(ctx, caller, system, query.Paging, store.TableFilter{Search: catalog.Folded(query.Search)})
}

func (s *Service) tables(ctx context.Context, caller *Caller, system string, paging Paging, filter store.TableFilter) (page api.Page[*catalog.Table], err error) {
	t, err := caller.system(system, access.View)
	if err != nil {
		return page, err
	}
	if filter.After, err = paging.after(); err != nil {
		return page, err
	}
	filter.SystemKey, filter.Limit = t.system.Key, paging.size()+1
	tables, err := s.store.Tables(ctx, filter)
	if err == nil && len(tables) == 0 {
		_, err = s.System(ctx, caller, system)
	}
	return pageOf(paging, tables, same, func(t *catalog.Table) string { return catalog.Key(t.Table) }), err
}

// tableFor picks the one that an export reads from the tables that have its name in any letter case.
func tableFor(export *instruction.Export, candidates []*catalog.Table) (found *catalog.Table) {
	for _, t := range candidates {
		if !t.Gone && (found == nil || t.FullName() == validate.TableOf(export)) {
			found = t
		}
	}
	return found
}

// checkCatalog checks a posted definition against its table, and resolves its sync mode.
func checkCatalog(tx *store.Tx, systemKey string, checked *validate.CheckedDefinition, report *model.Report) (resolution api.Resolution, err error) {
	export := checked.Export
	var table *catalog.Table
	if tx.System(systemKey).CatalogRevision > 0 && validate.TableOf(export) != "" {
		if table, err = findTable(tx, systemKey, export, report); table == nil {
			return resolution, err
		}
		validate.Columns(export, table, report)
	}
	validate.NamedColumns(checked, table, report)
	if export.SyncMode == "" || export.Operator.Type != api.TypeDB {
		return resolution, nil
	}
	resolution, met := catalog.Resolve(export.Definition, table)
	if !met {
		report.Fail("/syncMode", api.CodeConflict, "%s Turn that on at the source and discover again, or use auto.", resolution.SyncReason)
	}
	return resolution, nil
}

func findTable(tx *store.Tx, systemKey string, export *instruction.Export, report *model.Report) (*catalog.Table, error) {
	name := validate.TableOf(export)
	candidates, err := tx.TablesNamed(systemKey, name)
	if table := tableFor(export, candidates); table != nil || err != nil {
		return table, err
	}
	names, err := tx.TableNames(systemKey)
	names = slices.DeleteFunc(names, func(other string) bool { return catalog.Folded(other) == catalog.Folded(name) })
	report.Fail("/fromClause", api.CodeNotInCatalog, "The catalog has no table %s. %sIf it is new, discover again first.", name, field.DidYouMean(name, names))
	return nil, err
}

// resolve stores what the catalog has decided for the export.
func (e *liveExport) resolve(resolution api.Resolution) {
	if e.Resolution, e.plan.Resolution = "", resolution; resolution.SyncMode != "" {
		encoded, _ := json.Marshal(resolution) // it holds only checked text
		e.Resolution = string(encoded)
	}
}

func (e *liveExport) selected() bool { return e.plan != nil && e.plan.Resolution.Selected }
