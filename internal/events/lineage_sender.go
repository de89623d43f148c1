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
)

const (
	idlePause    = 500 * time.Millisecond
	longestPause = 10 * time.Second
	// SendTimeout is how long any receiver has to answer.
	SendTimeout = 10 * time.Second
)

// Delivery is what became of an event.
type Delivery int

// The outcomes of a delivery.
const (
	Delivered Delivery = iota
	// Rejected puts the event aside for an hour, and goes on with the next.
	Rejected
	// Postponed leaves it and those after it for later.
	Postponed
)

// Outbox holds the events that have been committed and not yet delivered.
type Outbox interface {
	// DeliverLineage hands the oldest to deliver, in order, and gives how many it dealt with.
	DeliverLineage(ctx context.Context, deliver func(event string) Delivery) (int, error)
}

// LineageSender moves OpenLineage events from the outbox to a receiver.
type LineageSender struct {
	// URL is the receiver's address, with or without /api/v1/lineage.
	URL    string
	APIKey string
	Outbox Outbox
	Log    zerolog.Logger
}

// Run sends events until ctx ends.
func (s LineageSender) Run(ctx context.Context) {
	var pause time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		receiverDown := false
		done, err := s.Outbox.DeliverLineage(ctx, func(event string) Delivery {
			outcome := s.send(ctx, event)
			receiverDown = outcome == Postponed
			return outcome
		})
		switch {
		case receiverDown || err != nil:
			pause = min(max(2*pause, idlePause), longestPause)
		case done > 0:
			pause = 0
		default:
			pause = idlePause
		}
	}
}

// A redirect would turn the POST into a GET that seems to succeed, and take the headers elsewhere.
func followNoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

var httpClient = &http.Client{Timeout: SendTimeout, CheckRedirect: followNoRedirect}

func (s LineageSender) send(ctx context.Context, event string) Delivery {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(event))
	if err != nil {
		return Postponed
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
		return Postponed
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	if response.StatusCode < http.StatusMultipleChoices {
		return Delivered
	}
	s.Log.Warn().Int("status", response.StatusCode).Msg("the lineage receiver did not take an event; it is kept")
	if (Outcome{Status: response.StatusCode}).refusesContent() {
		return Rejected
	}
	return Postponed
}
