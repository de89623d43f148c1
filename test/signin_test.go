package test

import (
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"

	"example.com/ame/api"
	"example.com/ame/internal/server/settings"
)

// session signs a user in without a browser, and gives the cookie's header and the forms' token.
func session(u *user) (visitor *user, cookie []string, formToken string) {
	visitor = newUser(u.t, u.url, "")
	set := visitor.post("/signin", "next=//elsewhere.example.test&token="+u.token).is(303)
	equal(u.t, "where it leads", set.header.Get("Location"), "/systems")
	holds(u.t, "the cookie", set.header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	lacks(u.t, "the cookie", set.header.Get("Set-Cookie"), u.token)
	cookie = []string{"Cookie", strings.Split(set.header.Get("Set-Cookie"), ";")[0]}
	page := visitor.get("/systems", cookie...).is(200)
	holds(u.t, "the policy", page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	return visitor, cookie, regexp.MustCompile(`name="form-token" value="(\w+)"`).FindStringSubmatch(page.body)[1]
}

func TestPagesFollowRolesAndRefuseForeignForms(t *testing.T) {
	t.Parallel()
	w := newEstate(t)
	nobody := newUser(t, w.server.URL, "")
	for _, page := range everyPage {
		if page != "/signin" {
			holds(t, "the redirect", nobody.get(page).is(303).header.Get("Location"), "/signin?next=")
		}
	}
	nobody.post("/signin", "token=wrong").is(401)
	nobody.post("/signin", "token="+w.as(api.RoleAgent).token).is(403)

	const pause = "action=pause&of-system=Shop&form-token="
	limited := w.as(api.RoleEditor, "Shop")
	editor, cookie, token := session(limited)
	editor.post("/tasks", pause, cookie...).is(403)
	editor.post("/tasks", pause+token, append(cookie, "Sec-Fetch-Site", "cross-site")...).is(403)
	editor.post("/tasks", pause+token, append(cookie, "Origin", "https://elsewhere.example.test")...).is(403)
	editor.get(shopConnection, cookie...).is(401)
	w.admin.get(orders).has("state/paused", nil)
	editor.post("/tasks", pause+token, cookie...).is(303)
	lacks(t, "a limited editor's pages", editor.get("/systems", cookie...).body+editor.get("/tasks", cookie...).body, "Helpdesk")
	for _, page := range []string{"/systems/Helpdesk", "/tasks/Bus/Bus.Payments", "/tokens", "/audit"} {
		editor.get(page, cookie...).is(403)
	}
	check(t, w.admin.RevokeToken(t.Context(), limited.tokenID))
	editor.get("/systems", cookie...).is(303)

	viewer, cookie, token := session(w.as(api.RoleViewer))
	lacks(t, "a viewer's page", viewer.get("/systems/Shop", cookie...).is(200).body, `id="save"`)
	viewer.post("/tasks", pause+token, cookie...).is(403)
	viewer.post("/signout", "form-token="+token, cookie...).is(303)
	viewer.get("/systems", cookie...).is(303)
}

func TestATerminalGetsALinkThatWorksOnce(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	command := serveCommand("AME_DATA_DIR=" + dataDir)
	// Python's pty module gives it a terminal, and passes on the signal that ends it.
	command.Args = []string{"python3", "-c", `import os, pty, signal, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, signal.SIGTERM))
try:
    while os.write(1, os.read(terminal, 4096)): pass
except OSError: pass
os.waitpid(pid, 0)`, command.Path, "serve"}
	command.Path = must(exec.LookPath("python3"))
	ame, pattern := launch(t, command), regexp.MustCompile(`(http://\S+)(/signin\?code=\w+)\s`)
	eventually(t, "the link is printed", func() bool { return pattern.MatchString(ame.output.String()) })
	lacks(t, "the log on a terminal", ame.output.String(), `"level"`)
	link := pattern.FindStringSubmatch(ame.output.String())
	visitor := newUser(t, link[1], "")
	holds(t, "the cookie", visitor.get(link[2]).is(303).header.Get("Set-Cookie"), "ame_session=")
	visitor.get(link[2]).is(401)
}

func TestSigningInThroughAProvider(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	var asked atomic.Pointer[url.Values]
	var role atomic.Value
	p.routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		asked.Store(new(r.URL.Query()))
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	})
	p.answer("/token", func(r *http.Request) object {
		if oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != asked.Load().Get("code_challenge") {
			return object{"error": "invalid_grant"}
		}
		return object{"access_token": "x", "id_token": p.sign(object{"aud": "pages", "nonce": asked.Load().Get("nonce"), "roles": role.Load()})}
	})
	w := newWorld(t, p.trust, func(s *settings.Settings) { s.OIDC.ClientID = "pages" })
	b := newBrowser(t, w.server.URL)
	for _, attempt := range [][2]string{{"none", "no role"}, {"editor", "person@example.test · editor"}} {
		role.Store(attempt[0])
		b.open("/tasks")
		b.press(`a[href^="/signin/provider"]`)
		b.shows(attempt[1])
	}
	equal(t, "the page", b.evaluate("location.pathname"), "/tasks")
	newUser(t, w.server.URL, "").get("/signin/callback?code=granted&state=" + asked.Load().Get("state")).is(401)
}

func TestSigningInBehindAProxyThatRewritesTheHost(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	p.routes.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		must(w.Write([]byte(`{"error":"invalid_client"}`)))
	})
	w := newWorld(t, p.trust, func(s *settings.Settings) { s.OIDC.ClientID, s.BehindProxy = "pages", true })
	visitor := newUser(t, w.server.URL, "")
	for want, headers := range map[string][]string{
		"https://ame.example.test": {"X-Forwarded-Host", "ame.example.test, inner.example.test"},
		"https://localhost:8443":   {"X-Forwarded-Host", "localhost:8443", "X-Forwarded-Proto", "https"},
		w.server.URL:               nil,
	} {
		sent := visitor.get("/signin/provider", headers...).is(303)
		asked, cookie := must(url.Parse(sent.header.Get("Location"))).Query(), must(http.ParseSetCookie(sent.header.Get("Set-Cookie")))
		equal(t, "the callback", asked.Get("redirect_uri"), want+"/signin/callback")
		equal(t, "whether the cookie is secure", cookie.Secure, headers != nil)
		for query, cause := range map[string]string{"&error=access_denied": "access_denied", "&code=granted": "invalid_client"} {
			holds(t, "the page", visitor.get("/signin/callback?state="+asked.Get("state")+query, "Cookie", cookie.Name+"="+cookie.Value).is(401).body, cause)
		}
	}
}
