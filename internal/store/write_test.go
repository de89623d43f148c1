package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/ame/internal/store/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Run(m)) }

func openStore(t *testing.T, url string) *Store {
	s, err := Open(t.Context(), url, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func creating(key string, exports int64, result error) func(*Tx) error {
	return func(tx *Tx) error {
		tx.PutSystem(System{Key: key, Name: key, Exports: exports})
		return result
	}
}

func TestOneWritesFailureFailsNoOther(t *testing.T) {
	url := testdb.New(t)
	s := openStore(t, url)
	var writes []*write
	for _, decide := range []func(*Tx) error{
		creating("a", 0, nil),
		creating("refused", 0, errors.New("refused")),
		creating("breaks-a-constraint", -1, nil),
		func(tx *Tx) error { _ = creating("panics", 0, nil)(tx); panic("oops") },
		creating("b", 0, nil),
	} {
		writes = append(writes, &write{decide: decide, ctx: t.Context(), done: make(chan error, 1)})
	}
	s.commit(writes, tryLocks)
	for i, w := range writes {
		if err := <-w.done; (err == nil) != (i == 0 || i == 4) {
			t.Errorf("write %d gave %v", i, err)
		}
	}
	if stored := testdb.Column[string](t, url, `SELECT key FROM systems ORDER BY 1`); !slices.Equal(stored, []string{"a", "b"}) {
		t.Errorf("the systems are %v", stored)
	}
}

func TestALongWriteHoldsUpOnlyItsOwnSystem(t *testing.T) {
	s := openStore(t, testdb.New(t))
	holding, finish := make(chan struct{}), make(chan struct{})
	var writers sync.WaitGroup
	describe := func(key, text string, alone bool, pause func()) {
		err := s.Write(t.Context(), Scope{Systems: []string{key}, Alone: alone}, func(tx *Tx) error {
			pause()
			tx.PutSystem(System{Key: key, Name: key, Description: tx.System(key).Description + text})
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
	writers.Go(func() { describe("busy", "first ", true, func() { close(holding); <-finish }) })
	<-holding
	writers.Go(func() { describe("busy", "second", false, func() {}) })
	for range 5 {
		describe("free", "x", false, func() {})
	}
	close(finish)
	writers.Wait()
	if view, _ := s.ViewSystem(t.Context(), "busy"); view.System.Description != "first second" {
		t.Errorf("the description is %q", view.System.Description)
	}
}

func TestAnItemNeverJoinsARunThatHasBegun(t *testing.T) {
	runs, proceed := make(chan string), make(chan struct{})
	b := batcher[string]{run: func(items []string) {
		runs <- strings.Join(items, "")
		<-proceed
	}}
	b.add("a")
	first := <-runs
	b.add("b")
	b.add("c")
	close(proceed)
	select {
	case second := <-runs:
		if first != "a" || second != "bc" {
			t.Errorf("the runs were %q and %q", first, second)
		}
	case <-time.After(time.Minute):
		t.Fatal("the later items never ran")
	}
}

func TestAStalledCommitHoldsUpOnlyItsOwnLocks(t *testing.T) {
	started, finish := make(chan int32), make(chan struct{})
	defer close(finish)
	l := &lanes{commit: func(writes []*write) {
		started <- writes[0].lock
		<-finish
	}}
	l.waiting = []*write{{lock: 1}, {lock: 1}, {lock: 1}}
	l.add(&write{lock: 1})
	<-started
	l.add(&write{lock: 2})
	select {
	case lock := <-started:
		if lock != 2 {
			t.Errorf("a second commit has lock %d", lock)
		}
	case <-time.After(time.Minute):
		t.Fatal("the other write never started")
	}
}
