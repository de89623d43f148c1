package service

import (
	"context"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/auth"
	"example.com/ame/internal/document"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// Definition gives one export with its state.
func (s *Service) Definition(ctx context.Context, caller *Caller, ref ExportRef) (*Answer, error) {
	t, err := caller.export(ref, auth.ReadExports)
	if err != nil {
		return nil, err
	}
	key := answerKey{kind: definitionAnswer, systemKey: t.system.Key, aliasKey: t.alias.Key}
	return s.revealed(ctx, caller, t, key, func(ctx context.Context) (*Answer, error) {
		export, system, err := s.viewExport(ctx, t)
		if err != nil {
			return nil, err
		}
		body, err := appendDefinition(make([]byte, 0, len(export.Document)+servedExtra), system, export)
		return newAnswer(body, export.Revision, system.Stamp), err
	})
}

// Definitions gives all of a system's exports as one JSON array.
func (s *Service) Definitions(ctx context.Context, caller *Caller, system string) (*Answer, error) {
	t, err := caller.system(system, auth.ReadExports)
	if err != nil {
		return nil, err
	}
	return s.revealed(ctx, caller, t, answerKey{kind: definitionsAnswer, systemKey: t.system.Key}, func(ctx context.Context) (*Answer, error) {
		view, err := s.store.ViewExports(ctx, t.system.Key)
		if err != nil {
			return nil, err
		}
		if !view.System.Exists() {
			return nil, t.notFound()
		}
		body, err := s.encodeDefinitions(view)
		return newAnswer(body, 0, view.System.Stamp), err
	})
}

// revealed is cached, with an agent's copy opened after the cache and audited.
func (s *Service) revealed(ctx context.Context, caller *Caller, t target, key answerKey, load func(context.Context) (*Answer, error)) (*Answer, error) {
	answer, err := s.cached(ctx, caller, key, load)
	if err != nil || !answer.sealed || caller.Role != api.RoleAgent {
		return answer, err
	}
	opened := &Answer{ETag: answer.ETag, Secret: true}
	if opened.Body, err = s.reveal(t.system.Key, string(answer.Body)); err != nil {
		return nil, err
	}
	return opened, s.write(ctx, caller, store.Scope{}, false, func(tx *store.Tx) error {
		audit(tx, caller, definitionDecrypted, t, struct{}{})
		return nil
	})
}

const definitionDecrypted = "definition.decrypted"

// servedExtra is about what serving adds to a stored definition.
const servedExtra = 256

func (s *Service) encodeDefinitions(view store.View) ([]byte, error) {
	if len(view.Exports) == 0 {
		return []byte("[]"), nil
	}
	source, err := s.source(view.System)
	if err != nil {
		return nil, err
	}
	size := 2
	for _, export := range view.Exports {
		size += len(export.Document) + servedExtra
	}
	body := append(make([]byte, 0, size), '[')
	for _, stored := range view.Exports {
		export, err := liveUnder(source, stored)
		if err != nil {
			return nil, err
		}
		if len(body) > 1 {
			body = append(body, ',')
		}
		if body, err = appendDefinition(body, view.System, export); err != nil {
			return nil, err
		}
	}
	return append(body, ']'), nil
}

// appendDefinition serves a stored document between the fields that come from
// its names, its connection and its state.
func appendDefinition(out []byte, system store.System, export *liveExport) ([]byte, error) {
	mark := export.watermark()
	state, err := json.Marshal(api.DefinitionState{
		LastExecution: mark.LastExecution, StateVersion: mark.StateVersion,
		Timezone: export.plan.Zone.String(), ConnectionRevision: system.ConnectionRevision,
	})
	out = document.AppendString(append(out, `{"sourceSystem":`...), system.Name)
	out = document.AppendString(append(out, `,"alias":`...), export.Alias)
	switch connection := export.plan.Source.Connection; connection.Type {
	case api.TypeDB:
		out = document.AppendString(append(out, `,"databaseName":`...), connection.DB.Database)
	case api.TypeAPI:
		out = document.AppendString(append(out, `,"apiUrl":`...), connection.API.URL)
	}
	out = append(append(out, ','), export.Document[1:len(export.Document)-1]...)
	out = document.AppendString(append(out, `,"lastFilterValue":`...), mark.LastFilterValue)
	return append(append(append(out, `,"state":`...), state...), '}'), err
}

// watermark gives the state as it is served.
func (e *liveExport) watermark() api.Watermark {
	mark := api.Watermark{LastFilterValue: e.Watermark, LastExecution: e.LastExecution, StateVersion: e.Version}
	switch {
	case e.plan.FilterColumn == "":
		mark.LastFilterValue = ""
	case e.Watermark == "":
		mark.LastFilterValue = e.plan.WatermarkType().Initial()
	}
	if mark.LastExecution.IsZero() {
		mark.LastExecution = model.Beginning
	}
	return mark
}
