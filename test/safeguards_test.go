package test

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestASecretReplacedBeforeTheRunIsStillRedacted(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "marker-second"})).is(200)
	agent.post(ordersMark, object{"scheduledTime": "2026-01-01T00:00:00Z", "error": "refused " + shopPassword}).is(200)
	w.admin.runNow()
	agent.report(agent.claim(), "fail", object{"error": "refused " + shopPassword}).is(200)
	w.holdsNo(shopPassword)
}

func TestAWatermarkCannotCarryAnEnvelopeOrPadding(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"filterType": "opaque", "lastFilterValue": "4711 "})
	w.admin.put(ordersMark, object{"lastFilterValue": w.admin.get(shopConnection).text("DB/DBUsrPwd"), "reason": "x"}).fails(422, "/lastFilterValue", "envelope")
	w.admin.post(orders+"?watermark=keep", dbExport()).is(200)
	agent.post(ordersMark, object{"lastFilterValue": "4712"}).is(200)
}

func TestAFirstRunOnTheOldColumnCannotReport(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.get(shopExports).is(200)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(200)
	agent.post(ordersMark, object{"lastFilterValue": "999"}).is(409)
}

func TestARunOfADeletedExportCannotReportToOneThatReadsElsewhere(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.get(shopExports).is(200)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport()).is(201)
	agent.post(ordersMark, at(999)).is(200)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(201)
	agent.post(ordersMark, at(999)).is(409)
	w.admin.delete(orders).is(204)
	w.admin.post(orders, dbExport(object{"filterColumn": "version"})).is(201)
	agent.post(ordersMark, at(999)).is(409)
	agent.post(ordersMark, object{"lastFilterValue": "1", "stateVersion": agent.get(ordersMark).at("stateVersion")}).is(200)
}

func TestLikelySlipsWithSecretsGetAWarning(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	for password, words := range map[string]string{"${DB_PASSWORD}": "variable", "$(db.password)": "variable", "{{ secrets.DB }}": "variable", "  ": "white space"} {
		w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": password})).warns("/DB/DBUsrPwd", words)
	}
	equal(t, "the warnings", w.admin.post(shopConnection, dbConnection(object{"DBUsrPwd": "$ecret{1}"})).count("warnings"), 0)
	saved := w.admin.post(orders, dbExport(object{"metadata": object{"key": "a", "login": object{"password": "b"}}})).warns("/metadata/login/password", "in the clear")
	equal(t, "the warnings", saved.count("warnings"), 1)
}

func TestAColumnThatCouldBeAnExpressionGetsAWarning(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	saved := w.admin.post(orders, dbExport(object{"inclColumns": []string{"id", "Amount (LCY)", "Qty/Unit", "lower(name)", "a/b AS ratio", `"Qty/Box"`}}))
	equal(t, "the warnings", saved.warns("/inclColumns/1", `"Amount (LCY)"`).warns("/inclColumns/2", `"Qty/Unit"`).count("warnings"), 2)
}

func TestALimitThatWouldSkipRowsIsRefused(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	w.admin.post(orders, dbExport(object{"filterColumn": "", "whereClause": "WHERE t >= '[__LASTEXECUTION__]' LIMIT 100"})).fails(422, "/whereClause", "skipped for good")
	w.admin.post(orders, dbExport(object{"sqlOverride": "SELECT * FROM a.b WHERE id > [__LASTFILTERVALUE__] LIMIT 10"})).fails(422, "/sqlOverride", "skipped for good")
	w.admin.post(orders, dbExport(object{"fromClause": "public.orders o", "whereClause": "WHERE o.id > 5"})).fails(422, "/fromClause", "short name")
}

func TestANewZoneWarnsOfTheSlotsThatItDrops(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t, object{"scheduleCycle": "daily", "catchUp": "all"})
	w.pass(72 * time.Hour)
	w.admin.post(shopConnection, with(dbConnection(), object{"timezone": "Asia/Tokyo"})).warns("/timezone", "Shop.Orders", "Backfill")
}

func TestALongRetryDelayNeverWrapsAround(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t, object{"retryDelaySeconds": 86400, "maxAttempts": 30})
	w.admin.runNow()
	for range 20 {
		agent.report(agent.claim(), "fail", object{"error": "no"}).is(200)
		agent.claimsNothing()
		w.pass(25 * time.Hour)
	}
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

func TestAnOperatorIsKnownByItsOtherName(t *testing.T) {
	t.Parallel()
	newWorld(t).admin.post(shopConnection, with(dbConnection(object{"DBServerPort": "14330"}), object{"operator": "MSSQL"})).is(201).has("operator", "sqlserver")
}
