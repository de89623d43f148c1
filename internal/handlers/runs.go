package handlers

import (
	"context"
	"net/http"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/server/middleware"
	"example.com/ame/internal/service"
	"example.com/ame/internal/validate"
)

// mayWait lifts the server's write timeout for a request that can be held, which
// then no longer counts against its token's quota.
func (c *call) mayWait() {
	c.releaseQuota()
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add((validate.MaxWaitSeconds + 60) * time.Second)) // fails only on a closed connection
}

func (h *handlers) claim(c *call) (reply, error) {
	claim, err := requestOf(c, access.Execute, validate.Claim)
	if err != nil {
		return reply{}, err
	}
	c.mayWait()
	claimed, err := h.service.Claim(c.ctx, c.caller, c.system(), claim)
	answer, err := encoded(claimed, err)
	if len(claimed.Runs) > 0 {
		answer.undelivered = func() { h.service.Release(c.ctx, c.caller, claimed) }
	} else {
		middleware.MarkIdle(c.w)
	}
	return answer, err
}

func (h *handlers) completeAll(c *call) (reply, error) {
	completions, err := requestOf(c, access.Execute, validate.Completions)
	if err != nil {
		return reply{}, err
	}
	refusals, err := h.service.CompleteAll(c.ctx, c.caller, c.system(), completions)
	if err != nil {
		return reply{}, err
	}
	var answer api.CompletionResults
	for i, refusal := range refusals {
		result := api.CompletionResult{ID: completions[i].ID, Status: http.StatusOK}
		if refusal != nil {
			result.Problem = new(middleware.Describe(c.w, refusal))
			result.Status = result.Problem.Status
		}
		answer.Results = append(answer.Results, result)
	}
	return encoded(answer, nil)
}

func (h *handlers) definitions(c *call) (reply, error) {
	query, err := queryOf[service.ReadQuery](c)
	if err != nil {
		return reply{}, err
	}
	query.IfNoneMatch = c.r.Header.Get("If-None-Match")
	if query.Wait > 0 {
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

func triggered[S, R any](subject func(*call) S, permission access.Permission, read func([]byte) (R, error),
	use func(context.Context, *access.Caller, S, R, service.WriteOptions) (api.Runs, error),
) handler {
	return func(c *call) (reply, error) {
		options, request, err := writeOf(c, permission, read)
		if err != nil {
			return reply{}, err
		}
		answer, err := encoded(use(c.ctx, c.caller, subject(c), request, options))
		if !options.DryRun {
			answer.status = http.StatusCreated
		}
		return answer, err
	}
}
