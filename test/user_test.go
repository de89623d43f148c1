package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/server"
)

// user holds a token. It has the Go client, and sends raw requests for what
// that client cannot say. Every answer to either is checked against the spec.
type user struct {
	*client.Client
	t                   *testing.T
	url, token, tokenID string
}

func newUser(t *testing.T, url, token string) *user {
	u := &user{Client: client.New(url, token), t: t, url: url, token: token}
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	u.HTTP.Transport = specChecker{t, transport}
	return u
}

func (u *user) on(replica *server.Server) *user { return newUser(u.t, replica.URL, u.token) }

// in gives the same user, reporting to a subtest.
func (u *user) in(t *testing.T) *user { return newUser(t, u.url, u.token) }

func (u *user) get(path string, headers ...string) *answer {
	u.t.Helper()
	return u.send(http.MethodGet, path, nil, headers...)
}

func (u *user) post(path string, body any, headers ...string) *answer {
	u.t.Helper()
	return u.send(http.MethodPost, path, body, headers...)
}

func (u *user) put(path string, body any) *answer {
	u.t.Helper()
	return u.send(http.MethodPut, path, body)
}

func (u *user) delete(path string, headers ...string) *answer {
	u.t.Helper()
	return u.send(http.MethodDelete, path, nil, headers...)
}

// send posts a string as it is, and anything else as JSON. Like curl -d, it
// labels the body as a form. headers alternate names and values.
func (u *user) send(method, path string, body any, headers ...string) *answer {
	u.t.Helper()
	content, raw := body.(string)
	if !raw && body != nil {
		content = jsonText(body)
	}
	request := must(http.NewRequestWithContext(u.t.Context(), method, u.url+path, strings.NewReader(content)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if u.token != "" {
		request.Header.Set("Authorization", "Bearer "+u.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, err := receive(u.t, u.HTTP, request)
	check(u.t, err)
	return got
}

func receive(t *testing.T, sender *http.Client, request *http.Request) (*answer, error) {
	response, err := sender.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return &answer{t, request.Method + " " + request.URL.RequestURI(), response.StatusCode, response.Header, strings.TrimSpace(string(body))}, err
}

func jsonText(value any) string { return string(must(json.Marshal(value))) }

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

func (a *answer) is(status int) *answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s gave %d, want %d: %s", a.request, a.status, status, a.body)
	}
	return a
}

// at gives the value at a path such as "DB/DBUsrPwd" or "items/0/id".
func (a *answer) at(path string) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader([]byte(a.body)))
	decoder.UseNumber()
	check(a.t, decoder.Decode(&value))
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		switch parent := value.(type) {
		case object:
			value = parent[step]
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				value = parent[i]
			}
		default:
			return nil
		}
	}
	return value
}

func (a *answer) text(path string) string { return fmt.Sprint(a.at(path)) }

func (a *answer) count(path string) int {
	items, _ := a.at(path).([]any)
	return len(items)
}

func (a *answer) has(path string, want any) *answer {
	a.t.Helper()
	if got := a.text(path); got != fmt.Sprint(want) {
		a.t.Fatalf("%s gave %s = %s, want %v: %s", a.request, path, got, want, a.body)
	}
	return a
}

// fails wants a problem with a fault at pointer whose message has the words.
func (a *answer) fails(status int, pointer string, words ...string) *answer {
	a.t.Helper()
	return a.is(status).lists("errors", pointer, words)
}

// warns wants a success with a warning at pointer whose message has the words.
func (a *answer) warns(pointer string, words ...string) *answer {
	a.t.Helper()
	return a.lists("warnings", pointer, words)
}

func (a *answer) lists(member, pointer string, words []string) *answer {
	a.t.Helper()
	var faults []api.Fault
	check(a.t, json.Unmarshal(must(json.Marshal(a.at(member))), &faults))
	var messages string
	for _, fault := range faults {
		if fault.Pointer == pointer {
			messages += fault.Message + "\n"
		}
	}
	if messages == "" {
		a.t.Fatalf("%s gave no %s at %q: %s", a.request, member, pointer, a.body)
	}
	holds(a.t, "the message at "+pointer, messages, words...)
	return a
}

func parsed(t *testing.T, text string) object { return (&answer{t: t, body: text}).at("").(object) }
