package handlers

import (
	"net/http"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

const maxPageSize = 1000

// Query parameters.
var (
	dryRun     = field.List{{Name: "dryRun", Kind: field.Bool}}
	previewing = append(texts("from"), field.Field{Name: "count", Kind: field.Integer, Min: 1, Max: maxPageSize})
	choosing   = slices.Concat(dryRun, field.List{validate.WatermarkChoice})
	unmasking  = slices.Concat(dryRun, texts("unmask"))
	editing    = slices.Concat(choosing, texts("unmask"))
	saving     = slices.Concat(editing, previewing)
	paging     = field.List{{Name: "limit", Kind: field.Integer, Min: 1, Max: maxPageSize}, {Name: "cursor", Kind: field.Text}}
	period     = texts("from", "to")
	auditing   = slices.Concat(paging, period, texts("system", "alias", "actor", "action"))

	waiting      = field.Field{Name: "wait", Kind: field.Integer, Max: validate.MaxWaitSeconds}
	polling      = append(texts("supports"), waiting)
	listingRuns  = slices.Concat(paging, period, texts("system", "alias", "backfill", "since"), choice("status", api.Queued, api.Running, api.Succeeded, api.Failed, api.Cancelled))
	following    = append(texts("since", "type", "system"), field.Field{Name: "after", Kind: field.Text, Mistaken: []string{"cursor", "next"}}, paging[0], waiting)
	askingStatus = slices.Concat(paging, period, texts("system", "alias", "search"), choice("state", api.Healths...))
)

func texts(names ...string) field.List {
	fields := make(field.List, len(names))
	for i, name := range names {
		fields[i] = field.Field{Name: name, Kind: field.Text}
	}
	return fields
}

func choice[T ~string](name string, values ...T) field.List {
	f := field.Field{Name: name, Kind: field.Keyword}
	for _, value := range values {
		f.Choices = append(f.Choices, string(value))
	}
	return field.List{f}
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
		runs        = ingest + "/run"
		run         = runs + "/{id}"
		catalog     = ingest + "/catalog/for/{system}"
		selection   = ingest + "/selection/for/{system}"
		drifts      = ingest + "/drift/for/{system}"
		masks       = ingest + "/mask/for/{system}"
		pause       = ingest + "/pause/for/{system}"
		tokens      = "/api/v3/auth/token"
		notifiers   = "/api/v3/notifier"
		notifier    = notifiers + "/{name}"
	)
	s := h.service
	readRollback := fieldsOf[api.Rollback](validate.RollbackFields)
	readPurge := fieldsOf[api.Purge](validate.PurgeFields)
	return []route{
		{post, "/api/v3/encrypt", nil, h.encrypt},

		{get, systems, append(texts("search"), paging...), listed(s.Systems)},
		{get, systems + "/{system}", nil, read(bySystem, s.System)},
		{post, systems + "/{system}", dryRun, h.saveSystem},
		{remove, systems + "/{system}", dryRun, deleted(bySystem, s.DeleteSystem)},

		{get, "/api/v3/ingest/operator", nil, read(byID, s.Operator)},
		{get, "/api/v3/ingest/operator/{id}", nil, read(byID, s.Operator)},

		{get, connection, nil, read(bySystem, s.Connection)},
		{post, connection, choosing, saved(bySystem, asDocument, s.SaveConnection)},
		{remove, connection, dryRun, deleted(bySystem, s.DeleteConnection)},
		{get, connection + "/decrypted", nil, read(bySystem, s.DecryptedConnection)},
		{post, connection + "/refresh-token", nil, posted(bySystem, access.Execute, fieldsOf[api.RefreshToken](validate.RefreshTokenFields), s.RotateRefreshToken)},
		{post, connection + "/rollback", choosing, saved(bySystem, readRollback, s.RollBackConnection)},
		{get, connection + "/history", paging, queried(bySystem, s.ConnectionHistory)},
		{post, connection + "/history/purge", nil, posted(bySystem, access.Purge, readPurge, s.PurgeConnection)},

		{get, definitions, polling, h.definitions},
		{get, definition, texts("supports"), h.definition},
		{post, definition, saving, saved(byExport, asDocument, s.SaveDefinition)},
		{remove, definition, dryRun, deleted(byExport, s.DeleteDefinition)},
		{get, definition + "/preview", previewing, queried(byExport, s.Preview)},
		{post, definition + "/rollback", editing, saved(byExport, readRollback, s.RollBackDefinition)},
		{post, definition + "/rename", dryRun, saved(byExport, fieldsOf[api.Rename](validate.RenameFields), s.Rename)},
		{post, ingest + "/apply", unmasking, bulk(access.Edit, h, s.Apply)},
		{get, definition + "/history", paging, queried(byExport, s.DefinitionHistory)},
		{post, definition + "/history/purge", nil, posted(byExport, access.Purge, readPurge, s.PurgeDefinition)},

		{get, watermark, nil, read(byExport, s.Watermark)},
		{post, watermark, nil, posted(byExport, access.Execute, validate.Advance, s.AdvanceWatermark)},
		{put, watermark, nil, posted(byExport, access.Edit, fieldsOf[api.WatermarkOverride](validate.OverrideFields), s.SetWatermark)},
		{remove, watermark, texts("reason"), queried(byExport, s.ResetWatermark)},
		{put, ingest + "/watermark", dryRun, bulk(access.Edit, h, h.loadWatermarks)},
		{get, watermark + "/history", paging, queried(byExport, s.WatermarkHistory)},

		{post, catalog, dryRun, wholeCatalog(bulkIn(access.Execute, h, s.SaveCatalog))},
		{get, catalog, nil, read(bySystem, s.Catalog)},
		{get, selection, nil, read(bySystem, s.Selection)},
		{post, selection, editing, saved(bySystem, asDocument, s.SaveSelection)},
		{remove, selection, dryRun, deleted(bySystem, s.DeleteSelection)},
		{get, selection + "/history", paging, queried(bySystem, s.SelectionHistory)},
		{post, selection + "/history/purge", nil, posted(bySystem, access.Purge, readPurge, s.PurgeSelection)},
		{get, drifts, paging, queried(bySystem, s.Drift)},
		{post, drifts + "/resolve", unmasking, bulkIn(access.Edit, h, s.ResolveDrifts)},
		{post, ingest + "/drift/{id}/resolve", unmasking, h.resolveDrift},
		{get, masks, nil, done(bySystem, s.Masks)},
		{remove, masks, unmasking, queried(bySystem, s.Unmask)},

		{post, ingest + "/claim/for/{system}", nil, h.claim},
		{post, run + "/heartbeat", nil, posted(byID, access.Execute, validate.Heartbeat, s.Heartbeat)},
		{post, run + "/files", nil, h.newFiles},
		{post, run + "/complete", nil, posted(byID, access.Execute, validate.Completion, s.Complete)},
		{post, ingest + "/complete/for/{system}", nil, h.completeAll},
		{post, run + "/fail", nil, posted(byID, access.Execute, fieldsOf[api.Failure](validate.FailureFields), s.Fail)},

		{get, runs, listingRuns, listed(s.Runs)},
		{get, run, nil, done(byID, s.Run)},
		{post, run + "/retry", nil, done(byID, s.Retry)},
		{post, run + "/cancel", nil, done(byID, s.Cancel)},
		{post, runs + "/for/{system}", dryRun, triggered(bySystem, access.Edit, validate.SystemRunKind, s.TriggerSystem)},
		{post, runs + "/for/{system}/{alias}", dryRun, triggered(byExport, access.AskForRun, validate.RunRequest, s.Trigger)},
		{post, pause, nil, queried(byExport, s.Pause)},
		{remove, pause, field.List{{Name: "all", Kind: field.Bool}}, queried(byExport, s.Resume)},
		{post, pause + "/{alias}", nil, queried(byExport, s.Pause)},
		{remove, pause + "/{alias}", nil, queried(byExport, s.Resume)},
		{get, ingest + "/status", askingStatus, listed(s.Status)},
		{get, ingest + "/coverage/for/{system}/{alias}", nil, done(byExport, s.Coverage)},
		{post, ingest + "/gap/{id}/dismiss", nil, posted(byID, access.Edit, fieldsOf[api.Dismissal](validate.DismissalFields), s.DismissGap)},
		{get, ingest + "/group/{name}", nil, done(byName, s.Group)},
		{get, ingest + "/event", following, h.events},

		{get, notifiers, nil, listed(s.Notifiers)},
		{get, notifier, nil, done(byName, s.Notifier)},
		{post, notifier, dryRun, h.saveNotifier},
		{remove, notifier, dryRun, deleted(byName, s.DeleteNotifier)},
		{post, notifier + "/test", nil, done(byName, s.TestNotifier)},

		{get, tokens, paging, listed(s.Tokens)},
		{post, tokens, nil, h.createToken},
		{remove, tokens + "/{id}", nil, h.revokeToken},
		{get, "/api/v3/key", nil, listed(s.KeyStatus)},
		{post, "/api/v3/key/rotate", nil, h.rotateKeys},
		{get, "/api/v3/audit", auditing, listed(s.Audit)},
		{get, "/metrics", nil, h.serveMetrics},
	}
}

func (h *handlers) encrypt(c *call) (reply, error) {
	request, err := requestOf(c, access.Edit, fieldsOf[api.EncryptRequest](validate.EncryptFields))
	if err != nil {
		return reply{}, err
	}
	return encoded(h.service.Encrypt(c.caller, request))
}

func (h *handlers) saveSystem(c *call) (reply, error) {
	name, _ := model.SystemName(c.system()) // a bad one is refused before the body is read
	readSystem := func(body []byte) (validate.SystemDocument, error) { return validate.SystemRequest(body, name) }
	return saved(bySystem, readSystem, h.service.SaveSystem)(c)
}

func (h *handlers) resolveDrift(c *call) (reply, error) {
	options, decision, err := editOf(c, fieldsOf[api.DriftDecision](validate.DecisionFields))
	if err != nil {
		return reply{}, err
	}
	return encoded(h.service.ResolveDrift(c.ctx, c.caller, byID(c), decision, options))
}

func (h *handlers) createToken(c *call) (reply, error) {
	readRequest := func(body []byte) (api.TokenRequest, error) { return validate.TokenRequest(body, time.Now()) }
	request, err := requestOf(c, access.Administer, readRequest)
	if err != nil {
		return reply{}, err
	}
	answer, err := encoded(h.service.CreateToken(c.ctx, c.caller, request))
	answer.status = http.StatusCreated
	return answer, err
}

func (h *handlers) revokeToken(c *call) (reply, error) {
	return noContent, h.service.RevokeToken(c.ctx, c.caller, byID(c))
}

func (h *handlers) rotateKeys(c *call) (reply, error) {
	c.mayWait()
	return encoded(h.service.RotateKeys(c.ctx, c.caller, func(int, int) {}))
}
