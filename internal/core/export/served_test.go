package export_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

func TestAStoredExportIsServedWithItsNamesAndState(t *testing.T) {
	stored := saved(t, nil, "7")
	stored.Hold = export.Hold{Reason: export.Unfit, Detail: "no id."}
	e, err := export.Read(stored.Definition, stored.State, coretest.Source)
	if err != nil {
		t.Fatal(err)
	}
	body, err := e.AppendServed(nil, 4, true, export.Audience{})
	var served api.Definition
	if err != nil || json.Unmarshal(body, &served) != nil {
		t.Fatalf("%s: %v", body, err)
	}
	got := []string{served.SourceSystem, served.Alias, served.DatabaseName, served.FromClause, served.LastFilterValue}
	if diff := cmp.Diff([]string{"Shop", "Orders", "shop", "public.orders", "7"}, got); diff != "" {
		t.Error(diff)
	}
	want := &api.DefinitionState{
		LastExecution: morning, StateVersion: 1, Timezone: "UTC", ConnectionRevision: 4, Paused: true,
		Held: "The selection no longer fits this table: no id.",
	}
	if diff := cmp.Diff(want, served.State); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsWithheldFromAnAgent(t *testing.T) {
	agent := export.Audience{Agent: true, Supports: model.Masks}
	held := export.State{Hold: export.Hold{Reason: export.Drifted}}
	for _, c := range []struct {
		audience     export.Audience
		state        export.State
		needs        model.Features
		systemPaused bool
		want         string
	}{
		{audience: agent, needs: model.Masks},
		{audience: export.Audience{}, state: held, needs: model.Masks, systemPaused: true},
		{audience: agent, systemPaused: true, want: "It is paused."},
		{audience: agent, state: export.State{Paused: true}, want: "It is paused."},
		{audience: agent, state: held, want: "It is held."},
		{audience: agent, needs: model.Masks | model.Overlap, want: "It is for an agent that reads with ?supports=masks,overlap."},
	} {
		if got := c.audience.Withholds(c.state, c.needs, c.systemPaused); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}
