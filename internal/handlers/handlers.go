// Package handlers is the REST interface. It turns requests into use cases,
// and their errors into problem documents.
package handlers

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	"github.com/swaggest/swgui/v5emb"
	"golang.org/x/sync/semaphore"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

type handlers struct {
	service *service.Service
	metrics *prometheus.Registry
	// bulkBytes bounds the large bodies that are in memory together.
	bulkBytes *semaphore.Weighted
	quotas    quotas
}

// route is one operation of api/openapi.yaml.
type route struct {
	method, pattern string
	query           field.List
	handle          func(*call) (reply, error)
}

// New makes the router for every route of the API.
func New(useCases *service.Service, log zerolog.Logger) *chi.Mux {
	h := &handlers{service: useCases, metrics: newRegistry(), quotas: newQuotas(), bulkBytes: semaphore.NewWeighted(document.MaxFrameBytes + 8*document.MaxBytes)}
	router := chi.NewRouter()
	router.Use(middleware.Observe(log, h.metrics), routeByEscapedPath)
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		middleware.WriteProblem(w, model.Errorf(model.NotFound, api.CodeNoRoute, "There is no such route. See /docs for the list."))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		allowed := allowedMethods(router, r)
		w.Header().Set("Allow", allowed)
		middleware.WriteProblem(w, model.Errorf(model.WrongMethod, api.CodeMethod, "This route does not take this method. Use one of: %s.", allowed))
	})

	router.Get("/healthz", func(w http.ResponseWriter, r *http.Request) { healthy.write(w, r) })
	router.Get("/readyz", h.ready)
	router.Get("/openapi.yaml", reply{status: http.StatusOK, contentType: "application/yaml", body: api.Spec}.write)
	docs := v5emb.New("AME", "/openapi.yaml", "/docs/")
	router.Get("/docs", docs.ServeHTTP)
	router.Get("/docs/*", docs.ServeHTTP)
	for _, r := range h.routes() {
		router.Method(r.method, r.pattern, h.serve(r))
	}
	return router
}

var healthy = reply{status: http.StatusOK, contentType: jsonType, body: []byte(`{"status":"ok"}`)}

func (h *handlers) ready(w http.ResponseWriter, r *http.Request) {
	if err := h.service.Ready(r.Context()); err != nil {
		middleware.WriteProblem(w, err)
		return
	}
	healthy.write(w, r)
}

// serve authenticates a request before anything else looks at it.
func (h *handlers) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{w: w, r: r, ctx: r.Context(), parameters: route.query}
		answer, err := h.authenticateAndHandle(c, route)
		if err != nil {
			middleware.WriteProblem(w, err)
			return
		}
		answer.write(w, r)
	}
}

var errNoToken = model.Errorf(model.Unauthenticated, api.CodeNoToken,
	"Send a token in the header Authorization: Bearer <token>. Make one with `ame token create`.")

func (h *handlers) authenticateAndHandle(c *call, route route) (answer reply, err error) {
	scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	if token == "" || !strings.EqualFold(scheme, "Bearer") {
		return answer, errNoToken
	}
	if route.method == http.MethodGet {
		c.caller, err = h.service.Gate.Authenticate(c.ctx, token, c.system())
	} else {
		c.caller, err = h.service.Gate.Recognize(c.ctx, token)
	}
	if err != nil {
		return answer, err
	}
	middleware.Identify(c.w, c.caller)
	if err := h.quotas.admit(c); err != nil {
		return answer, err
	}
	defer c.releaseQuota()
	if err = c.readQuery(); err == nil {
		answer, err = route.handle(c)
	}
	if model.KindOf(err) == model.Unavailable {
		return answer, err // asking the database again would only double the wait
	}
	return answer, cmp.Or(h.service.Gate.Confirm(c.caller), err)
}

// routeByEscapedPath makes chi give every parameter escaped. Left alone it
// does so only for some paths, and a%252Fb could not be told from a%2Fb.
func routeByEscapedPath(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RoutePath = r.URL.EscapedPath()
		next.ServeHTTP(w, r)
	})
}

func allowedMethods(router *chi.Mux, r *http.Request) string {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if router.Match(chi.NewRouteContext(), method, r.URL.EscapedPath()) {
			allowed = append(allowed, method)
		}
	}
	return strings.Join(allowed, ", ")
}
