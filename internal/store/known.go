package store

import (
	"slices"
	"sync"
	"time"
)

const (
	maxKnownBytes = 32 << 20
	// rowOverhead is roughly what a row costs besides its documents.
	rowOverhead = 800
	// clockLifetime is how long a reading of the database's clock is counted on from.
	clockLifetime = time.Second
)

// known is what this replica's writes last saw, so that the next ones need not
// load it. Any of it may be outdated: a commit that rests on it checks that.
type known struct {
	mu      sync.Mutex
	systems map[string]*knownSystem
	bytes   int
	// clock is the database's, as it was shortly before readAt.
	clock, readAt time.Time
	// latest is the last time that a write was given, so that none gets an earlier one.
	latest time.Time
}

// knownSystem holds rows exactly as they are while the system has this stamp.
type knownSystem struct {
	System
	// exports have no open runs.
	exports     map[string]Export
	exportBytes int
	// contested is set if someone else wrote between this replica's last two writes.
	contested bool
}

func (s *knownSystem) size() int {
	return rowOverhead + len(s.Connection) + len(s.FormerSecrets) + len(s.Description) + s.exportBytes
}

func (k *known) setClock(now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.clock, k.readAt = now, time.Now(); now.After(k.latest) {
		k.latest = now
	}
}

// fill gives tx all that the writes would load, and the time, or reports that it cannot.
func (k *known) fill(tx *Tx, writes []*write) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	age := time.Since(k.readAt)
	if age > clockLifetime {
		return false
	}
	for _, w := range writes {
		if w.scope.FreshClock || len(w.scope.Systems) != 1 || len(w.scope.Runs)+len(w.scope.Due) > 0 {
			return false
		}
		system, found := k.systems[w.scope.Systems[0]]
		if !found || system.contested {
			return false
		}
		tx.systems.loaded[system.Key] = system.System
		for _, key := range w.scope.Exports {
			if tx.exports.loaded[key], found = system.exports[key.AliasKey]; !found {
				return false
			}
		}
	}
	if now := k.clock.Add(age.Truncate(time.Microsecond)); now.After(k.latest) {
		k.latest = now
	}
	tx.Now = k.latest
	return true
}

// view gives an export as it is while its system has stamp, if that is known.
func (k *known) view(key ExportKey, stamp int64) (View, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	system := k.systems[key.SystemKey]
	if system == nil || system.Stamp != stamp {
		return View{}, false
	}
	export, found := system.exports[key.AliasKey]
	return View{system.System, []Export{export}}, found
}

// learn keeps the rows of a transaction that has committed, but for those of
// the systems whose locks it missed.
func (k *known) learn(tx *Tx, missed []int32) {
	k.mu.Lock()
	defer k.mu.Unlock()
	learnt := make(map[string]*knownSystem, len(tx.systems.loaded))
	for key, before := range tx.systems.loaded {
		if slices.Contains(missed, lockOf(key)) {
			continue
		}
		system, found := k.systems[key]
		if found {
			k.bytes -= system.size()
		}
		if found && system.Stamp == before.Stamp {
			system.contested = false
		} else {
			system = &knownSystem{exports: map[string]Export{}, contested: found}
			k.systems[key] = system
		}
		system.System, learnt[key] = tx.System(key), system
	}
	for key := range tx.exports.loaded {
		if system := learnt[key.SystemKey]; system != nil {
			system.keep(tx.exports.get(key))
		}
	}
	for key, export := range tx.exports.changed {
		if _, loaded := tx.exports.loaded[key]; !loaded && learnt[key.SystemKey] != nil {
			learnt[key.SystemKey].keep(export)
		}
	}
	for _, system := range learnt {
		k.bytes += system.size()
	}
	for key, system := range k.systems { // in a random order
		if k.bytes <= maxKnownBytes {
			break
		}
		k.bytes -= system.size()
		delete(k.systems, key)
	}
}

func (s *knownSystem) keep(export Export) {
	if old, had := s.exports[export.AliasKey]; had {
		s.exportBytes -= old.size()
	}
	if export.OpenRuns > 0 {
		delete(s.exports, export.AliasKey)
		return
	}
	s.exports[export.AliasKey] = export
	s.exportBytes += export.size()
}

func (e Export) size() int {
	return rowOverhead + len(e.Document) + len(e.Resolution) + len(e.Watermark)
}
