package access

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Login is one person's way through the first issuer's sign-in, with PKCE.
type Login struct {
	RedirectURL string
	// State and Verifier are random, and kept by the browser until it returns.
	State, Verifier string
}

// OffersLogin reports whether people can sign in to the pages through the provider.
func (o *OIDC) OffersLogin() bool { return o != nil && o.config.ClientID != "" }

func (o *OIDC) first() *provider { return o.providers[o.config.Trusted[0].Issuer] }

func (o *OIDC) oauth(ctx context.Context, login Login) (*oauth2.Config, error) {
	found, _, err := o.first().discover(ctx)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: o.config.ClientID, ClientSecret: o.config.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: login.RedirectURL, Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}, nil
}

// LoginURL gives the provider's page to send a person to.
func (o *OIDC) LoginURL(ctx context.Context, login Login) (string, error) {
	config, err := o.oauth(ctx, login)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(login.State, oidc.Nonce(login.State), oauth2.S256ChallengeOption(login.Verifier)), nil
}

var errLogin = model.Errorf(model.Unauthenticated, api.CodeLogin, "The identity provider did not confirm this sign-in. Try again.")

// LoginRefused passes on a provider's error code, such as access_denied.
func LoginRefused(code string) error {
	return model.Errorf(model.Unauthenticated, api.CodeLogin,
		"The identity provider refused this sign-in with %s. Have its administrator check your access, and AME's client id, secret and redirect URI.", document.Shorten(code, 60))
}

// FinishLogin exchanges the code that a person came back with for who they are.
func (o *OIDC) FinishLogin(ctx context.Context, login Login, code string) (*Principal, error) {
	config, err := o.oauth(ctx, login)
	if err != nil {
		return nil, err
	}
	tokens, err := config.Exchange(oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout}), code, oauth2.VerifierOption(login.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode != "" {
		return nil, LoginRefused(refusal.ErrorCode)
	}
	if err != nil {
		return nil, errLogin
	}
	idToken, _ := tokens.Extra("id_token").(string)
	principal, nonce, err := o.first().verify(ctx, idToken, o.config.ClientID)
	switch {
	case err != nil:
		return nil, err
	case nonce != login.State:
		return nil, errLogin
	}
	principal.ExpiresAt = time.Time{} // the session has its own end
	return principal, nil
}
