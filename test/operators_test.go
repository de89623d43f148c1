package test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

func connectionOf(system string) string { return "/api/v3/ingest/connection/for/" + system }

func exportOf(system, alias string) string { return ingest + "/definition/for/" + system + "/" + alias }

// stillNeeded holds a value for each field that some preset leaves open, by
// operator where it matters.
var stillNeeded = map[string]string{
	"DBServerAddr": "db.example.test", "StorageServerAddr": "sftp.example.test", "StorageName": "acme", "StorageRegion": "eu-north-1",
	"APIUrl": "https://api.example.test", "APITokenUrl": "https://id.example.test/token",
	"salesforce APIUrl": "https://acme.my.salesforce.com", "salesforce APITokenUrl": "https://acme.my.salesforce.com/services/oauth2/token",
	"talkdesk APIUrl": "https://api.talkdeskapp.eu", "talkdesk APITokenUrl": "https://acme.talkdeskid.eu/oauth/token",
	"sharepoint APITokenUrl": "https://login.microsoftonline.com/t/oauth2/v2.0/token", "teams APITokenUrl": "https://login.microsoftonline.com/t/oauth2/v2.0/token",
}

func filledIn(operator string, preset api.Preset) string {
	connection := must(document.Parse(preset.Connection))
	for _, need := range preset.StillNeeded {
		value := "value"
		for _, key := range []string{filepath.Base(need.Pointer), operator + " " + filepath.Base(need.Pointer)} {
			if stillNeeded[key] != "" {
				value = stillNeeded[key]
			}
		}
		if need.Secret {
			value = "marker"
		}
		if filepath.Base(need.Pointer) == "private_key" {
			value = "-----BEGIN PRIVATE KEY-----\nmarker\n-----END PRIVATE KEY-----\n"
		}
		connection.Put(need.Pointer, value)
	}
	return string(connection.JSON())
}

func meetsSchema(t *testing.T, schema json.RawMessage, text string) error {
	compiler := jsonschema.NewCompiler()
	check(t, compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))))
	return must(compiler.Compile("schema.json")).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text))))
}

func TestEveryPresetSavesOnceItsNeedsAreMet(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	operators, presets := must(w.admin.Operators(t.Context())), 0
	for _, operator := range operators {
		for _, preset := range operator.Presets {
			presets++
			path := connectionOf(preset.ID)
			lacking := w.admin.post(path, string(preset.Connection)).is(422)
			lacks(t, "the refusal of the bare preset", strings.ReplaceAll(lacking.body, `"code":"required"`, ""), `"code"`)

			saved := w.admin.post(path, filledIn(operator.ID, preset)).is(201).has("operator", operator.ID)
			equal(t, "the secrets of "+preset.ID, saved.count("encrypted"), strings.Count(filledIn(operator.ID, preset), "marker"))
			served := w.admin.get(path).body
			w.admin.post(path, served).has("result", "unchanged")
			check(t, meetsSchema(t, operator.ConnectionSchema, served))
		}
		if meetsSchema(t, operator.DefinitionSchema, `{"suffix":"x","scheduleCycle":"weekly"}`) == nil {
			t.Errorf("the schema of %s takes anything", operator.ID)
		}
	}
	equal(t, "the operators and presets", []int{len(operators), presets}, []int{21, 18})
	w.admin.get("/api/v3/ingest/operator/postgres").fails(404, "", "postgresql")
	w.holdsNo("marker")
}

// newEstate is a world with the systems of examples/config.
func newEstate(t *testing.T) *world {
	w := newWorld(t)
	for _, directory := range must(filepath.Glob("../examples/config/*")) {
		system := filepath.Base(directory)
		w.admin.post(connectionOf(system), readFile(t, directory, "connection.json")).is(201).has("warnings", "[]")
		for _, file := range must(filepath.Glob(filepath.Join(directory, system+".*.json"))) {
			w.admin.post(exportOf(system, strings.TrimSuffix(filepath.Base(file), ".json")), readFile(t, file)).is(201).has("warnings", "[]")
		}
	}
	return w
}

func TestEachTypeHasItsInstruction(t *testing.T) {
	t.Parallel()
	w := newEstate(t)
	const query = "from=2026-08-12T00:00:00%2B02:00&count=2"
	for alias, want := range map[string]object{
		"Shop.Orders":      {"filterOutput": "id", "outputFileName": "Shop.Orders_1786579200.json"},
		"Helpdesk.Tickets": {"url": "https://helpdesk.example.test/api/v2/tickets", "method": "GET", "parameters/updated_after": "2026-08-11T22:00:00+0000"},
		"Drop.Invoices":    {"fullPath": "/srv/drop/invoices", "fileName": ".csv", "window/start": "2026-08-12T02:00:00Z", "window/end": "2026-08-13T02:00:00Z"},
		"Bus.Payments":     {"maxBatchSeconds": 120, "maxBatchBytes": 30 << 20, "maxBatchesPerRun": 0},
	} {
		system, _, _ := strings.Cut(alias, ".")
		preview := w.admin.get(exportOf(system, alias) + "/preview?" + query).is(200)
		for path, value := range want {
			preview.has("slots/1/instruction/"+path, value)
		}
		served := w.admin.get(exportOf(system, alias)).body
		check(t, meetsSchema(t, must(w.admin.Operator(t.Context(), must(w.admin.System(t.Context(), system)).Operator)).DefinitionSchema, served))
		w.admin.post(exportOf(system, alias), served).has("result", "unchanged")
		w.admin.delete(exportOf(system, alias)).is(204)
		w.admin.post(exportOf(system, alias)+"?dryRun=true&"+query, served).has("slots", preview.at("slots")).has("timeValues", preview.at("timeValues"))
		w.admin.get(exportOf(system, alias)).is(404)
	}
}

func apiConnection(changes ...object) object {
	return object{"Type": "API", "timezone": "UTC", "API": with(object{"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}, changes...)}
}

func apiExport(parameters any) object {
	return object{"apiPath": "/orders", "suffix": "[__SCHEDULEDTIME__]", "scheduleCycle": "daily", "filterCondition": parameters}
}

func TestHeadersPropertiesAndParametersAreSealed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.as(api.RoleAgent)
	w.admin.post(shopConnection, apiConnection(object{
		"APIHeader":               []string{"X-API-Key=marker=1"},
		"APIConnectionProperties": object{"assertion": "marker-2", "never_heard_of": "marker-3", "token_auth_method": "client_secret_post"},
	})).is(201)
	tenant := must(w.admin.Encrypt(t.Context(), "Shop", "marker-5"))
	w.admin.post(orders, apiExport(object{"api_key": "marker-4", "tenant": tenant, "page": 2})).has("encrypted", "[/filterCondition/api_key]")

	agent.get(shopConnection+"/decrypted").has("API/APIHeader/X-API-Key", "marker=1").has("API/APIConnectionProperties/never_heard_of", "marker-3")
	opened := agent.get(shopExports).has("0/filterCondition", object{"api_key": "marker-4", "tenant": "marker-5", "page": "2"})
	equal(t, "Cache-Control", opened.header.Get("Cache-Control"), "no-store")
	w.admin.get("/api/v3/audit").has("items/0/action", "definition.decrypted")
	w.admin.get(shopConnection).has("API/APIConnectionProperties/token_auth_method", "client_secret_post")
	for _, path := range []string{shopConnection, shopConnection + "/history", shopExports, orders, orders + "/history", orders + "/preview"} {
		lacks(t, path, w.admin.get(path).is(200).body, "marker")
	}
	w.admin.post(orders, w.admin.get(orders).body).has("result", "unchanged")
	w.holdsNo("marker")

	served := w.admin.get(shopConnection).at("API").(object)
	for name, value := range (object{"proxy_url": "https://elsewhere.example.test", "verify_ssl": false}) {
		moved := with(served, object{"APIConnectionProperties": with(served["APIConnectionProperties"].(object), object{name: value})})
		w.admin.post(shopConnection, apiConnection(moved)).fails(422, "/API/APIHeader/X-API-Key", "again")
	}
}

func TestAConnectionThatWouldBreakItsExportsIsRefused(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t, object{"fromClause": `public."Order Details"`})
	w.admin.post(shopExports+"/Fine", dbExport()).is(201)
	refusal := w.admin.post(shopConnection, dbConnection(object{"DBServerPort": 3306})).fails(409, "", "Shop.Orders", "/fromClause", "MySQL")
	lacks(t, "the refusal", refusal.body, "Fine")
	w.admin.post(shopConnection, apiConnection()).fails(409, "/Type", "never changes")
	w.admin.post(shopConnection, dbConnection(object{"DBServerPort": 1433})).is(200)

	w.admin.post(connectionOf("Web"), apiConnection()).is(201)
	w.admin.post(exportOf("Web", "Keyed"), apiExport(object{"api_key": "marker"})).is(201)
	w.admin.post(connectionOf("Web"), apiConnection(object{"APIUrl": "https://elsewhere.example.test"})).fails(409, "", "Keyed", "elsewhere")
}

func TestAnOperatorIsKnownByItsOtherName(t *testing.T) {
	t.Parallel()
	newWorld(t).admin.post(shopConnection, with(dbConnection(object{"DBServerPort": "14330"}), object{"operator": "MSSQL"})).is(201).has("operator", "sqlserver")
}
