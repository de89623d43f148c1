package test

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/ame/client"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/server/settings"
	"example.com/ame/internal/store"
	"example.com/ame/internal/store/testdb"
)

func outsideDatabase(t *testing.T) (url string, env []string) {
	url = testdb.New(t)
	return url, []string{"AME_DATABASE_URL=" + url, "AME_KEYS=" + crypto.GenerateKey()}
}

func TestReplicasMigrateTogetherAndAnOldBinaryRefuses(t *testing.T) {
	t.Parallel()
	url, env := outsideDatabase(t)
	var replicas []*process
	for range 3 {
		replicas = append(replicas, launch(t, serveCommand(env...)))
	}
	token := stdout(t, program("ame", env[:1], "token", "create", "--name", "a", "--role", "admin"))
	for _, replica := range replicas {
		newUser(t, replica.ready(t).url, token).get("/api/v3/ingest/system").is(200)
	}
	testdb.Exec(t, url, `INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`)
	refused(t, serveCommand(env...), "9999", "newer AME")
}

func TestUnsafeSettingsAreRefused(t *testing.T) {
	t.Parallel()
	_, env := outsideDatabase(t)
	empty := filepath.Join(t.TempDir(), "empty")
	check(t, os.WriteFile(empty, nil, 0o600))
	refused(t, serveCommand(append(env, "AME_LISTEN=0.0.0.0:0")...), "AME_TLS_CERT_FILE", "AME_BEHIND_PROXY")
	refused(t, serveCommand(env[0]), "AME_KEYS", "ame keygen")
	refused(t, serveCommand(env[0], "AME_KEYS=hunter2"), "AME_KEYS", "key 1")
	refused(t, serveCommand(env[1], "AME_DATABASE_URL_FILE="+empty), "empty")
	refused(t, serveCommand("AME_OIDC_ROLE_MAP=a=code,b=AME.Editor:Shop,ops=admn"), `"admn"`)
	refused(t, serveCommand("AME_OIDC_ROLE_MAP=agents=agent"), "agent:Erp")
	refused(t, serveCommand(append(env, "AME_OIDC_CLIENT_ID=pages")...), "AME_OIDC_ISSUER")
	refused(t, serveCommand("AME_TIMEZONE=Mars/Olympus", "AME_LOG_LEVEL=loud"), "AME_TIMEZONE", "AME_LOG_LEVEL")
	output, _ := serveCommand(env[1], "AME_DATABASE_URL=postgres://u:mar ker%zz@[/x").CombinedOutput()
	holds(t, "the refusal", string(output), "database URL")
	lacks(t, "the refusal", string(output), "ker%zz")
}

func TestServingOverTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	certificate, directory := lender.TLS.Certificates[0], t.TempDir()
	write := func(kind string, content []byte) string {
		path := filepath.Join(directory, kind)
		check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	w := newWorld(t, func(s *settings.Settings) {
		s.TLSCertFile, s.TLSKeyFile = write("CERTIFICATE", certificate.Certificate[0]), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)))
	})
	holds(t, "the address", w.server.URL, "https://")
	secure := client.New(w.server.URL, w.admin.token)
	secure.HTTP = lender.Client()
	check(t, secure.Ready(t.Context()))
	holds(t, "the refusal of plain HTTP", fmt.Sprint(client.New(strings.Replace(w.server.URL, "https", "http", 1), "").Ready(t.Context())), "https://")
}

func TestShutdownFinishesTheRequestUnderWay(t *testing.T) {
	t.Parallel()
	_, env := outsideDatabase(t)
	ame := serve(t, env...)
	token := stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "admin"))
	address, body := strings.TrimPrefix(ame.url, "http://"), must(json.Marshal(dbConnection()))
	conn := must(net.Dial("tcp", address))
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", shopConnection, token, len(body))
	status := func(answers *bufio.Reader) int {
		response, err := http.ReadResponse(answers, nil)
		check(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	answers := bufio.NewReader(conn)
	equal(t, "the interim status", status(answers), 100)

	check(t, ame.Process.Signal(syscall.SIGTERM))
	eventually(t, "AME takes no new requests", func() bool { return client.New(ame.url, "").Ready(t.Context()) != nil })
	must(conn.Write(body))
	equal(t, "the status", status(answers), 201)
	<-ame.ended
	equal(t, "the exit code", ame.ProcessState.ExitCode(), 0)
}

func TestRequestsAreLoggedAndCounted(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	missing := w.admin.get(shopExports + "/Nothing").is(404)
	missing.has("requestId", missing.header.Get("X-Request-Id"))
	eventually(t, "the request is logged", func() bool { return strings.Contains(w.log.String(), `"request":"`+missing.text("requestId")+`"`) })
	holds(t, "the metrics", w.admin.get("/metrics").body,
		`ame_http_request_duration_seconds_count{method="GET",route="/api/v3.1/ingest/definition/for/{system}/{alias}",status="404"} 1`)
}

func TestAMigrationOutlastsTheServersTimeouts(t *testing.T) {
	t.Parallel()
	url := testdb.New(t)
	migrateTo(t, url, 4)
	// The migration has to wait for this lock, for longer than the timeouts.
	holder := testdb.Connect(t, url)
	must(holder.Exec(t.Context(), `BEGIN; LOCK TABLE runs`))
	for _, timeout := range []string{"statement_timeout", "idle_in_transaction_session_timeout"} {
		testdb.Exec(t, url, `ALTER DATABASE `+holder.Config().Database+` SET `+timeout+` = '2s'`)
	}
	opened := make(chan error)
	go func() {
		migrated, err := store.Open(t.Context(), url, store.Options{Upgrade: true})
		if err == nil {
			migrated.Close()
		}
		opened <- err
	}()
	must(holder.Exec(t.Context(), `SELECT pg_sleep(3); COMMIT`))
	check(t, soon(t, opened))
}
