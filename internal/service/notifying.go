package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

const (
	notifierPoll = 250 * time.Millisecond
	// A replica sends for one notifier for a turn, and then stores how far it got. Its lease also covers the last message's timeout.
	notifierTurn  = 5 * time.Second
	notifierLease = notifierTurn + 2*events.SendTimeout
	// mostInDigest bounds the events that one chat message sums up.
	mostInDigest = 20_000
	notifierPage = 1000
)

// Notify sends the notifiers their events until ctx ends. Every replica runs it. Each
// notifier has a goroutine while it sends, so a slow receiver delays only its own messages.
func (s *Service) Notify(ctx context.Context, log zerolog.Logger) {
	var turns sync.WaitGroup
	defer turns.Wait()
	repeat(ctx, log, notifierPoll, func(ctx context.Context) error {
		leased, err := s.store.LeaseNotifiers(ctx, notifierLease)
		for _, stored := range leased {
			turns.Go(func() {
				turn := &notifierRound{Service: s, Notifier: stored, ends: time.Now().Add(notifierTurn)}
				err := turn.send(ctx)
				// If this fails, the lease runs out and the messages are sent again.
				if returnErr := s.store.ReturnNotifier(context.WithoutCancel(ctx), turn.Notifier); ctx.Err() == nil && (err != nil || returnErr != nil) {
					log.Warn().AnErr("sending", err).AnErr("storing", returnErr).Str("notifier", stored.Name).Msg("a notifier's turn failed, and will be tried again")
				}
			})
		}
		return err
	})
}

// notifierRound is one replica's turn at sending for a notifier.
type notifierRound struct {
	*Service
	store.Notifier
	open   api.Notifier
	filter store.FeedFilter
	ends   time.Time
}

func (r *notifierRound) send(ctx context.Context) (err error) {
	if r.open, err = r.openNotifier(r.Notifier); err != nil {
		r.Record(r.Position, false, events.Outcome{Error: model.Detail(err)}, r.Now())
		return nil
	}
	end, err := r.store.FeedEnd(ctx)
	if err != nil {
		return err
	}
	r.filter = store.FeedFilter{UpTo: end.Position, Types: events.TypesOf(r.open), Limit: notifierPage}
	for _, system := range r.open.Systems {
		r.filter.SystemKeys = append(r.filter.SystemKeys, model.NameKey(system))
	}
	send := r.sendDigest
	if r.open.Type == api.Webhook {
		send = r.sendEach
	}
	if err := send(ctx); err != nil || r.RetryAt.After(r.Now()) {
		return err
	}
	return r.reoffer(ctx)
}

// read gives the notifier's next events after a position, and up to which position that has looked.
func (r *notifierRound) read(ctx context.Context, after int64, only []int64) (found []events.Placed, reached int64, err error) {
	filter := r.filter
	filter.After = after
	filter.Only = only
	page, err := r.store.Feed(ctx, filter)
	reached = max(after, filter.UpTo)
	if page.Full {
		reached = page.Events[len(page.Events)-1].Place.Position
	}
	return slices.DeleteFunc(page.Events, func(event events.Placed) bool { return !events.InGroups(event.Event, r.open.Groups) }), reached, err
}

// sendEach posts a webhook its events one by one, in order.
func (r *notifierRound) sendEach(ctx context.Context) error {
	for r.Position < r.filter.UpTo && time.Now().Before(r.ends) {
		batch, reached, err := r.read(ctx, r.Position, nil)
		if err != nil || !r.postEach(ctx, batch) {
			return err
		}
		r.Position = reached
	}
	return nil
}

// postEach reports whether it got through all of the events.
func (r *notifierRound) postEach(ctx context.Context, batch []events.Placed) bool {
	for _, event := range batch {
		if time.Now().After(r.ends) || !r.post(ctx, []api.Event{event.Event}, event.Place.Position) {
			return false
		}
	}
	return true
}

func (r *notifierRound) post(ctx context.Context, batch []api.Event, position int64) (goOn bool) {
	outcome := events.Post(ctx, r.open, batch, r.SiteURL)
	if outcome.Status == 0 && ctx.Err() != nil {
		return false // it is this replica that stops, and no fault of the receiver's
	}
	return r.Record(position, r.open.Type == api.Webhook, outcome, r.Now())
}

// reoffer posts again the events that the receiver has refused, if it is time to.
func (r *notifierRound) reoffer(ctx context.Context) error {
	positions := r.Reoffer(r.Now())
	if positions == nil || time.Now().After(r.ends) {
		return nil
	}
	batch, _, err := r.read(ctx, 0, positions)
	if err != nil {
		return err
	}
	finished := r.postEach(ctx, batch)
	// While the receiver takes them, the next turn goes on with the rest.
	if finished || len(r.Rejected) == len(positions) {
		r.Reoffered(batch, r.Now())
	}
	return nil
}

// sendDigest posts a chat one message for all that has happened, once that has come to rest.
func (r *notifierRound) sendDigest(ctx context.Context) error {
	var gathered []events.Placed
	reached := r.Position
	for reached < r.filter.UpTo && len(gathered) < mostInDigest && time.Now().Before(r.ends) {
		batch, next, err := r.read(ctx, reached, nil)
		if err != nil {
			return err
		}
		for _, event := range batch {
			event.Data.Schema = nil // a digest has no use for it, and it may be large
			event.Data.Outputs = nil
			gathered = append(gathered, event)
		}
		reached = next
	}
	switch {
	case len(gathered) == 0:
		r.Position = reached
	case len(gathered) >= mostInDigest || !r.Gather(gathered, r.Now()):
		batch := make([]api.Event, len(gathered))
		for i, event := range gathered {
			batch[i] = event.Event
		}
		r.post(ctx, batch, reached)
	}
	return nil
}
