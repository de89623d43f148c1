package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/model"
	"example.com/ame/internal/service"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// minBulkRate, in bytes a second, is how slowly a large body may come.
const minBulkRate = 256 << 10

// bulk adapts a use case whose body may be large. Only a few such bodies are
// in memory at once, and only those of callers who may send them.
func bulk[T any](permission access.Permission, h *handlers, use func(context.Context, *access.Caller, []byte, service.WriteOptions) (T, error)) handler {
	return bulkIn(permission, h, func(ctx context.Context, caller *access.Caller, _ string, body []byte, options service.WriteOptions) (T, error) {
		return use(ctx, caller, body, options)
	})
}

// bulkIn is bulk for a path that names a system.
func bulkIn[T any](permission access.Permission, h *handlers, use func(context.Context, *access.Caller, string, []byte, service.WriteOptions) (T, error)) handler {
	return func(c *call) (reply, error) {
		options, err := writeOptions(c)
		if err := cmp.Or(h.service.Gate.Confirm(c.caller), c.caller.May(permission), err); err != nil {
			return reply{}, err
		}
		size := c.r.ContentLength
		if size < 0 {
			size = document.MaxFrameBytes
		}
		if size > document.MaxFrameBytes {
			return reply{}, document.TooLarge(document.MaxFrameBytes)
		}
		c.mayWait()
		turn, cancel := context.WithTimeout(c.ctx, time.Minute)
		defer cancel()
		if h.bulkBytes.Acquire(turn, size) != nil {
			return reply{}, model.Errorf(model.Busy, api.CodeBusy, "Other large requests are under way. Try again shortly.")
		}
		defer h.bulkBytes.Release(size)
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(BodyTimeout + time.Duration(size/minBulkRate)*time.Second)) // fails only on a closed connection
		body, err := c.bodyUpTo(document.MaxFrameBytes, size)
		if err != nil {
			return reply{}, err
		}
		return encoded(use(c.ctx, c.caller, c.system(), body, options))
	}
}

// wholeCatalog says how a catalog that is too large can be split, since it cannot be sent in parts.
func wholeCatalog(save handler) handler {
	return func(c *call) (reply, error) {
		answer, err := save(c)
		if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Kind == model.TooLarge && refusal.Faults[0].Code == api.CodeTooLarge {
			err = model.Errorf(model.TooLarge, api.CodeTooLarge,
				"%s Each catalog replaces the last, so report some of the schemas under another system.", refusal.Faults[0].Message)
		}
		return answer, err
	}
}

func (h *handlers) loadWatermarks(ctx context.Context, caller *access.Caller, body []byte, options service.WriteOptions) (api.Count, error) {
	load, err := validate.Load(body)
	if err != nil {
		return api.Count{}, err
	}
	return h.service.LoadWatermarks(ctx, caller, load, options)
}

func (h *handlers) newFiles(c *call) (reply, error) {
	return bulk(access.Execute, h, func(ctx context.Context, caller *access.Caller, body []byte, _ service.WriteOptions) (api.Files, error) {
		found, err := validate.Files(body)
		if err != nil {
			return api.Files{}, err
		}
		return h.service.NewFiles(ctx, caller, byID(c), found)
	})(c)
}
