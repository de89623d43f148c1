package client

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	callTimeout  = 15 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// persist repeats a call until AME has answered it, or ctx ends.
func persist(ctx context.Context, log *slog.Logger, timeout time.Duration, call func(context.Context) error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := call(attempt)
		cancel()
		if err == nil || refused(err) || ctx.Err() != nil {
			return err
		}
		log.Warn("AME does not answer; trying again", "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}

func refused(err error) bool {
	status := StatusOf(err)
	return status > 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}
