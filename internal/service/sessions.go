package service

import (
	"context"

	"example.com/ame/internal/access"
	"example.com/ame/internal/store"
)

// StartSession gives a secret that stands for the caller in a cookie.
func (s *Service) StartSession(ctx context.Context, caller *access.Caller) (string, error) {
	return s.addSession(ctx, caller, false)
}

// SignInCode gives a secret that can be exchanged once for the caller's session.
func (s *Service) SignInCode(ctx context.Context, caller *access.Caller) (string, error) {
	return s.addSession(ctx, caller, true)
}

func (s *Service) addSession(ctx context.Context, caller *access.Caller, singleUse bool) (string, error) {
	session, err := caller.NewSession(singleUse)
	if err != nil {
		return "", err
	}
	return session.Secret, s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		w.tx.AddSession(session)
		if !singleUse {
			audit(w, "session.started", target{}, noDetail{})
		}
		return nil
	})
}

// EndSession signs a caller out.
func (s *Service) EndSession(ctx context.Context, caller *access.Caller, secret string) error {
	return s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		w.tx.EndSession(secret)
		return nil
	})
}
