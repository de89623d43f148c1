package test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"

	"example.com/ame/api"
)

var spec = sync.OnceValue(func() *openapi3.T {
	loaded := must(openapi3.NewLoader().LoadFromData(api.Spec))
	if err := loaded.Validate(context.Background()); err != nil {
		panic(err)
	}
	return loaded
})

// operations lists the spec's operations in a fixed order.
var operations = sync.OnceValue(func() (all []*routers.Route) {
	paths := spec().Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		byMethod := paths[path].Operations()
		for _, method := range slices.Sorted(maps.Keys(byMethod)) {
			all = append(all, &routers.Route{Spec: spec(), Path: path, PathItem: paths[path], Method: method, Operation: byMethod[method]})
		}
	}
	return all
})

var specRouter = sync.OnceValue(func() *chi.Mux {
	router := chi.NewRouter()
	for _, route := range operations() {
		router.Method(route.Method, route.Path, http.NotFoundHandler())
	}
	return router
})

// specChecker fails the test for any answer that the spec does not describe.
type specChecker struct {
	t    testing.TB
	next http.RoundTripper
}

func (c specChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if err := conforms(request, response, body); err != nil {
		c.t.Errorf("%s %s gave %d, outside the spec: %.600v\n%.600s", request.Method, request.URL, response.StatusCode, err, body)
	}
	return response, nil
}

func conforms(request *http.Request, response *http.Response, body []byte) error {
	path := specRouter().Find(chi.NewRouteContext(), request.Method, request.URL.EscapedPath())
	i := slices.IndexFunc(operations(), func(route *routers.Route) bool { return route.Path == path && route.Method == request.Method })
	if i < 0 {
		if strings.HasPrefix(request.URL.Path, "/api/") && response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed {
			return fmt.Errorf("the spec has no such operation")
		}
		return nil
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: operations()[i]},
		Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

// pages are the first steps of the paths that are for browsers.
var pages = []string{"", "docs", "static", "signin", "signout", "systems", "sourceexports", "timevalue", "tables", "tasks", "tokens", "audit"}

func TestRoutesAreThoseOfTheSpec(t *testing.T) {
	t.Parallel()
	var served, described []string
	check(t, chi.Walk(newWorld(t).server.Router, func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if first, _, _ := strings.Cut(path[1:], "/"); !slices.Contains(pages, first) {
			served = append(served, path+" "+method)
		}
		return nil
	}))
	for _, route := range operations() {
		described = append(described, route.Path+" "+route.Method)
	}
	slices.Sort(served)
	slices.Sort(described)
	equal(t, "the routes", served, described)
}

func TestTheSpecCheckCanFail(t *testing.T) {
	t.Parallel()
	request := must(http.NewRequest(http.MethodGet, "http://127.0.0.1"+ordersMark, nil))
	for status, body := range map[int]string{200: `{"lastFilterValue":7}`, 500: `{}`} {
		if conforms(request, &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}}, []byte(body)) == nil {
			t.Errorf("%d %s passed", status, body)
		}
	}
}

func rolesOf(route *routers.Route) (roles []api.Role) {
	listed, _ := route.Operation.Extensions["x-roles"].([]any)
	for _, role := range listed {
		roles = append(roles, api.Role(role.(string)))
	}
	return roles
}

func isOpen(route *routers.Route) bool {
	return route.Operation.Security != nil && len(*route.Operation.Security) == 0
}

// example gives an operation's path and body as the spec's examples fill them in.
func example(route *routers.Route) (path string, body any) {
	path = route.Path
	for _, parameter := range slices.Concat(route.PathItem.Parameters, route.Operation.Parameters) {
		if parameter.Value.In == "path" && parameter.Value.Example != nil {
			path = strings.Replace(path, "{"+parameter.Value.Name+"}", fmt.Sprint(parameter.Value.Example), 1)
		}
	}
	for _, parameter := range route.Operation.Parameters {
		if parameter.Value.In == "query" && parameter.Value.Required && parameter.Value.Example != nil {
			path += fmt.Sprintf("?%s=%s", parameter.Value.Name, parameter.Value.Example)
		}
	}
	if request := route.Operation.RequestBody; request != nil {
		body = request.Value.Content.Get("application/json").Example
	}
	return path, body
}

func operationNamed(id string) *routers.Route {
	return operations()[slices.IndexFunc(operations(), func(route *routers.Route) bool { return route.Operation.OperationID == id })]
}

// exampleWorld is in the state that an operation's example expects.
func exampleWorld(t *testing.T, route *routers.Route) (w *world, path string, body any) {
	w = newWorld(t)
	switch route.Operation.OperationID {
	case "rotateRefreshToken":
		w.admin.post(shopConnection, refreshingConnection("first")).is(201)
	case "listNewFiles":
		w.admin.post(shopConnection, dropConnection("/srv/drop")).is(201)
		w.admin.post(orders, fileExport()).is(201)
	case "deleteConnection", "deleteSystem":
		w.admin.post(example(operationNamed("saveConnection"))).is(201)
	default:
		w.admin.post(example(operationNamed("saveConnection"))).is(201)
		w.admin.post(example(operationNamed("saveDefinition"))).is(201)
	}
	path, body = example(route)
	switch {
	case route.Operation.OperationID == "revokeToken":
		path = strings.Replace(path, "{id}", w.as(api.RoleViewer).tokenID, 1)
	case slices.Contains(route.Operation.Tags, "Catalogs"):
		agent := w.as(api.RoleAgent)
		agent.post(example(operationNamed("reportCatalog"))).is(200)
		w.admin.post(example(operationNamed("saveSelection"))).is(201)
		agent.post(shopCatalog, `{"tables":[]}`).is(200)
		id := w.admin.get(shopDrift).text("items/0/id")
		path = strings.Replace(path, "{id}", id, 1)
		if route.Operation.OperationID == "resolveDrifts" {
			body = object{"decisions": []object{{"id": id, "action": "accept"}}}
		}
		w.admin.post(shopSelection, `{"tables":["public.*"]}`).is(200) // so that there is an earlier revision
	case strings.HasSuffix(path, "/purge"):
		w.admin.post(shopConnection, with(w.admin.get(shopConnection).at("").(object), object{"timezone": "Asia/Tokyo"})).is(200)
		w.admin.post(orders, with(w.admin.get(orders).at("").(object), object{"maxAttempts": 9})).is(200)
	case route.Operation.OperationID == "unmaskColumns":
		w.admin.post("/api/v3/ingest/system/Shop", `{"masks":[{"column":"email","algorithm":"redact","tables":["public.customers"]}]}`).is(200)
	case route.Operation.OperationID == "getGroup":
		w.admin.post(orders, with(w.admin.get(orders).at("").(object), object{"groups": "nightly"})).is(200)
	case strings.Contains(path, "/notifier/") && route.Operation.OperationID != "saveNotifier":
		w.admin.post(onCall, object{"type": "webhook", "url": newHook(t).URL}).is(201)
	case route.Operation.OperationID == "dismissGap":
		path = strings.Replace(path, "{id}", w.makeGap().ID, 1)
	case strings.Contains(path, "{id}"):
		// Only a claim can give a run's id and lease.
		w.admin.runNow()
		run := w.as(api.RoleAgent).claim()
		if path = strings.Replace(path, "{id}", run.ID, 1); body != nil {
			body = with(body.(object), object{"lease": run.Lease})
		}
		if route.Operation.OperationID == "retryRun" {
			must(w.admin.Cancel(t.Context(), run.ID))
		}
	}
	w.admin.get(ingest + "/status") // stores the agent's sighting now, and not during the test
	return w, path, body
}

// The table of who may do what comes from the spec, so a new route is in it.
func TestEveryOperationAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	for _, route := range operations() {
		t.Run(route.Operation.OperationID, func(t *testing.T) {
			t.Parallel()
			w, path, body := exampleWorld(t, route)
			nobody, allowed := newUser(t, w.server.URL, ""), rolesOf(route)
			if isOpen(route) {
				nobody.send(route.Method, path, body).is(200)
				return
			}
			if len(allowed) == 0 || route.Operation.RequestBody != nil && body == nil {
				t.Fatal("the operation needs x-roles, and an example of its body")
			}
			holders, outsiders := map[api.Role]*user{}, map[api.Role]*user{}
			for _, role := range []api.Role{api.RoleViewer, api.RoleEditor, api.RoleAdmin, api.RoleAgent} {
				holders[role], outsiders[role] = w.as(role), w.as(role, "Other")
			}
			revoked := w.as(allowed[0])
			revoked.get("/api/v3/ingest/operator/none") // so that the server has verified it before
			check(t, w.admin.RevokeToken(t.Context(), revoked.tokenID))
			before := w.dump()
			revoked.send(route.Method, path, body).is(401)
			revoked.send(route.Method, path, "{").is(401)
			nobody.send(route.Method, path, body).is(401)
			for role, holder := range holders {
				if !slices.Contains(allowed, role) {
					holder.send(route.Method, path, body).is(403)
				}
				// A list leaves out what is beyond a token; everything else refuses.
				if got := outsiders[role].send(route.Method, path, body); got.status == 200 && route.Method == http.MethodGet && !strings.Contains(path, "Shop") {
					lacks(t, "another system's "+string(role)+"'s answer", got.body, "Shop")
				} else {
					got.is(403)
				}
			}
			equal(t, "the database after the refusals", w.dump(), before)

			for i, role := range allowed {
				// The example works once; after that it may meet its own effect.
				got := holders[role].send(route.Method, path, body)
				if got.status >= 300 && (i == 0 || got.status != 404 && got.status != 409 && route.Operation.OperationID != "unmaskColumns") {
					t.Errorf("the example gave %s %d: %s", role, got.status, got.body)
				}
			}
		})
	}
}
