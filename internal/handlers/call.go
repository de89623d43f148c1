package handlers

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

// call is one authenticated request.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller *access.Caller

	// quota limits one token's concurrent requests. This one takes up cost of it.
	quota *semaphore.Weighted
	cost  int64

	parameters field.List
	// query holds the checked parameters, or is nil if there are none.
	query *document.Node
}

func (c *call) path(name string) string {
	value, _ := url.PathUnescape(chi.URLParam(c.r, name)) // net/http has refused a bad escape
	return value
}

func (c *call) system() string { return c.path("system") }

func (c *call) body() ([]byte, error) {
	const reserved = 64 << 10 // a claimed length reserves little: the bytes may never come
	return c.bodyUpTo(document.MaxBytes, reserved)
}

// requestOf reads a call's body as a typed request. A caller who lacks the
// permission is told that, and not what is wrong with the body.
func requestOf[R any](c *call, permission access.Permission, read func([]byte) (R, error)) (request R, err error) {
	if c.system() == "" {
		err = c.caller.May(permission)
	} else {
		_, err = c.caller.System(c.system(), permission)
	}
	if err != nil {
		return request, err
	}
	body, err := c.body()
	if err != nil {
		return request, err
	}
	return read(body)
}

// fieldsOf reads a body by a list of fields.
func fieldsOf[R any](fields field.List) func([]byte) (R, error) {
	return func(body []byte) (R, error) { return validate.Request[R](body, fields) }
}

// asDocument leaves a document as it was typed, for the use case to check.
func asDocument(body []byte) ([]byte, error) { return body, nil }

// bodyUpTo reads the body, whatever its Content-Type says. It sets aside at most reserved bytes before they come.
func (c *call) bodyUpTo(limit, reserved int64) ([]byte, error) {
	if c.r.ContentLength > limit {
		return nil, document.TooLarge(limit)
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(c.r.ContentLength, 0), reserved)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(c.w, c.r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, document.TooLarge(limit)
	}
	if err != nil {
		return nil, model.Errorf(model.Unreadable, api.CodeIncomplete, "The body did not arrive whole, or came too slowly. Send it again.")
	}
	return body.Bytes(), nil
}

// readQuery checks the query like a document. A write refuses every unknown
// parameter, since a mistyped dryRun would store what was meant as a trial. A
// read refuses only typos, and passes over what proxies and browsers add.
func (c *call) readQuery() error {
	if c.r.URL.RawQuery == "" {
		return nil
	}
	values, err := url.ParseQuery(c.r.URL.RawQuery)
	if plain, _ := url.QueryUnescape(c.r.URL.RawQuery); err != nil || !utf8.ValidString(plain) {
		return model.Errorf(model.Unreadable, api.CodeQuery, "The query cannot be read. Percent-encode its values as UTF-8.")
	}
	typed := &document.Node{Kind: document.Object}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := strings.Join(values[name], ",")
		i := c.parameters.Find(name)
		if i >= 0 && value == "" && c.parameters[i].Kind == field.Bool {
			value = "true"
		}
		if i >= 0 || c.r.Method != http.MethodGet || c.isTypo(name) {
			typed.Items = append(typed.Items, document.NewString(name, value))
		}
	}
	var report model.Report
	c.query = c.parameters.Read(typed, &report)
	for i, fault := range report.Errors {
		report.Errors[i].Message = "In the query, ?" + fault.Pointer[1:] + ": " + fault.Message
	}
	return report.Err()
}

func (c *call) isTypo(name string) bool {
	if c.parameters.MeantBy(name) != "" {
		return true
	}
	nearest := field.Nearest(name, c.parameters.Names())
	return nearest != "" && len(name) > 3 && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(nearest)) <= 2
}

func queryOf[Q any](c *call) (query Q, err error) {
	if c.query != nil {
		err = c.query.Decode(&query)
	}
	return query, err
}
