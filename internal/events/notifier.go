package events

import (
	"net/http"
	"slices"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

const (
	firstBackOff   = time.Second
	longestBackOff = 5 * time.Minute
	// longestRetryAfter bounds the wait that a receiver may ask for.
	longestRetryAfter = time.Hour

	// An event that a receiver has refused rejectedAfter times is put aside, and offered again after each reofferPause.
	rejectedAfter = 3
	reofferPause  = time.Hour
	mostRejected  = 1000

	// A chat message waits until no event has come for digestQuiet, or its first is digestPatience old.
	digestQuiet    = 10 * time.Second
	digestPatience = 5 * time.Minute
)

// TypesOf gives the types of event that a notifier takes. A chat has no use for each run that succeeds, unless it asks.
func TypesOf(n api.Notifier) []api.EventType {
	if len(n.Events) > 0 || n.Type == api.Webhook {
		return n.Events
	}
	return slices.DeleteFunc(slices.Clone(api.EventTypes), func(kind api.EventType) bool { return kind == api.RunSucceeded })
}

// InGroups reports whether an event is of one of some groups, or of a member. Every event is in none.
func InGroups(event api.Event, groups []string) bool {
	isNamed := func(group string) bool {
		return slices.ContainsFunc(groups, func(named string) bool { return model.NameKey(named) == model.NameKey(group) })
	}
	return len(groups) == 0 || isNamed(event.Data.Group) || slices.ContainsFunc(event.Data.Groups, isNamed)
}

// Progress is how far a notifier has got, and how its receiver does.
type Progress struct {
	// Position is that up to which each event is dealt with, but for those in Rejected.
	Position  int64
	Rejected  []int64
	ReofferAt time.Time

	RetryAt     time.Time
	Failures    int
	LastError   string
	LastErrorAt time.Time
	DeliveredAt time.Time
}

// State gives the progress as a caller sees it.
func (p *Progress) State() *api.NotifierState {
	state := &api.NotifierState{LastDeliveredAt: p.DeliveredAt, LastError: p.LastError, LastErrorAt: p.LastErrorAt, Failures: p.Failures, Rejected: len(p.Rejected)}
	if p.Failures > 0 {
		state.RetryAt = p.RetryAt
	}
	return state
}

// Record takes what became of the message for the events up to a position, and reports whether to go on with the next.
// Only a message for a single event, as a webhook's is, can be put aside.
func (p *Progress) Record(position int64, single bool, outcome Outcome, now time.Time) (goOn bool) {
	isReoffer := slices.Contains(p.Rejected, position)
	if outcome.Error == "" {
		p.Rejected = slices.DeleteFunc(p.Rejected, func(other int64) bool { return other == position })
		p.DeliveredAt = now
		if len(p.Rejected) == 0 {
			p.LastError = ""
			p.LastErrorAt = time.Time{}
		}
		p.moveTo(position)
		return true
	}
	p.LastError = outcome.Error
	p.LastErrorAt = now
	isRefused := single && outcome.refusesContent()
	if isRefused && isReoffer {
		return true
	}
	p.Failures++
	if isRefused && p.Failures >= rejectedAfter && len(p.Rejected) < mostRejected {
		p.Rejected = append(p.Rejected, position)
		p.ReofferAt = now.Add(reofferPause)
		p.moveTo(position)
		return true
	}
	backOff := min(firstBackOff<<min(p.Failures-1, 20), longestBackOff)
	p.RetryAt = now.Add(max(backOff, min(outcome.RetryAfter, longestRetryAfter)))
	return false
}

func (p *Progress) moveTo(position int64) {
	p.Position = max(p.Position, position)
	p.Failures = 0
	p.RetryAt = time.Time{}
}

// Reoffer gives the rejected positions if it is time to offer them again.
func (p *Progress) Reoffer(now time.Time) []int64 {
	if len(p.Rejected) == 0 || p.ReofferAt.After(now) {
		return nil
	}
	return slices.Clone(p.Rejected)
}

// Reoffered notes that the rejected events have had their turn. kept are those that the notifier still takes, and the feed still has.
func (p *Progress) Reoffered(kept []Placed, now time.Time) {
	p.Rejected = slices.DeleteFunc(p.Rejected, func(position int64) bool {
		return !slices.ContainsFunc(kept, func(event Placed) bool { return event.Place.Position == position })
	})
	p.ReofferAt = now.Add(reofferPause)
}

// Gather reports whether a chat message for some events should wait for more, and if so notes until when.
func (p *Progress) Gather(batch []Placed, now time.Time) bool {
	quietAt := batch[len(batch)-1].Time.Add(digestQuiet)
	sendAt := batch[0].Time.Add(digestPatience)
	if quietAt.Before(sendAt) {
		sendAt = quietAt
	}
	// A time far ahead is from a clock that was wrong.
	if !sendAt.After(now) || sendAt.Sub(now) > digestPatience {
		return false
	}
	p.RetryAt = sendAt
	return true
}

// refusesContent reports whether the receiver has turned down this very message, and may take another.
func (o Outcome) refusesContent() bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, o.Status)
}
