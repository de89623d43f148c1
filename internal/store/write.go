package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
)

// Scope says what a write locks and loads.
type Scope struct {
	// Systems are locked and loaded.
	Systems []string
	// Queues are loaded with their open runs. These and Due must be in Systems.
	Queues []dispatch.Key
	Due    []Due
	// TokenID, if set, must be that of a live token, or the write fails with ErrTokenEnded.
	TokenID string
	// OwnTransaction is for a write that may take long, so that no other waits for its commit.
	OwnTransaction bool
}

// ErrTokenEnded means that a write's token is revoked or has expired.
var ErrTokenEnded = errors.New("the token has ended")

var errStillLocked = model.Errorf(model.Unavailable, api.CodeBusy,
	"Another change to this system is taking long, so nothing was stored. Try again shortly.")

// limits bound a kind of transaction.
type limits struct {
	// length is the longest that it may take, and also that a write waits to start.
	length time.Duration
	// idle frees the locks of a replica that is cut off in mid-transaction.
	idle string
}

var (
	sharedLimits = limits{length: 30 * time.Second, idle: "5s"}
	ownLimits    = limits{length: 5 * time.Minute, idle: "60s"}
)

type write struct {
	ctx    context.Context
	scope  Scope
	decide func(*Tx) error
	// result is what decide gave in the last attempt.
	result error
	done   chan error

	// lockedElsewhere are the systems that another replica held in the last attempt.
	lockedElsewhere []string
	// The scheduler's lock guards these two.
	arrived   time.Time
	abandoned error
}

func (w *write) limits() limits {
	if w.scope.OwnTransaction {
		return ownLimits
	}
	return sharedLimits
}

// Write locks the systems in scope, loads their state, and commits what decide
// puts, unless decide fails. Concurrent writes share one transaction, but see
// each other's effects in order and never each other's failures. decide may be
// called more than once.
func (s *Store) Write(ctx context.Context, scope Scope, decide func(*Tx) error) error {
	if len(scope.Systems) > 1 {
		scope.Systems = slices.Compact(slices.Sorted(slices.Values(scope.Systems)))
		scope.OwnTransaction = true
	}
	w := &write{ctx: ctx, scope: scope, decide: decide, done: make(chan error, 1)}
	s.writes.add(w)

	patience := time.NewTimer(w.limits().length)
	defer patience.Stop()
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		s.writes.abandon(w, classify(ctx.Err()))
	case <-patience.C:
		s.writes.abandon(w, errStillLocked)
	}
	return <-w.done
}
