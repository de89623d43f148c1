package store

import (
	"slices"
	"sync"
	"time"
)

const (
	maxLanes = 4
	// lanePatience is the longest that a write waits for others to share its commit.
	lanePatience = 10 * time.Millisecond
)

// lanes gathers short writes into commits. Much of a commit's cost is the same
// for any size, so another starts beside those under way only once it would
// be as large as they are together. A lone write waits for nobody.
type lanes struct {
	commit func([]*write)

	mu      sync.Mutex
	waiting []*write
	// commits counts those under way, and writes what is in them.
	commits, writes int
	// taken are their locks. A write that needs one waits, so commits never compete.
	taken    [lockCount]bool
	reminder *time.Timer
}

func (l *lanes) add(w *write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w.came, l.waiting = time.Now(), append(l.waiting, w)
	l.start()
}

func (l *lanes) start() {
	if writes := l.take(); len(writes) > 0 {
		go l.run(writes)
	}
}

func (l *lanes) run(writes []*write) {
	for len(writes) > 0 {
		l.commit(writes)
		l.mu.Lock()
		l.count(writes, -1)
		writes = l.take()
		l.start() // for any that did not fit
		l.mu.Unlock()
	}
}

func (l *lanes) take() (writes []*write) {
	if l.commits == maxLanes || len(l.waiting) == 0 {
		return nil
	}
	if left := lanePatience - time.Since(l.waiting[0].came); len(l.waiting) < l.writes && left > 0 {
		l.remindIn(left)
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
		l.count(writes, 1)
	}
	return writes
}

// count notes that a commit starts, or with -1 that it has ended.
func (l *lanes) count(writes []*write, step int) {
	l.commits, l.writes = l.commits+step, l.writes+step*len(writes)
	for _, w := range writes {
		l.taken[w.lock] = step > 0
	}
}

func (l *lanes) remindIn(span time.Duration) {
	if l.reminder != nil {
		l.reminder.Reset(span)
		return
	}
	l.reminder = time.AfterFunc(span, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.start()
	})
}
