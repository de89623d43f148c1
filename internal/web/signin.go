package web

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/server/settings"
)

const (
	sessionCookie = "ame_session"
	loginCookie   = "ame_login"
	loginLifetime = 10 * time.Minute
)

// private serves a page to a signed-in caller, and sends others to sign in.
func (s *site) private(serve page) http.HandlerFunc {
	return s.open(func(v *visit) error {
		caller, err := s.use.Gate.ResumeSession(v.ctx, v.cookie(sessionCookie))
		if model.KindOf(err) == model.Unauthenticated {
			return v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
		}
		if err != nil {
			return err
		}
		digest := sha256.Sum256([]byte("form " + v.cookie(sessionCookie)))
		v.Caller, v.FormToken = caller, hex.EncodeToString(digest[:16])
		middleware.Identify(v.w, caller)
		if v.r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("form-token")), []byte(v.FormToken)) == 0 {
			return errForeignForm
		}
		return serve(v)
	})
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// origin is where the browser reaches AME. Whoever forges the headers only
// misdirects their own sign-in, to an address that the provider then refuses.
func (s *site) origin(r *http.Request) *url.URL {
	forwarded := func(name string) string {
		nearestBrowser, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
		return strings.TrimSpace(nearestBrowser)
	}
	origin := &url.URL{Scheme: "http", Host: r.Host}
	if s.behindProxy {
		origin.Host = cmp.Or(forwarded("Host"), r.Host)
	}
	if r.TLS != nil || forwarded("Proto") == "https" || s.behindProxy && !settings.IsLoopback(origin.Hostname()) {
		origin.Scheme = "https"
	}
	return origin
}

// setCookie sets a cookie, or with no value removes it. Lax, and not Strict,
// lets it come along on the way back from an identity provider.
func (s *site) setCookie(v *visit, name, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, Secure: s.origin(v.r).Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

func (s *site) signInPage(v *visit) error {
	if code := v.Value("code"); code != "" {
		caller, err := s.use.Gate.RedeemCode(v.ctx, code)
		return s.signIn(v, caller, err, "")
	}
	return s.renderSignIn(v)
}

func (s *site) renderSignIn(v *visit) error {
	return v.render("signin", "Sign in", s.use.Gate.OIDC.OffersLogin())
}

func (s *site) signInWithToken(v *visit) error {
	caller, err := s.use.Gate.Authenticate(v.ctx, strings.TrimSpace(v.r.PostForm.Get("token")), "")
	return s.signIn(v, caller, err, v.Value("next"))
}

func (s *site) signIn(v *visit, caller *access.Caller, err error, next string) error {
	var secret string
	if err == nil {
		middleware.Identify(v.w, caller)
		secret, err = s.use.StartSession(v.ctx, caller)
	}
	if err != nil {
		v.refused(err)
		return s.renderSignIn(v)
	}
	s.setCookie(v, sessionCookie, secret, access.SessionLifetime)
	// Only a path of this site will do: browsers read //host and /\host as another.
	if target, err := url.Parse(next); err != nil || !strings.HasPrefix(target.Path, "/") || target.Host != "" || target.Scheme != "" ||
		strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		next = "/systems"
	}
	return v.redirect(next)
}

func (s *site) signOut(v *visit) error {
	if err := s.use.EndSession(v.ctx, v.Caller, v.cookie(sessionCookie)); err != nil {
		return err
	}
	s.setCookie(v, sessionCookie, "", 0)
	return v.redirect("/signin")
}

var errNoProvider = model.Errorf(model.NotFound, api.CodeNoProvider, "Single sign-on is not set up here. Sign in with a token.")

func (s *site) login(v *visit, state, verifier string) access.Login {
	return access.Login{RedirectURL: s.origin(v.r).String() + "/signin/callback", State: state, Verifier: verifier}
}

func (s *site) goToProvider(v *visit) error {
	if !s.use.Gate.OIDC.OffersLogin() {
		return errNoProvider
	}
	login := s.login(v, rand.Text(), oauth2.GenerateVerifier())
	address, err := s.use.Gate.OIDC.LoginURL(v.ctx, login)
	if err != nil {
		return err
	}
	s.setCookie(v, loginCookie, url.Values{"state": {login.State}, "verifier": {login.Verifier}, "next": {v.Value("next")}}.Encode(), loginLifetime)
	return v.redirect(address)
}

func (s *site) returnFromProvider(v *visit) error {
	kept, _ := url.ParseQuery(v.cookie(loginCookie)) // a damaged cookie has no state
	s.setCookie(v, loginCookie, "", 0)
	switch {
	case !s.use.Gate.OIDC.OffersLogin():
		return errNoProvider
	case kept.Get("state") == "" || kept.Get("state") != v.Value("state"):
		return s.signIn(v, nil, model.Errorf(model.Unauthenticated, api.CodeLogin, "This sign-in did not start in this browser, or took too long. Try again."), "")
	case v.Value("error") != "":
		return s.signIn(v, nil, access.LoginRefused(v.Value("error")), "")
	}
	principal, err := s.use.Gate.OIDC.FinishLogin(v.ctx, s.login(v, kept.Get("state"), kept.Get("verifier")), v.Value("code"))
	return s.signIn(v, &access.Caller{Principal: principal}, err, kept.Get("next"))
}
