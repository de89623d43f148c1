package store

import (
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store/testdb"
)

func stampsOf(t *testing.T, s *Store) model.Stamps {
	t.Helper()
	fresh, err := s.Check("shop", "")
	check(t, err)
	return fresh.Stamps
}

func TestWhichStampsAChangeMovesAndWhomItWakes(t *testing.T) {
	s := openStore(t, testdb.New(t))
	addSystems(t, s, "shop")
	noon := time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)
	type moved struct{ Config, Runs bool }
	for _, c := range []struct {
		name   string
		change func(*Queue)
		want   moved
	}{
		{"a new export", func(q *Queue) { q.DueAt = noon }, moved{true, true}},
		{"nothing", func(*Queue) {}, moved{}},
		{"a claim or a heartbeat", func(q *Queue) { q.DueAt = noon.Add(time.Hour) }, moved{}},
		{"an outcome", func(q *Queue) { q.Outcome = api.HealthFailed }, moved{}},
		{"a run that is due sooner", func(q *Queue) { q.DueAt = noon }, moved{Runs: true}},
		{"a watermark", func(q *Queue) { q.Watermark = "7" }, moved{Config: true}},
		{"a revision", func(q *Queue) { q.Revision++ }, moved{Config: true}},
		{"other needs", func(q *Queue) { q.Needs = model.Masks }, moved{true, true}},
		{"a hold", func(q *Queue) { q.Hold.Reason, q.DueAt = export.Drifted, time.Time{} }, moved{Config: true}},
	} {
		poll, claim := s.Watch(WatchConfig, "shop", ""), s.Watch(WatchRuns, "shop", "")
		before := stampsOf(t, s)
		changeExport(t, s, orders, c.change)
		after := stampsOf(t, s)
		equal(t, "the stamps moved by "+c.name, moved{after.Config != before.Config, after.Runs != before.Runs}, c.want)
		equal(t, "the watches woken by "+c.name, moved{len(poll.Woken) > 0, len(claim.Woken) > 0}, c.want)
	}
}

func TestAnExportIsKnownUnchangedOnlyAcrossThisReplicasWritesToOthers(t *testing.T) {
	url := testdb.New(t)
	s, other := openStore(t, url), openStore(t, url)
	returns := dispatch.ExportKey("shop", "returns")
	revise := func(q *Queue) { q.Revision++ }
	addSystems(t, s, "shop")
	changeExport(t, s, orders, revise)
	changeExport(t, s, returns, revise)
	for name, c := range map[string]struct {
		between func()
		want    bool
	}{
		"nothing":                 {func() {}, true},
		"a write to it":           {func() { changeExport(t, s, orders, revise) }, false},
		"another replica's write": {func() { changeExport(t, other, orders, revise) }, false},
		"a write to its system":   {func() { check(t, s.Write(t.Context(), Scope{Systems: []string{"shop"}}, describing("shop", "x"))) }, false},
	} {
		from := stampsOf(t, s).Config
		changeExport(t, s, returns, revise)
		c.between()
		changeExport(t, s, returns, revise)
		to := stampsOf(t, s).Config
		equal(t, "the answers after "+name, s.Unchanged("shop", "orders", from, to), c.want)
		equal(t, "the answers backward after "+name, s.Unchanged("shop", "orders", to, from), false)
	}
}
