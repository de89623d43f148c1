package service

import (
	"context"
	"crypto/ed25519"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
)

const maxCachedTokens = 20_000

// Caller is who makes one request.
type Caller struct {
	*access.Principal
	RequestID string
	// seen is the stamp that came with the token check. It serves one read.
	seen *stampSeen
	// unconfirmed is set until the database has said that the token is live.
	unconfirmed bool
}

type stampSeen struct {
	systemKey string
	stamp     int64
}

// LocalAdmin is whoever has the server's own settings, and so needs no token.
func LocalAdmin(name string) *Caller {
	return &Caller{Principal: &access.Principal{Name: name, Role: api.RoleAdmin}}
}

// Authenticate checks a token against the database as it is now. Naming the
// system that the request is about saves its read a second query.
func (s *Service) Authenticate(ctx context.Context, token, system string) (*Caller, error) {
	caller, err := s.Recognize(ctx, token)
	if err != nil {
		return nil, err
	}
	name, _ := model.SystemName(system) // a bad name is refused by the use case
	return caller, s.pass(caller, name.Key)
}

// Recognize is Authenticate for a request that will probably write. A write
// checks its token in its own transaction, which saves a query; but nothing may
// be answered before Confirm has agreed.
func (s *Service) Recognize(ctx context.Context, token string) (*Caller, error) {
	principal, err := s.principal(ctx, token)
	return &Caller{Principal: principal, unconfirmed: true}, err
}

// Confirm checks that the caller's token is live, unless a write has.
func (s *Service) Confirm(caller *Caller) error {
	if !caller.unconfirmed {
		return nil
	}
	return s.pass(caller, "")
}

// pass takes the caller through the read barrier.
func (s *Service) pass(caller *Caller, systemKey string) error {
	fresh, err := s.store.Check(systemKey, caller.TokenID)
	if err == nil && (!fresh.TokenLive && caller.TokenID != "" || caller.expired()) {
		err = access.ErrInvalidToken
	}
	if err == nil {
		caller.seen, caller.unconfirmed = &stampSeen{systemKey, fresh.Stamp}, false
	}
	return err
}

// principal verifies a token's signature once. What it says never changes;
// whether it still holds is asked for each request.
func (s *Service) principal(ctx context.Context, token string) (*access.Principal, error) {
	principal, known := s.principals.GetIfPresent(token)
	if known {
		return principal, nil
	}
	verify := s.verify
	if s.OIDC.Outside(token) {
		verify = s.OIDC.Verify
	}
	return aside(func() (*access.Principal, error) {
		principal, err := verify(ctx, token)
		if err == nil {
			s.principals.Set(token, principal)
		}
		return principal, err
	})
}

func (c *Caller) expired() bool { return !c.ExpiresAt.IsZero() && time.Now().After(c.ExpiresAt) }

func (s *Service) verify(ctx context.Context, token string) (principal *access.Principal, err error) {
	err = access.Verify(token, func(id string) (ed25519.PublicKey, error) {
		stored, found, err := s.store.Token(ctx, id)
		if err == nil && !found {
			err = access.ErrInvalidToken
		}
		principal = &access.Principal{TokenID: id, Name: stored.Name, Role: stored.Role, Systems: stored.SystemKeys, AllowCode: stored.AllowCode}
		return stored.PublicKey, err
	})
	return principal, err
}

// stamp gives a system's stamp from a moment within the caller's request.
func (s *Service) stamp(caller *Caller, systemKey string) (int64, error) {
	if caller.seen == nil || caller.seen.systemKey != systemKey {
		if err := s.pass(caller, systemKey); err != nil {
			return 0, err
		}
	}
	stamp := caller.seen.stamp
	caller.seen = nil
	return stamp, nil
}

// system checks a system's name and the caller's right to it.
func (c *Caller) system(text string, permission access.Permission) (t target, err error) {
	if err := c.May(permission); err != nil {
		return t, err
	}
	if t.system, err = model.SystemName(text); err != nil {
		return t, err
	}
	return t, c.MayIn(t.system, permission)
}

// export checks an export's names and the caller's right to it.
func (c *Caller) export(ref ExportRef, permission access.Permission) (t target, err error) {
	if t, err = c.system(ref.System, permission); err != nil {
		return t, err
	}
	t.alias, err = model.AliasName(ref.Alias)
	return t, err
}

// within gives the keys of the systems that a list may show: the named one,
// else those in the caller's reach. None means all.
func (c *Caller) within(system string, permission access.Permission) ([]string, error) {
	if system == "" {
		return c.Systems, c.May(permission)
	}
	t, err := c.system(system, permission)
	return []string{t.system.Key}, err
}
