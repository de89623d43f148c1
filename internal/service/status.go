package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const (
	defaultStatusPeriod = 7 * 24 * time.Hour
	maxListedAgents     = 1000
	// An agent that has not been seen for agentAbsence is taken to be gone.
	agentAbsence = time.Hour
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

// Status compares expected with executed. The period is cut to what has
// happened and has not been pruned.
func (s *Service) Status(ctx context.Context, caller *Caller, query StatusQuery) (status api.Status, err error) {
	filter := store.StatusFilter{Now: s.store.Now(), AliasKey: model.NameKey(query.Alias), Search: model.NameKey(query.Search), Limit: query.size() + 1}
	if query.State != "" {
		filter.Healths = []api.Health{query.State}
	}
	if filter.SystemKeys, err = caller.within(query.System, access.View); err != nil {
		return status, err
	}
	if status.From, status.To, err = query.read(time.UTC); err != nil {
		return status, err
	}
	if status.To.IsZero() || status.To.After(filter.Now) {
		status.To = filter.Now
	}
	if status.From.IsZero() {
		status.From = status.To.Add(-defaultStatusPeriod)
	}
	status.From = slices.MaxFunc([]time.Time{status.From, filter.Now.Add(-s.Retention)}, time.Time.Compare)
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

// Agents lists a system's agents, the most lately seen first.
func (s *Service) Agents(ctx context.Context, caller *Caller, system string) ([]api.Agent, error) {
	systemKeys, err := caller.within(system, access.View)
	if err != nil {
		return nil, err
	}
	return s.agents(ctx, systemKeys, maxListedAgents)
}

func (s *Service) agents(ctx context.Context, systemKeys []string, limit int) (agents []api.Agent, err error) {
	_ = s.sightings.flush(ctx, s.store) // without the newest sightings the list is only a little older
	sightings, err := s.store.Sightings(ctx, systemKeys, limit)
	for _, seen := range sightings {
		agents = append(agents, api.Agent{System: seen.System, Name: seen.Name, LastSeen: seen.LastSeen, Supports: seen.Supports.Names()})
	}
	return agents, err
}

func (s *Service) describeExports(ctx context.Context, rows []store.ExportHealth, from, to, now time.Time) ([]api.ExportStatus, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	var systemKeys []string
	ranges := make([]store.SlotRange, len(rows))
	for i, row := range rows {
		systemKeys = append(systemKeys, row.SystemKey)
		ranges[i] = store.SlotRange{ExportKey: row.ExportKey, From: slices.MaxFunc([]time.Time{from, row.ExpectedSince}, time.Time.Compare)}
	}
	systemKeys = slices.Compact(systemKeys)
	systems, err := s.store.Systems(ctx, store.SystemFilter{Keys: systemKeys, Limit: len(systemKeys)})
	if err != nil {
		return nil, err
	}
	sightings, err := s.store.Sightings(ctx, systemKeys, maxSightings)
	if err != nil {
		return nil, err
	}
	tallies, err := s.store.TallySlots(ctx, ranges, to)
	if err != nil {
		return nil, err
	}
	var described []api.ExportStatus
	for i, row := range rows {
		at, found := slices.BinarySearchFunc(systems, row.SystemKey, func(system store.System, key string) int { return strings.Compare(system.Key, key) })
		if !found || systems[at].Connection == "" || !row.Exists() {
			continue // deleted between the queries
		}
		export, err := s.read(systems[at], row.Export)
		if err != nil {
			return nil, err
		}
		described = append(described, api.ExportStatus{
			System: systems[at].Name, Alias: row.Alias, State: row.Health, Reason: row.Held, WaitingFor: unsupported(row.Export, sightings, now),
			LastExecution: row.LastExecution, NextSlot: row.NextSlot, Tally: export.completeTally(tallies[i], ranges[i].From, to, now),
		})
	}
	return described, nil
}

// unsupported names what an export needs, unless an agent that has it all was seen lately.
func unsupported(export store.Export, sightings []store.Sighting, now time.Time) []string {
	if export.Needs == 0 || slices.ContainsFunc(sightings, func(seen store.Sighting) bool {
		return seen.SystemKey == export.SystemKey && seen.Supports.Covers(export.Needs) && now.Sub(seen.LastSeen) < agentAbsence
	}) {
		return nil
	}
	return export.Needs.Names()
}

// completeTally adds the slots that have no run to a tally of those that have.
func (e *liveExport) completeTally(tally api.Tally, from, to, now time.Time) api.Tally {
	answered := tally.OnTime + tally.Late + tally.Failed + tally.Cancelled + tally.Pending
	tally.Expected = max(e.plan.Schedule.Count(from, to), answered)
	var waiting int64
	switch newest := e.plan.Schedule.AtOrBefore(now); {
	case e.NextSlot.IsZero():
	case e.Stopped == api.HealthPaused:
		waiting = e.plan.Schedule.Count(slices.MaxFunc([]time.Time{from, e.NextSlot}, time.Time.Compare), to)
	case !newest.Before(e.NextSlot) && !newest.Before(from) && newest.Before(to) && now.Before(dispatch.MissedAt(e.plan, newest)):
		waiting = 1
	}
	waiting = min(waiting, tally.Expected-answered)
	tally.Pending, tally.Missed = tally.Pending+waiting, tally.Expected-answered-waiting
	return tally
}

// Figures are the status in the shape that metrics need.
type Figures struct {
	Counts []store.HealthCount
	// Troubled are exports that are missed, failed or late, with their slots.
	Troubled          []api.ExportStatus
	Agents            []api.Agent
	UndeliveredEvents int64
	// Waiting counts the claims and polls that this replica holds.
	Waiting int
}

// Figures gives the status of every system in the caller's reach.
func (s *Service) Figures(ctx context.Context, caller *Caller) (figures Figures, err error) {
	const mostTroubled = 1000
	if err := caller.May(access.View); err != nil {
		return figures, err
	}
	now := s.store.Now()
	figures.Waiting = s.store.Waiting()
	filter := store.StatusFilter{Now: now, SystemKeys: caller.Systems, Healths: []api.Health{api.HealthMissed, api.HealthFailed, api.HealthLate}, Limit: mostTroubled}
	if figures.Counts, err = s.store.CountHealth(ctx, filter, true); err != nil {
		return figures, err
	}
	rows, err := s.store.ExportsByHealth(ctx, filter)
	if err != nil {
		return figures, err
	}
	if figures.Troubled, err = s.describeExports(ctx, rows, now.Add(-min(defaultStatusPeriod, s.Retention)), now, now); err != nil {
		return figures, err
	}
	if figures.Agents, err = s.agents(ctx, caller.Systems, maxSightings); err != nil {
		return figures, err
	}
	figures.UndeliveredEvents, err = s.store.UndeliveredEvents(ctx)
	return figures, err
}
