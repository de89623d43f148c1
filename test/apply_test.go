package test

import (
	"testing"

	"example.com/ame/api"
)

const apply = ingest + "/apply"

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
	plan := w.admin.post(apply+"?dryRun=true", bundle("", shopPassword)).is(200).text("id")
	w.admin.post(apply, bundle(plan, "another")).is(412)
	w.admin.post(apply, bundle(plan, shopPassword)).is(200)
}

func TestAPlanCoversTheValueOfANewSecretAndDoesNotGiveItAway(t *testing.T) {
	t.Parallel()
	bundle := func(plan, password string) object {
		return object{"plan": plan, "systems": object{"Shop": object{"connection": dbConnection(object{"DBUsrPwd": password})}}}
	}
	planOn := func(w *world) string {
		return w.admin.post(apply+"?dryRun=true", bundle("", "approved")).is(200).text("id")
	}
	w := newWorld(t)
	plan := planOn(w)
	equal(t, "the id of the same plan", planOn(w), plan)
	if planOn(newWorld(t)) == plan {
		t.Error("a server with another key gives the same id, so a guess can be checked against it")
	}
	w.admin.post(apply, bundle(plan, "swapped")).is(412)
	w.admin.on(w.replica()).post(apply, bundle(plan, "approved")).is(200)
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

func TestAPlanHoldsOnlyWithTheOptionsThatItWasMadeWith(t *testing.T) {
	t.Parallel()
	w, agent := newShop(t)
	agent.post(ingest+"/watermark/for/Shop/Shop.Orders", object{"lastFilterValue": "7"}).is(200)
	bundle := func(definitions object, options ...object) object {
		return with(object{"systems": object{"Shop": object{"definitions": definitions}}}, options...)
	}
	moved := object{"Shop.Orders": dbExport(object{"fromClause": "public.other"}), "New": dbExport()}
	same := object{"Shop.Orders": dbExport()}
	keep, reset, paused := object{"watermark": "keep"}, object{"watermark": "reset"}, object{"paused": true}
	for name, c := range map[string]struct {
		definitions      object
		planned, applied []object
		status           int
	}{
		"the same options":            {moved, []object{keep, paused}, []object{keep, paused}, 200},
		"options that were left open": {moved, nil, []object{reset, paused}, 200},
		"another choice":              {moved, []object{keep}, []object{reset}, 412},
		"not paused after all":        {moved, []object{keep, paused}, []object{keep}, 412},
		"options that change nothing": {same, []object{keep, paused}, nil, 200},
	} {
		plan := w.admin.post(apply+"?dryRun=true", bundle(c.definitions, c.planned...)).is(200).text("id")
		got := w.admin.post(apply+"?dryRun=true", bundle(c.definitions, append(c.applied, object{"plan": plan})...))
		equal(t, "the status with "+name, got.status, c.status)
	}
}

func TestApplySaysWhichExportsItCouldNotCheck(t *testing.T) {
	t.Parallel()
	bad := object{"Bad": dbExport(object{"suffix": ""})}
	newWorld(t).admin.post(apply, object{"systems": object{
		"Crm":  object{"connection": dbConnection(object{"sourceSystem": "Crm", "DBNm": ""}), "definitions": bad},
		"Shop": object{"connection": dbConnection(), "definitions": bad},
	}}).fails(422, "/systems/Crm/connection/DB/DBNm").fails(422, "/systems/Crm/connection", "not checked").fails(422, "/systems/Shop/definitions/Bad/suffix")
}
