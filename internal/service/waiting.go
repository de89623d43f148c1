package service

import (
	"context"
	"time"

	"example.com/ame/internal/access"
	"example.com/ame/internal/store"
)

// StopWaiting ends every waiting claim and poll, now and from now on, with the
// answer that it would get at its deadline.
func (s *Service) StopWaiting() { s.stopWaiting() }

// await calls try until it is done or the seconds are up: at first, whenever the
// system's stamp of interest changes, and after the time that try asks for. In
// between it holds nothing but its goroutine.
func (s *Service) await(ctx context.Context, caller *access.Caller, interest store.Interest, t target, seconds int,
	try func() (done bool, again time.Duration, err error),
) error {
	if seconds == 0 {
		_, _, err := try()
		return err
	}
	watch := s.store.Watch(interest, t.system.Key, caller.TokenID)
	defer watch.Close()
	deadline := time.NewTimer(time.Duration(seconds) * time.Second)
	defer deadline.Stop()
	for {
		stamps, err := s.Gate.Recheck(caller, t.system.Key)
		if err != nil {
			return err
		}
		watch.ActedOn(stamps)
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
