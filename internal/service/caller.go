package service

import (
	"context"
	"crypto/ed25519"

	"example.com/ame/api"
	"example.com/ame/internal/auth"
	"example.com/ame/internal/model"
)

const maxCachedTokens = 20_000

// Caller is who makes one request.
type Caller struct {
	*auth.Principal
	RequestID string
	// seen is the stamp that came with the token check. It serves one read.
	seen *sighting
}

type sighting struct {
	systemKey string
	stamp     int64
}

// LocalAdmin is whoever has the server's own settings, and so needs no token.
func LocalAdmin(name string) *Caller {
	return &Caller{Principal: &auth.Principal{Name: name, Role: api.RoleAdmin}}
}

// Authenticate checks a token against the database as it is now. Naming the
// system that the request is about saves its read a second query.
func (s *Service) Authenticate(ctx context.Context, token, system string) (*Caller, error) {
	principal, err := s.principal(ctx, token)
	if err != nil {
		return nil, err
	}
	name, _ := model.SystemName(system) // a bad name is refused by the use case
	fresh, err := s.store.Check(name.Key, principal.TokenID)
	if err != nil {
		return nil, err
	}
	if !fresh.TokenLive {
		return nil, auth.ErrInvalidToken
	}
	return &Caller{Principal: principal, seen: &sighting{name.Key, fresh.Stamp}}, nil
}

// principal verifies a token's signature once. What it says never changes;
// whether it still holds is asked for each request.
func (s *Service) principal(ctx context.Context, token string) (*auth.Principal, error) {
	principal, known := s.principals.GetIfPresent(token)
	if known {
		return principal, nil
	}
	err := auth.Verify(token, func(id string) (ed25519.PublicKey, error) {
		stored, found, err := s.store.Token(ctx, id)
		if err == nil && !found {
			err = auth.ErrInvalidToken
		}
		principal = &auth.Principal{TokenID: id, Name: stored.Name, Role: stored.Role, Systems: stored.SystemKeys, AllowCode: stored.AllowCode}
		return stored.PublicKey, err
	})
	if err != nil {
		return nil, err
	}
	s.principals.Set(token, principal)
	return principal, nil
}

// stamp gives a system's stamp from a moment within the caller's request.
func (s *Service) stamp(caller *Caller, systemKey string) (int64, error) {
	seen := caller.seen
	if caller.seen = nil; seen != nil && seen.systemKey == systemKey {
		return seen.stamp, nil
	}
	fresh, err := s.store.Check(systemKey, "")
	return fresh.Stamp, err
}

// system checks a system's name and the caller's right to it.
func (c *Caller) system(text string, permission auth.Permission) (t target, err error) {
	if err := c.May(permission); err != nil {
		return t, err
	}
	if t.system, err = model.SystemName(text); err != nil {
		return t, err
	}
	return t, c.MayIn(t.system, permission)
}

// export checks an export's names and the caller's right to it.
func (c *Caller) export(ref ExportRef, permission auth.Permission) (t target, err error) {
	if t, err = c.system(ref.System, permission); err != nil {
		return t, err
	}
	t.alias, err = model.AliasName(ref.Alias)
	return t, err
}

// within gives the keys of the systems that a list may show: the named one,
// else those in the caller's reach. None means all.
func (c *Caller) within(system string, permission auth.Permission) ([]string, error) {
	if system == "" {
		return c.Systems, c.May(permission)
	}
	t, err := c.system(system, permission)
	return []string{t.system.Key}, err
}
