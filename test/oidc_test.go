package test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"example.com/ame/client"
	"example.com/ame/internal/access"
	"example.com/ame/internal/server/settings"
)

// provider is a local OpenID provider with one signing key at a time.
type provider struct {
	*httptest.Server
	routes  *http.ServeMux
	key     atomic.Pointer[rsa.PrivateKey]
	fetches atomic.Int32
}

func newProvider(t *testing.T) *provider {
	p := &provider{routes: http.NewServeMux()}
	p.Server = httptest.NewServer(p.routes)
	t.Cleanup(p.Close)
	p.rollOver()
	p.answer("/.well-known/openid-configuration", func(*http.Request) object {
		return object{"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token"}
	})
	p.answer("/keys", func(*http.Request) object {
		p.fetches.Add(1)
		modulus := base64.RawURLEncoding.EncodeToString(p.key.Load().N.Bytes())
		return object{"keys": []object{{"kty": "RSA", "kid": keyID(p.key.Load()), "n": modulus, "e": "AQAB"}}}
	})
	return p
}

func (p *provider) answer(path string, document func(*http.Request) object) {
	p.routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		must(w.Write(must(json.Marshal(document(r)))))
	})
}

func (p *provider) rollOver() { p.key.Store(must(rsa.GenerateKey(rand.Reader, 2048))) }

func keyID(key *rsa.PrivateKey) string { return key.N.Text(16)[:8] }

func (p *provider) sign(claims object) string { return p.signWith(p.key.Load(), claims) }

func (p *provider) signWith(key *rsa.PrivateKey, claims object) string {
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims(with(object{
		"iss": p.URL, "aud": "ame-api", "sub": "subject", "preferred_username": "person@example.test", "exp": time.Now().Add(time.Hour).Unix(),
	}, claims)))
	token.Header["kid"] = keyID(key)
	return must(token.SignedString(key))
}

func (p *provider) trust(s *settings.Settings) {
	s.OIDC.Trusted = append(s.OIDC.Trusted, access.Trust{Issuer: p.URL, Audiences: []string{"ame-api", "api://ame"}, RolesClaim: "roles"})
}

func TestAProvidersTokensGetTheRolesOfTheirClaim(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	w := newWorld(t, p.trust)
	holding := func(claims object) *user { return newUser(t, w.server.URL, p.sign(claims)) }
	roles := func(names ...string) object { return object{"roles": names} }

	holding(with(roles("AME.Editor", "other"), object{"aud": "api://ame"})).post(shopConnection, dbConnection()).is(201)
	w.admin.get("/api/v3/audit").has("items/0/actor", "person@example.test")
	holding(roles("viewer")).post(orders, dbExport()).is(403)
	holding(roles("viewer", "editor:Other")).post(orders, dbExport()).is(403)
	equal(t, "the password", holding(roles("agent:shop")).password(), shopPassword)
	holding(roles("agent:Shop", "viewer")).get(shopConnection + "/decrypted").is(403)
	for _, none := range []object{{}, roles(), roles("agent"), roles("admin:"), {"scp": "admin"}} {
		holding(none).get("/api/v3/ingest/operator").fails(403, "", "no role")
	}
	for cause, wrong := range map[string]object{
		"ame-api or api://ame": {"aud": "another-app"}, "has expired": {"exp": time.Now().Add(-time.Minute).Unix()}, "not taken": {"exp": nil}, "AME_OIDC_ISSUER": {"iss": p.URL + "/"},
	} {
		holding(with(roles("admin"), wrong)).get(shopConnection).fails(401, "", cause)
	}

	retired := p.key.Load()
	p.rollOver()
	holding(roles("admin")).get(shopConnection).is(200)
	for i := range 30 {
		newUser(t, w.server.URL, p.signWith(retired, with(roles("admin"), object{"jti": i}))).get(shopConnection).is(401)
	}
	if p.fetches.Load() > 10 {
		t.Errorf("bad tokens had the keys fetched %d times", p.fetches.Load())
	}
}

func TestGroupsMapToRolesAndAnAbsentProviderStopsNobodyElse(t *testing.T) {
	t.Parallel()
	p, absent := newProvider(t), newProvider(t)
	absent.Close()
	w := newWorld(t, p.trust, absent.trust, func(s *settings.Settings) {
		s.OIDC.Trusted[0].RolesClaim = "realm.groups"
		s.OIDC.Trusted[0].RoleMap = map[string][]string{"data": {"viewer"}}
	})
	member := newUser(t, w.server.URL, p.sign(object{"realm": object{"groups": []string{"data", "admin"}}}))
	member.get("/api/v3/ingest/system").is(200)
	member.get(tokens).is(403)
	newUser(t, w.server.URL, absent.sign(nil)).get(tokens).is(503)
	w.admin.get(tokens).is(200)
}

func TestPeopleAndJobsSignInSideBySide(t *testing.T) {
	t.Parallel()
	people, jobs := newProvider(t), newProvider(t)
	const mainBranch = "repo:data/exports:ref:refs/heads/main"
	_, env := outsideDatabase(t)
	address := serve(t, append(env,
		"AME_OIDC_ISSUER="+people.URL, "AME_OIDC_AUDIENCE=ame-api", "AME_OIDC_ROLES_CLAIM=groups",
		"AME_OIDC_ROLE_MAP=staff=viewer,shop-team=editor:Shop,shop-team=editor:Erp",
		"AME_OIDC_PROVIDERS="+jsonText([]object{{
			"issuer": jobs.URL, "audience": "ame-ci", "rolesClaim": "sub", "roleMap": object{mainBranch: "editor", "repo:data/exports:*": "viewer"},
		}}),
	)...).url
	connectionOf := func(system string) string { return "/api/v3/ingest/connection/for/" + system }
	job := func(claims object) string {
		return jobs.sign(with(object{"aud": "ame-ci", "preferred_username": nil}, claims))
	}
	newUser(t, address, job(object{"sub": mainBranch})).post(connectionOf("Hr"), dbConnection()).is(201)

	person := newUser(t, address, people.sign(object{"groups": []string{"staff", "shop-team"}}))
	person.post(connectionOf("Shop"), dbConnection()).is(201)
	person.post(connectionOf("Erp"), dbConnection()).is(201)
	person.post(connectionOf("Hr"), dbConnection()).is(403)
	person.get(connectionOf("Hr")+"/history").has("items/0/actor", mainBranch)
	equal(t, "the systems in sight", person.get("/api/v3/ingest/system").count("items"), 3)

	// Neither issuer can use the other's map or audience.
	newUser(t, address, people.sign(object{"sub": mainBranch})).get(connectionOf("Hr")).is(403)
	newUser(t, address, job(object{"groups": []string{"staff"}})).get(connectionOf("Hr")).is(403)
	newUser(t, address, job(object{"sub": mainBranch, "aud": "ame-api"})).get(connectionOf("Hr")).is(401)
	newUser(t, address, job(object{"sub": "repo:data/exports-fork:pull_request"})).get(connectionOf("Hr")).is(403)

	file := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte(job(object{"sub": "repo:data/exports:pull_request"})+"\n"), 0o600))
	pod := must(client.NewWithTokenFile(address, file))
	_, err := pod.SaveSystem(t.Context(), "Hr", "People")
	equal(t, "the status with the first token", client.StatusOf(err), 403)
	check(t, os.WriteFile(file, []byte(job(object{"sub": mainBranch})), 0o600))
	must(pod.SaveSystem(t.Context(), "Hr", "People"))
}
