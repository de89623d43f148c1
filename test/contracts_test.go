package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"example.com/ame/api"
)

func restConnection() object {
	return object{"Type": "API", "API": object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}
}

func restExport(changes ...object) object {
	return with(object{"apiPath": "/orders", "suffix": "[__EXECUTIONTIME_AS_EPOCHMS__]", "scheduleCycle": "never"}, changes...)
}

func TestPagingAndParquetGoOnlyToAnAgentThatNamesThem(t *testing.T) {
	t.Parallel()
	paging := object{"type": "page", "parameter": "page", "start": 0}
	for _, c := range []struct {
		feature, field string
		value          any
	}{{"paging", "paging", paging}, {"paging", "recordsPath", "data"}, {"parquet", "outputFormat", "parquet"}} {
		w := newWorld(t)
		w.admin.post(shopConnection, restConnection()).is(201)
		w.admin.post(orders, restExport(object{c.field: c.value})).is(201)
		w.admin.post(orders, w.admin.get(orders).body).has("result", "unchanged")
		agent := w.as(api.RoleAgent)
		w.admin.runNow()

		agent.claimsNothing()
		agent.get(orders).is(404)
		equal(t, "what it waits for", w.admin.status().WaitingFor, []string{c.feature})
		equal(t, "the instruction's "+c.field, jsonText(agent.post(shopClaim, object{"supports": c.feature}).at("runs/0/instruction/"+c.field)), jsonText(c.value))
	}
}

func TestOnlyAnAgentWithItsOwnClockBringsAWarningAboutCycles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, restConnection()).is(201)
	agent := w.as(api.RoleAgent)
	often := restExport(object{"scheduleCycle": "minute", "scheduleCycleInterval": 15})
	agent.claimsNothing()
	lacks(t, "the answer", w.admin.post(orders, often).is(201).body, api.CodeUnusualCycle)

	w.holder(api.TokenRequest{Name: "clock", Role: api.RoleAgent, Systems: []string{"Shop"}}).get(shopExports).is(200)
	w.admin.status() // which stores the visits

	w.admin.post(orders, with(often, object{"priority": 1})).warns("/scheduleCycle", "its own clock")
}

func TestSQLServerColumnsThatLookLikeExpressionsAreQuoted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, dbConnection(object{"DBServerPort": 1433})).is(201)
	export := dbExport(object{"fromClause": "dbo.Entry", "filterColumn": "Qty/Unit", "inclColumns": []string{"Amount (LCY)", "Qty/Unit"}})
	// The one is saved before the catalog comes, and the other after.
	w.admin.post(orders, export).is(201).warns("/inclColumns/0", "[Amount (LCY)]")
	columns := []object{{"name": "Amount (LCY)", "type": "money"}, {"name": "Qty/Unit", "type": "int"}}
	w.as(api.RoleAgent).reports(object{"schema": "dbo", "name": "Entry", "columns": columns})
	lacks(t, "the answer", w.admin.post(shopExports+"/Later", export).is(201).body, api.CodeExpression)

	for _, alias := range []string{"Shop.Orders", "Later"} {
		w.admin.post(runs+"/for/Shop/"+alias, nil).is(201)
		holds(t, "the SQL of "+alias, w.as(api.RoleAgent).claim().Instruction.SQL, "SELECT [Amount (LCY)], [Qty/Unit] FROM dbo.Entry", "MAX([Qty/Unit])")
	}
}

func TestKeysOfSeveralLinesAreStoredAsSecrets(t *testing.T) {
	t.Parallel()
	const key = "-----BEGIN PRIVATE KEY-----\nmarker-of-the-key\n-----END PRIVATE KEY-----\n"
	w := newWorld(t)
	for system, c := range map[string]struct {
		connection object
		path       string
	}{
		"Drop": {object{"Type": "FILE", "FILE": object{"StorageType": "SFTP", "StorageServerAddr": "sftp.example.test", "StorageUsr": "u",
			"StorageConnectionProperties": object{"connection_method": "private_ssh_id", "private_key": key, "host_key": "ssh-ed25519 AAAAC3Nz"}}},
			"FILE/StorageConnectionProperties/private_key"},
		"Drive": {object{"Type": "API", "API": object{"APIUrl": "https://www.googleapis.com/drive/v3", "APIAuthMethod": "OAuth 2.0", "APITokenUrl": "https://oauth2.googleapis.com/token",
			"APIConnectionProperties": object{"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "scope": "s", "client_email": "a@example.test", "private_key": key}}},
			"API/APIConnectionProperties/private_key"},
	} {
		route := "/api/v3/ingest/connection/for/" + system
		w.admin.post(route, c.connection).is(201).has("encrypted/0", "/"+c.path)
		w.admin.post(route, w.admin.get(route).body).has("result", "unchanged")
		w.as(api.RoleAgent, system).get(route+"/decrypted").has(c.path, key)
	}
	w.holdsNo("marker-of-the-key")
}

func TestAMaskThatStartsWithTheRecordsPathAppliesEitherWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, restConnection()).is(201)
	masks := []object{{"column": "data.email", "algorithm": "redact", "ifPresent": true}}
	w.admin.post(orders, restExport(object{"recordsPath": "data", "masks": masks})).is(201)
	w.admin.runNow()
	w.as(api.RoleAgent).post(shopClaim, object{"supports": "masks,paging"}).
		has("runs/0/instruction/masks/0/column", "data.email").has("runs/0/instruction/masks/1/column", "email")
}

func TestTheRESTExampleFailsWherePagingWouldLoseRecords(t *testing.T) {
	t.Parallel()
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":1}],"meta":{"next_cursor":"a"}}`)
	}))
	defer source.Close()
	w := newWorld(t)
	w.admin.post(shopConnection, object{"Type": "API", "API": object{"APIUrl": source.URL, "APIAuthMethod": "None"}}).is(201)
	agent := exec.Command("python3", "-B", "../examples/rest-agent/agent.py", "Shop", t.TempDir())
	agent.Env = append(os.Environ(), "AME_URL="+w.server.URL, "AME_TOKEN="+w.as(api.RoleAgent).token)
	launch(t, agent)

	for want, export := range map[string]object{
		"no list at the recordsPath": {"recordsPath": "dta"},
		"paging does not find it":    {"recordsPath": "data", "paging": object{"type": "cursor", "nextPath": "meta.next", "parameter": "after"}},
		"two pages are the same":     {"recordsPath": "data", "paging": object{"type": "offset", "parameter": "skip"}},
	} {
		w.admin.post(orders, restExport(export))
		holds(t, "the failure", w.admin.finished(w.admin.runNow()).Attempts[0].Error, want)
	}
}
