package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// Group says whom a group waits for.
func (s *Service) Group(ctx context.Context, caller *access.Caller, text string) (api.Group, error) {
	if err := caller.May(access.View); err != nil {
		return api.Group{}, err
	}
	name, err := model.GroupName(text)
	if err != nil {
		return api.Group{}, err
	}
	if err := s.settleTouchedGroups(ctx, []string{name.Key}); err != nil {
		return api.Group{}, err
	}
	group, err := s.store.ViewGroup(ctx, name.Key)
	if err != nil {
		return api.Group{}, err
	}
	if len(group.Members) == 0 {
		return api.Group{}, model.Errorf(model.NotFound, api.CodeNotFound, "No export is in a group %s. Check the spelling, or name it in a definition's groups.", name.Text)
	}
	for _, member := range group.Members {
		if err := caller.MayIn(model.Name{Text: "each system of the group", Key: member.Name.System.Key}, access.View); err != nil {
			return api.Group{}, err
		}
	}
	sortMembers(group)
	return group.Describe(), nil
}

func sortMembers(group dispatch.Group) {
	slices.SortFunc(group.Members, func(a, b dispatch.Member) int { return strings.Compare(a.Name.Key(), b.Name.Key()) })
}

func (s *Service) settleTouchedGroups(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	ripe, err := s.store.RipeGroups(ctx, keys)
	return errors.Join(err, s.settleGroups(ctx, ripe))
}

// settleAllGroups makes up for a replica that has died after a member's commit, and follows changes of members.
func (s *Service) settleAllGroups(ctx context.Context) error {
	ripe, err := s.store.AllRipeGroups(ctx)
	return errors.Join(err, s.settleGroups(ctx, ripe))
}

// settleGroups has each of some groups complete or fail. A group spans systems, so it has a lock and a transaction of its own.
func (s *Service) settleGroups(ctx context.Context, keys []string) error {
	for _, key := range keys {
		err := s.write(ctx, upkeepCaller(), store.Scope{OwnTransaction: true}, func(w *writer) error { return w.settleGroup(key) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) settleGroup(key string) error {
	group, err := w.tx.LockGroup(key)
	if err != nil {
		return err
	}
	sortMembers(group)
	notice, hasNews := group.Settle(w.tx.Now)
	if !hasNews {
		return nil
	}
	var systemKeys []string
	for _, member := range group.Members {
		systemKeys = append(systemKeys, member.Name.System.Key)
	}
	w.tx.PutGroup(key, group)
	return w.tx.AddEvent(events.Fact{Type: notice.Type, Data: notice.Data}, store.EventScope{GroupSystems: slices.Compact(systemKeys)})
}
