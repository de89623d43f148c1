package client

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/ame/api"
)

const runRoute = ingestRoute + "/run"

// Supports names the features that an agent has, on a read of definitions.
func Supports(features ...string) Option { return Query("supports", strings.Join(features, ",")) }

// PollDefinitions gets a system's exports once they differ from those that
// etag came with. If they still do not after wait, it gives nil and that etag.
func (c *Client) PollDefinitions(ctx context.Context, system, etag string, wait time.Duration, options ...Option) (definitions []api.Definition, newETag string, err error) {
	options = append(options, Query("wait", strconv.Itoa(int(wait.Seconds()))), func(r *http.Request) { r.Header.Set("If-None-Match", etag) })
	newETag, err = c.send(ctx, http.MethodGet, path(definitionRoute, system), nil, &definitions, options)
	return definitions, newETag, err
}

// Claim leases the runs that are due. Worker does this, and the rest, in a loop.
func (c *Client) Claim(ctx context.Context, system string, claim api.Claim) ([]api.ClaimedRun, error) {
	claimed, err := call[struct{ Runs []api.ClaimedRun }](ctx, c, http.MethodPost, path(ingestRoute+"/claim/for", system), claim)
	return claimed.Runs, err
}

// Heartbeat extends a lease.
func (c *Client) Heartbeat(ctx context.Context, id, lease string) (api.Heartbeat, error) {
	return call[api.Heartbeat](ctx, c, http.MethodPost, path(runRoute, id, "heartbeat"), api.Beat{Lease: lease})
}

// Checkpoint extends a lease, and has what has landed so far count as delivered. It is safe to repeat.
func (c *Client) Checkpoint(ctx context.Context, id, lease string, checkpoint api.Checkpoint) (api.Heartbeat, error) {
	return call[api.Heartbeat](ctx, c, http.MethodPost, path(runRoute, id, "heartbeat"), api.Beat{Lease: lease, Checkpoint: &checkpoint})
}

// Complete reports a run whose data has landed. It is safe to repeat.
func (c *Client) Complete(ctx context.Context, id string, completion api.Completion) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodPost, path(runRoute, id, "complete"), completion)
}

// CompleteAll reports several runs of a system in one commit, and gives what became of each. It is safe to repeat.
func (c *Client) CompleteAll(ctx context.Context, system string, runs []api.RunCompletion) ([]api.CompletionResult, error) {
	answer, err := call[api.CompletionResults](ctx, c, http.MethodPost, path(ingestRoute+"/complete/for", system), map[string][]api.RunCompletion{"runs": runs})
	return answer.Results, err
}

// Fail reports an attempt that failed. It is safe to repeat.
func (c *Client) Fail(ctx context.Context, id string, failure api.Failure) (api.Run, error) {
	failure.Error = c.References.Clean(failure.Error)
	return call[api.Run](ctx, c, http.MethodPost, path(runRoute, id, "fail"), failure)
}

// Trigger queues a run now, a full load, a backfill, a range of rows or a profile.
func (c *Client) Trigger(ctx context.Context, system, alias string, request api.RunRequest, options ...Option) (api.Runs, error) {
	return call[api.Runs](ctx, c, http.MethodPost, path(runRoute+"/for", system, alias), request, options...)
}

// TriggerSystem queues a probe or a discovery.
func (c *Client) TriggerSystem(ctx context.Context, system string, kind api.RunKind) (api.Runs, error) {
	return call[api.Runs](ctx, c, http.MethodPost, path(runRoute+"/for", system), map[string]api.RunKind{"kind": kind})
}

// Runs lists a page of runs, the latest scheduled first.
func (c *Client) Runs(ctx context.Context, options ...Option) (api.Page[api.Run], error) {
	return call[api.Page[api.Run]](ctx, c, http.MethodGet, runRoute, nil, options...)
}

// Run gets the record of a run.
func (c *Client) Run(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodGet, path(runRoute, id), nil)
}

// Retry gives a failed or cancelled run fresh attempts.
func (c *Client) Retry(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodPost, path(runRoute, id, "retry"), nil)
}

// Cancel ends a run, or what is left of a backfill.
func (c *Client) Cancel(ctx context.Context, id string) (api.Runs, error) {
	return call[api.Runs](ctx, c, http.MethodPost, path(runRoute, id, "cancel"), nil)
}

// Pause stops an export from running, or with the alias "" a whole system.
func (c *Client) Pause(ctx context.Context, system, alias string) (api.Pause, error) {
	return call[api.Pause](ctx, c, http.MethodPost, pausePath(system, alias), nil)
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, system, alias string, options ...Option) (api.Pause, error) {
	return call[api.Pause](ctx, c, http.MethodDelete, pausePath(system, alias), nil, options...)
}

func pausePath(system, alias string) string {
	if alias == "" {
		return path(ingestRoute+"/pause/for", system)
	}
	return path(ingestRoute+"/pause/for", system, alias)
}

// Status compares what should have run with what did.
func (c *Client) Status(ctx context.Context, options ...Option) (api.Status, error) {
	return call[api.Status](ctx, c, http.MethodGet, ingestRoute+"/status", nil, options...)
}
