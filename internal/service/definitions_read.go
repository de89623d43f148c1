package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
)

// ReadQuery qualifies a read of definitions.
type ReadQuery struct {
	// Supports names, with commas between, the features that an agent has.
	Supports string `json:"supports"`
	// Wait holds a list for this many seconds while it matches IfNoneMatch.
	Wait        int    `json:"wait"`
	IfNoneMatch string `json:"-"`
}

// audience decides which exports a reader is shown.
type audience struct {
	agent    bool
	supports model.Features
}

func (s *Service) audienceOf(caller *Caller, t target, query ReadQuery) audience {
	if caller.Role != api.RoleAgent {
		return audience{}
	}
	supports := model.FeaturesNamed(query.Supports)
	s.sightings.note(t.system.Key, caller.Name, &supports, s.store.Now())
	return audience{true, supports}
}

// withholds says why an export is not for this reader to run, or gives "".
func (a audience) withholds(export store.Export) string {
	switch {
	case !a.agent:
		return ""
	case export.Stopped == api.HealthPaused || export.Stopped == api.HealthHeld:
		return "It is " + string(export.Stopped) + "."
	case !a.supports.Covers(export.Needs):
		return "It is for an agent that reads with ?supports=" + strings.Join(export.Needs.Names(), ",") + "."
	default:
		return ""
	}
}

// Definition gives one export with its state.
func (s *Service) Definition(ctx context.Context, caller *Caller, ref ExportRef, query ReadQuery) (*Answer, error) {
	t, err := caller.export(ref, access.ReadExports)
	if err != nil {
		return nil, err
	}
	key := answerKey{definitionAnswer, t.system.Key, t.alias.Key, s.audienceOf(caller, t, query)}
	answer, err := s.cached(ctx, caller, key, func(_ context.Context, stamp int64) (*Answer, error) {
		export, system, err := s.viewExport(t, stamp)
		if err != nil {
			return nil, err
		}
		if reason := key.withholds(export.Export); reason != "" {
			return nil, model.Errorf(model.NotFound, api.CodeWithheld, "%s is not served to this agent now. %s", export.Alias, reason)
		}
		body, err := appendDefinition(make([]byte, 0, len(export.Document)+servedExtra), system, export)
		return newAnswer(body, export.Revision, system.Stamp), err
	})
	if err != nil {
		return nil, err
	}
	return s.revealed(ctx, caller, t, answer)
}

// Definitions gives all of a system's exports as one JSON array.
func (s *Service) Definitions(ctx context.Context, caller *Caller, system string, query ReadQuery) (answer *Answer, err error) {
	t, err := caller.system(system, access.ReadExports)
	if err != nil {
		return nil, err
	}
	key := answerKey{kind: definitionsAnswer, systemKey: t.system.Key, audience: s.audienceOf(caller, t, query)}
	load := func(ctx context.Context, _ int64) (*Answer, error) {
		view, err := s.store.ViewExports(ctx, t.system.Key)
		if err != nil {
			return nil, err
		}
		if !view.System.Exists() {
			return nil, t.notFound()
		}
		view.Exports = slices.DeleteFunc(view.Exports, func(export store.Export) bool { return key.withholds(export) != "" })
		body, err := s.encodeDefinitions(view)
		list := newAnswer(body, view.System.ConnectionRevision, view.System.Stamp)
		if list.sealed && key.agent { // the keys at hand decide which exports it is shown
			list.ETag = strings.TrimSuffix(list.ETag, `"`) + "." + strings.Join(slices.Sorted(slices.Values(s.Keys.IDs())), "") + `"`
		}
		return list, err
	}
	err = s.await(ctx, caller, t, query.Wait, func() (changed bool, _ time.Duration, err error) {
		if answer, err = s.cached(ctx, caller, key, load); err != nil {
			return false, 0, err
		}
		if changed = !HasTag(query.IfNoneMatch, answer.ETag); !changed {
			answer = &Answer{ETag: answer.ETag} // a waiting request keeps no body alive
		}
		return changed, 0, nil
	})
	if err != nil {
		return nil, err
	}
	return s.revealed(ctx, caller, t, answer)
}

// revealed opens an agent's copy of a cached answer, and audits that.
func (s *Service) revealed(ctx context.Context, caller *Caller, t target, answer *Answer) (_ *Answer, err error) {
	if !answer.sealed || caller.Role != api.RoleAgent {
		return answer, nil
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
	size := 2
	for _, export := range view.Exports {
		size += len(export.Document) + servedExtra
	}
	body := append(make([]byte, 0, size), '[')
	for _, stored := range view.Exports {
		export, err := s.read(view.System, stored)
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
		Paused: export.Stopped == api.HealthPaused, Held: export.Held, Resolution: export.plan.Resolution,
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
	case !e.plan.KeepsWatermark():
		mark.LastFilterValue = ""
	case e.Watermark == "":
		mark.LastFilterValue = e.plan.WatermarkType().Initial()
	}
	if mark.LastExecution.IsZero() {
		mark.LastExecution = model.Beginning
	}
	return mark
}
