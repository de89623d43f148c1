package operator

import (
	"cmp"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

// Preset is what every user of a source fills in alike. It holds no secret,
// and no value that it cannot know.
type Preset struct {
	ID, Title   string
	Values      []Entry
	StillNeeded []Entry
}

// Entry is a path with its value, or with a note on where to find one. An
// empty note means the field's own help.
type Entry struct{ Path, Text string }

// PresetByID finds a preset and its operator, or gives nil.
func PresetByID(id string) (*Operator, *Preset) {
	for _, o := range All {
		for i := range o.Presets {
			if o.Presets[i].ID == id {
				return o, &o.Presets[i]
			}
		}
	}
	return nil, nil
}

// Document gives the connection that a preset starts.
func (o *Operator) Document(preset *Preset) *document.Node {
	connection := &document.Node{Kind: document.Object}
	connection.Put("/Type", string(o.Type))
	if !o.SelfNaming() {
		connection.Put("/operator", o.ID)
	}
	for _, entry := range preset.Values {
		connection.Put(o.Pointer(entry.Path), entry.Text)
	}
	return connection
}

// Needs lists what a preset leaves to the user.
func (o *Operator) Needs(preset *Preset) []api.Need {
	needs := make([]api.Need, len(preset.StillNeeded))
	for i, entry := range preset.StillNeeded {
		f := FieldAt(o.Section, entry.Path)
		needs[i] = api.Need{Pointer: o.Pointer(entry.Path), Secret: f.Secret, Note: cmp.Or(entry.Text, f.Help)}
	}
	return needs
}

// left lists paths whose own help says enough.
func left(paths string, noted ...Entry) []Entry {
	for path := range strings.FieldsSeq(paths) {
		noted = append(noted, Entry{Path: path})
	}
	return noted
}
