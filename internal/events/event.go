// Package events makes what the outbox holds into the feed, OpenLineage events and
// notifiers' messages, and sends the last two.
package events

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"example.com/ame/api"
)

// New makes an event about an export, or with no alias about a system, or with neither about data.Group.
func New(kind api.EventType, system, alias string, data api.EventData, at time.Time) api.Event {
	event := api.Event{
		SpecVersion:     "1.0",
		ID:              uuid.NewString(),
		Source:          "/ame",
		Type:            kind,
		Time:            at,
		DataContentType: "application/json",
		System:          system,
		Alias:           alias,
		Subject:         alias,
		Data:            data,
	}
	switch {
	case system != "":
		event.Source += "/system/" + url.PathEscape(system)
	case data.Group != "":
		event.Source += "/group/" + url.PathEscape(data.Group)
		event.Subject = data.Group
	}
	return event
}

// Cursor is the place of an event in the feed. Positions repeat once a database is put back
// to a backup, so it has the event's time too. At is zero for the start of the feed.
type Cursor struct {
	Position int64
	At       time.Time
}

// Placed is an event of the feed.
type Placed struct {
	api.Event
	Place Cursor
}

const cursorBase = 36

func (c Cursor) String() string {
	var micros int64
	if !c.At.IsZero() {
		micros = c.At.UnixMicro()
	}
	return strconv.FormatInt(c.Position, cursorBase) + "-" + strconv.FormatInt(micros, cursorBase)
}

// ReadCursor undoes Cursor.String.
func ReadCursor(text string) (cursor Cursor, ok bool) {
	position, at, _ := strings.Cut(text, "-")
	number, positionErr := strconv.ParseUint(position, cursorBase, 48)
	micros, err := strconv.ParseUint(at, cursorBase, 57)
	cursor.Position = int64(number)
	if micros > 0 {
		cursor.At = time.UnixMicro(int64(micros)).UTC()
	}
	return cursor, positionErr == nil && err == nil && cursor.String() == text
}
