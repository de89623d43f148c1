package service

import (
	"cmp"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// followConnection brings a system's runs and exports in line with a changed
// connection, and refuses one under which an export would break.
func (s *Service) followConnection(tx *store.Tx, before store.System, warnings *[]api.Fault) error {
	after := tx.System(before.Key)
	if before.Connection == "" || after.ConnectionRevision == before.ConnectionRevision {
		return nil
	}
	old, oldErr := s.source(before)
	source, err := s.source(after)
	if err := cmp.Or(oldErr, err); err != nil {
		return err
	}
	s.rememberSecrets(tx, before.Key, before.Connection, after.Connection)
	moved := old.Operator != source.Operator || !slices.Equal(validate.ParameterDestination(old), validate.ParameterDestination(source))
	rezoned := old.Connection.Timezone != source.Connection.Timezone
	if !moved && !rezoned {
		return nil
	}
	var broken model.Report
	err = s.onEveryExport(tx, after.Key, func(export *liveExport) error {
		if old.ZoneName(export.plan.Definition) != export.plan.Zone.String() {
			export.reschedule(export.plan, export.NextSlot, "/timezone", &broken)
		}
		if !moved {
			return nil
		}
		return s.recheck(export, &broken)
	})
	*warnings = append(*warnings, broken.Warnings...)
	return cmp.Or(err, broken.ErrOf(model.Conflict))
}

func (s *Service) recheck(export *liveExport, broken *model.Report) error {
	typed, err := parseStored(export.Document)
	if err != nil {
		return err
	}
	var report model.Report
	validate.Definition(typed, export.alias, export.plan.Source, s.opener(export.SystemKey), export.queue.Tx.Now, &report)
	for _, fault := range report.Errors {
		if fault.Code == api.CodeEnvelopeBound {
			fault.Message = "Its secret would be sent elsewhere. Remove it and add it again afterwards, or apply both documents together with the credential."
		}
		broken.Fail("", api.CodeBreaksExport, "This would break the export %s, at %s: %s", export.Alias, fault.Pointer, fault.Message)
	}
	return nil
}
