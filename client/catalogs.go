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

// SelectionJSON gives a system's selection as it is stored.
func (c *Client) SelectionJSON(ctx context.Context, system string) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, http.MethodGet, path(ingestRoute+"/selection/for", system), nil)
}
