package service

import (
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// queuesPerLoad is how many queues a write to very many loads in one round trip.
const queuesPerLoad = 2000

// openQueue loads a queue, which may be empty. closed are runs that it is to have besides its open ones.
func (w *writer) openQueue(key dispatch.Key, closed ...dispatch.Run) (*dispatch.Queue, error) {
	stored, err := w.tx.Queue(key)
	if err != nil {
		return nil, err
	}
	system := w.tx.System(key.SystemKey)
	e, err := w.readExport(system, stored)
	if err != nil {
		return nil, err
	}
	snapshot, err := w.snapshotOf(system, stored, e, w.tx.Now)
	if err != nil {
		return nil, err
	}
	if snapshot.Upstreams, err = w.upstreamsOf(e); err != nil {
		return nil, err
	}
	snapshot.Runs, snapshot.RunsChanged = w.tx.OpenRuns(key)
	snapshot.Runs = append(snapshot.Runs, closed...)
	return dispatch.Open(snapshot), nil
}

// snapshotOf gives a queue without its runs and its upstreams.
func (s *Service) snapshotOf(system store.System, stored store.Queue, e export.Export, now time.Time) (dispatch.Snapshot, error) {
	rules, err := s.rulesOf(system)
	return dispatch.Snapshot{Key: stored.Key, Now: now, System: rules, Export: e, ExportID: stored.ID(), Progress: stored.Progress}, err
}

// rulesOf gives what a system's queues need to know of it.
func (s *Service) rulesOf(system store.System) (dispatch.System, error) {
	rules := dispatch.System{
		Name:     system.Name,
		Paused:   system.Paused,
		Refresh:  time.Duration(system.RefreshSeconds) * time.Second,
		MaxRuns:  system.MaxRuns,
		LiveRuns: system.LiveRuns,
	}
	if system.Connection == "" {
		return rules, nil
	}
	known, err := s.sources.read(system)
	rules.Needs = known.needs
	rules.Blackouts = known.blackouts
	return rules, err
}

func (w *writer) upstreamsOf(e export.Export) ([]dispatch.Upstream, error) {
	if !e.Exists() || len(e.Plan.After) == 0 {
		return nil, nil
	}
	return w.tx.Upstreams(e.Plan.Upstreams())
}

// needsOf gives what an agent must support to use a system's connection.
func needsOf(system store.System) model.Features {
	// No field but a secret may have this text.
	if strings.Contains(system.Connection, `:"`+api.ReferencePrefix) {
		return model.References
	}
	return 0
}

// storeQueue puts all that a queue has decided, unless its export would expose a protected column.
func (w *writer) storeQueue(q *dispatch.Queue) error {
	stored, err := w.tx.Queue(q.Key)
	if err != nil {
		return err
	}
	if err := w.judge(q, stored); err != nil {
		return err
	}
	if q.Export.Hold.Active() && !stored.Hold.Active() {
		audit(w, "export.held", queueTarget(q), Reason{q.Export.Hold.Sentence()})
	}
	if q.Export.Document != stored.Document {
		if err := w.followDefinition(q, &stored); err != nil {
			return err
		}
	}
	changes := q.Settle()
	w.tx.PutQueue(store.Queue{Key: q.Key, Definition: q.Export.Definition, State: q.Export.State, Progress: q.Progress, Derived: stored.Derived})
	if q.Export.Exists() && (!stored.Exists() || !q.OwedSlot.Equal(stored.OwedSlot)) {
		w.advanced = append(w.advanced, q.Key)
	}
	for _, warning := range changes.Warnings {
		if w.caller.Role != api.RoleAgent {
			w.notices.Warn("", api.CodeCheck, "%s", warning)
		}
	}
	for _, run := range changes.Runs {
		w.tx.PutRun(run)
	}
	for _, move := range changes.Moves {
		if err := w.tx.AddMove(q.Key, move); err != nil {
			return err
		}
		if !move.Routine() {
			audit(w, string(move.Action), queueTarget(q), move.Detail())
		}
	}
	return w.announce(q, changes)
}

// followDefinition sees to what an export has to do with others, once it is saved or deleted. stored is its row from before.
func (w *writer) followDefinition(q *dispatch.Queue, stored *store.Queue) (err error) {
	stored.Derived.Links = w.putLinks(q, stored.Derived.Links)
	if !q.Export.Exists() {
		mark(&w.links.vacated, q.Key)
	} else if q.Export.Selected() && len(q.Export.Plan.After) > 0 {
		mark(&w.generated, q.Key)
	}
	q.Upstreams, err = w.upstreamsOf(q.Export)
	return err
}

// onQueue loads a queue, lets decide change it, and stores it.
func (w *writer) onQueue(key dispatch.Key, decide func(*dispatch.Queue) error, closed ...dispatch.Run) error {
	q, err := w.openQueue(key, closed...)
	if err != nil {
		return err
	}
	if err := decide(q); err != nil {
		return err
	}
	return w.storeQueue(q)
}

// onWholeQueue is onQueue with all of a long backfill's runs.
func (w *writer) onWholeQueue(key dispatch.Key, decide func(*dispatch.Queue) error, closed ...dispatch.Run) error {
	if err := w.tx.LoadOpenRuns(key); err != nil {
		return err
	}
	return w.onQueue(key, decide, closed...)
}

// settleOnly is the decision for a queue that need only follow its system and the clock.
func settleOnly(*dispatch.Queue) error { return nil }

// onExport is onQueue for an export that must exist.
func (w *writer) onExport(t target, decide func(*dispatch.Queue) error) error {
	return w.onQueue(t.key(), func(q *dispatch.Queue) error {
		switch {
		case q.Export.Exists():
			return decide(q)
		case w.tx.System(t.system.Key).Exists():
			return t.notFound()
		default:
			return target{system: t.system}.notFound()
		}
	})
}

// loadAhead sees to it that the first key's queue is loaded. If that takes a
// round trip, many of the next keys' queues come with it.
func (w *writer) loadAhead(keys []dispatch.Key) error {
	if w.tx.IsLoaded(keys[0]) {
		return nil
	}
	return w.tx.Preload(keys[:min(len(keys), queuesPerLoad)])
}

// eachLoaded visits keys, each with its queue loaded.
func (w *writer) eachLoaded(keys []dispatch.Key, visit func(dispatch.Key) error) error {
	for i, key := range keys {
		if err := w.loadAhead(keys[i:]); err != nil {
			return err
		}
		if err := visit(key); err != nil {
			return err
		}
	}
	return nil
}

// onEveryExport is onQueue for each of a system's exports. The write needs its own transaction.
func (w *writer) onEveryExport(systemKey string, decide func(*dispatch.Queue) error) error {
	keys, err := w.tx.ExportKeys(systemKey)
	if err != nil {
		return err
	}
	return w.eachLoaded(keys, func(key dispatch.Key) error { return w.onQueue(key, decide) })
}

// onSystemQueues is onQueue for a system's probes, discoveries and profiles, where it has ever had any.
func (w *writer) onSystemQueues(systemKey string, decide func(*dispatch.Queue) error) error {
	return w.eachLoaded(dispatch.SystemKeys(systemKey), func(key dispatch.Key) error {
		stored, err := w.tx.Queue(key)
		if err != nil || stored.Progress == (dispatch.Progress{}) {
			return err
		}
		return w.onQueue(key, decide)
	})
}
