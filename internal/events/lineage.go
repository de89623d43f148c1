package events

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
)

const (
	producer  = "urn:ame"
	namespace = "ame"
	specs     = "https://openlineage.io/spec/"
)

type lineageEvent struct {
	EventType string    `json:"eventType"`
	EventTime time.Time `json:"eventTime"`
	Producer  string    `json:"producer"`
	SchemaURL string    `json:"schemaURL"`
	Run       struct {
		RunID  string           `json:"runId"`
		Facets map[string]facet `json:"facets"`
	} `json:"run"`
	Job     dataset   `json:"job"`
	Inputs  []dataset `json:"inputs"`
	Outputs []dataset `json:"outputs"`
}

// dataset also serves for the job, which is named in the same way.
type dataset struct {
	Namespace    string           `json:"namespace"`
	Name         string           `json:"name"`
	OutputFacets map[string]facet `json:"outputFacets,omitzero"`
}

// facet has the fields of all three that AME sends.
type facet struct {
	Producer  string `json:"_producer"`
	SchemaURL string `json:"_schemaURL"`

	NominalStartTime    time.Time `json:"nominalStartTime,omitzero"`
	Message             string    `json:"message,omitzero"`
	ProgrammingLanguage string    `json:"programmingLanguage,omitzero"`
	RowCount            *int64    `json:"rowCount,omitzero"`
	Size                *int64    `json:"size,omitzero"`
	FileCount           *int64    `json:"fileCount,omitzero"`
}

func (f facet) of(version, name string) facet {
	f.Producer = producer
	f.SchemaURL = specs + "facets/" + version + "/" + name + ".json#/$defs/" + name
	return f
}

var eventTypes = map[api.RunStatus]string{
	api.Running: "START", api.Succeeded: "COMPLETE", api.Failed: "FAIL", api.Expired: "FAIL", api.Cancelled: "ABORT", api.Undelivered: "ABORT",
}

// Lineage tells of the start or the end of a run's last attempt. OpenLineage
// allows one of each for a run id, so each attempt has its own: the first the
// run's, and later ones an id derived from it.
func Lineage(run api.Run, export *instruction.Export) ([]byte, error) {
	attempt := run.Attempts[len(run.Attempts)-1]
	e := lineageEvent{
		EventType: eventTypes[attempt.Status], EventTime: attempt.FinishedAt, Producer: producer,
		SchemaURL: specs + "2-0-2/OpenLineage.json#/$defs/RunEvent",
		Job:       dataset{Namespace: namespace, Name: run.System + "/" + run.Alias},
		Inputs:    inputs(export),
		Outputs:   []dataset{{Namespace: namespace + "://" + run.System, Name: run.Alias}},
	}
	e.Run.RunID = run.ID
	if attempt.Attempt > 1 {
		e.Run.RunID = uuid.NewSHA1(uuid.MustParse(run.ID), []byte(strconv.Itoa(attempt.Attempt))).String()
	}
	e.Run.Facets = map[string]facet{"nominalTime": facet{NominalStartTime: run.ScheduledTime}.of("1-0-1", "NominalTimeRunFacet")}
	switch e.EventType {
	case "START":
		e.EventTime = attempt.StartedAt
	case "FAIL":
		e.Run.Facets["errorMessage"] = facet{Message: attempt.Error, ProgrammingLanguage: "unknown"}.of("1-0-1", "ErrorMessageRunFacet")
	case "COMPLETE":
		statistics := facet{RowCount: run.Rows, Size: run.Bytes, FileCount: run.Files}.of("1-0-2", "OutputStatisticsOutputDatasetFacet")
		e.Outputs[0].OutputFacets = map[string]facet{"outputStatistics": statistics}
	}
	return json.Marshal(e, json.Deterministic(true))
}
