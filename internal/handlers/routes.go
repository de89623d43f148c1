package handlers

import (
	"net/http"
	"slices"

	"example.com/ame/internal/field"
	"example.com/ame/internal/service"
	"example.com/ame/internal/validate"
)

const maxPageSize = 1000

// Query parameters.
var (
	dryRun     = field.List{{Name: "dryRun", Kind: field.Bool}}
	previewing = append(texts("from"), field.Field{Name: "count", Kind: field.Integer, Min: 1, Max: maxPageSize})
	saving     = slices.Concat(dryRun, previewing, field.List{{Name: "watermark", Kind: field.Keyword, Choices: []string{service.KeepWatermark, service.ResetWatermark}}})
	paging     = field.List{{Name: "limit", Kind: field.Integer, Min: 1, Max: maxPageSize}, {Name: "cursor", Kind: field.Text}}
	period     = texts("from", "to")
	reason     = field.List{validate.ReasonField}
	auditing   = slices.Concat(paging, period, texts("system", "alias", "actor", "action"))
)

func texts(names ...string) field.List {
	fields := make(field.List, len(names))
	for i, name := range names {
		fields[i] = field.Field{Name: name, Kind: field.Text}
	}
	return fields
}

func (h *handlers) routes() []route {
	const (
		get, post, put, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete

		systems     = "/api/v3/ingest/system"
		connection  = "/api/v3/ingest/connection/for/{system}"
		ingest      = "/api/v3.1/ingest"
		definitions = ingest + "/definition/for/{system}"
		definition  = definitions + "/{alias}"
		watermark   = ingest + "/watermark/for/{system}/{alias}"
		tokens      = "/api/v3/auth/token"
	)
	s := h.service
	return []route{
		{post, "/api/v3/encrypt", nil, h.encrypt},

		{get, systems, paging, listed(s.Systems)},
		{get, systems + "/{system}", nil, read(bySystem, s.System)},
		{post, systems + "/{system}", dryRun, saved(bySystem, s.SaveSystem)},
		{remove, systems + "/{system}", dryRun, deleted(bySystem, s.DeleteSystem)},

		{get, "/api/v3/ingest/operator", nil, read(byID, s.Operator)},
		{get, "/api/v3/ingest/operator/{id}", nil, read(byID, s.Operator)},

		{get, connection, nil, read(bySystem, s.Connection)},
		{post, connection, dryRun, saved(bySystem, s.SaveConnection)},
		{remove, connection, dryRun, deleted(bySystem, s.DeleteConnection)},
		{get, connection + "/decrypted", nil, read(bySystem, s.DecryptedConnection)},
		{get, connection + "/history", paging, queried(bySystem, s.ConnectionHistory)},

		{get, definitions, nil, read(bySystem, s.Definitions)},
		{get, definition, nil, read(byExport, s.Definition)},
		{post, definition, saving, saved(byExport, s.SaveDefinition)},
		{remove, definition, dryRun, deleted(byExport, s.DeleteDefinition)},
		{get, definition + "/preview", previewing, queried(byExport, s.Preview)},
		{get, definition + "/history", paging, queried(byExport, s.DefinitionHistory)},

		{get, watermark, nil, read(byExport, s.Watermark)},
		{post, watermark, nil, posted(byExport, s.AdvanceWatermark)},
		{put, watermark, nil, posted(byExport, s.SetWatermark)},
		{remove, watermark, reason, queried(byExport, s.ResetWatermark)},
		{get, watermark + "/history", paging, queried(byExport, s.WatermarkHistory)},

		{get, tokens, paging, listed(s.Tokens)},
		{post, tokens, nil, h.createToken},
		{remove, tokens + "/{id}", nil, h.revokeToken},
		{get, "/api/v3/audit", auditing, listed(s.Audit)},
		{get, "/metrics", nil, h.serveMetrics},
	}
}

func (h *handlers) encrypt(c *call) (reply, error) {
	body, err := c.body()
	if err != nil {
		return reply{}, err
	}
	return encoded(h.service.Encrypt(c.caller, body))
}

func (h *handlers) createToken(c *call) (reply, error) {
	body, err := c.body()
	if err != nil {
		return reply{}, err
	}
	answer, err := encoded(h.service.CreateToken(c.ctx, c.caller, body))
	answer.status = http.StatusCreated
	return answer, err
}

func (h *handlers) revokeToken(c *call) (reply, error) {
	return noContent, h.service.RevokeToken(c.ctx, c.caller, byID(c))
}
