package service

import (
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/events"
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
	export, err := w.readExport(system, stored)
	if err != nil {
		return nil, err
	}
	open, changed := w.tx.OpenRuns(key)
	return dispatch.Open(dispatch.Snapshot{
		Key:         key,
		Now:         w.tx.Now,
		System:      dispatch.System{Name: system.Name, Paused: system.Paused, Refresh: time.Duration(system.RefreshSeconds) * time.Second, Needs: needsOf(system)},
		Export:      export,
		Progress:    stored.Progress,
		Runs:        append(open, closed...),
		RunsChanged: changed,
	}), nil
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
	changes := q.Settle()
	w.tx.PutQueue(store.Queue{Key: q.Key, Definition: q.Export.Definition, State: q.Export.State, Progress: q.Progress})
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
	if !w.Lineage {
		return nil
	}
	for _, happened := range changes.Events {
		event, err := events.Event(happened.Run, happened.Plan)
		if err != nil {
			return err
		}
		w.tx.AddEvent(event)
	}
	return nil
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

// onSystemQueues is onQueue for a system's probes and its discoveries, where it has ever had any.
func (w *writer) onSystemQueues(systemKey string, decide func(*dispatch.Queue) error) error {
	return w.eachLoaded(dispatch.SystemKeys(systemKey), func(key dispatch.Key) error {
		stored, err := w.tx.Queue(key)
		if err != nil || stored.Progress == (dispatch.Progress{}) {
			return err
		}
		return w.onQueue(key, decide)
	})
}
