package export

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Read gives a stored export its plan, if it exists.
func Read(definition Definition, state State, source model.Source) (Export, error) {
	e := Export{Definition: definition, State: state}
	if !e.Exists() {
		return e, nil
	}
	fields := &api.Definition{SourceSystem: source.System.Text, Alias: e.Alias}
	if err := json.Unmarshal([]byte(e.Document), fields); err != nil {
		return e, fmt.Errorf("read the stored definition of %s: %w", e.Alias, err)
	}
	e.Plan = instruction.New(fields, source, e.ScheduledSince)
	if e.Resolution == "" {
		return e, nil
	}
	var resolution api.Resolution
	err := json.Unmarshal([]byte(e.Resolution), &resolution)
	e.Plan.Resolve(resolution)
	return e, err
}

// ServedExtra is about how many bytes AppendServed adds to the stored document.
const ServedExtra = 256

// AppendServed writes the definition as a read gives it: the stored document, between the
// fields that come from its names, its connection and its state. Secrets stay in their envelopes.
func (e *Export) AppendServed(out []byte, connectionRevision int64, systemPaused bool, audience Audience) ([]byte, error) {
	mark := e.Served()
	state, err := json.Marshal(api.DefinitionState{
		LastExecution:      mark.LastExecution,
		StateVersion:       mark.StateVersion,
		Timezone:           e.Plan.Zone.String(),
		ConnectionRevision: connectionRevision,
		ReadFrom:           e.startsAt(),
		Paused:             systemPaused || e.Paused,
		Held:               e.Hold.Sentence(),
		Resolution:         e.Plan.Resolution,
	})
	out = document.AppendString(append(out, `{"sourceSystem":`...), e.Plan.Source.System.Text)
	out = document.AppendString(append(out, `,"alias":`...), e.Alias)
	switch connection := e.Plan.Source.Connection; connection.Type {
	case api.TypeDB:
		out = document.AppendString(append(out, `,"databaseName":`...), connection.DB.Database)
	case api.TypeAPI:
		out = document.AppendString(append(out, `,"apiUrl":`...), connection.API.URL)
	}
	stored := e.Document
	if audience.Agent && e.Plan.DefaultWindow {
		stored = e.withDefaultWindow()
	}
	out = append(append(out, ','), stored[1:len(stored)-1]...)
	out = document.AppendString(append(out, `,"lastFilterValue":`...), mark.LastFilterValue)
	out = append(append(out, `,"state":`...), state...)
	return append(out, '}'), err
}

// withDefaultWindow gives the document with the window spelled out, for an agent that resolves it itself.
func (e *Export) withDefaultWindow() string {
	stored, err := document.ParsePart(e.Document)
	if err != nil {
		return e.Document
	}
	for _, key := range []string{"start_timestamp", "end_timestamp"} {
		stored.Put("/filterCondition/"+key, e.Plan.FilterCondition[key])
	}
	return string(stored.JSON())
}

// Audience is who reads definitions. The zero value is a person, who is shown all of them.
type Audience struct {
	Agent    bool
	Supports model.Features
}

// Withholds says why an export is not for this reader to run, or gives "". An
// agent with its own clock runs whatever it is shown.
func (a Audience) Withholds(state State, needs model.Features, systemPaused bool) string {
	switch {
	case !a.Agent:
		return ""
	case systemPaused || state.Paused:
		return "It is paused."
	case state.Hold.Active():
		return "It is held."
	case !a.Supports.Covers(needs):
		return "It is for an agent that reads with ?supports=" + strings.Join(needs.Names(), ",") + "."
	default:
		return ""
	}
}
