package service

import (
	"bytes"
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// SaveCatalog takes an agent's report of the tables, and brings the exports in line with it.
func (s *Service) SaveCatalog(ctx context.Context, caller *access.Caller, system string, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := authoriseSystem(caller, system, access.Execute)
	if err != nil {
		return result, err
	}
	reported, err := validate.Catalog(body)
	if err != nil {
		return result, err
	}
	intake := func() *catalog.Intake { return catalog.IntakeOf(reported) }
	notices, err := s.onCatalog(ctx, caller, t, options, intake, func(x *expansion) error {
		x.planner.Protected.HasCatalog = true
		x.planner.Choice = export.Reset
		if err := x.carryOut(); err != nil {
			return err
		}
		result = x.describe(api.SaveResult{Result: api.Unchanged}, options)
		system := x.tx.System(t.system.Key)
		if x.stored.Changed || system.CatalogRevision == 0 {
			system.CatalogRevision++
			x.tx.PutSystem(system)
			audit(x.writer, "catalog.updated", systemTarget(system), x.counts)
			result.Result = api.Updated
		}
		result.Revision = system.CatalogRevision
		return nil
	})
	result.Warnings = append(result.Warnings, notices...)
	return result, err
}

// Catalog gives the tables as they were last reported, as an api.Catalog.
func (s *Service) Catalog(ctx context.Context, caller *access.Caller, name string) (*Answer, error) {
	t, err := authoriseSystem(caller, name, access.ReadExports)
	if err != nil {
		return nil, err
	}
	system, err := s.store.ViewSystem(ctx, t.system.Key)
	if err != nil {
		return nil, err
	}
	if system.CatalogRevision == 0 {
		return nil, model.Errorf(model.NotFound, api.CodeNotFound, "No agent has reported the catalog of %s. Ask for one with `ame run %[1]s --discover`.", t.system.Text)
	}
	tables, err := s.store.ReportedTables(ctx, t.system.Key)
	// It is put together in one piece, because a buffer that grows takes several times the size.
	parts := [][]byte{[]byte(`{"tables":[`)}
	for i, table := range tables {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, table)
	}
	return &Answer{Body: bytes.Join(append(parts, []byte("]}\n")), nil)}, err
}

// Tables gives a page of the tables whose names hold some text, with their aliases.
func (s *Service) Tables(ctx context.Context, caller *access.Caller, system string, query SystemQuery) (api.Page[*catalog.Table], error) {
	return s.tables(ctx, caller, system, query.Paging, store.TableFilter{Search: catalog.Folded(query.Search)})
}

func (s *Service) tables(ctx context.Context, caller *access.Caller, system string, paging Paging, filter store.TableFilter) (page api.Page[*catalog.Table], err error) {
	t, err := authoriseSystem(caller, system, access.View)
	if err != nil {
		return page, err
	}
	if filter.After, err = paging.after(); err != nil {
		return page, err
	}
	filter.SystemKey = t.system.Key
	filter.Limit = paging.size() + 1
	tables, err := s.store.Tables(ctx, filter)
	if err == nil && len(tables) == 0 {
		_, err = s.System(ctx, caller, system)
	}
	return pageOf(paging, tables, same, func(t *catalog.Table) string { return catalog.Key(t.Table) }), err
}

// checkAgainstCatalog checks a posted definition against its table, and resolves its sync mode.
func (w *writer) checkAgainstCatalog(systemKey string, checked *validate.CheckedDefinition, report *model.Report) (api.Resolution, error) {
	if w.tx.System(systemKey).CatalogRevision == 0 {
		return validate.AgainstTable(checked, nil, report), nil
	}
	name := catalog.TableOf(checked.Export)
	if name == "" {
		return validate.AgainstTable(checked, nil, report), nil
	}
	candidates, err := w.tx.TablesNamed(systemKey, name)
	if err != nil {
		return api.Resolution{}, err
	}
	if table := catalog.Pick(name, candidates); table != nil {
		return validate.AgainstTable(checked, table, report), nil
	}
	names, err := w.tx.TableNames(systemKey)
	catalog.ReportUnknown(name, names, report)
	return api.Resolution{}, err
}
