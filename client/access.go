package client

import (
	"context"
	"net/http"

	"example.com/ame/api"
)

const tokenRoute = "/api/v3/auth/token"

// CreateToken makes a token. Its text is in the answer, and cannot be read again.
func (c *Client) CreateToken(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	return call[api.Token](ctx, c, http.MethodPost, tokenRoute, request)
}

// Tokens lists a page of tokens.
func (c *Client) Tokens(ctx context.Context, options ...Option) (api.Page[api.Token], error) {
	return call[api.Page[api.Token]](ctx, c, http.MethodGet, tokenRoute, nil, options...)
}

// RevokeToken stops a token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.remove(ctx, path(tokenRoute, id))
}

// Audit lists a page of the audit log, newest first.
func (c *Client) Audit(ctx context.Context, options ...Option) (api.Page[api.AuditEntry], error) {
	return call[api.Page[api.AuditEntry]](ctx, c, http.MethodGet, "/api/v3/audit", nil, options...)
}
