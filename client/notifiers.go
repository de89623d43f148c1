package client

import (
	"context"
	"net/http"

	"example.com/ame/api"
)

const notifierRoute = "/api/v3/notifier"

// Notifiers lists the notifiers, with their secrets in envelopes.
func (c *Client) Notifiers(ctx context.Context) ([]api.Notifier, error) {
	page, err := call[api.Page[api.Notifier]](ctx, c, http.MethodGet, notifierRoute, nil)
	return page.Items, err
}

// Notifier gets a notifier, with its last error.
func (c *Client) Notifier(ctx context.Context, name string) (api.Notifier, error) {
	return call[api.Notifier](ctx, c, http.MethodGet, path(notifierRoute, name), nil)
}

// SaveNotifier replaces a notifier with an api.Notifier, or with JSON in a []byte.
func (c *Client) SaveNotifier(ctx context.Context, name string, notifier any, options ...Option) (api.SavedNotifier, error) {
	return call[api.SavedNotifier](ctx, c, http.MethodPost, path(notifierRoute, name), notifier, options...)
}

// DeleteNotifier deletes a notifier, and what it has not sent.
func (c *Client) DeleteNotifier(ctx context.Context, name string) error {
	return c.remove(ctx, path(notifierRoute, name))
}

// TestNotifier has AME send a test message, and says what became of it.
func (c *Client) TestNotifier(ctx context.Context, name string) (api.NotifierTrial, error) {
	return call[api.NotifierTrial](ctx, c, http.MethodPost, path(notifierRoute, name, "test"), nil)
}
