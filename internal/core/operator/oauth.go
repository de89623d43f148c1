package operator

import (
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

// The grants of RFC 6749 and RFC 7523.
const (
	clientCredentials = "client_credentials"
	passwordGrant     = "password"
	refreshGrant      = "refresh_token"
	jwtBearerGrant    = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtAssertionType  = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

const (
	grantType       = property + "grant_type"
	clientID        = property + "client_id"
	clientSecret    = property + "client_secret"
	clientAssertion = property + "client_assertion"
	bearerToken     = property + "bearer_token"
	scope           = property + "scope"
	assertion       = property + "assertion"
	privateKey      = property + "private_key"
	clientEmail     = property + "client_email"
	clientMethod    = property + "token_auth_method"
)

func tidyGrant(text string) (stored, fix string) {
	for _, grant := range []string{clientCredentials, passwordGrant, refreshGrant, jwtBearerGrant} {
		if strings.EqualFold(text, grant) {
			return grant, ""
		}
		if strings.EqualFold(strings.NewReplacer("-", "_", " ", "_").Replace(text), grant) || strings.HasSuffix(grant, ":"+strings.ToLower(text)) {
			return "", "is sent as it is, so spell it " + grant + "."
		}
	}
	return text, ""
}

// exchanges reports whether the agent fetches a token from the token URL.
func exchanges(v Values) bool {
	return v.Get(authMethod) == authOAuth || v.Get(authMethod) == authBasic && v.Has(tokenURL)
}

func grantIs(grants ...string) func(Values) bool {
	return func(v Values) bool { return exchanges(v) && slices.Contains(grants, v.Get(grantType)) }
}

// usesClientSecret reports whether nothing else proves who the client is.
func usesClientSecret(v Values) bool {
	return !v.Has(clientAssertion) && !v.Has(property+"cert_file") && v.Get(clientMethod) != "private_key_jwt"
}

// signs reports whether the agent has a JWT to make with private_key.
func signs(v Values) bool {
	return grantIs(jwtBearerGrant)(v) && !v.Has(assertion) || exchanges(v) && v.Get(clientMethod) == "private_key_jwt" && !v.Has(clientAssertion)
}

func basicWithoutGrant(v Values) bool {
	return v.Get(authMethod) == authBasic && v.Has(tokenURL) && !v.Has(grantType)
}

var authenticationRules = slices.Concat([]Rule{
	needs("with the Token method", is(authMethod, authToken), bearerToken),
	needs("with the Basic method and no token URL", func(v Values) bool { return v.Get(authMethod) == authBasic && !exchanges(v) }, bearerToken),
	warns(bearerToken, func(v Values) bool { return strings.HasPrefix(strings.ToLower(v.Get(bearerToken)), "bearer ") },
		"The agent puts Bearer before this token, so the source would get the word twice. Enter the token alone."),
	needs("with OAuth 2.0", is(authMethod, authOAuth), tokenURL, grantType),
	needs("with the Basic method, a token URL and no grant_type", basicWithoutGrant, clientID, clientSecret),
	warns(grantType, basicWithoutGrant, "With a token URL, Basic works as OAuth 2.0 does, and most providers need a grant_type such as client_credentials."),
	warns(tokenURL, func(v Values) bool { return v.Has(tokenURL) && v.Has(authMethod) && !exchanges(v) },
		"APITokenUrl is kept, but this authentication method never calls it."),

	needs("for the client_credentials grant, unless client_assertion is given",
		func(v Values) bool { return grantIs(clientCredentials)(v) && !v.Has(clientAssertion) }, clientID),
	needs("for the client_credentials grant, unless client_assertion or cert_file is given",
		func(v Values) bool { return grantIs(clientCredentials)(v) && usesClientSecret(v) }, clientSecret),
	needs("for the password grant", grantIs(passwordGrant), property+"username", property+"password"),
	needs("for the refresh_token grant", grantIs(refreshGrant), property+"refresh_token"),
	{Holds: func(v Values) bool { return grantIs(jwtBearerGrant)(v) && !v.Has(privateKey) },
		When: "for the JWT-bearer grant, unless private_key is given", Needs: []string{assertion}, Instead: privateKey},
	needs("with private_key, unless client_id is given", func(v Values) bool { return v.Has(privateKey) && signs(v) && !v.Has(clientID) }, clientEmail),
	warns(privateKey, func(v Values) bool { return v.Has(privateKey) && !signs(v) },
		"Nothing is signed with this key. Use the grant "+jwtBearerGrant+" with no assertion, or the token_auth_method private_key_jwt with no client_assertion."),
	warns(tokenURL, func(v Values) bool {
		return strings.HasSuffix(strings.TrimRight(v.url(tokenURL).Path, "/"), "/authorize")
	},
		"This looks like the page where people sign in. The token URL usually ends in /token."),
}, onlyIf(exchanges, slices.Concat([]Rule{
	needs("with client_assertion", isSet(clientAssertion), property+"client_assertion_type"),
	needs("with client_assertion_type or private_key_jwt, unless private_key is given",
		func(v Values) bool {
			return !v.Has(privateKey) && (v.Has(property+"client_assertion_type") || v.Get(clientMethod) == "private_key_jwt")
		}, clientAssertion),
	warns(clientMethod, func(v Values) bool {
		return !is(clientMethod, "", "client_secret_basic", "client_secret_post", "client_secret_jwt", "private_key_jwt", "none", "tls_client_auth")(v)
	}, "This is not a standard value, such as client_secret_basic, client_secret_post or private_key_jwt. Check that your agent knows it."),
}, assertionRules(assertion), assertionRules(clientAssertion))...), onlyIf(signs, privateKeyRules(privateKey)...))

func assertionRules(path string) []Rule {
	claims := func(holds func(*jwt.RegisteredClaims, Values) bool) func(Values) bool {
		return func(v Values) bool {
			var claims jwt.RegisteredClaims
			text, ok := v.readable(path)
			_, _, _ = jwt.NewParser().ParseUnverified(text, &claims) // what is no JWT has no claims
			return ok && holds(&claims, v)
		}
	}
	return []Rule{
		warns(path, claims(func(c *jwt.RegisteredClaims, _ Values) bool {
			return c.Issuer == "" || c.Subject == "" || len(c.Audience) == 0 || c.ExpiresAt == nil
		}), "RFC 7523 asks for a JWT with the claims iss, sub, aud and exp, and this is not one. Check that your provider takes it."),
		refuses(path, claims(func(c *jwt.RegisteredClaims, v Values) bool { return c.ExpiresAt != nil && c.ExpiresAt.Before(v.Now) }),
			"This JWT has expired. Sign a new one."),
		warns(path, claims(func(c *jwt.RegisteredClaims, v Values) bool {
			return c.ExpiresAt != nil && c.ExpiresAt.Before(v.Now.AddDate(0, 1, 0))
		}), "This JWT expires within a month, and runs fail from then on. Save a new one before that."),
	}
}
