package service

import (
	"cmp"
	"reflect"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// connectionChange is a system's connection before and after a write, on its way through the exports.
type connectionChange struct {
	*writer
	old, source model.Source
	choice      export.Choice
	// place points to the field by which it leads to other data, or is "".
	place string
	// mayBreak is set if a definition that was right may no longer be.
	mayBreak bool
	// rekeys is set if its maskKey has another value, and redirects if its exports' secrets are sent elsewhere.
	rekeys, redirects bool

	report model.Report
	// chosen is told of each export whose watermark needed a choice, with how far that had read.
	chosen func(q *dispatch.Queue, choice export.Choice, reached string)
}

// followConnection brings a system's exports in line with a connection that may have changed since
// before. It refuses one under which an export would break, or a watermark mean something else.
func (w *writer) followConnection(before store.System, choice export.Choice, chosen func(*dispatch.Queue, export.Choice, string)) error {
	after := w.tx.System(before.Key)
	if before.Connection == "" || after.ConnectionRevision == before.ConnectionRevision {
		return nil
	}
	old, oldErr := w.sources.of(before)
	source, err := w.sources.of(after)
	if err := cmp.Or(oldErr, err); err != nil {
		return err
	}
	w.rememberSecrets(before.Key, before.Connection, after.Connection)
	change := &connectionChange{writer: w, old: old, source: source, choice: choice, chosen: chosen, place: export.ChangedPlace(old, source)}
	change.redirects = !slices.Equal(validate.ParameterDestination(old), validate.ParameterDestination(source))
	losesKey := old.Connection.MaskKey != "" && source.Connection.MaskKey == ""
	change.rekeys = !losesKey && !w.sealer(before.Key).Same(old.Connection.MaskKey, source.Connection.MaskKey)
	change.mayBreak = old.Operator != source.Operator || old.Connection.Timezone != source.Connection.Timezone || change.redirects || losesKey
	// When each export is late depends on the blackouts.
	movesBlackouts := !reflect.DeepEqual(old.Connection.Blackouts, source.Connection.Blackouts)
	if needsOf(before) != needsOf(after) {
		if err := w.onSystemQueues(after.Key, settleOnly); err != nil {
			return err
		}
	} else if !change.mayBreak && !change.rekeys && !movesBlackouts && change.place == "" {
		return nil
	}
	return cmp.Or(w.onEveryExport(after.Key, change.follow), change.report.ErrOf(model.Conflict))
}

func (c *connectionChange) follow(q *dispatch.Queue) error {
	if plan := q.Export.Plan; c.old.ZoneName(plan.Definition) != plan.Zone.String() {
		before, err := export.Read(q.Export.Definition, q.Export.State, c.old)
		if err != nil {
			return err
		}
		q.Rezone(before.Plan)
	}
	if c.redirects && q.Export.Plan.Needs().Covers(model.References) && !c.caller.MayWriteCode(q.SystemKey) {
		return model.Errorf(model.Forbidden, api.CodeCode, "The export %s has a reference. %s", q.Export.Alias, validate.ReferenceNeedsRights)
	}
	pointer := c.place
	if c.rekeys && q.Export.Plan.HasKeyedMasks() {
		pointer = export.MaskKeyPointer
	}
	// An export that this very write has made has its seed from the new place.
	if pointer != "" && !q.Export.CreatedAt.Equal(c.tx.Now) {
		if err := c.relocate(q, pointer); err != nil {
			return err
		}
	}
	if !c.mayBreak {
		return nil
	}
	return c.recheck(q)
}

func (c *connectionChange) relocate(q *dispatch.Queue, pointer string) error {
	before := q.Export
	effects, err := q.Relocate(c.caller.Name, pointer, c.choice)
	if err != nil {
		c.report.Fail(pointer, api.CodeWatermarkExists, "%s", model.Detail(err))
		return nil
	}
	if effects.Choice != "" {
		c.chosen(q, effects.Choice, before.Reached())
	}
	return c.guardState(q, before, effects)
}

// recheck reports each fault that a stored definition has under the new connection, and did not have under the old.
func (c *connectionChange) recheck(q *dispatch.Queue) error {
	faults, err := c.faultsOfStored(&q.Export, c.source, c.sealer(q.SystemKey).Open)
	if err != nil || len(faults) == 0 {
		return err
	}
	earlier, err := c.faultsOfStored(&q.Export, c.old, c.sealer(q.SystemKey).Open)
	for _, fault := range faults {
		if slices.ContainsFunc(earlier, func(other api.Fault) bool { return other.Pointer == fault.Pointer && other.Code == fault.Code }) && fault.Code != api.CodeEnvelopeBound {
			continue
		}
		if fault.Code == api.CodeEnvelopeBound {
			fault.Message = "Its secret would be sent elsewhere. Remove it and add it again afterwards, or apply both documents together with the credential."
		}
		c.report.Fail("", api.CodeBreaksExport, "This would break the export %s, at %s: %s", q.Export.Alias, fault.Pointer, fault.Message)
	}
	return err
}

// faultsOfStored gives the faults that an export's definition would have if it were saved now, with some connection.
func (s *Service) faultsOfStored(e *export.Export, source model.Source, open validate.Opener) ([]api.Fault, error) {
	typed, err := sealing.ParseStored(e.Document)
	if err != nil {
		return nil, err
	}
	var report model.Report
	checked := validate.Definition(typed, model.Name{Text: e.Alias, Key: model.NameKey(e.Alias)}, source, open, s.Now(), &report)
	validate.NameColumns(checked, nil, &report) // a stored one has no * left where it matters
	return report.Errors, nil
}
