package service

import (
	"context"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// columnsPerLoad bounds the steps that are taken together, where tables are wide.
const columnsPerLoad = 50_000

// expansion loads what a catalog.Planner decides on, and carries out its plan.
type expansion struct {
	*writer
	source  model.Source
	stored  *store.Catalog
	planner catalog.Planner

	// startPaused pauses each export that is created.
	startPaused bool

	counts api.Expansion
	report model.Report
	// exposures are the refusals of the definitions that would land a protected column in clear.
	exposures faults
}

// onCatalog is the write that changes a system's catalog or selection. It takes
// newIntake and not an Intake, because the write may run twice and uses one up.
func (s *Service) onCatalog(ctx context.Context, caller *access.Caller, t target, options WriteOptions,
	newIntake func() *catalog.Intake, decide func(*expansion) error,
) (notices []api.Fault, err error) {
	return s.edit(ctx, caller, t.longScope(), options, func(w *writer) error {
		x, err := w.openExpansion(t.system, newIntake())
		if err != nil {
			return err
		}
		return decide(x)
	})
}

// storedTables is the Intake of a write that reports no tables.
func storedTables() *catalog.Intake { return new(catalog.Intake) }

func (w *writer) openExpansion(name model.Name, intake *catalog.Intake) (x *expansion, err error) {
	system := w.tx.System(name.Key)
	if system.Connection == "" {
		return nil, noConnection(model.Conflict, name)
	}
	x = &expansion{writer: w}
	if x.source, err = w.sources.of(system); err != nil {
		return nil, err
	}
	if x.source.Connection.Type != api.TypeDB {
		return nil, model.Errorf(model.Conflict, api.CodeNoDatabase,
			"Only a database has a catalog and a selection, and %s is none. Post a definition for each export.", system.Name)
	}
	intake.Revision = system.CatalogRevision + 1
	if x.stored, err = w.tx.Catalog(system.Key, intake.Add); err != nil {
		return nil, err
	}
	x.planner = catalog.Planner{System: x.source.System, Dialect: operator.ByID(system.Operator).Dialect, Tables: intake.Tables(), Report: &x.report}
	g, err := w.guardOf(system.Key)
	if err != nil {
		return nil, err
	}
	x.planner.Protected = g.Review
	if x.planner.Selection, err = x.readSelection(); err != nil {
		return nil, err
	}
	x.planner.Exports, err = w.summarizeExports(system)
	return x, err
}

// readSelection gives the stored selection even if a newer rule would refuse it.
func (x *expansion) readSelection() (*catalog.Selection, error) {
	typed, err := sealing.ParseStored(x.stored.Selection)
	if typed == nil {
		return new(catalog.Selection), err
	}
	_, selection := validate.Selection(typed, x.source, x.tx.Now, new(model.Report))
	return selection, nil
}

func (w *writer) summarizeExports(system store.System) (map[string]*catalog.Summary, error) {
	keys, err := w.tx.ExportKeys(system.Key)
	if err != nil {
		return nil, err
	}
	summaries := make(map[string]*catalog.Summary, len(keys))
	return summaries, w.eachLoaded(keys, func(key dispatch.Key) error {
		stored, _ := w.tx.Queue(key) // it is loaded
		export, err := w.readExport(system, stored)
		if err == nil {
			summaries[key.AliasKey] = catalog.Summarize(&export)
		}
		return err
	})
}

// carryOut takes the planner's steps, many at a time.
func (x *expansion) carryOut() error {
	var steps []catalog.Step
	columns := 0
	for step := range x.planner.Steps() {
		steps = append(steps, step)
		if step.Table != nil {
			columns += len(step.Table.Columns)
		}
		if len(steps) < queuesPerLoad && columns < columnsPerLoad {
			continue
		}
		if err := x.takeAll(steps); err != nil {
			return err
		}
		steps = nil
		columns = 0
	}
	err := x.takeAll(steps)
	x.tx.DropOtherTables(x.stored)
	x.planner.Protected.NeedsPlan = false
	return err
}

// describe adds what the expansion has done to the result of the save that set it off.
func (x *expansion) describe(result api.SaveResult, options WriteOptions) api.SaveResult {
	counts := x.counts // a pointer into x would keep the whole catalog in memory
	result.Exports = &counts
	result.Warnings = x.report.Warnings
	result.DryRun = options.DryRun
	return result
}
