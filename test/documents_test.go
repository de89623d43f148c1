package test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"example.com/ame/client"
)

func TestTheLifeOfASystem(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	w.admin.post(orders, dbExport()).fails(409, "", "connection")
	w.admin.post(shopConnection+"?dryRun=true", dbConnection()).is(200).has("result", "created")
	w.admin.get("/api/v3/ingest/system/Shop").is(404)

	w.admin.post(shopConnection, dbConnection()).is(201).has("operator", "postgresql").has("operatorSource", "port")
	w.admin.get(shopExports).has("", "[]")
	w.admin.post(orders, dbExport(object{"databaseName": "other"})).is(201).warns("/databaseName", "connection")
	w.admin.post(orders, dbExport(), "If-None-Match", "*").is(412)
	equal(t, "the save", must(w.admin.SaveSystem(ctx, "SHOP", "The web shop")).Result, "updated")
	w.admin.post("/api/v3/ingest/system/Shop", w.admin.get("/api/v3/ingest/system/shop").has("exports", 1).body).has("result", "unchanged")
	equal(t, "the systems", must(w.admin.Systems(ctx)).Items[0].Description, "The web shop")

	list := w.admin.get(shopExports)
	w.admin.get(shopExports, "If-None-Match", list.header.Get("ETag")).is(304)
	must(w.admin.SaveConnection(ctx, "Shop", dbConnection(object{"DBNm": "renamed"}), client.IfRevision(1)))
	w.admin.get(shopExports, "If-None-Match", list.header.Get("ETag")).is(200).has("0/databaseName", "renamed").has("0/state/connectionRevision", 2)

	equal(t, "deleting a connection with exports", client.StatusOf(w.admin.DeleteConnection(ctx, "Shop")), 409)
	equal(t, "deleting a system with exports", client.StatusOf(w.admin.DeleteSystem(ctx, "Shop")), 409)
	w.admin.delete(orders, "If-Match", `"9"`).is(412)
	w.admin.delete(orders).is(204)
	w.admin.delete(orders).is(404)
	check(t, w.admin.DeleteSystem(ctx, "Shop"))
	w.admin.get(shopConnection).is(404)
	w.admin.get(shopExports).is(404)
	equal(t, "the last revision", must(w.admin.DefinitionHistory(ctx, "Shop", "Shop.Orders")).Items[0].Action, "deleted")
	equal(t, "the connection's revisions", len(must(w.admin.ConnectionHistory(ctx, "Shop")).Items), 3)
}

func TestWhatIsServedHasOneSpelling(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admin.post(shopConnection, `{" type ":"db","api":null,"db":{"dbnm":" shop ","DBSERVERADDR":"h","DBServerPort":1433,"DBUsr":"u",
		"DBUsrPwd":1234,"DBEncryptedConnection":true,"DBTrustCertificate":0,"ColumnDelimiter":"\t","DBAlias":null}}`).is(201)
	w.admin.get(shopConnection).has("operator", "sqlserver").has("DB/DBNm", "shop").has("DB/DBEncryptedConnection", "yes").
		has("DB/DBTrustCertificate", "no").has("DB/ColumnDelimiter", "\t").has("DB/DBAlias", "")
	holds(t, "the connection", w.admin.get(shopConnection).body, `"DBServerPort":"1433"`)

	w.admin.post(orders, `{"ALIAS":"shop.orders","fromclause":"dbo.Orders","suffix":"x","inclColumns":"Id","enableCDC":"Yes","stopAtRow":"-1",
		"scheduleCycle":" Daily","scheduleCycleInterval":"2","scheduleDoNotStartBeforeTime":"2:00","whereClause":null,"timezone":"europe/stockholm",
		"metadata":{"owner":"finance","big":123456789012345678901234567890}}`).is(201)
	equal(t, "the definition", w.admin.get(orders).body, `{"sourceSystem":"Shop","alias":"Shop.Orders","databaseName":"shop",`+
		`"fromClause":"dbo.Orders","inclTables":[],"whereClause":"","sqlOverride":"","filterColumn":"","suffix":"x","dateTimeFormat":"DATETIME",`+
		`"outputFormat":"json","inclColumns":["Id"],"exclColumns":[],"stopAtRow":-1,"substitutions":[],"enableCDC":1,"scheduleCycle":"daily",`+
		`"scheduleCycleInterval":2,"scheduleDoNotStartBeforeTime":"02:00:00","timezone":"Europe/Stockholm",`+
		`"metadata":{"big":123456789012345678901234567890,"owner":"finance"},"lastFilterValue":"",`+
		`"state":{"lastExecution":"1900-01-01T00:00:00Z","stateVersion":1,"timezone":"Europe/Stockholm","connectionRevision":1}}`)
	w.admin.post(orders, w.admin.get(orders).body).has("result", "unchanged")
}

func TestAliasesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	ctx := t.Context()
	for alias, otherSpelling := range map[string]string{
		"orders.json": "ORDERS.JSON", "Försäljning.Rader": "FO\u0308RSA\u0308LJNING.rader", "Nav.AB$Order Lines": " nav.ab$order lines ", "a+b#c;d": "A+B#C;D",
	} {
		must(w.admin.SaveDefinition(ctx, "Shop", alias, dbExport()))
		equal(t, "saving under another spelling", must(w.admin.SaveDefinition(ctx, "shop", otherSpelling, dbExport())).Result, "unchanged")
		equal(t, "the alias", must(agent.Definition(ctx, "SHOP", otherSpelling)).Alias, alias)
		agent.post(ingest+"/watermark/for/Shop/"+url.PathEscape(alias), at(1)).is(200)
		equal(t, "the revisions", len(must(w.admin.DefinitionHistory(ctx, "Shop", alias)).Items), 1)
		check(t, w.admin.DeleteDefinition(ctx, "Shop", alias))
	}
	for _, escaped := range []string{"a%2Fb", "a%252Fb", "%2E%2E", "..", ".hidden", "a%00b", "a%FFb", "a%0Ab", "%20", strings.Repeat("a", 300)} {
		w.admin.post(shopExports+"/"+escaped, dbExport()).fails(422, "/alias", "file name")
		w.admin.get(shopExports + "/" + escaped).is(422)
	}
	for _, escaped := range []string{"Two%20Words", "a.b", "a%00", "%FF"} {
		w.admin.post("/api/v3/ingest/connection/for/"+escaped, dbConnection()).fails(422, "/sourceSystem", "one word")
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	text := strings.ReplaceAll(string(must(json.MarshalIndent(dbExport(object{"whereClause": "WHERE ort = 'Växjö'"}), "", "  "))), "\n", "\r\n")
	w.admin.post(orders, text).has("result", "updated")
	for _, saved := range []string{
		"\ufeff" + text,
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
	} {
		w.admin.post(orders, saved).has("result", "unchanged")
	}
	w.admin.post(orders, must(charmap.ISO8859_1.NewEncoder().String(text))).fails(400, "", "Latin-1", "line 6")
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	before := w.dump()

	w.admin.post(orders, "{\n  \"suffix\": \"x\",\n}").fails(400, "", "line 2, column 16", "comma")
	w.admin.post(orders, `{"suffix":"a","suffix":"b"}`).fails(400, "/suffix", "twice")
	w.admin.post(orders, "").is(400)
	w.admin.post(orders, "[]").fails(422, "", "object")
	w.admin.post(orders, `{"metadata":`+strings.Repeat("[", 32)+strings.Repeat("]", 32)+"}").fails(413, "", "32")
	w.admin.post(orders, dbExport(object{"sqlOverride": strings.Repeat(" ", 1<<20)})).fails(413, "", "1 MiB")
	w.admin.post(orders+"?dry_run=true", dbExport(object{"outputFormat": "csv"})).fails(422, "/dry_run", "dryRun")
	w.admin.post("/api/v3/ingest/system/Shop", `{"description":"a\u0000b"}`).fails(422, "/description", "NUL")
	w.admin.put(orders, dbExport()).fails(405, "", "GET, POST, DELETE")
	w.admin.get("/api/v3/nothing").fails(404, "", "/docs")

	all := w.admin.post(orders, object{
		"alias": "Other", "fromClause": "orders", "scheduleCycle": "dayly", "whereClaus": "x", "stopAtRow": 1.5,
		"substitutions": []any{"System.Collections.Hashtable"}, "inclTables": "System.Object[]", "outputformat": "csv", "outputFormat": "csv",
	})
	for pointer, word := range map[string]string{
		"/alias": "path", "/fromClause": "schema", "/scheduleCycle": "daily", "/whereClaus": "whereClause", "/stopAtRow": "whole number",
		"/substitutions/0": "-Depth", "/inclTables": "-Depth", "/suffix": "required", "/outputFormat": "twice",
	} {
		all.fails(422, pointer, word)
	}
	equal(t, "the number of faults", all.count("errors"), 9)

	w.admin.post(shopConnection, object{"DB": object{"DBServerAddr": "db.example.test,1433", "DBServerPort": 70000}}).
		fails(422, "/Type").fails(422, "/DB/DBNm", "required").fails(422, "/DB/DBServerAddr", "DBServerPort").fails(422, "/DB/DBServerPort", "65535")
	equal(t, "the database", w.dump(), before)
}
