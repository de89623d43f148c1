package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const (
	// SessionLifetime is how long a sign-in to the pages lasts.
	SessionLifetime = 12 * time.Hour
	linkLifetime    = 15 * time.Minute
)

var errSignedOut = model.Errorf(model.Unauthenticated, api.CodeSignedOut, "This sign-in has expired or has been used. Sign in again.")

// StartSession gives a secret that stands for the caller in a cookie. Unlike the
// token, it is of no use on the API; like the token, it ends when that is revoked.
func (s *Service) StartSession(ctx context.Context, caller *Caller) (string, error) {
	return s.addSession(ctx, caller, false, SessionLifetime)
}

// SignInCode gives a secret that can be exchanged once for the caller's session.
func (s *Service) SignInCode(ctx context.Context, caller *Caller) (string, error) {
	return s.addSession(ctx, caller, true, linkLifetime)
}

func (s *Service) addSession(ctx context.Context, caller *Caller, singleUse bool, lifetime time.Duration) (string, error) {
	principal, err := json.Marshal(caller.Principal)
	if err := cmp.Or(caller.May(access.View), err); err != nil {
		return "", err
	}
	secret := rand.Text()
	return secret, s.write(ctx, caller, store.Scope{}, false, func(tx *store.Tx) error {
		if tx.AddSession(secret, principal, singleUse, lifetime); !singleUse {
			audit(tx, caller, "session.started", target{}, struct{}{})
		}
		return nil
	})
}

// ResumeSession gives the caller of a session.
func (s *Service) ResumeSession(ctx context.Context, secret string) (*Caller, error) {
	return s.session(ctx, secret, false)
}

// RedeemCode uses up a SignInCode.
func (s *Service) RedeemCode(ctx context.Context, code string) (*Caller, error) {
	return s.session(ctx, code, true)
}

func (s *Service) session(ctx context.Context, secret string, singleUse bool) (*Caller, error) {
	principal, err := s.store.Session(ctx, secret, singleUse)
	if principal == nil {
		return nil, cmp.Or(err, error(errSignedOut))
	}
	caller := &Caller{}
	if err := json.Unmarshal(principal, &caller.Principal); err != nil {
		return nil, err
	}
	return caller, s.pass(caller, "")
}

// EndSession signs a caller out.
func (s *Service) EndSession(ctx context.Context, caller *Caller, secret string) error {
	return s.write(ctx, caller, store.Scope{}, false, func(tx *store.Tx) error {
		tx.EndSession(secret)
		return nil
	})
}
