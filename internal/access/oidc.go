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
	Issuers, Audiences []string
	// RolesClaim names the claim with the roles; dots lead into nested objects.
	RolesClaim string
	// RoleMap gives the role for a value of that claim, such as a group's id.
	RoleMap map[string]string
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
	for _, issuer := range config.Issuers {
		o.providers[issuer] = &provider{issuer: issuer}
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
		return nil, notTaken("Its iss is not in AME_OIDC_ISSUER, which must have it exactly, down to a last /.")
	}
	principal, _, err := o.verify(ctx, from, token, o.config.Audiences)
	return principal, err
}

func notTaken(reason string) error {
	return model.Errorf(model.Unauthenticated, api.CodeInvalidToken, "The provider's token is not taken. %s", reason)
}

func (o *OIDC) verify(ctx context.Context, from *provider, token string, audiences []string) (_ *Principal, nonce string, _ error) {
	_, verifier, err := from.discover(ctx)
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
	case !slices.ContainsFunc(verified.Audience, func(audience string) bool { return slices.Contains(audiences, audience) }):
		return nil, "", notTaken("Its aud is another application's. Ask for a token for " + strings.Join(audiences, " or ") + ".")
	}
	principal := principalWith(o.grants(claims))
	if principal == nil {
		return nil, "", model.Errorf(model.Forbidden, api.CodeNoRole, "The token is valid, but its %s claim gives it no role in AME. Have one assigned in the identity provider.", o.config.RolesClaim)
	}
	principal.ExpiresAt = verified.Expiry
	principal.Name = cmp.Or(textsIn(claims["preferred_username"], claims["upn"], claims["email"], claims["azp"], claims["appid"], claims["sub"])...)
	principal.Name = cmp.Or(document.Shorten(strings.ReplaceAll(principal.Name, "\x00", ""), 200), "unnamed")
	return principal, verified.Nonce, nil
}

func (o *OIDC) grants(claims map[string]any) []string {
	value, whole := claims[o.config.RolesClaim] // a claim's own name may be a URL, with dots
	if !whole {
		value = claims
		for step := range strings.SplitSeq(o.config.RolesClaim, ".") {
			object, _ := value.(map[string]any)
			value = object[step]
		}
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	grants := textsIn(values...)
	for i, grant := range grants {
		// With a map, a group that happens to be called admin is no role.
		if len(o.config.RoleMap) > 0 {
			grants[i] = o.config.RoleMap[grant]
		}
	}
	return grants
}

func textsIn(values ...any) (texts []string) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

type provider struct {
	issuer string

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
