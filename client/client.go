// Package client is the Go client of AME's API.
//
// An answer that is not a success comes back as an *api.Problem.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"example.com/ame/api"
)

// Client talks to one AME with one token. It is safe for concurrent use.
type Client struct {
	// HTTP sends the requests.
	HTTP *http.Client
	// References, if set, resolves those in a decrypted connection and in a Worker's
	// runs, and their values are then taken out of each failure that is reported.
	References *References

	baseURL string
	token   func() string
}

// New makes a Client for an address such as https://ame.example.test.
func New(baseURL, token string) *Client {
	return &Client{
		// A redirect would turn a POST into a GET that seems to succeed.
		HTTP:    &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		baseURL: strings.TrimRight(baseURL, "/"),
		token:   func() string { return strings.TrimSpace(token) },
	}
}

// Option adjusts one request.
type Option func(*http.Request)

// Query sets a query parameter, unless value is empty. The API description
// lists those that each route takes.
func Query(name, value string) Option {
	return func(r *http.Request) {
		if value != "" {
			query := r.URL.Query()
			query.Set(name, value)
			r.URL.RawQuery = query.Encode()
		}
	}
}

// DryRun has a write checked but not stored.
func DryRun() Option { return Query("dryRun", "true") }

// Unmask lets what is saved land some protected columns in clear. Each is named as schema.table.column.
func Unmask(columns ...string) Option { return Query("unmask", strings.Join(columns, ",")) }

// IfRevision makes a write fail with 412 unless the document is at revision.
func IfRevision(revision int64) Option {
	return func(r *http.Request) { r.Header.Set("If-Match", `"`+strconv.FormatInt(revision, 10)+`"`) }
}

// Limit sets the size of a page.
func Limit(items int) Option { return Query("limit", strconv.Itoa(items)) }

// Cursor asks for the page after the one whose Next it is given.
func Cursor(next string) Option { return Query("cursor", next) }

// StatusOf gives the HTTP status that err reports, or 0.
func StatusOf(err error) int {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// All gathers the items of every page of a list.
func All[T any](list func(...Option) (api.Page[T], error)) ([]T, error) {
	var items []T
	for next := ""; ; {
		page, err := list(Limit(1000), Cursor(next))
		if items, next = append(items, page.Items...), page.Next; err != nil || next == "" {
			return items, err
		}
	}
}

// path joins a route with the escaped names that follow it.
func path(route string, names ...string) string {
	for _, name := range names {
		route += "/" + url.PathEscape(name)
	}
	return route
}

func call[T any](ctx context.Context, c *Client, method, route string, body any, options ...Option) (answer T, err error) {
	_, err = c.send(ctx, method, route, body, &answer, options)
	return answer, err
}

// send makes one request, and gives the answer's ETag. A []byte body is sent as it is, and any other as JSON.
func (c *Client) send(ctx context.Context, method, route string, body, answer any, options []Option) (etag string, err error) {
	token := c.token()
	etag, err = c.sendAs(ctx, token, method, route, body, answer, options)
	// A token in a file may have been replaced while the request waited.
	if StatusOf(err) == http.StatusUnauthorized && c.token() != token {
		return c.sendAs(ctx, c.token(), method, route, body, answer, options)
	}
	return etag, err
}

func (c *Client) sendAs(ctx context.Context, token, method, route string, body, answer any, options []Option) (etag string, err error) {
	content, raw := body.([]byte)
	if !raw && body != nil {
		if content, err = json.Marshal(body); err != nil {
			return "", err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+route, bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for _, option := range options {
		option(request)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	switch {
	case err != nil:
		return "", err
	case response.StatusCode == http.StatusNoContent, response.StatusCode == http.StatusNotModified:
		return response.Header.Get("ETag"), nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return "", problemIn(response, content)
	}
	if err := json.Unmarshal(content, answer); err != nil {
		return "", fmt.Errorf("the answer from %s is not AME's: %w", c.baseURL, err)
	}
	return response.Header.Get("ETag"), nil
}

func problemIn(response *http.Response, content []byte) *api.Problem {
	problem := &api.Problem{}
	if json.Unmarshal(content, problem) != nil || problem.Detail == "" {
		problem = &api.Problem{Title: http.StatusText(response.StatusCode), Detail: "The server, or a proxy before it, answered " + response.Status + "."}
		if bytes.Contains(content, []byte("to an HTTPS server")) { // net/http's own refusal
			problem.Detail += " It serves TLS, so start its address with https://."
		}
	}
	problem.Status = response.StatusCode
	return problem
}

func (c *Client) remove(ctx context.Context, route string, options ...Option) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, route, nil, options...)
	return err
}

// Ready fails unless the server and its database answer.
func (c *Client) Ready(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, http.MethodGet, "/readyz", nil)
	return err
}
