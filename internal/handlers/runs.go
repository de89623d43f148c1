package handlers

import (
	"context"
	"net/http"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/service"
	"example.com/ame/internal/validate"
)

// mayWait lifts the server's write timeout for a request that can be held, which
// then no longer counts against its caller's share.
func (c *call) mayWait() {
	c.leave()
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add((validate.MaxWaitSeconds + 60) * time.Second)) // fails only on a closed connection
}

func (h *handlers) claim(c *call) (reply, error) {
	body, err := c.body()
	if err != nil {
		return reply{}, err
	}
	c.mayWait()
	claimed, err := h.service.Claim(c.ctx, c.caller, c.system(), body)
	answer, err := encoded(claimed, err)
	if len(claimed.Runs) > 0 {
		answer.undelivered = func() { h.service.Release(c.ctx, c.caller, claimed) }
	} else if record, ok := c.w.(*recorder); ok {
		record.idle = true
	}
	return answer, err
}

func (h *handlers) definitions(c *call) (reply, error) {
	query, err := queryOf[service.ReadQuery](c)
	if err != nil {
		return reply{}, err
	}
	if query.IfNoneMatch = c.r.Header.Get("If-None-Match"); query.Wait > 0 {
		c.mayWait()
	}
	return tagged(h.service.Definitions(c.ctx, c.caller, c.system(), query))
}

func (h *handlers) definition(c *call) (reply, error) {
	query, err := queryOf[service.ReadQuery](c)
	if err != nil {
		return reply{}, err
	}
	return tagged(h.service.Definition(c.ctx, c.caller, byExport(c), query))
}

func triggered[S any](subject func(*call) S, use func(context.Context, *service.Caller, S, []byte, service.WriteOptions) (api.Runs, error)) handler {
	return func(c *call) (reply, error) {
		options, body, err := optionsAndBody(c)
		if err != nil {
			return reply{}, err
		}
		answer, err := encoded(use(c.ctx, c.caller, subject(c), body, options))
		if !options.DryRun {
			answer.status = http.StatusCreated
		}
		return answer, err
	}
}
