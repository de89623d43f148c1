package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/schedule"
	"example.com/ame/internal/validate"
)

const (
	defaultFeedPage = 100
	// heldBackPause is how soon a reader looks again behind a transaction that may end without a word.
	heldBackPause = 20 * time.Millisecond
)

// EventQuery picks a page of the feed.
type EventQuery struct {
	After string `json:"after"`
	// Since stands for a cursor that is just before a time.
	Since string `json:"since"`
	// Type names some, with commas between.
	Type   string `json:"type"`
	System string `json:"system"`
	Limit  int    `json:"limit"`
	Wait   int    `json:"wait"`
}

var (
	errEventCursor = model.ErrorAt(model.Unreadable, "/after", api.CodeCursor, "after is no cursor of the feed. Use the next of an earlier page, an event's cursor, or now.")
	errPruned      = model.ErrorAt(model.Gone, "/after", api.CodeCursorExpired,
		"Events after this cursor have been pruned, since they are older than AME_RUN_RETENTION. Read on from after=now, and ask for full runs to make up for them.")
)

func (q EventQuery) filter(caller *access.Caller) (filter store.FeedFilter, err error) {
	filter = store.FeedFilter{Limit: cmp.Or(q.Limit, defaultFeedPage), Reach: caller.Reach(access.View)}
	if filter.SystemKeys, err = caller.Within(q.System, access.View); err != nil {
		return filter, err
	}
	for text := range strings.FieldsFuncSeq(q.Type, func(r rune) bool { return r == ',' }) {
		kind, fix := validate.TidyEventType(text)
		if fix != "" {
			return filter, model.ErrorAt(model.Invalid, "/type", api.CodeInvalid, "type %s", fix)
		}
		filter.Types = append(filter.Types, api.EventType(kind))
	}
	return filter, nil
}

// Events gives the events after a cursor, oldest first, and waits for some if it is asked to.
func (s *Service) Events(ctx context.Context, caller *access.Caller, query EventQuery) (page api.Events, err error) {
	filter, err := query.filter(caller)
	if err != nil {
		return page, err
	}
	if page.Next, err = s.startOf(ctx, query); err != nil {
		return page, err
	}
	err = s.await(ctx, caller, store.WatchEvents, target{}, query.Wait, func() (bool, time.Duration, error) {
		end, err := s.store.FeedEnd(ctx)
		if err != nil {
			return false, 0, err
		}
		if page, err = s.readFeed(ctx, page.Next, end.Cursor, filter); end.HeldBack {
			return len(page.Items) > 0, heldBackPause, err
		}
		return len(page.Items) > 0, s.store.PollInterval(), err
	})
	return page, err
}

// startOf gives the cursor that a query reads on from.
func (s *Service) startOf(ctx context.Context, query EventQuery) (string, error) {
	if query.Since == "" {
		return query.After, nil
	}
	var report model.Report
	since := schedule.ReadTime(query.Since, "/since", time.UTC, &report)
	if query.After != "" {
		report.Fail("/since", api.CodeConflict, "Give either after or since.")
	}
	if err := report.Err(); err != nil {
		return "", err
	}
	cursor, err := s.store.LastEventUpTo(ctx, since.Add(-time.Microsecond))
	return cursor.String(), err
}

// readFeed gives the page after a cursor. With none, it starts at the oldest event that is kept.
func (s *Service) readFeed(ctx context.Context, after string, end events.Cursor, filter store.FeedFilter) (api.Events, error) {
	if after == api.CursorNow {
		return api.Events{Next: end.String()}, nil
	}
	cursor, wellFormed := events.ReadCursor(after)
	if after != "" && !wellFormed {
		return api.Events{}, errEventCursor
	}
	filter.After = cursor.Position
	filter.UpTo = end.Position
	found, err := s.store.Feed(ctx, filter)
	switch {
	case err != nil:
		return api.Events{}, err
	case after != "" && cursor.Position < found.Start:
		return api.Events{}, errPruned
	case cursor.Position > found.Start && (found.AfterAt.IsZero() || !found.AfterAt.Equal(cursor.At)):
		// The database has been put back to a backup, and its positions now stand for other events.
		if cursor, err = s.store.LastEventUpTo(ctx, cursor.At); err != nil {
			return api.Events{}, err
		}
		return s.readFeed(ctx, cursor.String(), end, filter)
	}
	var page api.Events
	for _, placed := range found.Events {
		page.Items = append(page.Items, placed.Event)
		cursor = placed.Place
	}
	if !found.Full && end.Position > cursor.Position {
		cursor = end
	}
	page.Next = cursor.String()
	return page, nil
}
