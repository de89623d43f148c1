package repo

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

var stateKeys = []string{"lastFilterValue", "lastExecution"}

// Watermarks is a file that lists exports with their states.
type Watermarks struct {
	States []api.LoadedWatermark
	// Lines has the line of each of States, and Stateless those of the other entries.
	Lines, Stateless []int32
}

// ReadWatermarks reads a list whose entries may have other fields too, as whole definitions do.
func ReadWatermarks(path string) (file Watermarks, err error) {
	entries, err := ReadFile(path, document.MaxFrameBytes)
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	if entries.Kind != document.Array {
		return file, fmt.Errorf("%s is not a list", path)
	}
	var mistakes []error
	keys := keyMeanings{}
	for _, entry := range entries.Items {
		state := stateIn(entry)
		switch mistake := keys.mistakeIn(entry); {
		case mistake != "":
			mistakes = append(mistakes, fmt.Errorf("%s:%d: %s", path, entry.Line, mistake))
		case state.LastFilterValue == "" && state.LastExecution == "":
			file.Stateless = append(file.Stateless, entry.Line)
		default:
			file.States = append(file.States, state)
			file.Lines = append(file.Lines, entry.Line)
		}
	}
	if len(mistakes) == 0 && len(file.States) == 0 {
		return file, fmt.Errorf("%s has no entry with a lastFilterValue or a lastExecution", path)
	}
	return file, errors.Join(mistakes...)
}

// keyMeanings has, for each key that was met, the one of stateKeys that it is nearest to, or "".
// The entries of a file share their keys, and the search is slow.
type keyMeanings map[string]string

func (k keyMeanings) of(key string) string {
	meant, known := k[key]
	if !known {
		meant = field.Nearest(key, stateKeys)
		k[key] = meant
	}
	return meant
}

// mistakeIn tells of a state that was meant but cannot be read, or gives "".
func (k keyMeanings) mistakeIn(entry *document.Node) string {
	if entry.Kind != document.Object {
		return "An entry is an object with sourceSystem, alias, and lastFilterValue or lastExecution."
	}
	state := entry.Get("state")
	if entry.Get("lastFilterValue") == nil && state.Get("lastFilterValue") != nil {
		return "lastFilterValue belongs beside state, not in it."
	}
	return cmp.Or(k.mistakeInKeys(entry), k.mistakeInKeys(state))
}

func (k keyMeanings) mistakeInKeys(object *document.Node) string {
	for _, member := range object.Children() {
		meant := k.of(member.Key)
		if meant == "" {
			continue
		}
		switch value := object.Get(meant); {
		case value == nil:
			return fmt.Sprintf("%q is not a field. Did you mean %s?", member.Key, meant)
		case value.Kind == document.Object, value.Kind == document.Array:
			return meant + " must be one value."
		}
	}
	return ""
}

// stateIn reads the state in a definition, or in an entry of a watermarks file.
// What AME serves before a first run is no state.
func stateIn(tree *document.Node) api.LoadedWatermark {
	given := func(text string) string {
		if text == "0" || strings.HasPrefix(text, "1900-01-01") {
			return ""
		}
		return text
	}
	return api.LoadedWatermark{
		SourceSystem:    tree.Get("sourceSystem").Value(),
		Alias:           tree.Get("alias").Value(),
		LastFilterValue: given(tree.Get("lastFilterValue").Value()),
		LastExecution:   given(cmp.Or(tree.Get("lastExecution").Value(), tree.Get("state").Get("lastExecution").Value())),
	}
}
