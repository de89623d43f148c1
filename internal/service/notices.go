package service

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// announce puts in the outbox what a queue has to tell. The queue must have been put.
func (w *writer) announce(q *dispatch.Queue, changes dispatch.Changes) error {
	for _, notice := range changes.Notices {
		if err := w.addNotice(q, notice); err != nil {
			return err
		}
	}
	if !w.Lineage {
		return nil
	}
	for _, attempt := range changes.Attempts {
		event, err := events.Lineage(attempt.Run, attempt.Plan)
		if err != nil {
			return err
		}
		w.tx.AddLineage(event)
	}
	return nil
}

func (w *writer) addNotice(q *dispatch.Queue, notice dispatch.Notice) error {
	if !q.Export.Exists() {
		return nil // it is deleted in this very write
	}
	scope := store.EventScope{SystemKey: q.SystemKey}
	if notice.Type == api.RunSucceeded {
		stored, err := w.withSchema(q)
		if err != nil {
			return err
		}
		if version := stored.Derived.SchemaVersion; version > 0 {
			scope.ExportID = stored.ID()
			scope.SchemaVersion = version
		}
		tableKey := strings.FieldsFunc(stored.Derived.TableKey, func(r rune) bool { return r == '\n' })
		notice.Data.Load = new(loading.Of(q.Export.Plan, tableKey, notice.Delivery))
		notice.Data.LatestBy = loading.LatestBy(q.Export.Plan, notice.Data.Load.Key, notice.Data.Outputs)
	}
	notice.Data.Groups = q.Export.Plan.Groups
	if len(notice.Data.Groups) > 0 && notice.Counts() {
		w.countInGroups(q, notice.Type)
	}
	return w.tx.AddEvent(events.Fact{Type: notice.Type, System: q.System.Name, Alias: q.Export.Alias, Data: notice.Data}, scope)
}

func (w *writer) countInGroups(q *dispatch.Queue, kind api.EventType) {
	if kind == api.RunSucceeded {
		w.tx.MemberDelivered(q.Key)
	} else {
		w.tx.MemberFailed(q.Key)
	}
	for _, group := range q.Export.Plan.Groups {
		if key := model.NameKey(group); !slices.Contains(w.touchedGroups, key) {
			w.touchedGroups = append(w.touchedGroups, key)
		}
	}
}

// withSchema gives a queue with its export's schema up to date. That is worked out at a delivery and not with
// the catalog, so a catalog of many tables pays nothing for it, and a target gets only changes that have landed.
func (w *writer) withSchema(q *dispatch.Queue) (store.Queue, error) {
	stored, err := w.tx.Queue(q.Key)
	basis := schemaBasis(w.tx.System(q.SystemKey), stored)
	if err != nil || basis == stored.Derived.SchemaBasis {
		return stored, err
	}
	stored.Derived = store.Derived{Links: stored.Derived.Links, SchemaBasis: basis}
	plan := q.Export.Plan
	if name := catalog.TableOf(plan); basis != "" && name != "" && !plan.Joins() {
		last, candidates, err := w.tx.SchemaSources(q.Key, name)
		if err != nil {
			return stored, err
		}
		if table := catalog.Pick(name, candidates); table != nil {
			next := catalog.NextSchema(last, plan, table)
			stored.Derived.SchemaVersion = next.Version
			stored.Derived.TableKey = strings.Join(table.PrimaryKey, "\n")
			if next.Version != last.Version {
				err = w.tx.AddSchema(q.Key, next)
			}
		}
		if err != nil {
			return stored, err
		}
	}
	w.tx.PutQueue(stored)
	return stored, nil
}

// schemaBasis changes whenever an export's schema may have. It is "" in a system with no catalog.
func schemaBasis(system store.System, stored store.Queue) string {
	if system.CatalogRevision == 0 {
		return ""
	}
	digest := sha256.Sum256(fmt.Append(nil, system.ConnectionRevision, system.CatalogRevision, stored.Revision, stored.Resolution))
	return fmt.Sprintf("%x", digest[:8])
}
