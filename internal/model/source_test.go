package model

import (
	"testing"

	"example.com/ame/api"
)

func TestTheNearestZoneWins(t *testing.T) {
	for _, c := range []struct {
		name                       string
		export, connection, server string
		wantChosen, wantUsed       string
	}{
		{"the export's", "Asia/Tokyo", "Europe/Oslo", "America/Lima", "Asia/Tokyo", "Asia/Tokyo"},
		{"the connection's", "", "Europe/Oslo", "America/Lima", "Europe/Oslo", "Europe/Oslo"},
		{"the server's", "", "", "America/Lima", "America/Lima", "America/Lima"},
		{"none", "", "", "", "", "UTC"},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := Source{Connection: api.Connection{Timezone: c.connection}, DefaultZone: c.server}
			definition := &api.Definition{Timezone: c.export}

			if got := source.ChosenZone(definition); got != c.wantChosen {
				t.Errorf("the chosen zone is %q, want %q", got, c.wantChosen)
			}
			if got := source.ZoneName(definition); got != c.wantUsed {
				t.Errorf("the zone in use is %q, want %q", got, c.wantUsed)
			}
		})
	}
}
