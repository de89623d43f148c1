package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// ReadQuery qualifies a read of definitions.
type ReadQuery struct {
	// Supports names, with commas between, the features that an agent has.
	Supports string `json:"supports"`
	// Wait holds a list for this many seconds while it matches IfNoneMatch.
	Wait        int    `json:"wait"`
	IfNoneMatch string `json:"-"`
}

// audienceOf also notes an agent's visit.
func (s *Service) audienceOf(caller *access.Caller, t target, query ReadQuery) export.Audience {
	if caller.Role != api.RoleAgent {
		return export.Audience{}
	}
	supports := model.FeaturesNamed(query.Supports)
	s.visits.note(t.system.Key, caller.Name, &supports, s.Now())
	return export.Audience{Agent: true, Supports: supports}
}

// Definition gives one export with its state. An agent gets its secrets open.
func (s *Service) Definition(ctx context.Context, caller *access.Caller, ref ExportRef, query ReadQuery) (*Answer, error) {
	t, err := authoriseExport(caller, ref, access.ReadExports)
	if err != nil {
		return nil, err
	}
	audience := s.audienceOf(caller, t, query)
	key := answerKey{kind: definitionAnswer, systemKey: t.system.Key, aliasKey: t.alias.Key, audience: audience}
	answer, err := s.cached(ctx, caller, key, func(context.Context) (*Answer, model.Stamps, error) { return s.loadDefinition(t, audience) })
	if err != nil || !answer.sealed || !audience.Agent {
		return answer, err
	}
	return s.reveal(ctx, caller, store.DefinitionDecrypted, t, answer, answer.revision)
}

func (s *Service) loadDefinition(t target, audience export.Audience) (_ *Answer, stamps model.Stamps, err error) {
	view, err := s.viewExport(t)
	if err != nil {
		return nil, stamps, err
	}
	if reason := audience.Withholds(view.State, view.stored.Needs|view.Plan.OwnClockNeeds(), view.system.Paused); reason != "" {
		return nil, stamps, model.Errorf(model.NotFound, api.CodeWithheld, "%s is not served to this agent now. %s", view.Alias, reason)
	}
	body, err := view.AppendServed(make([]byte, 0, len(view.Document)+export.ServedExtra), view.system.ConnectionRevision, view.system.Paused, audience)
	return newAnswer(body, view.Revision), view.system.Stamps, err
}

// Definitions gives all of a system's exports as one JSON array.
func (s *Service) Definitions(ctx context.Context, caller *access.Caller, system string, query ReadQuery) (answer *Answer, err error) {
	t, err := authoriseSystem(caller, system, access.ReadExports)
	if err != nil {
		return nil, err
	}
	audience := s.audienceOf(caller, t, query)
	key := answerKey{kind: definitionsAnswer, systemKey: t.system.Key, audience: audience}
	load := func(ctx context.Context) (*Answer, model.Stamps, error) { return s.loadDefinitions(ctx, t, audience) }
	err = s.await(ctx, caller, store.WatchConfig, t, query.Wait, func() (changed bool, _ time.Duration, err error) {
		if answer, err = s.cached(ctx, caller, key, load); err != nil {
			return false, 0, err
		}
		if HasTag(query.IfNoneMatch, answer.ETag) {
			answer = &Answer{ETag: answer.ETag} // a waiting request keeps no body alive
			return false, 0, nil
		}
		return true, 0, nil
	})
	if err != nil || !answer.sealed || !audience.Agent {
		return answer, err
	}
	return s.reveal(ctx, caller, store.DefinitionDecrypted, t, answer, 0)
}

func (s *Service) loadDefinitions(ctx context.Context, t target, audience export.Audience) (_ *Answer, stamps model.Stamps, err error) {
	system, exports, err := s.store.ViewExports(ctx, t.system.Key)
	if err != nil {
		return nil, stamps, err
	}
	if !system.Exists() {
		return nil, stamps, t.notFound()
	}
	body, err := s.encodeDefinitions(system, exports, audience)
	list := newAnswer(body, system.ConnectionRevision)
	if list.sealed && audience.Agent { // the keys at hand decide which exports it is shown
		keyIDs := strings.Join(slices.Sorted(slices.Values(s.Keys.IDs())), "")
		list.ETag = strings.TrimSuffix(list.ETag, `"`) + "." + keyIDs + `"`
	}
	return list, system.Stamps, err
}

func (s *Service) encodeDefinitions(system store.System, exports []store.Queue, audience export.Audience) ([]byte, error) {
	size := len("[]")
	for _, stored := range exports {
		size += len(stored.Document) + export.ServedExtra
	}
	body := append(make([]byte, 0, size), '[')
	for _, stored := range exports {
		e, err := s.readExport(system, stored)
		if err != nil {
			return nil, err
		}
		if audience.Withholds(e.State, stored.Needs|e.Plan.OwnClockNeeds(), system.Paused) != "" {
			continue
		}
		if len(body) > len("[") {
			body = append(body, ',')
		}
		if body, err = e.AppendServed(body, system.ConnectionRevision, system.Paused, audience); err != nil {
			return nil, err
		}
	}
	return append(body, ']'), nil
}

// PreviewQuery picks the slots of a preview: by default the next five.
type PreviewQuery struct {
	From  string `json:"from"`
	Count int    `json:"count"`
}

// Preview shows an export's slots with their instructions. Secrets stay in their envelopes.
func (s *Service) Preview(_ context.Context, caller *access.Caller, ref ExportRef, query PreviewQuery) (api.Preview, error) {
	t, err := authoriseExport(caller, ref, access.View)
	if err != nil {
		return api.Preview{}, err
	}
	view, err := s.viewExport(t)
	if err != nil {
		return api.Preview{}, err
	}
	return view.Preview(query.From, query.Count, s.Now())
}
