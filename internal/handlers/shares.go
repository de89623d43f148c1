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
	// A caller has shareSize requests under way at most, and each shareUnit of a body counts as one more.
	shareSize = 256
	shareUnit = 8 << 10
	maxShares = 20_000

	// BodyTimeout is how long a request has to arrive.
	BodyTimeout = 15 * time.Second
	// AnswerTimeout is how long it has to be answered.
	AnswerTimeout = time.Minute
)

// shares has each caller's further requests wait behind its own, and not in
// front of everyone's. Nothing is refused, and no rate is limited.
type shares struct {
	byCaller *otter.Cache[string, *semaphore.Weighted]
}

func newShares() shares {
	return shares{otter.Must(&otter.Options[string, *semaphore.Weighted]{MaximumSize: maxShares})}
}

func (s shares) admit(c *call) error {
	key := cmp.Or(c.caller.TokenID, c.caller.Name)
	share, known := s.byCaller.GetIfPresent(key)
	if !known {
		share, _ = s.byCaller.SetIfAbsent(key, semaphore.NewWeighted(shareSize))
	}
	size := c.r.ContentLength
	switch {
	case size > document.MaxBytes:
		size = 0 // it is refused unread, or takes its turn among the bulk requests
	case size < 0:
		size = document.MaxBytes
	}
	cost := min(1+size/shareUnit, shareSize/2)
	if !share.TryAcquire(cost) {
		if share.Acquire(c.ctx, cost) != nil {
			return model.Errorf(model.Busy, api.CodeBusy, "The request ended while it waited behind this token's others.")
		}
		// The wait is not the client's slowness. These fail only on a closed connection.
		connection := http.NewResponseController(c.w)
		_ = connection.SetWriteDeadline(time.Now().Add(AnswerTimeout))
		if size > 0 {
			_ = connection.SetReadDeadline(time.Now().Add(BodyTimeout))
		}
	}
	c.share, c.cost = share, cost
	return nil
}

func (c *call) leave() {
	if c.share != nil {
		c.share.Release(c.cost)
		c.share = nil
	}
}
