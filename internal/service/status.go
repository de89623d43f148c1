package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/schedule"
)

const (
	defaultStatusPeriod = 7 * 24 * time.Hour
	// An agent that has not been seen for agentAbsence is taken to be gone.
	agentAbsence = time.Hour
	// mostTroubled bounds the exports that have metrics of their own.
	mostTroubled = 1000
)

// StatusQuery picks the exports and the period of a status.
type StatusQuery struct {
	Paging
	Period
	System string     `json:"system"`
	Alias  string     `json:"alias"`
	Search string     `json:"search"`
	State  api.Health `json:"state"`
}

// Status compares expected with executed.
func (s *Service) Status(ctx context.Context, caller *access.Caller, query StatusQuery) (status api.Status, err error) {
	filter := store.StatusFilter{Now: s.Now(), Search: model.NameKey(query.Search), Limit: query.size() + 1}
	if query.State != "" {
		filter.Healths = []api.Health{query.State}
	}
	if filter.Place, err = authorisePlace(caller, query.System, query.Alias, access.View); err != nil {
		return status, err
	}
	if status.From, status.To, err = query.read(); err != nil {
		return status, err
	}
	status.From, status.To = s.statusPeriod(status.From, status.To, filter.Now)
	position, err := query.after()
	if err != nil {
		return status, err
	}
	filter.After.SystemKey, filter.After.AliasKey, _ = strings.Cut(position, "/")

	if status.Agents, err = s.agents(ctx, filter.SystemKeys, maxListedAgents); err != nil {
		return status, err
	}
	counts, err := s.store.CountHealth(ctx, filter, false)
	if err != nil {
		return status, err
	}
	status.Totals = map[api.Health]int64{}
	for _, count := range counts {
		status.Totals[count.Health] = count.Count
	}
	rows, err := s.store.ExportsByHealth(ctx, filter)
	if err != nil {
		return status, err
	}
	page := pageOf(query.Paging, rows, same, func(e store.ExportHealth) string { return e.SystemKey + "/" + e.AliasKey })
	status.Next = page.Next
	status.Exports, err = s.describeExports(ctx, page.Items, status.From, status.To, filter.Now)
	return status, err
}

// statusPeriod fills in the ends that are zero, and cuts a period to what has happened and has not been pruned.
func (s *Service) statusPeriod(from, to, now time.Time) (start, end time.Time) {
	if to.IsZero() || to.After(now) {
		to = now
	}
	if from.IsZero() {
		from = to.Add(-defaultStatusPeriod)
	}
	return schedule.Later(from, now.Add(-s.Retention)), to
}

func (s *Service) describeExports(ctx context.Context, rows []store.ExportHealth, from, to, now time.Time) ([]api.ExportStatus, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	var systemKeys []string
	var ranges []store.SlotRange
	for _, row := range rows {
		systemKeys = append(systemKeys, row.SystemKey)
		ranges = append(ranges, store.SlotRange{Export: row.Queue, From: schedule.Later(from, row.ExpectedSince)})
	}
	systemKeys = slices.Compact(systemKeys)
	systems, err := s.store.Systems(ctx, store.SystemFilter{Keys: systemKeys, Limit: len(systemKeys)})
	if err != nil {
		return nil, err
	}
	visits, err := s.store.AgentVisits(ctx, systemKeys, maxKnownAgents)
	if err != nil {
		return nil, err
	}
	tallies, err := s.store.TallySlots(ctx, ranges, to)
	if err != nil {
		return nil, err
	}
	impasses, err := s.impasses(ctx, rows)
	if err != nil {
		return nil, err
	}
	var described []api.ExportStatus
	for i, row := range rows {
		at, found := slices.BinarySearchFunc(systems, row.SystemKey, func(system store.System, key string) int { return strings.Compare(system.Key, key) })
		if !found || systems[at].Connection == "" || !row.Exists() {
			continue // deleted between the queries
		}
		export, err := s.readExport(systems[at], row.Queue)
		if err != nil {
			return nil, err
		}
		faults, err := s.faultsOfStored(&export, export.Plan.Source, keepSealed)
		if err != nil {
			return nil, err
		}
		snapshot, err := s.snapshotOf(systems[at], row.Queue, export, now)
		if err != nil {
			return nil, err
		}
		described = append(described, api.ExportStatus{
			System:        systems[at].Name,
			Alias:         row.Alias,
			State:         row.PresentHealth,
			Reason:        cmp.Or(impasses[row.SystemKey+"/"+row.AliasKey], snapshot.Reason(), describeFaults(faults)),
			Gaps:          row.Coverage().Gaps,
			Faults:        faults,
			WaitingFor:    unsupported(&snapshot, visits),
			LastExecution: row.LastExecution,
			NextSlot:      row.NextSlot,
			Tally:         snapshot.CompleteTally(tallies[i], ranges[i].From, to),
		})
	}
	return described, nil
}

// keepSealed lets a stored definition be checked without a read of its secrets.
func keepSealed(envelope string) (model.Secret, error) { return model.Secret{Value: envelope}, nil }

func describeFaults(faults []api.Fault) string {
	if len(faults) == 0 {
		return ""
	}
	return "Its definition would be refused today, at " + faults[0].Pointer + ": " + faults[0].Message
}

// unsupported names what an export needs, unless an agent that has it all was seen lately.
func unsupported(export *dispatch.Snapshot, visits []store.AgentVisit) []string {
	lacking := export.Needs
	for _, visit := range visits {
		if visit.SystemKey != export.SystemKey || export.Now.Sub(visit.LastSeen) >= agentAbsence {
			continue
		}
		needs := export.Needs
		if !visit.Supports.Covers(model.Claims) {
			needs |= export.Export.Plan.OwnClockNeeds()
		}
		if visit.Supports.Covers(needs) {
			return nil
		}
		lacking |= needs
	}
	return lacking.Names()
}

// Figures are the status in the shape that metrics need.
type Figures struct {
	Counts []store.HealthCount
	// Troubled are exports that are missed, failed, late or have a gap, with their slots.
	Troubled          []api.ExportStatus
	Agents            []api.Agent
	UndeliveredEvents int64
	// Notifiers are listed only for a caller who sees all systems.
	Notifiers []store.Notifier
	// Waiting counts the claims and polls that this replica holds.
	Waiting int
}

// Figures gives the status of every system in the caller's reach.
func (s *Service) Figures(ctx context.Context, caller *access.Caller) (figures Figures, err error) {
	filter := store.StatusFilter{Now: s.Now(), Healths: []api.Health{api.HealthMissed, api.HealthFailed, api.HealthGap, api.HealthLate}, Limit: mostTroubled}
	if filter.Place, err = authorisePlace(caller, "", "", access.View); err != nil {
		return figures, err
	}
	figures.Waiting = s.store.Waiting()
	if figures.Counts, err = s.store.CountHealth(ctx, filter, true); err != nil {
		return figures, err
	}
	rows, err := s.store.ExportsByHealth(ctx, filter)
	if err != nil {
		return figures, err
	}
	from, to := s.statusPeriod(time.Time{}, time.Time{}, filter.Now)
	if figures.Troubled, err = s.describeExports(ctx, rows, from, to, filter.Now); err != nil {
		return figures, err
	}
	if figures.Agents, err = s.agents(ctx, filter.SystemKeys, maxKnownAgents); err != nil {
		return figures, err
	}
	if len(filter.SystemKeys) == 0 {
		if figures.Notifiers, err = s.store.Notifiers(ctx); err != nil {
			return figures, err
		}
	}
	figures.UndeliveredEvents, err = s.store.UndeliveredLineage(ctx)
	return figures, err
}
