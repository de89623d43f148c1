package service

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/maypok86/otter/v2"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// No use case checks masks itself. Each export that a write changes is judged as it is stored,
// and where the write changes the protected columns, so are the others that read them, at its end.

const maxCachedRegistryBytes = 16 << 20

// knownRegistry is a system's protected columns as they were under some stamp.
type knownRegistry struct {
	*protection.Registry
	stamp int64
	bytes int
}

func newRegistryCache() *otter.Cache[string, knownRegistry] {
	return otter.Must(&otter.Options[string, knownRegistry]{
		MaximumWeight: maxCachedRegistryBytes,
		Weigher:       func(key string, known knownRegistry) uint32 { return uint32(len(key) + known.bytes) },
	})
}

// registryOf gives a system's protected columns, which must not be changed. load is called unless they are known.
func (s *Service) registryOf(system store.System, load func() (string, error)) (*protection.Registry, error) {
	if system.ProtectionStamp == 0 {
		return new(protection.Registry), nil
	}
	if known, found := s.registries.GetIfPresent(system.Key); found && known.stamp == system.ProtectionStamp {
		return known.Registry, nil
	}
	text, err := load()
	if err != nil {
		return nil, err
	}
	registry, err := protection.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("read the protected columns of %s: %w", system.Name, err)
	}
	s.registries.Set(system.Key, knownRegistry{registry, system.ProtectionStamp, len(text)})
	return registry, nil
}

// guard is the review of one system during one write.
type guard struct {
	*protection.Review
	systemKey string
	// judgedAt has the registry's version at which each export was last judged, by the key of its alias.
	judgedAt map[string]int
	// sweptAt is the version at which the last sweep began.
	sweptAt int
	// held has the reason of each hold that the write has begun, by the same key.
	held map[string]string
}

func (w *writer) guardOf(systemKey string) (*guard, error) {
	if g := w.guards[systemKey]; g != nil {
		return g, nil
	}
	system := w.tx.System(systemKey)
	registry, err := w.registryOf(system, func() (string, error) { return w.tx.Protections(systemKey) })
	if err != nil {
		return nil, err
	}
	g := &guard{Review: protection.NewReview(registry, w.unmask, system.CatalogRevision > 0), systemKey: systemKey, judgedAt: map[string]int{}, held: map[string]string{}}
	if w.guards == nil {
		w.guards = map[string]*guard{}
	}
	w.guards[systemKey] = g
	return g, nil
}

// noteSaved records that an editor is saving an export, and so is there to be refused.
func (w *writer) noteSaved(key dispatch.Key) {
	if w.saved == nil {
		w.saved = map[dispatch.Key]bool{}
	}
	w.saved[key] = true
}

// judge holds or releases an export that is about to be stored, or refuses it.
func (w *writer) judge(q *dispatch.Queue, stored store.Queue) error {
	isSame := q.Export.Document == stored.Document && q.Export.Hold == stored.Hold && q.Export.Resolution == stored.Resolution
	if isSame && !w.saved[q.Key] && !w.isSweeping {
		return nil
	}
	hasNothingToGuard := w.tx.System(q.SystemKey).ProtectionStamp == 0 && w.guards[q.SystemKey] == nil
	if hasNothingToGuard && (!q.Export.Exists() || len(q.Export.Plan.Masks) == 0) {
		return nil
	}
	g, err := w.guardOf(q.SystemKey)
	if err != nil {
		return err
	}
	delete(g.held, q.AliasKey)
	if !q.Export.Exists() {
		g.ForgetExport(q.AliasKey)
		return nil
	}
	// The planner declares the selection's masks, among which are none that an export only inherits.
	if !q.Export.Selected() {
		if err := w.declareMasks(g, q.Export.Plan); err != nil {
			return err
		}
	}
	if w.saved[q.Key] && !isSame && !q.Export.Selected() {
		if err := w.checkTablesKnown(g, q.Export.Plan); err != nil {
			return err
		}
	}
	hold, err := g.Judge(q.Export.Plan, w.saved[q.Key])
	g.judgedAt[q.AliasKey] = g.Version()
	if err != nil || q.Export.Hold.Active() && q.Export.Hold.Reason != export.Exposing {
		return err
	}
	q.SetHold(hold)
	if hold.Active() && (hold != stored.Hold || w.saved[q.Key]) {
		g.held[q.AliasKey] = q.Export.Alias + " is held. " + hold.Sentence()
		g.NeedsPlan = g.NeedsPlan || len(g.UnreviewedViews(q.Export.Plan)) > 0
	}
	return nil
}

func (w *writer) declareMasks(g *guard, plan *instruction.Export) error {
	return g.DeclareMasks(plan, func(column protection.Column) (bool, error) {
		t, err := w.tableNamed(g.systemKey, column.Table)
		return t == nil || t.Has(column.Name), err
	})
}

func (w *writer) checkTablesKnown(g *guard, plan *instruction.Export) error {
	return g.CheckTablesKnown(plan, func(name protection.Name) (bool, error) {
		t, err := w.tableNamed(g.systemKey, name)
		return t != nil, err
	})
}

// tableNamed gives nil if the catalog has no such table.
func (w *writer) tableNamed(systemKey string, name protection.Name) (*catalog.Table, error) {
	candidates, err := w.tx.TablesNamed(systemKey, name.String())
	return catalog.Pick(name.String(), candidates), err
}

// errNeedsOwnTransaction has a write begin again, since it may take long after all.
var errNeedsOwnTransaction = errors.New("the write needs its own transaction")

// settleGuards ends a write's reviews, and notes what its editor should know of them.
func (w *writer) settleGuards() error {
	if w.guards == nil && w.unmask.IsEmpty() {
		return nil
	}
	for _, systemKey := range slices.Sorted(maps.Keys(w.guards)) {
		if err := w.settleGuard(w.guards[systemKey], stopAtRefusal); err != nil {
			return err
		}
	}
	w.warnOfIdleUnmask()
	return nil
}

func stopAtRefusal(_ dispatch.Key, refusal error) error { return refusal }

// settleGuard brings a system's exports in line with its protected columns, and stores those.
// refused is given the refusal of an export that was saved earlier in the write, and says whether to stop.
func (w *writer) settleGuard(g *guard, refused func(dispatch.Key, error) error) error {
	defer delete(w.guards, g.systemKey)
	if g.Changed() || g.NeedsPlan || len(g.Named) > 0 {
		if !w.tx.IsOwn() {
			return errNeedsOwnTransaction
		}
		if err := w.sweep(g, g.Named, refused); err != nil {
			return err
		}
		g.LiftUndeclared()
		if err := w.planAgain(g); err != nil {
			return err
		}
		if err := w.sweep(g, nil, refused); err != nil {
			return err
		}
	}
	for _, aliasKey := range slices.Sorted(maps.Keys(g.held)) {
		w.notices.Warn("", api.CodeHeld, "%s", g.held[aliasKey])
	}
	w.recordUnmasking(g)
	if !g.Changed() {
		return nil
	}
	return w.storeRegistry(g)
}

// sweep judges the exports that the changes so far may concern, and those that read some columns.
func (w *writer) sweep(g *guard, columns []protection.Column, refused func(dispatch.Key, error) error) error {
	if g.Version() == g.sweptAt && len(columns) == 0 {
		return nil
	}
	g.sweptAt = g.Version()
	keys, err := w.readersOf(g, columns)
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key dispatch.Key) bool {
		version, judged := g.judgedAt[key.AliasKey]
		return judged && version == g.Version()
	})
	w.isSweeping = true
	defer func() { w.isSweeping = false }()
	return w.eachLoaded(keys, func(key dispatch.Key) error {
		err := w.onQueue(key, settleOnly)
		if model.KindOf(err) == model.Conflict {
			return refused(key, err)
		}
		return err
	})
}

func (w *writer) readersOf(g *guard, columns []protection.Column) ([]dispatch.Key, error) {
	names, all := g.Affected(columns)
	if all {
		return w.tx.ExportKeys(g.systemKey)
	}
	return w.tx.ExportKeysNaming(g.systemKey, names)
}

// planAgain has the selection's exports and the open drifts follow the protected columns.
func (w *writer) planAgain(g *guard) error {
	if !g.NeedsPlan || !g.HasCatalog {
		return nil
	}
	if err := w.tx.Flush(); err != nil {
		return err
	}
	x, err := w.openExpansion(systemTarget(w.tx.System(g.systemKey)).system, storedTables())
	if err != nil {
		return err
	}
	x.planner.Choice = export.Reset
	return x.carryOut()
}

func (w *writer) storeRegistry(g *guard) error {
	text, err := g.Encode()
	if err != nil {
		return err
	}
	// If the write is taken back, no system ever has this stamp.
	stamp := w.tx.PutProtections(g.systemKey, text)
	w.registries.Set(g.systemKey, knownRegistry{g.Draft(), stamp, len(text)})
	return nil
}

// unmaskDetail is the audit log's record of an unmask. With no alias beside it, the protection has ended.
type unmaskDetail struct {
	Column string `json:"column"`
}

func (w *writer) recordUnmasking(g *guard) {
	t := systemTarget(w.tx.System(g.systemKey))
	for _, unmasked := range g.Unmasked {
		t.alias = model.Name{Text: unmasked.Alias, Key: model.NameKey(unmasked.Alias)}
		audit(w, "column.unmasked", t, unmaskDetail{unmasked.Column})
	}
	w.named = append(w.named, g.Named...)
	for _, column := range g.StillMasked() {
		w.notices.Warn("", api.CodeProtected, "unmask has changed nothing for %s, since a definition or the selection still masks it. `ame masks %s` lists its exports.", column.FullName(), t.system.Text)
	}
}

func (w *writer) warnOfIdleUnmask() {
	for _, name := range w.unmask.Unknown(w.named) {
		w.notices.Warn("", api.CodeIgnored, "unmask names %s, which is no protected column. Write it as schema.table.column, as `ame masks` lists it.", name)
	}
}
