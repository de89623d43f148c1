package model

import (
	"cmp"
	"time"

	"example.com/ame/api"
)

// Beginning is LASTEXECUTION before the first run: early enough to read everything.
var Beginning = time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)

// Source is what an export needs to know of its system's connection.
// Its secrets are still sealed.
type Source struct {
	System     Name
	Operator   string
	Connection api.Connection
	// DefaultZone is the server's AME_TIMEZONE, if it has one.
	DefaultZone string
}

// ChosenZone gives the zone that someone set for an export, or "".
func (s Source) ChosenZone(definition *api.Definition) string {
	return cmp.Or(definition.Timezone, s.Connection.Timezone, s.DefaultZone)
}

// ZoneName gives the zone in which an export's times are read.
func (s Source) ZoneName(definition *api.Definition) string {
	return cmp.Or(s.ChosenZone(definition), "UTC")
}
