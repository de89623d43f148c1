package test

import (
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server/settings"
)

const passwordPointer = "/DB/DBUsrPwd"

func (u *user) password() string {
	u.t.Helper()
	connection, err := u.DecryptedConnection(u.t.Context(), "Shop")
	check(u.t, err)
	return connection.DB.Password
}

func TestPasswordsReachTheAgentByteForByte(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	for _, password := range []string{
		`a$B;c@d%2F#"\`, "007", "marker ends in a space ", "lösenord-🔑-e\u0301", "\u0080marker",
		"-----BEGIN PRIVATE KEY-----\r\nbWFya2Vy\n-----END PRIVATE KEY-----\n",
	} {
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": password})).is(200).has("encrypted/0", passwordPointer)
		equal(t, "the password posted as plaintext", agent.password(), password)

		envelope := must(w.admin.Encrypt(t.Context(), "shop", password))
		twice := must(w.admin.Encrypt(t.Context(), "SHOP", envelope))
		for _, sealed := range []string{envelope, twice} {
			w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "another"})).is(200)
			w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": sealed})).has("result", "updated").has("encrypted", "[]")
			equal(t, "the password posted in an envelope", agent.password(), password)
		}
		for range 3 {
			w.admin.post(shopConnection, w.admin.get(shopConnection).body).has("result", "unchanged")
		}
		equal(t, "the password after reading and posting back", agent.password(), password)
	}
	w.holdsNo("marker", "a$B;c@d", "lösenord", "bWFya2Vy")
}

func TestWhatIsNotAPasswordIsNeverStoredAsOne(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	envelope := w.admin.get(shopConnection).text("DB/DBUsrPwd")
	for name, value := range map[string]any{
		"cut": envelope[:len(envelope)-1], "padded": envelope + "=", "spaced": " " + envelope, "with a newline": envelope + "\n",
		"quoted": `"` + envelope + `"`, "in capitals": strings.ToUpper(envelope), "the prefix alone": "ame:v1:",
		"another system's":  must(w.admin.Encrypt(t.Context(), "Other", "x")),
		"an unknown key's":  "ame:v1:00000000" + envelope[len("ame:v1:00000000"):],
		"the whole answer":  `{"value":"` + envelope + `"}`,
		"a mask":            "********",
		"a mask of bullets": "••••••", "null": nil, "empty": "",
	} {
		t.Run(name, func(t *testing.T) {
			w.admin.in(t).post(shopConnection, dbConnection(object{"DBUsrPwd": value})).fails(422, passwordPointer)
			w.admin.in(t).post("/api/v3/encrypt", object{"sourceSystem": "Shop", "value": value}).fails(422, "/value")
		})
	}
	absent := dbConnection()
	delete(absent["DB"].(object), "DBUsrPwd")
	w.admin.post(shopConnection, absent).fails(422, passwordPointer, "required")
	w.admin.post(shopConnection, dbConnection(object{"DBUsr": envelope})).fails(422, "/DB/DBUsr", "not a secret")
	w.admin.post(shopConnection, dbConnection(object{"DBAlias": "postgres://u:marker@h/d"})).fails(422, "/DB/DBAlias", "password")
	equal(t, "the stored password", agent.password(), shopPassword)
}

func TestAnEnvelopeReadBackStaysWithItsDestination(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	bound := w.admin.get(shopConnection).text("DB/DBUsrPwd")
	for _, envelope := range []string{bound, must(w.admin.Encrypt(t.Context(), "Shop", bound))} {
		for name, value := range (object{"DBServerAddr": "elsewhere.example.test", "DBServerPort": 5433, "DBTrustCertificate": "yes", "DBEncryptedConnection": "no"}) {
			w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": envelope, name: value})).fails(422, passwordPointer, "again")
		}
	}
	w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": bound, "DBNm": "shop2"})).has("result", "updated")
	w.admin.post(shopConnection, dbConnection(object{"DBServerAddr": "elsewhere.example.test"})).has("result", "updated")
	equal(t, "the password", agent.password(), shopPassword)
}

func TestAChangedSecretShowsOnlyAsChanged(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	w.admin.post(shopConnection, dbConnection()).has("result", "unchanged").has("revision", 1)
	w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "marker-2"})).has("revision", 2).
		has("changes", []object{{"pointer": passwordPointer, "note": "secret changed"}})
	history := w.admin.get(shopConnection+"/history").has("items/0/changes/0/note", "secret changed").has("items/1/action", "created")
	lacks(t, "the history", history.body, "marker", "ame:v1:")
}

func TestAPasswordInABadRequestGoesNowhere(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	for _, got := range []*answer{
		w.admin.post(shopConnection, `{"Type":"DB","DB":{"DBUsrPwd":"marker-1" "DBNm":"x"}}`).is(400),
		w.admin.post(shopConnection, `{"Type":"DB","DB":{"DBUsrPwd":marker-2}}`).is(400),
		w.admin.post(shopConnection, `{"Type":"DB","DB":{"DBUsrPwd":"marker\q"}}`).is(400),
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "marker-3", "DBNm": nil})).is(422),
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": []string{"marker-4"}, "DBPassword": "marker-5", "DBServerPort": "marker-6"})).is(422),
		w.admin.post(shopConnection+"?dryRun=true", dbConnection(object{"DBUsrPwd": "marker-7"})).has("result", "updated"),
		w.admin.post(shopConnection+"?DBUsrPwd=marker-8", dbConnection()).is(422),
	} {
		lacks(t, "the answer", got.body, "marker")
	}
	w.holdsNo("marker")
}

func TestDecryptedReadsAreAuditedAndNeverKept(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	equal(t, "Cache-Control", agent.get(shopConnection+"/decrypted").is(200).header.Get("Cache-Control"), "no-store")
	entries := must(w.admin.Audit(t.Context())).Items
	equal(t, "the newest entry", []string{entries[0].Action, entries[0].Actor, entries[0].System}, []string{"connection.decrypted", "test-agent", "Shop"})
}

func TestAMissingKeyBreaksOnlyItsSecrets(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	oldID := must(crypto.ParseKeys(w.settings.Keys)).SealingID()
	newKey := crypto.GenerateKey()

	lost := w.replica(func(s *settings.Settings) { s.Keys = newKey })
	agent.on(lost).get(shopConnection+"/decrypted").fails(409, passwordPointer, oldID)
	agent.on(lost).get(shopExports).is(200)
	w.admin.on(lost).post(shopConnection, w.admin.on(lost).get(shopConnection).is(200).body).fails(422, passwordPointer, oldID)

	both := w.replica(func(s *settings.Settings) { s.Keys = newKey + "," + s.Keys })
	w.admin.on(both).post(shopConnection, w.admin.get(shopConnection).body).has("result", "unchanged")
	equal(t, "the password once it is under the new key", agent.on(lost).password(), shopPassword)

	w.as(api.RoleEditor).post(shopConnection, dbConnection(object{"DBUsrPwd": "entered again"})).is(200)
	equal(t, "the password entered again", agent.password(), "entered again")
}

func TestSecretsReachOnlyTheClaimingAgent(t *testing.T) {
	t.Parallel()
	receiver := newReceiver(t)
	w := newWorld(t, receiver.connect)
	agent := w.as(api.RoleAgent)
	const oldToken, key = "marker old/+&", `marker "key" å`
	w.admin.post(shopConnection, apiConnection(object{"APIAuthMethod": "Token", "APIConnectionProperties": object{"bearer_token": oldToken}})).is(201)
	w.admin.post(orders, apiExport(object{"api_key": key})).is(201)
	w.admin.runNow()
	run := agent.claim()
	equal(t, "the key", []string{run.Instruction.Parameters["api_key"], run.Definition.FilterCondition["api_key"]}, []string{key, key})

	w.admin.post(shopConnection, apiConnection(object{"APIAuthMethod": "Token", "APIConnectionProperties": object{"bearer_token": "marker new"}})).is(200)
	message := "401 for ?api_key=" + url.QueryEscape(key) + " with " + oldToken + " and " + url.PathEscape("marker new")
	agent.report(run, "fail", object{"error": message}).has("attempts/0/error", "401 for ?api_key=[redacted] with [redacted] and [redacted]")
	holds(t, "the stored run", w.admin.get(runs+"/"+run.ID).text("instruction/parameters/api_key"), "ame:v1:")
	lacks(t, "the events", strings.Join(receiver.await(2), ""), "marker")
	w.holdsNo("marker")
}

func TestASecretReplacedBeforeTheRunIsStillRedacted(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "marker-second"})).is(200)
	agent.post(ordersMark, object{"scheduledTime": "2026-01-01T00:00:00Z", "error": "refused " + shopPassword}).is(200)
	w.admin.runNow()
	agent.report(agent.claim(), "fail", object{"error": "refused " + shopPassword}).is(200)
	w.holdsNo(shopPassword)
}

func TestALikelySlipReplacesNoSecretUnlessItIsEncrypted(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	slips := map[string]string{
		"${DB_PASSWORD}": "variable", "$(db.password)": "variable", "{{ secrets.DB }}": "variable", "  ": "white space", "secret\r\n": "line break",
		"@Microsoft.KeyVault(VaultName=v;SecretName=s)": "reference", "gAAAAABlZXhhbXBsZWV4YW1wbGVleGFtcGxl": "ciphertext",
	}
	for password, words := range slips {
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": password})).fails(422, passwordPointer, words, "/api/v3/encrypt")
	}
	set := w.admin.command("secret", "set", "Shop", "DBUsrPwd")
	set.Stdin = strings.NewReader("${DB_PASSWORD}\n")
	refused(t, set, "variable")
	equal(t, "the stored password", agent.password(), shopPassword)
	for password := range slips {
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": must(w.admin.Encrypt(t.Context(), "Shop", password))})).is(200)
		equal(t, "the password that is meant", agent.password(), password)
		w.admin.post(shopConnection, w.admin.get(shopConnection).body).has("result", "unchanged")
	}
	equal(t, "the warnings", w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "$ecret{1}"})).count("warnings"), 0)
}

func TestAValueCanBeDeclaredNoSecret(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	const pointer = "/metadata/login/password"
	noted := dbExport(object{"metadata": object{"key": "a", "login": object{"password": "ask finance"}}})
	equal(t, "the faults", w.admin.post(orders, noted).fails(422, pointer, "notSecret").count("errors"), 1)
	w.admin.post(orders, with(noted, object{"notSecret": []string{pointer}})).is(200)
	holds(t, "the audit entry", w.admin.get("/api/v3/audit?action=definition.notSecret").text("items/0/detail"), pointer)
}

func TestAFailureLosesTokensAndQuotedSecrets(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"maxAttempts": 1})
	failure := func(password, text string) string {
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": password})).is(200)
		id := w.admin.runNow()
		agent.report(agent.claim(), "fail", object{"error": text}).is(200)
		return w.admin.finished(id).Attempts[0].Error
	}
	equal(t, "the failure", failure(`Zq7&k}9'w`, `PWD={Zq7&k}}9'w} or 'Zq7&k}9''w' as `+agent.token+` with Bearer marker-opaque`),
		"PWD={[redacted]} or '[redacted]' as [redacted] with Bearer [redacted]")
	equal(t, "the failure", failure("x", "the table does not exist"), "the table does not exist")
	w.holdsNo(agent.token, "marker-opaque", "Zq7")
}

func TestAValueThatIsNoSecretWithholdsNoFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.as(api.RoleAgent)
	w.admin.post(shopConnection, apiConnection()).is(201)
	export := with(apiExport(object{"key": "name", "token": "ETH", "start": "/page?api_key=marker"}), object{"maxAttempts": 1})
	w.admin.post(orders, export).has("encrypted", "[/filterCondition/start /filterCondition/token]")
	const text = "no such name: ETH"
	failure := func() string {
		id := w.admin.runNow()
		agent.report(agent.claim(), "fail", object{"error": text}).is(200)
		return w.admin.finished(id).Attempts[0].Error
	}
	holds(t, "the failure", failure(), "withheld", "notSecret")
	w.admin.post(orders+"?watermark=keep", with(export, object{"notSecret": "/filterCondition/token"})).is(200)
	equal(t, "the failure", failure(), text)
}

func TestAPurgeLeavesNothingOfACredential(t *testing.T) {
	t.Parallel()
	pasted := object{"whereClause": "WHERE unlock('marker-pasted')"}
	w, agent := newShop(t, pasted)
	w.admin.runNow()
	agent.report(agent.claim(), "complete").is(200)
	purge := func(revision string) *exec.Cmd {
		return w.admin.command("purge", "Shop", "Shop.Orders", "--revision", revision)
	}
	refused(t, purge("1"), "in use")
	w.admin.runNow()
	live := agent.claim()
	w.admin.post(orders, dbExport(pasted, object{"maxAttempts": 2})).is(200)
	refused(t, purge("1"), live.ID)
	agent.report(live, "complete").is(200)
	w.admin.post(orders+"?watermark=keep", dbExport()).is(200)
	stdout(t, purge("2"))
	refused(t, purge("9"), "9")
	stdout(t, purge("1"))
	w.holdsNo("marker-pasted")
	lacks(t, "the run", w.admin.get(ingest+"/run/"+live.ID).body, "marker-pasted")
	history := w.admin.get(orders+"/history").has("items/1/purged", true).has("items/1/document", nil)
	lacks(t, "the history", history.body, "marker-pasted")
	w.admin.post(orders+"/rollback", object{"revision": 1}).fails(422, "/revision", "purged")
	w.admin.get("/api/v3/audit?action=definition.purged").has("items/0/detail/revision", 1)
}
