// Package web serves the pages. They are rendered from the operator registry,
// and go through the same use cases as the API.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"example.com/ame/api"
	"example.com/ame/internal/auth"
	"example.com/ame/internal/document"
	"example.com/ame/internal/handlers"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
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

// visit is one request, and the part of every template's data that is the same.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	Caller *service.Caller
	// FormToken ties a form to its session.
	FormToken string
	// Notice tells of what went well, and Problem of what did not.
	Notice   string
	Problem  *api.Problem
	Warnings []api.Fault
}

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

var errForeignForm = model.Errorf(model.Forbidden, "foreign_form", "This form did not come from your present sign-in to AME. Go back, reload the page and try again.")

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
		return model.Errorf(model.Unreadable, "form", "The address or the form cannot be read as UTF-8 text. Go back and try again.")
	}
	return nil
}

// Value gives a query parameter or a form's field, so that a form can be shown
// again as it was typed.
func (v *visit) Value(name string) string { return v.r.Form.Get(name) }

func (v *visit) path(name string) string {
	value, _ := url.PathUnescape(chi.URLParam(v.r, name)) // net/http has refused a bad escape
	return value
}

func (v *visit) export() service.ExportRef {
	return service.ExportRef{System: v.path("system"), Alias: v.path("alias")}
}

// Here gives the page's own path.
func (v *visit) Here() string { return v.r.URL.EscapedPath() }

// With gives the page's address with some parameters changed, and on its first page unless they say otherwise.
func (v *visit) With(namesAndValues ...string) string {
	query := v.r.URL.Query()
	query.Del("done")
	query.Del("cursor")
	for i := 0; i < len(namesAndValues); i += 2 {
		if query.Set(namesAndValues[i], namesAndValues[i+1]); namesAndValues[i+1] == "" {
			query.Del(namesAndValues[i])
		}
	}
	return strings.TrimSuffix(v.Here()+"?"+query.Encode(), "?")
}

// MayEdit and MayAdminister decide what is offered. The use cases decide what is allowed.
func (v *visit) MayEdit() bool { return v.Caller.May(auth.Edit) == nil }

func (v *visit) MayAdminister() bool { return v.Caller.May(auth.Administer) == nil }

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// refused has the page that is rendered next show an error.
func (v *visit) refused(err error) {
	v.Problem, v.Notice = new(handlers.Describe(v.w, err)), ""
}

// ErrorsAt gives the messages for one field.
func (v *visit) ErrorsAt(pointer string) []string {
	if v.Problem == nil {
		return nil
	}
	return messagesAt(v.Problem.Errors, pointer, false)
}

func messagesAt(faults []api.Fault, pointer string, below bool) (messages []string) {
	for _, fault := range faults {
		if fault.Pointer == pointer || below && strings.HasPrefix(fault.Pointer, pointer+"/") {
			messages = append(messages, fault.Message)
		}
	}
	return messages
}

// act finishes a small form: back to its page with a notice, or, if it was
// refused, that page with the error and with what was typed.
func (v *visit) act(err error, done string, again page) error {
	if err == nil {
		return v.redirect(v.With("done", done))
	}
	v.refused(err)
	return again(v)
}

var notices = map[string]string{
	"created": "Created.", "updated": "Saved.", "unchanged": "Nothing had changed, so it is unchanged.", "deleted": "Deleted.",
	"restored": "The revision is restored, as a new one.", "moved": "The watermark is moved.", "revoked": "The token is revoked.",
	"queued": "Queued. An agent takes it with its next claim.", "cancelled": "Cancelled.", "paused": "Paused.", "resumed": "Resumed.",
	"resolved": "The change is resolved.",
}

type view struct {
	*visit
	Title, Section string
	// Data is the page's own, which only its template reads.
	Data any
}

func (v *visit) render(name, title string, data any) error {
	return v.renderPart(name, "layout", title, data)
}

// renderPart renders into memory first, so that a failure can still be an error page.
func (v *visit) renderPart(name, part, title string, data any) error {
	var html bytes.Buffer
	section, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/"), "/")
	if err := templates()[name].ExecuteTemplate(&html, part, view{v, title, section, data}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.Problem != nil {
		v.w.WriteHeader(v.Problem.Status)
	}
	_, _ = html.WriteTo(v.w) // a browser that has gone needs no page
	return nil
}
