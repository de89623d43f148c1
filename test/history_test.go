package test

import (
	"sync"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
)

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
	w.admin.get(orders).has("alias", "Shop.Orders").has("metadata/note", "********").has("lastFilterValue", "500")
	w.admin.delete(ordersMark + "?reason=so+that+the+connection+may+move").is(200)

	w.admin.post(shopConnection, dbConnection(object{"DBNm": "other", "DBUsrPwd": "second"})).is(200)
	w.admin.post(shopConnection+"/rollback", object{"revision": 1}).has("changes/0/to", "shop")
	equal(t, "the password", agent.password(), "second")

	// Otherwise a rollback would send today's password to yesterday's host.
	w.admin.post(shopConnection, dbConnection(object{"DBServerAddr": "moved", "DBUsrPwd": "third"})).is(200)
	w.admin.post(shopConnection+"/rollback", object{"revision": 1}).fails(422, passwordPointer, "The revision has another host", "--secret")
	must(w.admin.RollBack(t.Context(), "Shop", "", api.Rollback{Revision: 1, Secrets: map[string]string{passwordPointer: "fourth"}}))
	equal(t, "the password given with the rollback", agent.password(), "fourth")
}
