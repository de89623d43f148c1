package web

import (
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
)

type tokensView struct {
	api.Page[api.Token]
	// Made is the token that was just created, whose text is shown this once.
	Made api.Token
}

func (s *site) tokensPage(v *visit) error { return s.renderTokens(v, api.Token{}) }

func (s *site) renderTokens(v *visit, made api.Token) error {
	tokens, err := s.use.Tokens(v.ctx, v.Caller, service.Paging{Cursor: v.Value("cursor")})
	if err != nil {
		return err
	}
	return v.render("tokens", "Tokens", tokensView{tokens, made})
}

func (s *site) editTokens(v *visit) error {
	if v.Value("action") == "revoke" {
		return v.act(s.use.RevokeToken(v.ctx, v.Caller, v.Value("id")), "revoked", s.tokensPage)
	}
	made, err := s.use.CreateToken(v.ctx, v.Caller, api.TokenRequest{
		Name:      v.Value("name"),
		Role:      api.Role(v.Value("role")),
		Systems:   strings.Fields(strings.ReplaceAll(v.Value("systems"), ",", " ")),
		AllowCode: v.Value("allowCode") == "yes",
		Expires:   v.Value("expires"),
	})
	if err != nil {
		return v.act(err, "", s.tokensPage)
	}
	clear(v.r.Form)
	return s.renderTokens(v, made)
}

func (s *site) auditPage(v *visit) error {
	entries, err := s.use.Audit(v.ctx, v.Caller, service.AuditQuery{
		Paging: service.Paging{Cursor: v.Value("cursor")}, Period: service.Period{From: v.Value("from"), To: v.Value("to")},
		System: v.Value("system"), Actor: strings.TrimSpace(v.Value("actor")), Action: strings.TrimSpace(v.Value("action")),
	})
	if model.KindOf(err) == model.Invalid {
		v.refused(err)
	} else if err != nil {
		return err
	}
	return v.render("audit", "Audit log", entries)
}
