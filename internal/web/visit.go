package web

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/service"
)

// visit is one request, and the part of every template's data that is the same.
type visit struct {
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	Caller *access.Caller
	// FormToken ties a form to its session.
	FormToken string
	// Notice tells of what went well, and Problem of what did not.
	Notice   string
	Problem  *api.Problem
	Warnings []api.Fault
}

// Value gives a query parameter or a form's field, so that a form can be shown
// again as it was typed.
func (v *visit) Value(name string) string { return v.r.Form.Get(name) }

// number gives 0 for a field that is not a number. No revision and no state version is 0, so that is refused.
func (v *visit) number(name string) int64 {
	number, _ := strconv.ParseInt(v.Value(name), 10, 64)
	return number
}

func (v *visit) rollback() api.Rollback { return api.Rollback{Revision: v.number("to")} }

// needsWatermarkChoice reports whether a save was refused for want of keep or reset.
func (v *visit) needsWatermarkChoice() bool {
	return v.Problem != nil && slices.ContainsFunc(v.Problem.Errors, func(f api.Fault) bool { return f.Code == api.CodeWatermarkExists })
}

func (v *visit) watermarkChoice() export.Choice { return export.Choice(v.Value("watermark")) }

// unmask gives the protected columns that an editor has ticked or typed.
func (v *visit) unmask() string { return strings.Join(v.r.Form["unmask"], ",") }

var wayOut = regexp.MustCompile(`\?unmask=(.+)\.$`)

// Protected names the columns for which a save was refused, and those that were ticked before it.
func (v *visit) Protected() []string {
	if v.Problem == nil {
		return nil
	}
	columns := slices.Clone(v.r.Form["unmask"])
	for _, fault := range v.Problem.Errors {
		if named := wayOut.FindStringSubmatch(fault.Message); named != nil && fault.Code == api.CodeProtected {
			columns = append(columns, named[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(columns)))
}

// Unmasks reports whether a column was ticked.
func (v *visit) Unmasks(column string) bool { return slices.Contains(v.r.Form["unmask"], column) }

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
func (v *visit) MayEdit() bool {
	if system := v.path("system"); system != "" {
		_, err := v.Caller.System(system, access.Edit)
		return err == nil
	}
	return v.Caller.May(access.Edit) == nil
}

func (v *visit) MayAdminister() bool { return v.Caller.May(access.Administer) == nil }

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// refused has the page that is rendered next show an error.
func (v *visit) refused(err error) {
	v.Problem, v.Notice = new(middleware.Describe(v.w, err)), ""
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
	"queued": "Queued. An agent takes it with its next claim, unless the export is paused or held.", "cancelled": "Cancelled.", "paused": "Paused.", "resumed": "Resumed.",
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
