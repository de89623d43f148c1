package handlers

import (
	"cmp"
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

const (
	// A token has quotaSize requests under way at most. Each quotaUnit of a body counts as one more.
	quotaSize = 256
	quotaUnit = 8 << 10
	maxQuotas = 20_000

	// BodyTimeout is how long a request has to arrive.
	BodyTimeout = 15 * time.Second
	// AnswerTimeout is how long it has to be answered.
	AnswerTimeout = time.Minute
)

// quotas limits each token's concurrent requests. Further ones wait behind that
// token's own, and not in front of everyone's. Nothing is refused, and no rate is limited.
type quotas struct {
	byCaller *otter.Cache[string, *semaphore.Weighted]
}

func newQuotas() quotas {
	return quotas{otter.Must(&otter.Options[string, *semaphore.Weighted]{MaximumSize: maxQuotas})}
}

// admit waits until a call fits in its token's quota.
func (q quotas) admit(c *call) error {
	key := cmp.Or(c.caller.TokenID, c.caller.Name)
	quota, known := q.byCaller.GetIfPresent(key)
	if !known {
		quota, _ = q.byCaller.SetIfAbsent(key, semaphore.NewWeighted(quotaSize))
	}
	size := countedBytes(c.r.ContentLength)
	cost := min(1+size/quotaUnit, quotaSize/2)
	if !quota.TryAcquire(cost) {
		if quota.Acquire(c.ctx, cost) != nil {
			return model.Errorf(model.Busy, api.CodeBusy, "The request ended while it waited behind this token's others.")
		}
		// The wait is not the client's slowness. These fail only on a closed connection.
		connection := http.NewResponseController(c.w)
		_ = connection.SetWriteDeadline(time.Now().Add(AnswerTimeout))
		if size > 0 {
			_ = connection.SetReadDeadline(time.Now().Add(BodyTimeout))
		}
	}
	c.quota = quota
	c.cost = cost
	return nil
}

// countedBytes gives how much of a body counts against a quota.
func countedBytes(contentLength int64) int64 {
	switch {
	case contentLength > document.MaxBytes:
		return 0 // it is refused unread, or takes its turn among the bulk requests
	case contentLength < 0:
		return document.MaxBytes
	default:
		return contentLength
	}
}

func (c *call) releaseQuota() {
	if c.quota != nil {
		c.quota.Release(c.cost)
		c.quota = nil
	}
}
