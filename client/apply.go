package client

import (
	"context"
	"encoding/json"
	"net/http"

	"example.com/ame/api"
)

const keyRoute = "/api/v3/key"

// Apply saves many documents in one transaction. With DryRun it only plans.
func (c *Client) Apply(ctx context.Context, bundle api.Bundle, options ...Option) (api.Plan, error) {
	return call[api.Plan](ctx, c, http.MethodPost, ingestRoute+"/apply", bundle, options...)
}

// RollBack saves an earlier revision of an export again, or with the alias ""
// of the connection.
func (c *Client) RollBack(ctx context.Context, system, alias string, rollback api.Rollback, options ...Option) (api.SaveResult, error) {
	route := path(definitionRoute, system, alias, "rollback")
	if alias == "" {
		route = path(connectionRoute, system, "rollback")
	}
	return call[api.SaveResult](ctx, c, http.MethodPost, route, rollback, options...)
}

// Purge blanks an earlier revision of an export, or with the alias "" of the connection. Only admins may.
func (c *Client) Purge(ctx context.Context, system, alias string, revision int64) (api.Revision, error) {
	route := path(definitionRoute, system, alias, "history", "purge")
	if alias == "" {
		route = path(connectionRoute, system, "history", "purge")
	}
	return call[api.Revision](ctx, c, http.MethodPost, route, api.Purge{Revision: revision})
}

// ConnectionJSON gets a connection as it is served, and an option that makes a
// save fail if someone else has saved since.
func (c *Client) ConnectionJSON(ctx context.Context, system string) (connection json.RawMessage, unchanged Option, err error) {
	etag, err := c.send(ctx, http.MethodGet, path(connectionRoute, system), nil, &connection, nil)
	return connection, func(r *http.Request) { r.Header.Set("If-Match", etag) }, err
}

// DefinitionJSON gets an export as it is served, or with the alias "" the array of all.
func (c *Client) DefinitionJSON(ctx context.Context, system, alias string) (json.RawMessage, error) {
	if alias == "" {
		return call[json.RawMessage](ctx, c, http.MethodGet, path(definitionRoute, system), nil)
	}
	return call[json.RawMessage](ctx, c, http.MethodGet, path(definitionRoute, system, alias), nil)
}

// LoadWatermarks sets many watermarks in one transaction.
func (c *Client) LoadWatermarks(ctx context.Context, load api.WatermarkLoad, options ...Option) (api.Count, error) {
	return call[api.Count](ctx, c, http.MethodPut, ingestRoute+"/watermark", load, options...)
}

// RotateRefreshToken stores the refresh token that an agent's provider has just issued.
func (c *Client) RotateRefreshToken(ctx context.Context, system, token string) (api.SaveResult, error) {
	return call[api.SaveResult](ctx, c, http.MethodPost, path(connectionRoute, system, "refresh-token"), api.RefreshToken{RefreshToken: token})
}

// Keys lists the encryption keys and their use.
func (c *Client) Keys(ctx context.Context) (api.Page[api.Key], error) {
	return call[api.Page[api.Key]](ctx, c, http.MethodGet, keyRoute, nil)
}

// RotateKeys has the server seal every secret under its first key.
func (c *Client) RotateKeys(ctx context.Context) (api.Count, error) {
	return call[api.Count](ctx, c, http.MethodPost, keyRoute+"/rotate", nil)
}
