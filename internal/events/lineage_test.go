package events

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
)

const lineageRunID = "0198a1c2-7b3d-7e4f-8a5b-6c7d8e9f0a1b"

// received is an event as a receiver reads it. It shares no type with the product,
// so that a renamed member shows.
type received struct {
	EventType, EventTime string
	Run                  struct {
		RunID  string
		Facets map[string]map[string]any
	}
	Inputs  []receivedInput
	Outputs []struct{ OutputFacets map[string]map[string]any }
}

type receivedInput struct{ Namespace, Name string }

// runWith makes a run with one attempt for each status.
func runWith(statuses ...api.RunStatus) api.Run {
	slot := time.Date(2026, time.August, 12, 2, 0, 0, 0, time.UTC)
	run := api.Run{ID: lineageRunID, System: "Shop", Alias: "Shop.Orders", ScheduledTime: slot}
	for i, status := range statuses {
		attempt := api.Attempt{Attempt: i + 1, Status: status, StartedAt: slot.Add(time.Minute)}
		if status != api.Running {
			attempt.FinishedAt = slot.Add(5 * time.Minute)
		}
		run.Attempts = append(run.Attempts, attempt)
	}
	return run
}

func exportFrom(operator string, connection api.Connection, fromClause string) *instruction.Export {
	source := model.Source{Operator: operator, Connection: connection}
	return instruction.New(&api.Definition{FromClause: fromClause}, source, time.Unix(0, 0))
}

func tableExport(operator, host, fromClause string) *instruction.Export {
	database := &api.DBConnection{Host: host, Port: "5432", Database: "shop", User: "ingest", Password: "secret"}
	return exportFrom(operator, api.Connection{DB: database}, fromClause)
}

func ordersExport() *instruction.Export {
	return tableExport("postgresql", "db.example.test", "public.orders")
}

func eventAs[T any](t *testing.T, run api.Run, export *instruction.Export) T {
	t.Helper()
	encoded, err := Lineage(run, export)
	if err != nil {
		t.Fatal(err)
	}
	var decoded T
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestACompleteEventHasTheShapeThatOpenLineageDefines(t *testing.T) {
	run := runWith(api.Succeeded)
	run.Rows = new(int64(120))
	run.Bytes = new(int64(4096))
	run.Files = new(int64(1))

	got := eventAs[map[string]any](t, run, ordersExport())

	const wantJSON = `{
		"eventType": "COMPLETE",
		"eventTime": "2026-08-12T02:05:00Z",
		"producer": "urn:ame",
		"schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
		"run": {
			"runId": "0198a1c2-7b3d-7e4f-8a5b-6c7d8e9f0a1b",
			"facets": {"nominalTime": {
				"_producer": "urn:ame",
				"_schemaURL": "https://openlineage.io/spec/facets/1-0-1/NominalTimeRunFacet.json#/$defs/NominalTimeRunFacet",
				"nominalStartTime": "2026-08-12T02:00:00Z"
			}}
		},
		"job": {"namespace": "ame", "name": "Shop/Shop.Orders"},
		"inputs": [{"namespace": "postgres://db.example.test:5432", "name": "shop.public.orders"}],
		"outputs": [{
			"namespace": "ame://Shop",
			"name": "Shop.Orders",
			"outputFacets": {"outputStatistics": {
				"_producer": "urn:ame",
				"_schemaURL": "https://openlineage.io/spec/facets/1-0-2/OutputStatisticsOutputDatasetFacet.json#/$defs/OutputStatisticsOutputDatasetFacet",
				"rowCount": 120,
				"size": 4096,
				"fileCount": 1
			}}
		}]
	}`
	var want map[string]any
	if err := json.Unmarshal([]byte(wantJSON), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("event (-want +got):\n%s", diff)
	}
}

func TestTheLastAttemptDecidesTheTypeAndTheTime(t *testing.T) {
	const started, finished = "2026-08-12T02:01:00Z", "2026-08-12T02:05:00Z"
	type summary struct {
		Type, Time              string
		HasError, HasStatistics bool
	}
	for status, want := range map[api.RunStatus]summary{
		api.Running:     {Type: "START", Time: started},
		api.Succeeded:   {Type: "COMPLETE", Time: finished, HasStatistics: true},
		api.Failed:      {Type: "FAIL", Time: finished, HasError: true},
		api.Expired:     {Type: "FAIL", Time: finished, HasError: true},
		api.Cancelled:   {Type: "ABORT", Time: finished},
		api.Undelivered: {Type: "ABORT", Time: finished},
	} {
		sent := eventAs[received](t, runWith(api.Failed, status), ordersExport())

		got := summary{
			Type:          sent.EventType,
			Time:          sent.EventTime,
			HasError:      sent.Run.Facets["errorMessage"] != nil,
			HasStatistics: sent.Outputs[0].OutputFacets != nil,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", status, diff)
		}
	}
}

// The later ids are version 5 UUIDs of the attempt's number, in the run's namespace.
func TestEachAttemptHasOneRunIDOfItsOwn(t *testing.T) {
	for _, c := range []struct {
		attempts []api.RunStatus
		want     string
	}{
		{[]api.RunStatus{api.Running}, lineageRunID},
		{[]api.RunStatus{api.Failed}, lineageRunID},
		{[]api.RunStatus{api.Failed, api.Running}, "b05ddb6a-bd58-5837-af44-d0ccc198c0f4"},
		{[]api.RunStatus{api.Failed, api.Succeeded}, "b05ddb6a-bd58-5837-af44-d0ccc198c0f4"},
		{[]api.RunStatus{api.Failed, api.Failed, api.Running}, "c212e3e6-224f-5872-ab89-414426a81b54"},
	} {
		sent := eventAs[received](t, runWith(c.attempts...), ordersExport())
		if sent.Run.RunID != c.want {
			t.Errorf("the attempts %v gave %s, want %s", c.attempts, sent.Run.RunID, c.want)
		}
	}
}

func TestAFailureCarriesItsError(t *testing.T) {
	run := runWith(api.Failed)
	run.Attempts[0].Error = "permission denied"

	sent := eventAs[received](t, run, ordersExport())

	want := map[string]any{
		"_producer":           "urn:ame",
		"_schemaURL":          "https://openlineage.io/spec/facets/1-0-1/ErrorMessageRunFacet.json#/$defs/ErrorMessageRunFacet",
		"message":             "permission denied",
		"programmingLanguage": "unknown",
	}
	if diff := cmp.Diff(want, sent.Run.Facets["errorMessage"]); diff != "" {
		t.Errorf("facet (-want +got):\n%s", diff)
	}
}

func TestACountOfZeroIsSentAndAnUnreportedOneIsNot(t *testing.T) {
	run := runWith(api.Succeeded)
	run.Rows = new(int64(0))

	statistics := eventAs[received](t, run, ordersExport()).Outputs[0].OutputFacets["outputStatistics"]

	if rows := statistics["rowCount"]; rows != 0.0 {
		t.Errorf("the row count is %v", rows)
	}
	if size, sent := statistics["size"]; sent {
		t.Errorf("the size is %v", size)
	}
}

func TestATableIsNamedByItsServerAndItsFullPath(t *testing.T) {
	const host = "db.example.test"
	for _, c := range []struct {
		operator, host, fromClause string
		want                       receivedInput
	}{
		{"postgresql", host, `sales."Order Lines"`, receivedInput{"postgres://db.example.test:5432", "shop.sales.Order Lines"}},
		{"postgresql", "2001:db8::5", "public.orders", receivedInput{"postgres://[2001:db8::5]:5432", "shop.public.orders"}},
		{"postgresql", "[2001:db8::5]", "public.orders", receivedInput{"postgres://[2001:db8::5]:5432", "shop.public.orders"}},
		{"sqlserver", host, "dbo.[Order Lines]", receivedInput{"mssql://db.example.test:5432", "shop.dbo.Order Lines"}},
		{"sqlserver", host, "archive.dbo.Orders", receivedInput{"mssql://db.example.test:5432", "archive.dbo.Orders"}},
		{"oracle", host, "HR.STAFF", receivedInput{"oracle://db.example.test:5432", "shop.HR.STAFF"}},
		{"postgresql", host, "Public.Orders", receivedInput{"postgres://db.example.test:5432", "shop.public.orders"}},
		{"oracle", host, "hr.staff", receivedInput{"oracle://db.example.test:5432", "shop.HR.STAFF"}},
		{"sqlserver", `tcp:DB.example.test\SALES`, "Other..Orders", receivedInput{"mssql://db.example.test:5432", "Other.dbo.Orders"}},
		// In MySQL the schema is the database.
		{"mysql", host, "shop.orders", receivedInput{"mysql://db.example.test:5432", "shop.orders"}},
	} {
		sent := eventAs[received](t, runWith(api.Running), tableExport(c.operator, c.host, c.fromClause))
		if diff := cmp.Diff([]receivedInput{c.want}, sent.Inputs); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.operator, c.fromClause, diff)
		}
	}
}

func TestFilesAreNamedByTheirStoreAndTheirDirectory(t *testing.T) {
	store := api.Connection{File: &api.FileConnection{Name: "lake", Host: "sftp.example.test"}}
	for _, c := range []struct {
		operator, directory string
		want                receivedInput
	}{
		{"s3", "in/2026", receivedInput{"s3://lake", "in/2026"}},
		{"s3", "/in/2026", receivedInput{"s3://lake", "in/2026"}},
		{"s3", "in/[__SCHEDULEDTIME_AS_HIVE__]", receivedInput{"s3://lake", "in"}},
		{"s3", "in/day_[SCHEDULEDTIME_AS_DATE]/eu", receivedInput{"s3://lake", "in"}},
		{"s3", "", receivedInput{"s3://lake", "/"}},
		{"adls", "raw/in/2026", receivedInput{"abfss://raw@lake.dfs.core.windows.net", "in/2026"}},
		{"adls", "raw", receivedInput{"abfss://raw@lake.dfs.core.windows.net", "/"}},
		{"sftp", "/in/2026", receivedInput{"file://sftp.example.test", "/in/2026"}},
		{"local", "/in/2026", receivedInput{"file", "/in/2026"}},
	} {
		export := exportFrom(c.operator, store, "")
		export.FilePath = c.directory

		sent := eventAs[received](t, runWith(api.Running), export)

		if diff := cmp.Diff([]receivedInput{c.want}, sent.Inputs); diff != "" {
			t.Errorf("%s %q (-want +got):\n%s", c.operator, c.directory, diff)
		}
	}
}

// The list must be empty and not null, which the schema refuses.
func TestASourceWithNoNamingConventionHasNoInputs(t *testing.T) {
	queue := exportFrom("sqs", api.Connection{Custom: &api.CustomConnection{}}, "")

	sent := eventAs[received](t, runWith(api.Running), queue)

	if diff := cmp.Diff([]receivedInput{}, sent.Inputs); diff != "" {
		t.Errorf("inputs (-want +got):\n%s", diff)
	}
}
