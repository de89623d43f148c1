package store

import (
	"slices"
	"sync"
)

// lanes gathers short writes into commits. Much of a commit's cost is the same
// for any size, so another starts beside those under way only once it would
// be as large as they are together. A lone write waits for nobody.
type lanes struct {
	commit func([]*write)

	mu      sync.Mutex
	waiting []*write
	// free counts the commits that may still start, and underWay the writes in those that have.
	free, underWay int
	// taken are their locks. A write that needs one waits, so commits never compete.
	taken [lockCount]bool
}

func (l *lanes) add(w *write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, w)
	if writes := l.take(); len(writes) > 0 {
		go l.run(writes)
	}
}

func (l *lanes) run(writes []*write) {
	for len(writes) > 0 {
		l.commit(writes)
		l.mu.Lock()
		l.free, l.underWay = l.free+1, l.underWay-len(writes)
		l.mark(writes, false)
		writes = l.take()
		l.mu.Unlock()
	}
}

func (l *lanes) take() (writes []*write) {
	if l.free == 0 || len(l.waiting) < l.underWay {
		return nil
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(w *write) bool {
		if l.taken[w.lock] || len(writes) == maxBatch {
			return false
		}
		writes = append(writes, w)
		return true
	})
	if len(writes) > 0 {
		l.free, l.underWay = l.free-1, l.underWay+len(writes)
		l.mark(writes, true)
	}
	return writes
}

func (l *lanes) mark(writes []*write, taken bool) {
	for _, w := range writes {
		l.taken[w.lock] = taken
	}
}
