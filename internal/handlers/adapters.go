package handlers

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/service"
)

// Use cases come in a few shapes. Each adapter makes a handler of one shape;
// subject picks what the path names.

type handler = func(*call) (reply, error)

func bySystem(c *call) string { return c.system() }
func byID(c *call) string     { return c.path("id") }
func byExport(c *call) service.ExportRef {
	return service.ExportRef{System: c.system(), Alias: c.path("alias")}
}

func read[S any](subject func(*call) S, use func(context.Context, *service.Caller, S) (*service.Answer, error)) handler {
	return func(c *call) (reply, error) { return tagged(use(c.ctx, c.caller, subject(c))) }
}

func done[S, T any](subject func(*call) S, use func(context.Context, *service.Caller, S) (T, error)) handler {
	return func(c *call) (reply, error) { return encoded(use(c.ctx, c.caller, subject(c))) }
}

func listed[Q, T any](use func(context.Context, *service.Caller, Q) (T, error)) handler {
	return func(c *call) (reply, error) {
		query, err := queryOf[Q](c)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, query))
	}
}

func queried[S, Q, T any](subject func(*call) S, use func(context.Context, *service.Caller, S, Q) (T, error)) handler {
	return func(c *call) (reply, error) {
		query, err := queryOf[Q](c)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, subject(c), query))
	}
}

func posted[S, T any](subject func(*call) S, use func(context.Context, *service.Caller, S, []byte) (T, error)) handler {
	return func(c *call) (reply, error) {
		body, err := c.body()
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, subject(c), body))
	}
}

func saved[S any](subject func(*call) S, use func(context.Context, *service.Caller, S, []byte, service.WriteOptions) (api.SaveResult, error)) handler {
	return func(c *call) (reply, error) {
		options, body, err := optionsAndBody(c)
		if err != nil {
			return reply{}, err
		}
		result, err := use(c.ctx, c.caller, subject(c), body, options)
		answer, err := encoded(result, err)
		if !options.DryRun {
			answer.etag = `"` + strconv.FormatInt(result.Revision, 10) + `"`
			if result.Result == api.Created {
				answer.status = http.StatusCreated
			}
		}
		return answer, err
	}
}

func deleted[S any](subject func(*call) S, use func(context.Context, *service.Caller, S, service.WriteOptions) error) handler {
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

func optionsAndBody(c *call) (options service.WriteOptions, body []byte, err error) {
	if options, err = writeOptions(c); err == nil {
		body, err = c.body()
	}
	return options, body, err
}
