package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.com/ame/api"
)

const claimWait = 30 * time.Second

// ErrLeaseLost is the cause of a handler's context when its run is no longer its own.
var ErrLeaseLost = errors.New("the run was cancelled, or its lease was lost")

// errStopping is that cause when the worker stops.
var errStopping = errors.New("the agent was stopped")

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks a handler's error as one that a retry cannot cure.
func Permanent(err error) error { return permanentError{err} }

// ErrPointerExpired is a handler's way to have the run start again and read everything.
var ErrPointerExpired = errors.New("the change pointer has expired")

// Worker claims a system's runs, keeps their leases and reports them. The package agent adds masks, files and checkpoints to it.
type Worker struct {
	Client *Client
	System string
	// Agent names this worker in status; by default the token's name does.
	Agent string
	// Supports names its features. It has references too if Client.References is set.
	Supports []string
	// Lease is how soon another worker takes over if this one dies; by default a minute.
	Lease time.Duration
	// Parallel is how many runs it does at once; by default one. Those that end together are completed in one request.
	Parallel int
	// Grace is how long its runs may go on once it is told to stop. The rest are then handed back, at no cost in attempts.
	Grace time.Duration
	// Handle does one run, and returns once its data has landed for good. It
	// must stop when ctx ends. The Completion's Lease is filled in for it.
	Handle func(ctx context.Context, run api.ClaimedRun) (api.Completion, error)
	// Reported, if set, is called when a run is over. accepted says whether AME has taken its completion.
	Reported func(run api.ClaimedRun, accepted bool)
	// Log is slog.Default if nil.
	Log *slog.Logger
}

func (w Worker) log() *slog.Logger { return cmp.Or(w.Log, slog.Default()) }

// Run works until ctx ends and its runs are reported, and then returns nil. It outlasts
// AME being away, and returns an error only if AME refuses its claims.
func (w Worker) Run(ctx context.Context) error {
	w.Lease = max(cmp.Or(w.Lease, time.Minute), time.Second).Truncate(time.Second)
	claim := api.Claim{Agent: w.Agent, Supports: w.Supports, LeaseSeconds: int(w.Lease.Seconds()), WaitSeconds: int(claimWait.Seconds())}
	if w.Client.References != nil {
		claim.Supports = append(slices.Clip(claim.Supports), "references")
	}
	completions := startCompleter(w.Client, w.System)
	defer completions.stop()
	var working sync.WaitGroup
	defer working.Wait()

	busy := make(chan struct{}, max(w.Parallel, 1))
	for {
		select {
		case busy <- struct{}{}:
			<-busy // there is room, and only this loop takes any
		case <-ctx.Done():
			return nil
		}
		claim.Max = min(cap(busy)-len(busy), mostInOneRequest)
		var runs []api.ClaimedRun
		err := persist(ctx, w.log(), claimWait+callTimeout, func(ctx context.Context) (err error) {
			runs, err = w.Client.Claim(ctx, w.System, claim)
			return err
		})
		for _, run := range runs {
			busy <- struct{}{}
			working.Go(func() {
				defer func() { <-busy }()
				w.work(ctx, run, completions)
			})
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (w Worker) work(ctx context.Context, run api.ClaimedRun, completions *completer) {
	// The lease outlives ctx, so that a worker that is stopping can still report.
	leased, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lose(nil)
	go w.keepLease(leased, lose, run)
	working, stop := context.WithCancelCause(leased)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(w.Grace, func() { stop(errStopping) }) })()

	completion, err := w.handle(working, run)
	if err == nil {
		completion.Lease = run.Lease
		err = persist(leased, w.log(), callTimeout, func(ctx context.Context) error {
			return completions.complete(ctx, api.RunCompletion{ID: run.ID, Completion: completion})
		})
	}
	if err != nil {
		w.reportFailure(leased, run, err, errors.Is(context.Cause(working), errStopping))
	}
	if w.Reported != nil {
		w.Reported(run, err == nil)
	}
}

func (w Worker) reportFailure(leased context.Context, run api.ClaimedRun, cause error, interrupted bool) {
	_, permanent := errors.AsType[permanentError](cause)
	failure := api.Failure{Lease: run.Lease, Error: cause.Error(), Retryable: new(!permanent), PointerExpired: errors.Is(cause, ErrPointerExpired)}
	if interrupted && !permanent {
		failure.Interrupted = true
		failure.Error = "The agent was stopped."
	}
	log := w.log().With("run", run.ID, "alias", run.Alias)
	err := persist(leased, w.log(), callTimeout, func(ctx context.Context) error {
		record, err := w.Client.Fail(ctx, run.ID, failure)
		if err == nil && failure.Interrupted {
			log.Info("the run was handed back")
		} else if err == nil {
			// Only AME's copy of the cause is logged, since AME has taken the secrets out of it.
			log.Warn("the run failed", "error", record.Attempts[len(record.Attempts)-1].Error)
		}
		return err
	})
	if err != nil {
		log.Warn("the run is no longer this worker's")
	}
}

func (w Worker) handle(ctx context.Context, run api.ClaimedRun) (completion api.Completion, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("panic: %v", reason)
		}
	}()
	if w.Client.References != nil {
		if err := w.Client.References.ResolveRun(ctx, run); err != nil {
			return completion, err
		}
	}
	return w.Handle(ctx, run)
}

// keepLease sends heartbeats, and calls lose when AME says that the lease has
// ended or when it must have, by this machine's own clock.
func (w Worker) keepLease(leased context.Context, lose context.CancelCauseFunc, run api.ClaimedRun) {
	expiry := time.AfterFunc(w.Lease, func() { lose(ErrLeaseLost) })
	defer expiry.Stop()
	for {
		select {
		case <-leased.Done():
			return
		case <-time.After(w.Lease / 4):
		}
		sent := time.Now()
		attempt, cancel := context.WithTimeout(leased, w.Lease/2)
		beat, err := w.Client.Heartbeat(attempt, run.ID, run.Lease)
		cancel()
		switch {
		case beat.Cancelled || refused(err):
			lose(ErrLeaseLost)
		case err == nil:
			expiry.Reset(w.Lease - time.Since(sent))
		}
	}
}

// Connection gives a handler the system's connection, with its secrets open and its references resolved. It waits while AME is away.
func (w Worker) Connection(ctx context.Context) (connection api.Connection, err error) {
	err = persist(ctx, w.log(), callTimeout, func(ctx context.Context) (err error) {
		connection, err = w.Client.unresolvedConnection(ctx, w.System)
		return err
	})
	if err != nil {
		return connection, err
	}
	return w.Client.resolved(ctx, connection) // only once, since waiting does not cure a reference
}

// Checkpoint tells AME, for a handler, that every row up to some value has landed for good. It waits while AME is away.
func (w Worker) Checkpoint(ctx context.Context, run api.ClaimedRun, checkpoint api.Checkpoint) error {
	var beat api.Heartbeat
	err := persist(ctx, w.log(), callTimeout, func(ctx context.Context) (err error) {
		beat, err = w.Client.Checkpoint(ctx, run.ID, run.Lease, checkpoint)
		return err
	})
	if beat.Cancelled {
		return ErrLeaseLost
	}
	return err
}

// Persist repeats a handler's own request until AME has answered it, or ctx ends.
func (w Worker) Persist(ctx context.Context, request func(context.Context) error) error {
	const longestRequest = 10 * time.Minute // a large catalog takes a while
	return persist(ctx, w.log(), longestRequest, request)
}
