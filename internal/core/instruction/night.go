package instruction

import (
	"cmp"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/schedule"
)

// Upstreams gives the exports that after names.
func (e *Export) Upstreams() []model.ExportName {
	names := make([]model.ExportName, len(e.After))
	for i, text := range e.After {
		names[i], _ = model.ReadExportName(text, e.Source.System) // checked when it was saved
	}
	return names
}

// OwnClockNeeds is what an agent that does not claim must support besides Needs, since AME then decides no start.
func (e *Export) OwnClockNeeds() model.Features {
	needs := OwnClockNeeds(e.Source)
	if e.ScheduleCycle == schedule.Cron {
		needs |= model.Cron
	}
	if len(e.After) > 0 {
		needs |= model.After
	}
	return needs
}

// OwnClockNeeds is the part of Export.OwnClockNeeds that comes from the connection.
func OwnClockNeeds(source model.Source) (needs model.Features) {
	if len(source.Connection.Blackouts) > 0 {
		needs |= model.Blackouts
	}
	if source.Connection.MaxConcurrentRuns > 0 {
		needs |= model.MaxConcurrentRuns
	}
	return needs
}

// BlackoutsOf reads a connection's blackouts in its zone.
func BlackoutsOf(source model.Source) schedule.Blackouts {
	if len(source.Connection.Blackouts) == 0 {
		return schedule.Blackouts{}
	}
	zone, _ := schedule.Zone(source.ZoneName(new(api.Definition)))
	return schedule.BlackoutsOf(source.Connection.Blackouts, cmp.Or(zone, time.UTC))
}
