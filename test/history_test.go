package test

import (
	"sync"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
)

const apply = ingest + "/apply"

func TestOfTwoEditorsSavingFromOneRevisionOneGets412(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	editors := []*user{w.admin, w.admin.on(w.replica())}
	for revision := int64(1); revision <= 20; revision++ {
		statuses := make([]int, 2)
		var saves sync.WaitGroup
		for i, editor := range editors {
			saves.Go(func() {
				_, err := editor.SaveDefinition(t.Context(), "Shop", "Shop.Orders", dbExport(object{"metadata": object{"by": i, "at": revision}}), client.IfRevision(revision))
				statuses[i] = client.StatusOf(err)
			})
		}
		saves.Wait()
		equal(t, "the sum of the refusals", statuses[0]+statuses[1], 412)
	}
}

func TestARollbackKeepsTheSecretsAndTheWatermark(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.post(ordersMark, at(500)).is(200)
	w.admin.post(orders, dbExport(object{"outputFormat": "csv", "metadata": object{"note": "********"}})).is(200)
	w.admin.post(orders+"/rollback", object{"revision": 1}).has("revision", 3)
	w.admin.get(orders).has("outputFormat", "json").has("lastFilterValue", "500")
	w.admin.post(orders+"/rollback", object{"revision": 9}).fails(404, "/revision")
	w.admin.delete(orders).is(204)
	w.admin.post(orders+"/rollback", object{"revision": 4}).fails(422, "/revision", "roll back to 3")
	w.admin.post(shopExports+"/shop.orders/rollback", object{"revision": 2}).is(201)
	w.admin.get(orders).has("alias", "Shop.Orders").has("metadata/note", "********")

	w.admin.post(shopConnection, dbConnection(object{"DBNm": "other", "DBUsrPwd": "second"})).is(200)
	w.admin.post(shopConnection+"/rollback", object{"revision": 1}).has("changes/0/to", "shop")
	equal(t, "the password", agent.password(), "second")

	// Otherwise a rollback would send today's password to yesterday's host.
	w.admin.post(shopConnection, dbConnection(object{"DBServerAddr": "moved", "DBUsrPwd": "third"})).is(200)
	w.admin.post(shopConnection+"/rollback", object{"revision": 1}).fails(422, passwordPointer, "again")
	must(w.admin.RollBack(t.Context(), "Shop", "", api.Rollback{Revision: 1, Secrets: map[string]string{passwordPointer: "fourth"}}))
	equal(t, "the password given with the rollback", agent.password(), "fourth")
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	bundle := func(url string, export object) object {
		return object{"systems": object{"Web": object{"connection": apiConnection(object{"APIUrl": url}), "definitions": object{"Keyed": export}}}}
	}
	w.admin.post(apply, bundle("https://a.example.test", apiExport(object{"api_key": "marker"}))).has("steps/1/result", "created")
	before := w.dump()
	w.admin.post(apply, object{"prune": true, "systems": object{
		"Web": object{}, "Shop": object{"connection": dbConnection(), "definitions": object{"Good": dbExport(), "Bad": dbExport(object{"suffix": ""}), "Null": nil}},
	}}).fails(422, "/systems/Shop/definitions/Bad/suffix").fails(422, "/systems/Shop/definitions/Null")
	w.admin.post(apply, object{"systems": object{"a b": object{}, "C": object{"definition": 1, "definitions": object{"x": 1, "X": 2}}}}).
		fails(422, "/systems/a b").fails(422, "/systems/C/definition", "definitions").fails(422, "/systems/C/definitions/x", "twice")
	w.admin.post(apply, object{"systems": object{"Web": object{"connection": apiConnection()}}}).fails(409, "/systems/Web/connection", "Keyed")
	w.admin.post(apply+"?dryRun=true", object{"prune": true, "systems": object{"Web": object{"definitions": object{"New": apiExport(nil)}}}}).has("steps/1/result", "deleted")
	equal(t, "the database", w.dump(), before)

	moved := w.admin.post(apply, bundle("https://b.example.test", apiExport(object{"api_key": "marker-2"}))).has("steps/1/changes/0/note", "secret changed")
	lacks(t, "the plan", moved.body, "marker")
}

func refreshingConnection(token string, changes ...object) object {
	return apiConnection(with(object{
		"APIAuthMethod": "OAuth 2.0", "APITokenUrl": "https://id.example.test/token",
		"APIConnectionProperties": object{"grant_type": "refresh_token", "refresh_token": token},
	}, changes...))
}

func TestAPlanDoesNotCoverASecretThatChangedAfterIt(t *testing.T) {
	t.Parallel()
	w, _ := newShop(t)
	bundle := func(plan, password string) object {
		return object{"plan": plan, "systems": object{"Shop": object{"connection": dbConnection(object{"DBNm": "other", "DBUsrPwd": password})}}}
	}
	plan := w.admin.post(ingest+"/apply?dryRun=true", bundle("", shopPassword)).is(200).text("id")
	w.admin.post(ingest+"/apply", bundle(plan, "another")).is(412)
	w.admin.post(ingest+"/apply", bundle(plan, shopPassword)).is(200)
}

func TestARotatedRefreshTokenOutlivesAnUnchangedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.as(api.RoleAgent)
	const path = "API/APIConnectionProperties/refresh_token"
	w.admin.post(shopConnection, refreshingConnection("marker-1")).is(201)
	must(agent.RotateRefreshToken(t.Context(), "Shop", "marker-2"))
	exported := w.admin.get(shopConnection).body
	must(agent.RotateRefreshToken(t.Context(), "Shop", "marker-3"))
	agent.post(shopConnection+"/refresh-token", object{"refresh_token": "marker-2"}).fails(409, "/refresh_token")
	agent.post(shopConnection+"/refresh-token", object{"refresh_token": "x", "client_id": "y"}).fails(422, "/client_id")

	w.admin.post(shopConnection, refreshingConnection("marker-1")).has("result", "unchanged")
	w.admin.post(shopConnection, exported).has("result", "unchanged")
	w.admin.post(shopConnection, refreshingConnection("marker-1", object{"AddServiceColVal": "x"})).has("result", "updated")
	w.admin.post(shopConnection, refreshingConnection("marker-1", object{"APITokenUrl": "https://elsewhere.example.test"})).fails(422, "/"+path)
	agent.get(shopConnection+"/decrypted").has(path, "marker-3")
	w.admin.post(shopConnection, refreshingConnection("marker-new")).has("result", "updated")
	agent.get(shopConnection+"/decrypted").has(path, "marker-new")
	w.holdsNo("marker")
}
