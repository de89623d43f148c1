package test

import (
	"fmt"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"example.com/ame/internal/crypto"
	"example.com/ame/internal/store/testdb"
)

// cappedShop is the system Shop on a replica that dies if it maps more than 1 GiB.
type cappedShop struct {
	*process
	admin, agent *user
}

func newCappedShop(t *testing.T) cappedShop {
	if runtime.GOOS != "linux" {
		t.Skip("needs prlimit, which only Linux has")
	}
	env := []string{"AME_LISTEN=127.0.0.1:0", "AME_DATABASE_URL=" + testdb.New(t), "AME_KEYS=" + crypto.GenerateKey()}
	serve := program("ame", env, "serve")
	capped := exec.Command("prlimit", append([]string{fmt.Sprint("--data=", 1<<30)}, serve.Args...)...)
	capped.Env = serve.Env
	s := cappedShop{process: launch(t, capped).ready(t)}
	s.admin = newUser(t, s.url, stdout(t, program("ame", env, "token", "create", "--name", "a", "--role", "admin")))
	s.agent = newUser(t, s.url, stdout(t, program("ame", env, "token", "create", "--name", "b", "--role", "agent", "--system", "Shop")))
	s.admin.post(shopConnection, dbConnection()).is(201)
	return s
}

// post leaves out the check against the spec, which would take longer than the request.
func (s cappedShop) post(as *user, path, body string) *answer {
	request := must(http.NewRequest(http.MethodPost, s.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+as.token)
	got, err := receive(as.t, http.DefaultClient, request)
	if err != nil {
		as.t.Fatalf("%v:\n%.2000s", err, s.output)
	}
	return got
}

// numbered gives count items, each with its number in place of the #, and commas between them.
func numbered(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.Replace(item, "#", fmt.Sprint(i), 1)
	}
	return strings.Join(items, ",")
}

func TestALargeCatalogFitsInOneGibibyte(t *testing.T) {
	t.Parallel()
	s := newCappedShop(t)
	s.admin.post(shopSelection, `{"tables":["s.*"],"defaults":{"masks":[{"column":"c1","algorithm":"hash","keyed":false}]}}`).is(201)
	catalog := func(tables, columns int, columnType string) string {
		table := `{"schema":"s","name":"t#","columns":[` + numbered(columns, `{"name":"c#","type":"`+columnType+`"}`) + `]}`
		return `{"tables":[` + numbered(tables, table) + `]}`
	}
	s.post(s.agent, shopCatalog, catalog(50_000, 30, "text")).is(200).has("exports/created", 50_000)
	// Now every column drifts.
	s.post(s.agent, shopCatalog, catalog(50_000, 30, "date")).is(200).has("exports/held", 50_000)
	s.post(s.agent, shopCatalog, catalog(200_001, 1, "text")).fails(413, "/tables", "at most 200000")
	s.post(s.agent, shopCatalog, catalog(1, 40_000, "text")).fails(413, "", "under another system")
}

func TestALargeApplyFitsInOneGibibyte(t *testing.T) {
	t.Parallel()
	s := newCappedShop(t)
	definition := `"a#":{"fromClause":"s.t","suffix":"x","whereClause":"WHERE a <> '` + strings.Repeat("x", 540) + `'"}`
	s.post(s.admin, ingest+"/apply", `{"systems":{"Shop":{"definitions":{`+numbered(100_000, definition)+`}}}}`).is(200)
	s.admin.get("/api/v3/ingest/system/Shop").has("exports", 100_000)
}
