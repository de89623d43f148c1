package client

import (
	"context"
	"net/http"

	"example.com/ame/api"
)

const watermarkRoute = ingestRoute + "/watermark/for"

// Watermark gets how far an export has read.
func (c *Client) Watermark(ctx context.Context, system, alias string) (api.Watermark, error) {
	return call[api.Watermark](ctx, c, http.MethodGet, path(watermarkRoute, system, alias), nil)
}

// AdvanceWatermark reports an agent's progress.
func (c *Client) AdvanceWatermark(ctx context.Context, system, alias string, advance api.WatermarkAdvance) (api.Watermark, error) {
	advance.Error = c.References.Clean(advance.Error)
	return call[api.Watermark](ctx, c, http.MethodPost, path(watermarkRoute, system, alias), advance)
}

// SetWatermark moves an export's state in either direction, as an editor.
func (c *Client) SetWatermark(ctx context.Context, system, alias string, override api.WatermarkOverride) (api.Watermark, error) {
	return call[api.Watermark](ctx, c, http.MethodPut, path(watermarkRoute, system, alias), override)
}

// ResetWatermark makes an export's next run a first run.
func (c *Client) ResetWatermark(ctx context.Context, system, alias, reason string) (api.Watermark, error) {
	return call[api.Watermark](ctx, c, http.MethodDelete, path(watermarkRoute, system, alias), nil, Query("reason", reason))
}

// WatermarkHistory lists a page of a watermark's moves, newest first.
func (c *Client) WatermarkHistory(ctx context.Context, system, alias string, options ...Option) (api.Page[api.WatermarkMove], error) {
	return call[api.Page[api.WatermarkMove]](ctx, c, http.MethodGet, path(watermarkRoute, system, alias, "history"), nil, options...)
}
