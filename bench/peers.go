package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
)

// startVault runs Vault's development server, which keeps its key in memory, has
// no audit device and sends no telemetry.
func (l *lab) startVault() (address, token string) {
	address, token = freeAddress(), "bench"
	l.start("http://"+address+"/v1/sys/health", []string{"VAULT_DISABLE_USAGE_REPORTING=true", "CHECKPOINT_DISABLE=1"},
		"vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+token, "-dev-listen-address="+address)
	c := dial(address, 0)
	defer c.Close()
	c.call("POST", "/v1/sys/mounts/transit", token, `{"type":"transit"}`, "")
	c.call("POST", "/v1/transit/keys/bench", token, `{}`, "")
	return address, token
}

func encryption(l *lab) {
	a := l.startAME()
	vault, token := l.startVault()
	secret := func(c *conn) string { return "a password " + strconv.Itoa(c.random.Int()) }
	rates := medians(l.rate(a.address, func(c *conn) {
		c.call("POST", "/api/v3/encrypt", a.admin, `{"sourceSystem":"`+systemName(c.random.IntN(usual.systems))+`","value":"`+secret(c)+`"}`, "ame:v1:")
	}), l.rate(vault, func(c *conn) {
		c.call("POST", "/v1/transit/encrypt/bench", token, `{"plaintext":"`+encode(secret(c))+`"}`, "vault:v1:")
	}))
	heading("Work", "AME, a second", "Peer", "Peer, a second", "Ratio", "Target")
	compared("Encrypt", "Vault", 2, rates[0], rates[1])
}

// startBare serves bodies by their paths from a process that does nothing else.
func (l *lab) startBare(bodies map[string][]byte) (address string) {
	address, file := freeAddress(), filepath.Join(l.scratch(), "bodies.json")
	check(os.WriteFile(file, must(json.Marshal(bodies)), 0o600))
	l.start("http://"+address, nil, must(os.Executable()), "bare", address, file)
	return address
}

func serveBare(address, file string) {
	var bodies map[string][]byte
	check(json.Unmarshal(must(os.ReadFile(file)), &bodies))
	check(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(bodies[r.URL.Path])))
		_, _ = w.Write(bodies[r.URL.Path]) // the client checks what it gets
	})))
}
