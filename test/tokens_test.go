package test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/store/testdb"
)

const tokens = "/api/v3/auth/token"

func TestBadTokensGet401(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	claims := jwt.RegisteredClaims{Issuer: "ame", ID: w.admin.tokenID}
	_, otherKey, _ := ed25519.GenerateKey(nil)
	publicKey := testdb.Column[[]byte](t, w.settings.DatabaseURL, `SELECT public_key FROM tokens WHERE id = $1`, w.admin.tokenID)[0]
	adminParts, agentParts := strings.Split(w.admin.token, "."), strings.Split(agent.token, ".")
	for name, token := range map[string]string{
		"forged":                     must(jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(otherKey)),
		"unsigned":                   must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)),
		"signed with the public key": must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(publicKey)),
		"another token's claims":     agentParts[0] + "." + adminParts[1] + "." + agentParts[2],
		"cut":                        w.admin.token[:len(w.admin.token)-1],
		"another installation's":     newWorld(t).admin.token,
		"not a token":                "secret",
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "the challenge", newUser(t, w.server.URL, token).get(orders).is(401).header.Get("WWW-Authenticate"), "Bearer")
		})
	}
	w.holdsNo(adminParts[2], agentParts[2])
}

func TestATokenExpiresEvenIfItWasVerifiedBefore(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	token := must(w.admin.CreateToken(t.Context(), api.TokenRequest{Name: "brief", Role: api.RoleViewer, Expires: "2s"}))
	brief := newUser(t, w.server.URL, token.Token)
	brief.get(orders).is(200)
	time.Sleep(time.Until(*token.ExpiresAt))
	eventually(t, "the database's clock has passed the expiry", func() bool { return brief.get(orders).status == 401 })
	brief.on(w.replica()).get(orders).is(401)
}

func TestRevocationReachesEveryReplicaAtOnce(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	elsewhere := agent.on(w.replica())
	elsewhere.get(orders).is(200)
	check(t, w.admin.RevokeToken(t.Context(), agent.tokenID))
	elsewhere.get(orders).is(401)
	agent.get(orders).is(401)
	w.admin.delete(tokens + "/no-such-id").is(404)
	listed := must(w.admin.Tokens(t.Context())).Items
	if listed[1].RevokedAt == nil || listed[1].Token != "" {
		t.Errorf("the list shows %+v", listed[1])
	}
}

func TestTokenRequestsAreChecked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(tokens, object{"role": "agent", "expires": "yesterday", "allowCode": true}).
		fails(422, "/name").fails(422, "/systems").fails(422, "/expires").fails(422, "/allowCode")
	w.admin.post(tokens, object{"name": "x", "role": "viewer", "systems": []string{""}}).fails(422, "/systems/0")
	w.admin.post(tokens, object{"name": "x", "role": "viewer", "system": "Shop"}).fails(422, "/system", "systems")
	w.admin.post(tokens, object{"Name": "x", "ROLE": " Agent ", "systems": "Shop"}).is(201).has("systems", "[Shop]")

	limited := w.as(api.RoleAdmin, "Shop")
	limited.post(tokens, object{"name": "x", "role": "admin"}).fails(403, "/systems")
	limited.post(tokens, object{"name": "x", "role": "admin", "systems": []string{"Shop", "Hr"}}).fails(403, "/systems")
	limited.post(tokens, object{"name": "x", "role": "editor", "systems": "shop"}).is(201)
}

func TestOnlySomeTokensAddCode(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	transform := func(code string) object {
		return object{"substitutions": object{"column": "ssn", "type": "Transform", "replace": code}}
	}
	editor, coder := w.as(api.RoleEditor), w.holder(api.TokenRequest{Name: "ci", Role: api.RoleEditor, AllowCode: true})
	editor.post(orders, dbExport(transform("ssn[:4]"))).fails(403, "/substitutions/0", "allowCode")
	coder.post(orders, dbExport(transform(" ssn[:4] "))).is(200)
	editor.post(orders, dbExport(transform(" ssn[:4] "), object{"outputFormat": "csv"})).is(200)
	editor.post(orders, dbExport(transform("ssn"))).is(403)
	editor.get(orders).has("substitutions/0/replace", " ssn[:4] ")
}

func TestTheAuditLogIsPagedAndFiltered(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	w.as(api.RoleEditor).post(orders, dbExport(object{"outputFormat": "csv"}), "X-Request-Id", "deploy-7").is(200)
	var actions []string
	for _, entry := range must(client.All(func(paging ...client.Option) (api.Page[api.AuditEntry], error) {
		return w.admin.Audit(t.Context(), append(paging, client.Limit(2), client.Query("system", "shop"))...)
	})) {
		actions = append(actions, entry.Action)
	}
	equal(t, "the actions", actions, []string{"definition.updated", "token.created", "definition.created", "connection.created", "system.created"})
	w.admin.get("/api/v3/audit?actor=test-editor&alias=SHOP.orders").has("items/0/requestId", "deploy-7").
		has("items/0/detail/changed", "[/outputFormat]").has("items/1", nil)
	w.admin.get("/api/v3/audit?to=2020-01-01").has("items", "[]")
	w.admin.get("/api/v3/audit?cursor=zzz").is(422)
	w.admin.get("/api/v3/audit?systems=Hr").fails(422, "/systems", "system")
}

func TestADocumentCannotReadTheTokenFile(t *testing.T) {
	t.Parallel()
	w, directory := newWorld(t), filepath.Join(t.TempDir(), "Shop")
	token := filepath.Join(directory, ".token")
	check(t, os.Mkdir(directory, 0o700))
	check(t, os.WriteFile(token, []byte(w.admin.token), 0o600))
	check(t, os.WriteFile(filepath.Join(directory, "connection.json"), []byte(`{"Type":{"fromFile":".token"}}`), 0o600))
	refused(t, program("ame", []string{"AME_URL=" + w.server.URL, "AME_TOKEN_FILE=" + token}, "apply", directory), "own credentials")
}
