package conform

import (
	"cmp"
	"crypto/rand"
	"net/http"
)

const clientID = "conform"

// tokenIssuer is the API's OAuth 2.0 provider.
type tokenIssuer struct {
	secret string
	// usesLeft has each access token that was issued. One with a negative count does not end.
	usesLeft map[string]int
	// lifetime is how many requests a new access token is good for, or 0 for any number.
	lifetime int
	// refreshToken is the one that is not yet spent.
	refreshToken string
}

func newTokenIssuer(secret string) tokenIssuer {
	return tokenIssuer{secret: secret, usesLeft: map[string]int{}}
}

func (i *tokenIssuer) use(token string) bool {
	left := i.usesLeft[token]
	if left > 0 {
		i.usesLeft[token]--
	}
	return left != 0
}

// expireAll ends each access token that an agent may have kept, and gives later ones a lifetime.
func (i *tokenIssuer) expireAll(lifetime int) {
	for token := range i.usesLeft {
		i.usesLeft[token] = 0
	}
	i.lifetime = lifetime
}

type issuedToken struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token,omitzero"`
}

// serveToken takes the client's secret in the body or with Basic, as RFC 6749 lets it come.
func (s *restSource) serveToken(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	id, secret = cmp.Or(id, r.PostFormValue("client_id")), cmp.Or(secret, r.PostFormValue("client_secret"))
	grant, refreshToken := r.PostFormValue("grant_type"), r.PostFormValue("refresh_token")
	s.mu.Lock()
	defer s.mu.Unlock()
	issued := issuedToken{AccessToken: "access-" + rand.Text(), TokenType: "Bearer", ExpiresIn: 3600}
	switch {
	case id != clientID || secret != s.tokens.secret:
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client"})
		return
	case grant == "refresh_token" && refreshToken == s.tokens.refreshToken:
		s.tokens.refreshToken = "refresh-" + rand.Text()
		issued.RefreshToken = s.tokens.refreshToken
	case grant != "client_credentials":
		writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant", "error_description": "the grant is unknown, or its refresh token is spent"})
		return
	}
	s.tokens.usesLeft[issued.AccessToken] = cmp.Or(s.tokens.lifetime, -1)
	writeJSON(w, http.StatusOK, issued)
}
