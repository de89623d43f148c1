package client

import (
	"context"
	"net/http"

	"example.com/ame/api"
)

const (
	systemRoute     = "/api/v3/ingest/system"
	operatorRoute   = "/api/v3/ingest/operator"
	connectionRoute = "/api/v3/ingest/connection/for"
	ingestRoute     = "/api/v3.1/ingest"
	definitionRoute = ingestRoute + "/definition/for"
)

// Encrypt seals a secret so that only system can use it.
func (c *Client) Encrypt(ctx context.Context, system, value string) (string, error) {
	sealed, err := call[api.Encrypted](ctx, c, http.MethodPost, "/api/v3/encrypt", api.EncryptRequest{SourceSystem: system, Value: value})
	return sealed.Value, err
}

// Systems lists a page of systems.
func (c *Client) Systems(ctx context.Context, options ...Option) (api.Page[api.System], error) {
	return call[api.Page[api.System]](ctx, c, http.MethodGet, systemRoute, nil, options...)
}

// System gets one system.
func (c *Client) System(ctx context.Context, system string) (api.System, error) {
	return call[api.System](ctx, c, http.MethodGet, path(systemRoute, system), nil)
}

// SaveSystem creates a system or sets its description.
func (c *Client) SaveSystem(ctx context.Context, system, description string, options ...Option) (api.SaveResult, error) {
	return call[api.SaveResult](ctx, c, http.MethodPost, path(systemRoute, system), map[string]string{"description": description}, options...)
}

// DeleteSystem deletes a system that has no exports.
func (c *Client) DeleteSystem(ctx context.Context, system string, options ...Option) error {
	return c.remove(ctx, path(systemRoute, system), options...)
}

// Connection gets a connection with its secrets in envelopes.
func (c *Client) Connection(ctx context.Context, system string) (api.Connection, error) {
	return call[api.Connection](ctx, c, http.MethodGet, path(connectionRoute, system), nil)
}

// DecryptedConnection gets a connection with its secrets open. Only agents may.
func (c *Client) DecryptedConnection(ctx context.Context, system string) (api.Connection, error) {
	connection, err := c.unresolvedConnection(ctx, system)
	if err != nil {
		return connection, err
	}
	return c.resolved(ctx, connection)
}

func (c *Client) unresolvedConnection(ctx context.Context, system string) (api.Connection, error) {
	return call[api.Connection](ctx, c, http.MethodGet, path(connectionRoute, system, "decrypted"), nil)
}

func (c *Client) resolved(ctx context.Context, connection api.Connection) (_ api.Connection, err error) {
	if c.References != nil {
		err = c.References.ResolveConnection(ctx, &connection)
	}
	return connection, err
}

// SaveConnection replaces a connection with an api.Connection, or with JSON as []byte.
func (c *Client) SaveConnection(ctx context.Context, system string, connection any, options ...Option) (api.SaveResult, error) {
	return call[api.SaveResult](ctx, c, http.MethodPost, path(connectionRoute, system), connection, options...)
}

// DeleteConnection deletes the connection of a system that has no exports.
func (c *Client) DeleteConnection(ctx context.Context, system string, options ...Option) error {
	return c.remove(ctx, path(connectionRoute, system), options...)
}

// ConnectionHistory lists a page of a connection's revisions, newest first.
func (c *Client) ConnectionHistory(ctx context.Context, system string, options ...Option) (api.Page[api.Revision], error) {
	return call[api.Page[api.Revision]](ctx, c, http.MethodGet, path(connectionRoute, system, "history"), nil, options...)
}

// Definitions gets all of a system's exports.
func (c *Client) Definitions(ctx context.Context, system string, options ...Option) ([]api.Definition, error) {
	return call[[]api.Definition](ctx, c, http.MethodGet, path(definitionRoute, system), nil, options...)
}

// Definition gets one export.
func (c *Client) Definition(ctx context.Context, system, alias string, options ...Option) (api.Definition, error) {
	return call[api.Definition](ctx, c, http.MethodGet, path(definitionRoute, system, alias), nil, options...)
}

// SaveDefinition replaces an export with an api.Definition, or with JSON as []byte.
func (c *Client) SaveDefinition(ctx context.Context, system, alias string, definition any, options ...Option) (api.SaveResult, error) {
	return call[api.SaveResult](ctx, c, http.MethodPost, path(definitionRoute, system, alias), definition, options...)
}

// Rename gives an export another alias. It keeps its state, its runs and its history.
func (c *Client) Rename(ctx context.Context, system, alias, to string, options ...Option) (api.SaveResult, error) {
	return call[api.SaveResult](ctx, c, http.MethodPost, path(definitionRoute, system, alias, "rename"), api.Rename{To: to}, options...)
}

// DeleteDefinition deletes an export and its state.
func (c *Client) DeleteDefinition(ctx context.Context, system, alias string, options ...Option) error {
	return c.remove(ctx, path(definitionRoute, system, alias), options...)
}

// DefinitionHistory lists a page of an export's revisions, newest first.
func (c *Client) DefinitionHistory(ctx context.Context, system, alias string, options ...Option) (api.Page[api.Revision], error) {
	return call[api.Page[api.Revision]](ctx, c, http.MethodGet, path(definitionRoute, system, alias, "history"), nil, options...)
}

// Preview shows an export's slots with their instructions.
func (c *Client) Preview(ctx context.Context, system, alias string, options ...Option) (api.Preview, error) {
	return call[api.Preview](ctx, c, http.MethodGet, path(definitionRoute, system, alias, "preview"), nil, options...)
}

// Operators gets every operator's contract.
func (c *Client) Operators(ctx context.Context) ([]api.Operator, error) {
	page, err := call[api.Page[api.Operator]](ctx, c, http.MethodGet, operatorRoute, nil)
	return page.Items, err
}

// Operator gets one operator's contract.
func (c *Client) Operator(ctx context.Context, id string) (api.Operator, error) {
	return call[api.Operator](ctx, c, http.MethodGet, path(operatorRoute, id), nil)
}
