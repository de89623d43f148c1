package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/auth"
	"example.com/ame/internal/document"
	"example.com/ame/internal/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/timetoken"
	"example.com/ame/internal/validate"
)

// largeDocument is the size from which checking a document would hold up the
// writes that share its commit.
const largeDocument = 64 << 10

// SaveDefinition replaces an export's definition. It never moves the state,
// unless options ask for a reset.
func (s *Service) SaveDefinition(ctx context.Context, caller *Caller, ref ExportRef, body []byte, options WriteOptions) (result api.SaveResult, err error) {
	t, err := caller.export(ref, auth.Edit)
	if err != nil {
		return result, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return result, err
	}
	scope := t.scope()
	scope.Alone = len(body) > largeDocument
	var source model.Source
	var stored store.Export
	var now time.Time
	err = s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) (err error) {
		source, err = s.sourceIn(tx, t.system)
		if err == nil {
			result, err = s.putDefinition(tx, caller, source, t.alias, typed, options)
		}
		stored, now = tx.Export(t.key()), tx.Now
		return err
	})
	if err != nil || !options.DryRun {
		return result, err
	}
	export, err := liveUnder(source, stored)
	if err != nil {
		return result, err
	}
	preview, err := export.preview(options.PreviewQuery, now)
	result.Preview = &preview
	return result, err
}

func (s *Service) sourceIn(tx *store.Tx, name model.Name) (model.Source, error) {
	system := tx.System(name.Key)
	if system.Connection == "" {
		return model.Source{}, noConnection(model.Conflict, name)
	}
	return s.source(system)
}

func (s *Service) putDefinition(tx *store.Tx, caller *Caller, source model.Source, alias model.Name, typed *document.Node, options WriteOptions) (result api.SaveResult, err error) {
	stored := tx.Export(target{source.System, alias}.key())
	if err := options.check(stored.Exists(), stored.Revision); err != nil {
		return result, err
	}
	var before *liveExport
	if stored.Exists() {
		if before, err = liveUnder(source, stored); err != nil {
			return result, err
		}
		alias = before.alias
	}
	var report model.Report
	checked := validate.Definition(typed, alias, source, s.opener(source.System.Key), tx.Now, &report)
	if err := report.Err(); err != nil {
		return result, err
	}
	if err := checkCode(caller, before, checked.Export); err != nil {
		return result, err
	}
	sealed, err := s.seal(source.System.Key, checked.Document, checked.Secrets, stored.Document)
	if err != nil {
		return result, err
	}

	export := &liveExport{stored, target{source.System, alias}, checked.Export}
	export.Document = sealed.stored
	result = recordSave(tx, caller, definitionKind, export.target, before != nil, &export.Revision, sealed)
	if before == nil {
		export.start(tx, caller, checked.Seed)
	} else if result.Watermark, err = export.carryState(tx, caller, before, options.Watermark); err != nil {
		return result, err
	} else {
		export.warnOfSeed(checked.Seed, &report)
	}
	tx.PutExport(export.Export)
	result.Warnings, result.DryRun = report.Warnings, options.DryRun
	return result, nil
}

// checkCode lets only some tokens add or change what agents evaluate.
func checkCode(caller *Caller, before *liveExport, after *instruction.Export) error {
	if caller.MayWriteCode() {
		return nil
	}
	approved := map[api.Substitution]int{}
	if before != nil {
		for _, substitution := range before.plan.Substitutions {
			approved[substitution]++
		}
	}
	var report model.Report
	for i, substitution := range after.Substitutions {
		if approved[substitution]--; substitution.Type == api.SubstitutionTransform && approved[substitution] < 0 {
			report.Fail(document.Index("/substitutions", i), "code",
				"Agents run a transform as code, so adding or changing one needs an admin, or a token made with allowCode.")
		}
	}
	return report.ErrOf(model.Forbidden)
}

// start gives a new export its state. The version goes on from that of any
// deleted export with the alias, so a report meant for that one is refused.
func (e *liveExport) start(tx *store.Tx, caller *Caller, seed validate.Position) {
	e.Alias, e.CreatedAt, e.ScheduledSince = e.alias.Text, tx.Now, tx.Now
	e.State = store.State{Version: e.Version + 1}
	previous := e.watermark()
	if e.setPosition(seed); e.Watermark != "" || !e.LastExecution.IsZero() {
		e.recordMove(tx, caller, watermarkSeeded, previous, "")
	}
}

// carryState decides what a changed definition does to the state, and says so
// if it was asked to choose.
func (e *liveExport) carryState(tx *store.Tx, caller *Caller, before *liveExport, choice string) (did string, err error) {
	if e.plan.ScheduleCycle != before.plan.ScheduleCycle || e.plan.ScheduleInterval != before.plan.ScheduleInterval {
		e.ScheduledSince = tx.Now
	}
	pointer := changedSource(before.plan, e.plan)
	hasState := e.Watermark != "" || !e.LastExecution.IsZero() && e.plan.SelectsBy(timetoken.LastExecution) && pointer == "/fromClause"
	switch {
	case pointer == "":
		return "", nil
	case !hasState:
		// A first run may be under way, and would report a value of the old column.
		if before.plan.ReadsState() && choice != KeepWatermark {
			e.Version++
		}
		return "", nil
	case choice == ResetWatermark:
		e.reset(tx, caller, pointer[1:]+" changed")
		return ResetWatermark, nil
	case choice != KeepWatermark:
		return "", model.ErrorAt(model.Conflict, pointer, "watermark_exists",
			"%s changes, and the export's watermark may not mean the same there. Add ?watermark=keep to go on from it, or ?watermark=reset to read everything again.", pointer[1:])
	}
	if _, fix := e.plan.WatermarkType().Tidy(e.Watermark); fix != "" && e.Watermark != "" {
		return "", model.ErrorAt(model.Conflict, "/filterType", "watermark_exists", "The watermark is not a %s, so it cannot be kept. Use ?watermark=reset.", e.plan.WatermarkType())
	}
	return KeepWatermark, nil
}

// changedSource points to the field whose change alters what a watermark means.
func changedSource(before, after *instruction.Export) string {
	switch {
	case strings.TrimSpace(before.FromClause) != strings.TrimSpace(after.FromClause):
		return "/fromClause"
	case before.FilterColumn != after.FilterColumn:
		return "/filterColumn"
	case before.WatermarkType() != after.WatermarkType():
		return "/filterType"
	default:
		return ""
	}
}

func (e *liveExport) warnOfSeed(seed validate.Position, report *model.Report) {
	const seedsOnly = "only seeds a new export, so the stored one stands. To move it, PUT the watermark."
	mark := e.watermark()
	if !slices.Contains([]string{"", mark.LastFilterValue}, seed.Value) {
		report.Warn("/lastFilterValue", "state_kept", "lastFilterValue "+seedsOnly)
	}
	if !seed.LastExecution.IsZero() && !seed.LastExecution.Equal(mark.LastExecution) {
		report.Warn("/lastExecution", "state_kept", "lastExecution "+seedsOnly)
	}
}

// DeleteDefinition deletes an export and its state. Its history stays.
func (s *Service) DeleteDefinition(ctx context.Context, caller *Caller, ref ExportRef, options WriteOptions) error {
	t, err := caller.export(ref, auth.Edit)
	if err != nil {
		return err
	}
	return s.write(ctx, caller, t.scope(), options.DryRun, func(tx *store.Tx) error {
		export := tx.Export(t.key())
		if !export.Exists() {
			return t.notFound()
		}
		if err := options.check(true, export.Revision); err != nil {
			return err
		}
		removeDefinition(tx, caller, export)
		return nil
	})
}

func removeDefinition(tx *store.Tx, caller *Caller, export store.Export) {
	export.Document, export.State = "", store.State{Version: export.Version}
	export.Revision++
	tx.PutExport(export)
	recordRevision(tx, caller, definitionKind, targetOf(tx.System(export.SystemKey), export), api.Deleted, export.Revision, sealedDocument{})
}
