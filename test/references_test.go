package test

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	vaultapi "github.com/hashicorp/vault/api"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/client/vault"
	"example.com/ame/internal/store/testdb"
)

// startVault runs Vault's development server on loopback. It has a key-value engine of version 2 at secret.
func startVault(t *testing.T) *vaultapi.Client {
	binary, err := exec.LookPath("vault")
	if err != nil {
		t.Fatal("this test needs Vault: run make test, or put it on the PATH")
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address, token := listener.Addr().String(), rand.Text()
	check(t, listener.Close())
	command := exec.Command(binary, "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+token, "-dev-listen-address="+address)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "VAULT_DISABLE_USAGE_REPORTING=true", "CHECKPOINT_DISABLE=1"}
	running := launch(t, command)
	eventually(t, "Vault is ready", func() bool { return strings.Contains(running.output.String(), "Root Token") })
	server := must(vaultapi.NewClient(&vaultapi.Config{Address: "http://" + address}))
	server.SetToken(token)
	return server
}

// passwordSource is a PostgreSQL of its own, which asks the user reader for a password.
func passwordSource(t *testing.T) *node {
	source := &node{t: t, dataDir: t.TempDir()}
	source.start()
	rules := source.path("pg_hba.conf")
	check(t, os.WriteFile(rules, []byte("local all reader scram-sha-256\n"+readFile(t, rules)+"\n"), 0o600))
	testdb.Exec(t, source.URL, `CREATE USER reader; CREATE TABLE orders AS SELECT 1 AS id; GRANT SELECT ON orders TO reader; SELECT pg_reload_conf()`)
	return source
}

func TestAPasswordInVaultIsNeverInAME(t *testing.T) {
	t.Parallel()
	w, secrets, landing := newWorld(t), startVault(t), t.TempDir()
	store := func(path, password string) {
		must(secrets.KVv2("secret").Put(t.Context(), path, object{"password": password}))
	}
	source := passwordSource(t)
	setPassword := func(password string) { testdb.Exec(t, source.URL, "ALTER USER reader PASSWORD '"+password+"'") }
	connect := func(reference string) {
		connection := connectionTo(source.URL)
		connection["DB"] = with(connection["DB"].(object), object{"DBUsr": "reader", "DBUsrPwd": api.ReferencePrefix + reference})
		holds(t, "the answer", w.admin.post(shopConnection, connection).body, `"encrypted":[]`)
	}
	connect("vault://secret/shop/db#password")
	w.admin.post(orders, dbExport(object{"maxAttempts": 1, "filterColumn": ""})).is(201)
	env := []string{"AME_URL=" + w.server.URL, "AME_TOKEN=" + w.as(api.RoleAgent).token, "VAULT_ADDR=" + secrets.Address(), "VAULT_TOKEN=" + secrets.Token()}
	agent := launch(t, program("postgres-agent", env, "-system", "Shop", "-landing", landing, "-allow", "vault://secret/shop/*"))
	failure := func() string { return w.admin.finished(w.admin.runNow()).Attempts[0].Error }

	setPassword("marker-first-1")
	store("shop/db", "marker-first-1")
	equal(t, "the failure", failure(), "")
	holds(t, "what has landed", landed(t, landing), `{"id":1}`)

	setPassword("marker-second-2")
	holds(t, "the failure before the rotation", failure(), "password authentication failed")
	store("shop/db", "marker-second-2")
	equal(t, "the failure after it", failure(), "")
	equal(t, "the revision", len(must(w.admin.ConnectionHistory(t.Context(), "Shop")).Items), 1)

	// This query's error quotes the password, which only the agent knows.
	testdb.Exec(t, source.URL, `ALTER TABLE orders ALTER id TYPE text USING 'marker-second-2'`)
	w.admin.post(orders+"?watermark=keep", dbExport(object{"maxAttempts": 1, "filterColumn": "", "inclColumns": []string{"id::int AS id"}})).is(200)
	holds(t, "the failure", failure(), `integer: "[redacted]"`)

	store("payroll/db", "marker-third-3")
	for _, reference := range []string{"vault://secret/payroll/db#password", "env:VAULT_TOKEN", "file:/etc/hostname"} {
		connect(reference)
		holds(t, "the failure", failure(), "has not allowed the reference "+reference)
	}
	w.holdsNo("marker-", secrets.Token())
	lacks(t, "the agent's log", agent.output.String(), "marker-")
}

func TestVaultGivesOnlyWhatIsStoredInAKeyValueEngine(t *testing.T) {
	t.Parallel()
	secrets := startVault(t)
	check(t, secrets.Sys().Mount("team/old", &vaultapi.MountInput{Type: "kv", Options: map[string]string{"version": "1"}}))
	check(t, secrets.KVv1("team/old").Put(t.Context(), "shop", object{"password": "marker-old", "pin": 12345678901234567}))
	references := client.References{Allow: []string{"vault:*"}, Resolvers: map[string]client.Resolver{"vault": vault.Resolver(secrets)}}
	for reference, want := range map[string]string{
		"team/old/shop#password":    "marker-old",
		"team/old/shop#pin":         "12345678901234567",
		"team/old/shop#other":       "no text under the key other",
		"secret/none#password":      "not found",
		"nowhere/shop#password":     "no such mount",
		"auth/token/lookup-self#id": "no secret in a key-value engine",
	} {
		got, err := references.Resolve(t.Context(), api.ReferencePrefix+"vault://"+reference)
		if err != nil {
			got = err.Error()
		}
		holds(t, reference, got, want)
	}
}

func TestAReferenceNeedsTheRightsForCode(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	editor := w.as(api.RoleEditor)
	coder := w.holder(api.TokenRequest{Name: "coder", Role: api.RoleEditor, AllowCode: true})
	const reference = api.ReferencePrefix + "env:SHOP_PASSWORD"
	referring := func(changes ...object) object { return dbConnection(with(object{"DBUsrPwd": reference}, changes...)) }

	editor.post(shopConnection, referring()).fails(403, "/DB/DBUsrPwd", "allowCode")
	editor.post("/api/v3/encrypt", object{"sourceSystem": "Shop", "value": reference}).fails(422, "/value", "needs no envelope")
	editor.post(apply, object{"systems": object{"Shop": object{"connection": referring()}}}).is(403)
	coder.post(shopConnection, referring()).is(200)
	editor.get(shopConnection).has("DB/DBUsrPwd", reference)

	editor.post(shopConnection, referring(object{"DBAlias": "shop"})).is(200)
	editor.post(shopConnection, referring(object{"DBServerAddr": "other.example.test"})).is(403)
	editor.post(shopConnection, referring(object{"DBUsrPwd": reference + "_2"})).is(403)
	coder.post(shopConnection, referring(object{"DBUsr": reference})).fails(422, "/DB/DBUsr", "not a secret")
	coder.post(shopConnection, referring(object{"DBUsrPwd": api.ReferencePrefix + "file:/run/../etc/shadow"})).fails(422, "/DB/DBUsrPwd", "..")

	// An agent that knows no references would send this one as the password.
	w.admin.runNow()
	agent.claimsNothing()
	holds(t, "the status", w.admin.get(ingest+"/status").body, "references")
	agent.claim("references")

	editor.post(shopConnection, dbConnection()).is(200)
	editor.post(shopConnection+"/rollback", object{"revision": 2}).is(403)
}

func TestAnAgentsOwnIdentityNeedsNoKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	bucket := object{"StorageType": "S3", "StorageName": "bucket", "StorageRegion": "eu-north-1"}
	w.admin.post(shopConnection, object{"Type": "FILE", "FILE": bucket}).is(201).warns("/FILE/StorageUsr", "identity")
	w.admin.post(shopConnection, object{"Type": "FILE", "auth": "identity", "FILE": bucket}).is(200).has("encrypted", "[]")
	w.as(api.RoleAgent).get(shopConnection+"/decrypted").has("auth", "identity")
}

func TestAnEditorCannotSendAnExportsReferenceElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	editor := w.as(api.RoleEditor)
	const reference = api.ReferencePrefix + "env:SHOP_KEY"
	referring := apiExport(object{"api_key": reference})
	editor.post(shopConnection, apiConnection()).is(201)
	editor.post(orders, referring).is(403)
	w.admin.post(orders, referring).is(201)
	editor.post(orders, with(referring, object{"maxAttempts": 2})).is(200)
	editor.post(shopExports+"/Copy", referring).is(403)

	moved := apiConnection(object{"APIUrl": "https://other.example.test"})
	holds(t, "the refusal", editor.post(shopConnection+"?watermark=keep", moved).is(403).body, "allowCode")
	editor.post(apply, object{"watermark": "keep", "systems": object{"Shop": object{"connection": moved, "definitions": object{"Shop.Orders": referring}}}}).is(403)
	w.admin.post(shopConnection+"?watermark=keep", moved).is(200)
	w.admin.runNow()
	equal(t, "the parameter", w.as(api.RoleAgent).claim("references").Instruction.Parameters["api_key"], reference)
}
