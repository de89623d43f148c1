package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"example.com/ame/api"
)

const (
	claimWait    = 30 * time.Second
	callTimeout  = 15 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// ErrLeaseLost is the cause of a handler's context when its run is no longer its own.
var ErrLeaseLost = errors.New("the run was cancelled, or its lease was lost")

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks a handler's error as one that a retry cannot cure.
func Permanent(err error) error { return permanentError{err} }

// ErrPointerExpired is a handler's way to have the run start again and read everything.
var ErrPointerExpired = errors.New("the change pointer has expired")

// Worker claims a system's runs and does them, one at a time. Run several for more.
type Worker struct {
	Client *Client
	System string
	// Agent names this worker in status; by default the token's name does.
	Agent string
	// Supports names its features. It has references too if Client.References is set.
	Supports []string
	// Lease is how soon another worker takes over if this one dies; by default a minute.
	Lease time.Duration
	// Handle does one run, and returns once its data has landed for good. It
	// must stop when ctx ends. The Completion's Lease is filled in for it.
	Handle func(ctx context.Context, run api.ClaimedRun) (api.Completion, error)
	// Log is slog.Default if nil.
	Log *slog.Logger
}

// Run works until ctx ends, and then returns nil. It outlasts AME being away,
// and returns an error only if AME refuses its claims.
func (w Worker) Run(ctx context.Context) error {
	w.Log, w.Lease = cmp.Or(w.Log, slog.Default()), max(cmp.Or(w.Lease, time.Minute), time.Second).Truncate(time.Second)
	claim := api.Claim{Agent: w.Agent, Supports: w.Supports, LeaseSeconds: int(w.Lease.Seconds()), WaitSeconds: int(claimWait.Seconds())}
	if w.Client.References != nil {
		claim.Supports = append(slices.Clip(claim.Supports), "references")
	}
	for {
		var runs []api.ClaimedRun
		err := persist(ctx, w.Log, claimWait+callTimeout, func(ctx context.Context) (err error) {
			runs, err = w.Client.Claim(ctx, w.System, claim)
			return err
		})
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		for _, run := range runs {
			w.work(ctx, run)
		}
	}
}

// persist repeats a call until AME has answered it, or ctx ends.
func persist(ctx context.Context, log *slog.Logger, timeout time.Duration, call func(context.Context) error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := call(attempt)
		cancel()
		if err == nil || refused(err) || ctx.Err() != nil {
			return err
		}
		log.Warn("AME does not answer; trying again", "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}

func refused(err error) bool {
	status := StatusOf(err)
	return status > 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

func (w Worker) work(ctx context.Context, run api.ClaimedRun) {
	// The lease outlives ctx, so that a worker that is stopping can still report.
	leased, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	defer lose(nil)
	go w.keepLease(leased, lose, run)
	working, stop := context.WithCancelCause(leased)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()

	log := w.Log.With("run", run.ID, "alias", run.Alias)
	completion, err := w.handle(working, run)
	if err == nil {
		completion.Lease = run.Lease
		err = persist(leased, w.Log, callTimeout, func(ctx context.Context) error {
			_, err := w.Client.Complete(ctx, run.ID, completion)
			return err
		})
	}
	if err == nil {
		return
	}
	// The cause goes to AME, which takes secrets out of it, and not to this log.
	_, permanent := errors.AsType[permanentError](err)
	failure := api.Failure{Lease: run.Lease, Error: err.Error(), Retryable: new(!permanent), PointerExpired: errors.Is(err, ErrPointerExpired)}
	err = persist(leased, w.Log, callTimeout, func(ctx context.Context) error {
		record, err := w.Client.Fail(ctx, run.ID, failure)
		if err == nil {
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
