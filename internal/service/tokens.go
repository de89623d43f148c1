package service

import (
	"context"
	"time"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// CreateToken makes a token. Its text is in the answer, and nowhere else.
func (s *Service) CreateToken(ctx context.Context, caller *access.Caller, request api.TokenRequest) (created api.Token, err error) {
	if err := caller.May(access.Administer); err != nil {
		return created, err
	}
	wanted, err := validate.Token(request, time.Now().UTC().Truncate(time.Millisecond))
	if err != nil {
		return created, err
	}
	token, text, err := caller.Issue(wanted)
	if err != nil {
		return created, err
	}
	created = token.Token
	created.Token = text
	return created, s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		w.tx.AddToken(token)
		audit(w, "token.created", tokenTarget(token), token.Token)
		return nil
	})
}

// tokenTarget files a token's audit entries under its system, if it has just one.
func tokenTarget(token access.Token) target {
	if len(token.Systems) != 1 {
		return target{}
	}
	return target{system: model.Name{Text: token.Systems[0], Key: token.SystemKeys[0]}}
}

// Tokens lists the tokens that reach no further than the caller's.
func (s *Service) Tokens(ctx context.Context, caller *access.Caller, paging Paging) (page api.Page[api.Token], err error) {
	if err := caller.May(access.Administer); err != nil {
		return page, err
	}
	after, err := paging.after()
	if err != nil {
		return page, err
	}
	tokens, err := s.store.Tokens(ctx, caller.Reach(access.Administer), after, paging.size()+1)
	return pageOf(paging, tokens, func(t access.Token) api.Token { return t.Token }, func(t access.Token) string { return t.ID }), err
}

// RevokeToken stops a token, on every replica, from the next request on.
func (s *Service) RevokeToken(ctx context.Context, caller *access.Caller, id string) error {
	if err := caller.May(access.Administer); err != nil {
		return err
	}
	parsed, _ := uuid.Parse(id) // what is not an id finds no token
	token, found, err := s.store.Token(ctx, parsed.String())
	if err != nil {
		return err
	}
	if !found {
		return model.Errorf(model.NotFound, api.CodeNotFound, "There is no token with this id. List the tokens to see their ids.")
	}
	if err := caller.MayRevoke(token); err != nil || token.RevokedAt != nil {
		return err
	}
	return s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		w.tx.RevokeToken(token.ID)
		audit(w, "token.revoked", tokenTarget(token), token.Token)
		return nil
	})
}
