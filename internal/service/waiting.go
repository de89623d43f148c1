package service

import (
	"context"
	"time"

	"example.com/ame/internal/model"
)

// StopWaiting ends every waiting claim and poll, now and from now on, with the
// answer that it would get at its deadline.
func (s *Service) StopWaiting() { s.stopWaiting() }

// await calls try until it is done or the seconds are up: at first, whenever
// the system changes, and after the time that try asks for. In between it
// holds nothing but its goroutine.
func (s *Service) await(ctx context.Context, caller *Caller, t target, seconds int, try func() (done bool, again time.Duration, err error)) error {
	if seconds == 0 {
		_, _, err := try()
		return err
	}
	watch := s.store.Watch(t.system.Key, caller.TokenID)
	defer watch.Close()
	deadline := time.NewTimer(time.Duration(seconds) * time.Second)
	defer deadline.Stop()
	for {
		if err := s.pass(caller, t.system.Key); err != nil {
			return err
		}
		watch.Saw(caller.seen.stamp)
		done, again, err := try()
		if done || err != nil {
			return err
		}
		var due <-chan time.Time
		if again > 0 {
			due = time.After(again)
		}
		select {
		case <-watch.Woken:
		case <-due:
		case <-deadline.C:
			return nil
		case <-s.stopping:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// aside runs deep work on another goroutine. A request's own stack would keep
// the size for as long as its connection lasts, and there may be 10,000 of them.
func aside[T any](work func() (T, error)) (result T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if reason := recover(); reason != nil {
				err = model.Panicked(reason)
			}
		}()
		result, err = work()
	}()
	<-done
	return result, err
}
