// Package web serves the pages. They are rendered from the operator registry,
// and go through the same use cases as the API.
package web

import (
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
)

//go:embed templates static
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// maxFormBytes allows for a document twice, percent-encoded: as it was and as it is typed.
const maxFormBytes = 8 * document.MaxBytes

// Forms come before any sign-in is checked, so those above smallForm take turns in formMemory.
const (
	smallForm  = 32 << 10
	formMemory = 2 * maxFormBytes
)

type site struct {
	formBytes *semaphore.Weighted
	use       *service.Service
	// behindProxy says that browsers reach AME over TLS, although it sees none.
	behindProxy bool
	crossOrigin *http.CrossOriginProtection
}

// Mount adds the pages to a router.
func Mount(router chi.Router, useCases *service.Service, behindProxy bool) {
	s := &site{formBytes: semaphore.NewWeighted(formMemory), use: useCases, behindProxy: behindProxy, crossOrigin: http.NewCrossOriginProtection()}
	static, _ := fs.Sub(files, "static") // the directory is embedded
	router.Get("/static/*", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		http.StripPrefix("/static/", http.FileServerFS(static)).ServeHTTP(w, r)
	})
	router.Get("/signin", s.open(s.signInPage))
	router.Post("/signin", s.open(s.signInWithToken))
	router.Get("/signin/provider", s.open(s.goToProvider))
	router.Get("/signin/callback", s.open(s.returnFromProvider))

	router.Get("/", s.private(func(v *visit) error { return v.redirect("/systems") }))
	router.Post("/signout", s.private(s.signOut))
	router.Get("/timevalue", s.private(timeValue))
	for pattern, pair := range map[string][2]page{
		"/systems":                        {s.systemsPage, s.createSystem},
		"/systems/{system}":               {s.connectionPage, s.editConnection},
		"/sourceexports":                  {s.exportsPage, nil},
		"/sourceexports/{system}":         {s.exportsPage, s.editExport},
		"/sourceexports/{system}/{alias}": {s.exportPage, s.editExport},
		"/tables/{system}":                {s.tablesPage, s.editTables},
		"/tasks":                          {s.tasksPage, s.stepIn},
		"/tasks/{system}/{alias}":         {s.tasksPage, s.stepIn},
		"/tokens":                         {s.tokensPage, s.editTokens},
		"/audit":                          {s.auditPage, nil},
	} {
		if router.Get(pattern, s.private(pair[0])); pair[1] != nil {
			router.Post(pattern, s.private(pair[1]))
		}
	}
}

type page = func(*visit) error

// open serves a page that needs no session.
func (s *site) open(serve page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		v := &visit{w: w, r: r, ctx: r.Context()}
		if size := r.ContentLength; size < 0 || size > smallForm {
			size = int64(min(uint64(size), maxFormBytes)) // an unknown length counts as the most
			if s.formBytes.Acquire(v.ctx, size) != nil {
				return
			}
			defer s.formBytes.Release(size)
		}
		err := v.readForm()
		if s.crossOrigin.Check(r) != nil {
			err = errForeignForm
		}
		if err == nil {
			v.Notice = notices[v.Value("done")]
			err = serve(v)
		}
		if err != nil {
			v.refused(err)
			_ = v.render("problem", v.Problem.Title, nil) // it has no data that could fail it
		}
	}
}

var errForeignForm = model.Errorf(model.Forbidden, api.CodeForeignForm, "This form did not come from your present sign-in to AME. Go back, reload the page and try again.")

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	err := v.r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return document.TooLarge(document.MaxBytes)
	}
	for name, values := range v.r.Form {
		if text := name + strings.Join(values, ""); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			err = errors.ErrUnsupported
		}
	}
	if err != nil {
		return model.Errorf(model.Unreadable, api.CodeForm, "The address or the form cannot be read as UTF-8 text. Go back and try again.")
	}
	return nil
}
