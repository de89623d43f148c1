package service

import (
	"cmp"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// followConnection brings a system's exports in line with a connection that may
// have changed since before, and refuses one under which an export would break.
func (w *writer) followConnection(before store.System) (warnings []api.Fault, err error) {
	after := w.tx.System(before.Key)
	if before.Connection == "" || after.ConnectionRevision == before.ConnectionRevision {
		return nil, nil
	}
	old, oldErr := w.sources.of(before)
	source, err := w.sources.of(after)
	if err := cmp.Or(oldErr, err); err != nil {
		return nil, err
	}
	w.rememberSecrets(before.Key, before.Connection, after.Connection)
	moved := old.Operator != source.Operator || !slices.Equal(validate.ParameterDestination(old), validate.ParameterDestination(source))
	rezoned := old.Connection.Timezone != source.Connection.Timezone
	if !moved && !rezoned {
		return nil, nil
	}
	var report model.Report
	err = w.onEveryExport(after.Key, func(q *dispatch.Queue) error {
		if plan := q.Export.Plan; old.ZoneName(plan.Definition) != plan.Zone.String() {
			q.Rezone(&report)
		}
		if !moved {
			return nil
		}
		return w.recheck(q, &report)
	})
	return report.Warnings, cmp.Or(err, report.ErrOf(model.Conflict))
}

// recheck reports each fault that a stored definition has under its system's new connection.
func (w *writer) recheck(q *dispatch.Queue, broken *model.Report) error {
	typed, err := sealing.ParseStored(q.Export.Document)
	if err != nil {
		return err
	}
	var report model.Report
	validate.Definition(typed, queueTarget(q).alias, q.Export.Plan.Source, w.sealer(q.SystemKey).Open, w.tx.Now, &report)
	for _, fault := range report.Errors {
		if fault.Code == api.CodeEnvelopeBound {
			fault.Message = "Its secret would be sent elsewhere. Remove it and add it again afterwards, or apply both documents together with the credential."
		}
		broken.Fail("", api.CodeBreaksExport, "This would break the export %s, at %s: %s", q.Export.Alias, fault.Pointer, fault.Message)
	}
	return nil
}
