package events

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/internal/store"
)

const (
	idlePause    = 500 * time.Millisecond
	longestPause = 10 * time.Second
	sendTimeout  = 10 * time.Second
)

// Sender moves events from the outbox to a receiver.
type Sender struct {
	// URL is the receiver's address, with or without /api/v1/lineage.
	URL    string
	APIKey string
	Store  *store.Store
	Log    zerolog.Logger
}

// Run sends events until ctx ends.
func (s Sender) Run(ctx context.Context) {
	for pause := time.Duration(0); store.Pause(ctx, pause); {
		away := false
		done, err := s.Store.DeliverEvents(ctx, func(event string) store.Delivery {
			outcome := s.send(ctx, event)
			away = outcome == store.Postponed
			return outcome
		})
		switch {
		case away || err != nil:
			pause = min(max(2*pause, idlePause), longestPause)
		case done > 0:
			pause = 0
		default:
			pause = idlePause
		}
	}
}

// A redirect would turn the POST into a GET that seems to succeed.
var httpClient = &http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (s Sender) send(ctx context.Context, event string) store.Delivery {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(event))
	if err != nil {
		return store.Postponed
	}
	if !strings.HasSuffix(strings.TrimRight(request.URL.Path, "/"), "/lineage") {
		request.URL.Path = strings.TrimRight(request.URL.Path, "/") + "/api/v1/lineage"
	}
	request.Header.Set("Content-Type", "application/json")
	if s.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+s.APIKey)
	}
	response, err := httpClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		s.Log.Warn().Err(failure.Err).Msg("the lineage receiver does not answer; events are kept") // the URL may hold a key
		return store.Postponed
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	if response.StatusCode < http.StatusMultipleChoices {
		return store.Delivered
	}
	s.Log.Warn().Int("status", response.StatusCode).Msg("the lineage receiver did not take an event; it is kept")
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return store.Rejected
	default:
		return store.Postponed
	}
}
