package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// Scripts branch on these numbers, which docs/cli.md lists.
func TestEachKindOfFailureHasItsExitCode(t *testing.T) {
	answer := func(status int) error { return &api.Problem{Status: status} }
	for _, c := range []struct {
		name string
		err  error
		want int
	}{
		{"any failure", errors.New("disk full"), 1},
		{"faulty input", answer(http.StatusUnprocessableEntity), 1},
		{"an unknown name", answer(http.StatusNotFound), 1},
		{"a fault of the server", answer(http.StatusInternalServerError), 1},
		{"wrong usage", usageErrorf("give a directory"), 2},
		{"wrong usage, whatever caused it", usageErrorf("bad address: %w", &url.Error{}), 2},
		{"a bad token", answer(http.StatusUnauthorized), 3},
		{"too weak a role", answer(http.StatusForbidden), 3},
		{"a conflict", answer(http.StatusConflict), 4},
		{"a stale revision", answer(http.StatusPreconditionFailed), 4},
		{"a conflict found with no server", &model.Error{Kind: model.Conflict}, 4},
		{"no connection", &url.Error{Op: "Get", Err: errors.New("connection refused")}, 5},
		{"a busy server", answer(http.StatusTooManyRequests), 5},
		{"a proxy with no server", answer(http.StatusBadGateway), 5},
		{"a server with no database", answer(http.StatusServiceUnavailable), 5},
		{"no database, with no server", &model.Error{Kind: model.Unavailable}, 5},
		{"differences", exitError{exitDifferent, errors.New("there are changes")}, 6},
	} {
		t.Run(c.name, func(t *testing.T) {
			wrapped := fmt.Errorf("apply: %w", c.err)
			if got := exitCode(wrapped); got != c.want {
				t.Errorf("the exit code is %d, want %d", got, c.want)
			}
		})
	}
}
