package service

import (
	"cmp"
	"context"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

const (
	defaultPreviewSlots = 5
	// maxPreviewBytes bounds the slots of a large definition, each of which repeats it.
	maxPreviewBytes = 32 << 20
)

// PreviewQuery picks the slots of a preview: by default the next five.
type PreviewQuery struct {
	From  string `json:"from"`
	Count int    `json:"count"`
}

// Preview shows an export's slots with their instructions. Secrets stay in
// their envelopes.
func (s *Service) Preview(_ context.Context, caller *Caller, ref ExportRef, query PreviewQuery) (api.Preview, error) {
	t, err := caller.export(ref, access.View)
	if err != nil {
		return api.Preview{}, err
	}
	export, _, err := s.viewExport(t, 0)
	if err != nil {
		return api.Preview{}, err
	}
	return export.preview(query, s.store.Now())
}

func (e *liveExport) preview(query PreviewQuery, from time.Time) (api.Preview, error) {
	var report model.Report
	count := cmp.Or(query.Count, defaultPreviewSlots)
	if most := maxPreviewBytes / len(e.Document); count > most {
		report.Fail("/count", api.CodeTooLarge, "This definition is so large that a preview shows at most %d slots. Ask for fewer.", most)
	}
	if query.From != "" {
		from = validate.ReadTime(query.From, "/from", e.plan.Zone, &report)
	}
	if err := report.Err(); err != nil {
		return api.Preview{}, err
	}
	return e.plan.Preview(from, count, instruction.Run{LastExecution: e.LastExecution, Watermark: e.Watermark}), nil
}
