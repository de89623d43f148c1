package test

import (
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
)

var oddTexts = []string{
	"", " ", "0", "-1", "1e400", "99999999999999999999", "true", "null", "\x00", "a\nb", "é😀", "'; --", `"`, "../..", "%", "*", "a.b", "a.*", "[", "/", ":probe",
	"ame:v1:00000000:AAAA", "********", "[__LASTFILTERVALUE__]", "[__SCHEDULEDTIME_MINUS_99999_DAYS__]", "0001-01-01T00:00:00Z", "1000-01-01", "9000-12-31T23:59:59-23:59",
	"2026-08-12", "2026-02-30", "Europe/Stockholm", "1h", strings.Repeat("x", 5000),
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices []T) T { return choices[g.IntN(len(choices))] }

// value makes one that fits a schema, or now and then one of another type.
func (g generator) value(schema *openapi3.Schema, depth int) any {
	if alternatives := slices.Concat(schema.AllOf, schema.OneOf, schema.AnyOf); len(alternatives) > 0 {
		return g.value(pick(g, alternatives).Value, depth)
	}
	switch {
	case depth > 4 || g.IntN(8) == 0:
		return pick(g, []any{nil, true, -1, 1.5, 1 << 62, []any{}, []any{nil}, []any{[]any{1}}, object{}, object{"": nil}, pick(g, oddTexts)})
	case len(schema.Enum) > 0:
		return pick(g, schema.Enum)
	case schema.Type.Is("array"):
		return []any{g.value(schema.Items.Value, depth+1), g.value(schema.Items.Value, depth+1)}[:1+g.IntN(2)]
	case schema.Type.Is("object"):
		members := object{}
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if slices.Contains(schema.Required, name) || g.IntN(4) == 0 {
				members[name] = g.value(schema.Properties[name].Value, depth+1)
			}
		}
		return members
	case schema.Type.Is("integer"):
		return pick(g, []int{0, 1, 2, 1000, 1 << 31})
	case schema.Type.Is("boolean"):
		return g.IntN(2) == 0
	default:
		return pick(g, oddTexts)
	}
}

// mutate gives a copy of an example with one member, at any depth, made anew.
func (g generator) mutate(example any, schema *openapi3.Schema) any {
	if items, isList := example.([]any); isList && len(items) > 0 && schema.Items != nil {
		return append([]any{g.mutate(items[0], schema.Items.Value)}, items[1:]...)
	}
	members, isObject := example.(object)
	if !isObject || len(members)+len(schema.Properties) == 0 || g.IntN(12) == 0 {
		return g.value(schema, 0)
	}
	name, part := pick(g, slices.Concat(slices.Sorted(maps.Keys(members)), slices.Sorted(maps.Keys(schema.Properties)))), openapi3.NewSchema()
	if described := schema.Properties[name]; described != nil {
		part = described.Value
	}
	return with(members, object{name: g.mutate(members[name], part)})
}

// request varies an example's path, query and body. It asks for no wait.
func (g generator) request(route *routers.Route, path string, body any) (string, any) {
	steps, query := strings.Split(path, "/"), url.Values{}
	for i, step := range strings.Split(route.Path, "/") {
		if odd := pick(g, oddTexts); strings.HasPrefix(step, "{") && odd != "" && g.IntN(8) == 0 {
			steps[i] = url.PathEscape(odd)
		}
	}
	for _, parameter := range route.Operation.Parameters {
		if p := parameter.Value; p.In == "query" && p.Name != "wait" && g.IntN(4) == 0 {
			query.Set(p.Name, strings.Trim(jsonText(g.value(p.Schema.Value, 0)), `"`))
		}
	}
	if request := route.Operation.RequestBody; request != nil {
		body = g.mutate(body, request.Value.Content.Get("application/json").Schema.Value)
		if members, isObject := body.(object); isObject {
			delete(members, "waitSeconds")
		}
	}
	return strings.Join(steps, "/") + "?" + query.Encode(), body
}

// The users' transport fails the test for a 500, as for anything else that the spec lacks.
func TestGeneratedRequestsGetAnswersWithinTheSpec(t *testing.T) {
	t.Parallel()
	for seed, route := range operations() {
		if isOpen(route) {
			continue // they take no input
		}
		t.Run(route.Operation.OperationID, func(t *testing.T) {
			t.Parallel()
			w, examplePath, exampleBody := exampleWorld(t, route)
			g, caller := generator{rand.New(rand.NewPCG(uint64(seed), testSeed()))}, w.as(rolesOf(route)[0])
			for range 120 {
				path, body := g.request(route, examplePath, exampleBody)
				if got := caller.send(route.Method, path, body); got.status >= 500 {
					t.Fatalf("%.300s with %.600s gave %d: %s\n%s", got.request, jsonText(body), got.status, got.body, lastError(w.log.String()))
				}
			}
		})
	}
}

func lastError(log string) string { return log[max(0, strings.LastIndex(log, `"error":`)):] }
