package client

import (
	"context"
	"encoding/json"
	"net/http"

	"example.com/ame/api"
)

// ReportCatalog sends a source's tables, and returns once its exports are up to date.
func (c *Client) ReportCatalog(ctx context.Context, system string, catalog api.Catalog) (api.SaveResult, error) {
	if catalog.Tables == nil {
		catalog.Tables = []api.Table{}
	}
	return call[api.SaveResult](ctx, c, http.MethodPost, path(ingestRoute+"/catalog/for", system), catalog)
}

// Catalog gives the tables that an agent has last reported.
func (c *Client) Catalog(ctx context.Context, system string) (api.Catalog, error) {
	return call[api.Catalog](ctx, c, http.MethodGet, path(ingestRoute+"/catalog/for", system), nil)
}

// SelectionJSON gives a system's selection as it is stored.
func (c *Client) SelectionJSON(ctx context.Context, system string) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, path(ingestRoute+"/selection/for", system), nil)
}

// Drift lists a page of the changes that wait for a review.
func (c *Client) Drift(ctx context.Context, system string, options ...Option) (api.Page[api.Drift], error) {
	return call[api.Page[api.Drift]](ctx, c, http.MethodGet, path(ingestRoute+"/drift/for", system), nil, options...)
}

// ResolveDrifts takes all of some decisions, or none.
func (c *Client) ResolveDrifts(ctx context.Context, system string, decisions []api.DriftDecision, options ...Option) (api.Resolved, error) {
	return call[api.Resolved](ctx, c, http.MethodPost, path(ingestRoute+"/drift/for", system, "resolve"), api.DriftDecisions{Decisions: decisions}, options...)
}

const maskRoute = ingestRoute + "/mask/for"

// Masks lists a system's protected columns.
func (c *Client) Masks(ctx context.Context, system string) (api.Masks, error) {
	return call[api.Masks](ctx, c, http.MethodGet, path(maskRoute, system), nil)
}

// Unmask ends the protection of columns that no document masks any more.
func (c *Client) Unmask(ctx context.Context, system string, columns ...string) (api.Unmasked, error) {
	return call[api.Unmasked](ctx, c, http.MethodDelete, path(maskRoute, system), nil, Unmask(columns...))
}
