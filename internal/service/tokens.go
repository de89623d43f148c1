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
func (s *Service) CreateToken(ctx context.Context, caller *Caller, body []byte) (created api.Token, err error) {
	if err := caller.May(access.Administer); err != nil {
		return created, err
	}
	token := store.Token{SystemKeys: []string{}}
	if token.Token, err = validate.Token(body, time.Now().UTC().Truncate(time.Millisecond)); err != nil {
		return created, err
	}
	for _, system := range token.Systems {
		token.SystemKeys = append(token.SystemKeys, model.NameKey(system))
	}
	if !caller.Covers(token.SystemKeys) {
		return created, model.ErrorAt(model.Forbidden, "/systems", api.CodeSystem, "Your token is limited to some systems, so the new one must be limited to some of those.")
	}
	token.ID = uuid.Must(uuid.NewV7()).String()
	created = token.Token
	if created.Token, token.PublicKey, err = access.Sign(token.Token); err != nil {
		return created, err
	}
	return created, s.write(ctx, caller, store.Scope{}, false, func(tx *store.Tx) error {
		tx.AddToken(token)
		audit(tx, caller, "token.created", tokenTarget(token), token.Token)
		return nil
	})
}

// tokenTarget files a token's audit entries under its system, if it has just one.
func tokenTarget(token store.Token) target {
	if len(token.Systems) != 1 {
		return target{}
	}
	return target{system: model.Name{Text: token.Systems[0], Key: token.SystemKeys[0]}}
}

// Tokens lists the tokens that reach no further than the caller's.
func (s *Service) Tokens(ctx context.Context, caller *Caller, paging Paging) (page api.Page[api.Token], err error) {
	if err := caller.May(access.Administer); err != nil {
		return page, err
	}
	after, err := paging.after()
	if err != nil {
		return page, err
	}
	tokens, err := s.store.Tokens(ctx, caller.Systems, after, paging.size()+1)
	return pageOf(paging, tokens, func(t store.Token) api.Token { return t.Token }, func(t store.Token) string { return t.ID }), err
}

// RevokeToken stops a token, on every replica, from the next request on.
func (s *Service) RevokeToken(ctx context.Context, caller *Caller, id string) error {
	if err := caller.May(access.Administer); err != nil {
		return err
	}
	parsed, _ := uuid.Parse(id) // what is not an id finds no token
	token, found, err := s.store.Token(ctx, parsed.String())
	switch {
	case err != nil:
		return err
	case !found:
		return model.Errorf(model.NotFound, api.CodeNotFound, "There is no token with this id. List the tokens to see their ids.")
	case !caller.Covers(token.SystemKeys):
		return model.Errorf(model.Forbidden, api.CodeSystem, "That token reaches systems that yours does not. Ask an admin of all systems.")
	case token.RevokedAt != nil:
		return nil
	}
	return s.write(ctx, caller, store.Scope{}, false, func(tx *store.Tx) error {
		tx.RevokeToken(token.ID)
		audit(tx, caller, "token.revoked", tokenTarget(token), token.Token)
		return nil
	})
}
