package handlers

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/service"
)

// Use cases come in a few shapes. Each adapter makes a handler of one shape;
// subject picks what the path names, and read makes a typed request of the body.

type handler = func(*call) (reply, error)

func bySystem(c *call) string { return c.system() }
func byID(c *call) string     { return c.path("id") }
func byName(c *call) string   { return c.path("name") }
func byExport(c *call) service.ExportRef {
	return service.ExportRef{System: c.system(), Alias: c.path("alias")}
}

func read[S any](subject func(*call) S, use func(context.Context, *access.Caller, S) (*service.Answer, error)) handler {
	return func(c *call) (reply, error) { return tagged(use(c.ctx, c.caller, subject(c))) }
}

func done[S, T any](subject func(*call) S, use func(context.Context, *access.Caller, S) (T, error)) handler {
	return func(c *call) (reply, error) { return encoded(use(c.ctx, c.caller, subject(c))) }
}

func listed[Q, T any](use func(context.Context, *access.Caller, Q) (T, error)) handler {
	return func(c *call) (reply, error) {
		query, err := queryOf[Q](c)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, query))
	}
}

func queried[S, Q, T any](subject func(*call) S, use func(context.Context, *access.Caller, S, Q) (T, error)) handler {
	return func(c *call) (reply, error) {
		query, err := queryOf[Q](c)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, subject(c), query))
	}
}

func posted[S, R, T any](subject func(*call) S, permission access.Permission, read func([]byte) (R, error),
	use func(context.Context, *access.Caller, S, R) (T, error),
) handler {
	return func(c *call) (reply, error) {
		request, err := requestOf(c, permission, read)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, subject(c), request))
	}
}

func saved[S, R any](subject func(*call) S, read func([]byte) (R, error),
	use func(context.Context, *access.Caller, S, R, service.WriteOptions) (api.SaveResult, error),
) handler {
	return func(c *call) (reply, error) {
		options, request, err := editOf(c, read)
		if err != nil {
			return reply{}, err
		}
		result, err := use(c.ctx, c.caller, subject(c), request, options)
		answer, err := encoded(result, err)
		return answer.ofSave(result), err
	}
}

// ofSave gives the answer to a save its status and its tag.
func (a reply) ofSave(result api.SaveResult) reply {
	if result.DryRun {
		return a
	}
	a.etag = `"` + strconv.FormatInt(result.Revision, 10) + `"`
	if result.Result == api.Created {
		a.status = http.StatusCreated
	}
	return a
}

func deleted[S any](subject func(*call) S, use func(context.Context, *access.Caller, S, service.WriteOptions) error) handler {
	return func(c *call) (reply, error) {
		options, err := writeOptions(c)
		if err != nil {
			return reply{}, err
		}
		return noContent, use(c.ctx, c.caller, subject(c), options)
	}
}

func writeOptions(c *call) (service.WriteOptions, error) {
	options, err := queryOf[service.WriteOptions](c)
	options.IfMatch = strings.Join(c.r.Header.Values("If-Match"), ",")
	options.MustBeNew = c.r.Header.Get("If-None-Match") == "*"
	return options, err
}

// editOf reads an editor's request with its options.
func editOf[R any](c *call, read func([]byte) (R, error)) (service.WriteOptions, R, error) {
	return writeOf(c, access.Edit, read)
}

func writeOf[R any](c *call, permission access.Permission, read func([]byte) (R, error)) (options service.WriteOptions, request R, err error) {
	if options, err = writeOptions(c); err != nil {
		return options, request, err
	}
	request, err = requestOf(c, permission, read)
	return options, request, err
}
