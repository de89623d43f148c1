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

// Fact is what an event tells: about an export, or with no alias about a system, or with neither about Data.Group.
// The outbox keeps it as JSON, so the names of its fields are a stored format.
type Fact struct {
	Type   api.EventType `json:"-"`
	System string        `json:"system,omitzero"`
	Alias  string        `json:"alias,omitzero"`
	Data   api.EventData `json:"data"`
}

// Event tells a fact outside the feed.
func (f Fact) Event(id uuid.UUID, at time.Time) api.Event {
	event := api.Event{
		SpecVersion:     "1.0",
		ID:              id.String(),
		Source:          "/ame",
		Type:            f.Type,
		Time:            at,
		DataContentType: "application/json",
		System:          f.System,
		Alias:           f.Alias,
		Subject:         f.Alias,
		Data:            f.Data,
	}
	switch {
	case f.System != "":
		event.Source += "/system/" + url.PathEscape(f.System)
	case f.Data.Group != "":
		event.Source += "/group/" + url.PathEscape(f.Data.Group)
		event.Subject = f.Data.Group
	}
	return event
}

// At gives the event at a place in the feed. No two have one cursor, so its id follows from that and is not stored.
func (f Fact) At(place Cursor) Placed {
	cursor := place.String()
	event := f.Event(uuid.NewSHA1(uuid.NameSpaceURL, []byte(cursor)), place.At)
	event.Cursor = cursor
	return Placed{Event: event, Place: place}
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
