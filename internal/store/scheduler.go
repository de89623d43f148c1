package store

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// The transactions that one replica has under way at most.
	maxSharedCommits   = 4
	maxOwnTransactions = 4
	// sharingPatience is the longest that a write waits for others to share its commit.
	sharingPatience = 10 * time.Millisecond
	// worthACommit writes cost about three times what a commit does by itself.
	worthACommit = 16
	// A system that another replica has locked is tried again after a rest, which doubles.
	shortestRest = time.Millisecond
	longestRest  = 64 * time.Millisecond
)

// scheduler decides which waiting writes go into the next transaction.
//
// No two of its transactions have the same system, and a write waits here and
// never in PostgreSQL. So one that waits holds no connection and no slot, and
// delays only the writes to its own systems.
type scheduler struct {
	// commit answers the writes, except those that it gives back to be tried again.
	commit func([]*write) (postponed []*write)

	mu      sync.Mutex
	waiting []*write
	// holders has the systems of the transactions under way.
	holders map[string]holder
	rests   map[string]rest
	// These count the transactions under way.
	sharedCommits, ownTransactions int

	alarm *time.Timer
	// alarmAt is zero while the alarm is not set.
	alarmAt time.Time
}

// holder is the kind of transaction that has a system.
type holder int

const (
	nobody holder = iota
	sharedCommit
	ownTransaction
)

type rest struct {
	until  time.Time
	length time.Duration
}

// noSystem lines up the writes that have no system, which may count in the same rows.
var noSystem = []string{""}

func (w *write) systems() []string {
	if len(w.scope.Systems) == 0 {
		return noSystem
	}
	return w.scope.Systems
}

func newScheduler(commit func([]*write) []*write) *scheduler {
	s := &scheduler{commit: commit, holders: map[string]holder{}, rests: map[string]rest{}}
	s.alarm = time.AfterFunc(time.Hour, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.alarmAt = time.Time{}
		s.startAll()
	})
	s.alarm.Stop()
	return s
}

func (s *scheduler) add(w *write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.arrived = time.Now()
	s.waiting = append(s.waiting, w)
	// Otherwise the end of a transaction, or the alarm, comes back to it.
	if w.scope.OwnTransaction || s.mayStartShared(w.arrived) {
		s.startAll()
	}
}

// abandon answers a write with reason if it is waiting, or as soon as it would wait again.
func (s *scheduler) abandon(w *write, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.abandoned = reason
	if i := slices.Index(s.waiting, w); i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
		w.done <- reason
	}
}

func (s *scheduler) startAll() {
	for writes := s.take(); len(writes) > 0; writes = s.take() {
		go s.run(writes)
	}
}

// run goes on to further transactions, which saves growing a new stack for each.
func (s *scheduler) run(writes []*write) {
	for len(writes) > 0 {
		postponed := s.commit(writes)
		s.mu.Lock()
		s.finish(writes, postponed)
		writes = s.take()
		s.startAll()
		s.mu.Unlock()
	}
}

// take gives the writes for a transaction that can start now, if there is one.
func (s *scheduler) take() []*write {
	if len(s.waiting) == 0 {
		return nil
	}
	writes := s.choose(time.Now())
	if len(writes) == 0 {
		return nil
	}
	// Both lists are in the same order.
	taken := 0
	s.waiting = slices.DeleteFunc(s.waiting, func(w *write) bool {
		if taken == len(writes) || writes[taken] != w {
			return false
		}
		taken++
		return true
	})
	s.begin(writes)
	return writes
}

// choose goes through the waiting writes, oldest first.
func (s *scheduler) choose(now time.Time) (shared []*write) {
	mayShare := s.mayStartShared(now)
	mayOwn := s.ownTransactions < maxOwnTransactions
	// reserved keeps a stream of short writes from starving an older long one.
	reserved := map[string]bool{}
	for _, w := range s.waiting {
		delay := s.delayOf(w, now)
		switch own := w.scope.OwnTransaction; {
		case delay == ownTransaction, own && !mayOwn:
		case own && delay == nobody && len(shared) == 0:
			return []*write{w}
		case own:
			for _, key := range w.systems() {
				reserved[key] = true
			}
		case mayShare && delay == nobody && !reserved[w.systems()[0]] && len(shared) < maxBatch:
			shared = append(shared, w)
		}
	}
	return shared
}

// delayOf gives the slowest holder of a write's systems. A resting system may be
// held for long elsewhere, and so counts as an ownTransaction's.
func (s *scheduler) delayOf(w *write, now time.Time) (slowest holder) {
	for _, key := range w.systems() {
		if until := s.rests[key].until; until.After(now) {
			s.setAlarm(until)
			return ownTransaction
		}
		slowest = max(slowest, s.holders[key])
	}
	return slowest
}

// mayStartShared weighs throughput against delay. Much of a commit's cost is the same for
// any size, so writes wait for those under way, unless they are many or those are slow.
// A lone write waits for nobody.
func (s *scheduler) mayStartShared(now time.Time) bool {
	if s.sharedCommits == maxSharedCommits {
		return false
	}
	patienceEnds := s.waiting[0].arrived.Add(sharingPatience)
	if s.sharedCommits == 0 || len(s.waiting) >= worthACommit || !now.Before(patienceEnds) {
		return true
	}
	s.setAlarm(patienceEnds)
	return false
}

func (s *scheduler) setAlarm(at time.Time) {
	if s.alarmAt.IsZero() || at.Before(s.alarmAt) {
		s.alarmAt = at
		s.alarm.Reset(time.Until(at))
	}
}

func (s *scheduler) begin(writes []*write) {
	kind := sharedCommit
	if writes[0].scope.OwnTransaction {
		kind = ownTransaction
		s.ownTransactions++
	} else {
		s.sharedCommits++
	}
	for _, w := range writes {
		for _, key := range w.systems() {
			s.holders[key] = kind
		}
	}
}

func (s *scheduler) finish(writes, postponed []*write) {
	if writes[0].scope.OwnTransaction {
		s.ownTransactions--
	} else {
		s.sharedCommits--
	}
	rests := s.restsFor(postponed)
	for _, w := range writes {
		for _, key := range w.systems() {
			delete(s.holders, key)
			delete(s.rests, key)
		}
	}
	for key, next := range rests {
		s.rests[key] = next
	}
	postponed = slices.DeleteFunc(postponed, func(w *write) bool {
		if w.abandoned != nil {
			w.done <- w.abandoned
		}
		return w.abandoned != nil
	})
	s.waiting = slices.Insert(s.waiting, 0, postponed...)
}

// restsFor gives the next rest of each system that was locked elsewhere. Its end is
// random, so that two replicas do not keep meeting.
func (s *scheduler) restsFor(postponed []*write) map[string]rest {
	if len(postponed) == 0 {
		return nil
	}
	rests := map[string]rest{}
	for _, w := range postponed {
		for _, key := range w.lockedElsewhere {
			length := min(max(2*s.rests[key].length, shortestRest), longestRest)
			rests[key] = rest{until: time.Now().Add(length/2 + rand.N(length/2)), length: length}
		}
	}
	return rests
}
