package client

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"

	"example.com/ame/api"
)

// Events gives the page of the feed after a cursor. That may be api.CursorNow, or "" for the oldest event that is kept.
func (c *Client) Events(ctx context.Context, after string, options ...Option) (api.Events, error) {
	return call[api.Events](ctx, c, http.MethodGet, ingestRoute+"/event", nil, append(options, Query("after", after))...)
}

// Follow hands each page of the feed after a cursor to handle, also an empty one, since its Next still moves on.
// It outlasts AME being away, and returns when ctx ends, handle fails or AME refuses.
func (c *Client) Follow(ctx context.Context, after string, handle func(api.Events) error, options ...Option) error {
	// The first page is not waited for, so that "now" is fixed before AME can go away.
	for wait := 0; ; wait = int(claimWait.Seconds()) {
		var page api.Events
		err := persist(ctx, slog.Default(), claimWait+callTimeout, func(ctx context.Context) (err error) {
			page, err = c.Events(ctx, after, append(options, Query("wait", strconv.Itoa(wait)))...)
			return err
		})
		if err == nil {
			err = handle(page)
		}
		if err != nil {
			return err
		}
		after = page.Next
	}
}

// Group says whom a group waits for.
func (c *Client) Group(ctx context.Context, name string) (api.Group, error) {
	return call[api.Group](ctx, c, http.MethodGet, path(ingestRoute+"/group", name), nil)
}
