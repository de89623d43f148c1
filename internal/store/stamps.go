package store

import (
	"slices"
	"sync"

	"example.com/ame/api"
)

// effect is what a transaction means for the readers of one system.
type effect struct {
	// from is the system's configuration stamp before the transaction.
	from int64
	// wholeSystem is set if any answer may have changed, and aliasKeys if only those exports' have.
	wholeSystem bool
	aliasKeys   []string
	// soonerWork is set if a waiting claim could find work sooner than it expects.
	soonerWork bool
}

// mostNamedExports is how many changed exports an effect tells apart.
const mostNamedExports = 16

func (e *effect) changesAnswers() bool { return e.wholeSystem || len(e.aliasKeys) > 0 }

func (e *effect) addExport(aliasKey string) {
	if len(e.aliasKeys) == mostNamedExports {
		e.wholeSystem = true
	} else {
		e.aliasKeys = append(e.aliasKeys, aliasKey)
	}
}

func (tx *Tx) effectOn(systemKey string) *effect {
	if tx.effects[systemKey] == nil {
		tx.effects[systemKey] = &effect{from: tx.systems.loaded[systemKey].Stamps.Config}
	}
	return tx.effects[systemKey]
}

// noteEffects works out which stamps the rows that were put must change.
func (tx *Tx) noteEffects() {
	for key, system := range tx.systems.changed {
		before, effect := tx.systems.loaded[key], tx.effectOn(key)
		if !sameBesideRuns(system, before) {
			effect.wholeSystem = true
		}
		makesRoom := before.LiveRuns >= before.MaxRuns && system.LiveRuns < before.LiveRuns
		effect.soonerWork = effect.soonerWork || effect.wholeSystem || makesRoom
	}
	for key, after := range tx.queues.changed {
		before := tx.queues.loaded[key]
		if key.Kind == api.KindExport && !isServedAlike(before, after) {
			tx.effectOn(key.SystemKey).addExport(key.AliasKey)
		}
		if isDueSooner(before, after) {
			tx.effectOn(key.SystemKey).soonerWork = true
		}
	}
}

// isServedAlike reports whether every read of an export gives the same for both rows.
func isServedAlike(a, b Queue) bool {
	return a.Definition == b.Definition && a.State == b.State && a.Needs == b.Needs
}

// isDueSooner reports whether a claim that is waiting for the old due time would wait too long.
func isDueSooner(before, after Queue) bool {
	if after.DueAt.IsZero() {
		return false
	}
	return before.DueAt.IsZero() || after.DueAt.Before(before.DueAt) || after.Needs != before.Needs
}

// topics names what waiting requests may want to hear of after the commit.
func (tx *Tx) topics() (topics []string) {
	for key, effect := range tx.effects {
		if effect.changesAnswers() {
			topics = append(topics, WatchConfig.topic(key))
		}
		if effect.soonerWork {
			topics = append(topics, WatchRuns.topic(key))
		}
	}
	if slices.ContainsFunc(tx.events, func(event eventRow) bool { return event.kind != lineageType }) {
		topics = append(topics, WatchEvents.topic(""))
	}
	for _, id := range tx.revoked {
		topics = append(topics, tokenTopic(id))
	}
	return topics
}

const (
	maxRecentSystems = 4096
	maxRecentSteps   = 32
)

// recentCommits has, for each system, the last changes of its configuration stamp
// that this replica made to single exports, oldest first.
type recentCommits struct {
	mu    sync.RWMutex
	steps map[string][]stampStep
}

type stampStep struct {
	from, to  int64
	aliasKeys []string
}

func (r *recentCommits) add(effects map[string]*effect, stamp int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Forgetting costs only some reads a query.
	if r.steps == nil || len(r.steps) > maxRecentSystems {
		r.steps = map[string][]stampStep{}
	}
	for key, effect := range effects {
		if effect.wholeSystem || len(effect.aliasKeys) == 0 {
			continue
		}
		steps := r.steps[key]
		if len(steps) == maxRecentSteps {
			steps = slices.Delete(steps, 0, 1)
		}
		r.steps[key] = append(steps, stampStep{from: effect.from, to: stamp, aliasKeys: effect.aliasKeys})
	}
}

// Unchanged reports whether a system's row and one of its exports are known to be
// the same under two configuration stamps, of which from is the earlier.
func (s *Store) Unchanged(systemKey, aliasKey string, from, to int64) bool {
	s.recent.mu.RLock()
	defer s.recent.mu.RUnlock()
	for _, step := range s.recent.steps[systemKey] {
		if step.from == from && from != to && !slices.Contains(step.aliasKeys, aliasKey) {
			from = step.to
		}
	}
	return from == to
}
