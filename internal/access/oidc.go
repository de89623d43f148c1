package access

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

const (
	// Keys are fetched afresh each hour, so that a retired one stops working.
	keyLifetime = time.Hour
	// An unknown key also has them fetched, but a flood of forged tokens soon
	// does so only every five minutes, as Entra ID asks.
	fetchBurst      = 10
	fetchInterval   = 5 * time.Minute
	providerPause   = 5 * time.Second
	providerTimeout = 10 * time.Second
)

// OIDCConfig says whose tokens are trusted, and what they may do.
type OIDCConfig struct {
	Trusted []Trust
	// ClientID, if set, lets people sign in to the pages through the first issuer.
	ClientID, ClientSecret string
}

// OIDC verifies the bearer tokens of outside providers.
type OIDC struct {
	config    OIDCConfig
	providers map[string]*provider
}

// NewOIDC contacts no provider yet, so AME starts while one is down.
func NewOIDC(config OIDCConfig) *OIDC {
	o := &OIDC{config: config, providers: map[string]*provider{}}
	for _, trust := range config.Trusted {
		if o.providers[trust.Issuer] == nil {
			o.providers[trust.Issuer] = &provider{issuer: trust.Issuer}
		}
		o.providers[trust.Issuer].trusts = append(o.providers[trust.Issuer].trusts, trust)
	}
	return o
}

// Outside reports whether a token claims to be from a provider, trusted or not.
func (o *OIDC) Outside(token string) bool {
	return o != nil && !slices.Contains([]string{"", issuer}, issuerOf(token))
}

func issuerOf(token string) string {
	claims := jwt.MapClaims{}
	_, _, _ = jwt.NewParser().ParseUnverified(token, claims) // what is no JWT has no issuer
	named, _ := claims.GetIssuer()
	return named
}

// Verify checks a token that Outside has recognised, and reads its roles.
func (o *OIDC) Verify(ctx context.Context, token string) (*Principal, error) {
	from, trusted := o.providers[issuerOf(token)]
	if !trusted {
		return nil, notTaken("Its iss is not in AME_OIDC_ISSUER or AME_OIDC_PROVIDERS, which must have it exactly, down to a last /.")
	}
	principal, _, err := from.verify(ctx, token, "")
	return principal, err
}

func notTaken(reason string) error {
	return model.Errorf(model.Unauthenticated, api.CodeInvalidToken, "The provider's token is not taken. %s", reason)
}

// verify checks one of the provider's tokens. With a clientID it must be for that client, and else for a trusted audience.
func (p *provider) verify(ctx context.Context, token, clientID string) (_ *Principal, nonce string, _ error) {
	_, verifier, err := p.discover(ctx)
	if err != nil {
		return nil, "", err
	}
	verified, err := verifier.Verify(ctx, token)
	var claims map[string]any
	switch _, expired := errors.AsType[*oidc.TokenExpiredError](err); {
	case expired:
		return nil, "", notTaken("It has expired. Get a new one from the provider.")
	case err != nil || verified.Claims(&claims) != nil:
		return nil, "", notTaken("It is damaged, not yet valid, or not signed with one of the provider's present keys. Get a new one.")
	}
	principal, err := principalFor(p.trusts, verified.Audience, clientID, claims)
	if err != nil {
		return nil, "", err
	}
	principal.ExpiresAt = verified.Expiry
	principal.Name = cmp.Or(textsIn(claims["preferred_username"], claims["upn"], claims["email"], claims["azp"], claims["appid"], claims["sub"])...)
	principal.Name = cmp.Or(document.Shorten(strings.ReplaceAll(principal.Name, "\x00", ""), 200), "unnamed")
	return principal, verified.Nonce, nil
}

type provider struct {
	issuer string
	trusts []Trust

	mu       sync.Mutex
	found    *oidc.Provider
	verifier *oidc.IDTokenVerifier
	failure  error
	again    time.Time
}

// discover keeps what it has while the provider cannot be reached.
func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oidc.IDTokenVerifier, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.again) {
		client := &http.Client{Timeout: providerTimeout, Transport: limitedTransport{rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}}
		ctx = oidc.ClientContext(context.WithoutCancel(ctx), client)
		var found *oidc.Provider
		if found, p.failure = oidc.NewProvider(ctx, p.issuer); p.failure == nil {
			// Verify checks the audience itself, since there may be several.
			p.found = found
			p.verifier = found.VerifierContext(ctx, &oidc.Config{SkipClientIDCheck: true})
			p.again = time.Now().Add(keyLifetime)
		} else {
			p.again = time.Now().Add(providerPause)
		}
	}
	if p.found == nil {
		unavailable := model.Errorf(model.Unavailable, api.CodeProviderUnavailable, "The identity provider is not answering. Try again shortly.")
		unavailable.Cause = p.failure
		return nil, nil, unavailable
	}
	return p.found, p.verifier, nil
}

type limitedTransport struct{ limit *rate.Limiter }

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.limit.Allow() {
		return nil, errors.New("the provider's keys were fetched a moment ago")
	}
	return http.DefaultTransport.RoundTrip(request)
}
