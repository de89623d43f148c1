package loading_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/core/loading"
	"example.com/ame/internal/model"
)

func TestWhatALoaderIsTold(t *testing.T) {
	var (
		id        = []string{"id"}
		later     = loading.Run{Trigger: api.BySchedule}
		first     = loading.Run{Trigger: api.BySchedule, First: true}
		full      = loading.Run{Trigger: api.ByFullLoad, First: true}
		oneDay    = api.Range{From: coretest.Noon.AddDate(0, 0, -1), To: coretest.Noon}
		allTime   = api.Range{From: model.Beginning, To: coretest.Noon}
		lastDay   = "WHERE t >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND t < '[__SCHEDULEDTIME__]'"
		sinceLast = "WHERE t >= '[__LASTEXECUTION__]' AND t < '[__SCHEDULEDTIME__]'"
	)
	for name, c := range map[string]struct {
		definition api.Definition
		tableKey   []string
		run        loading.Run
		want       api.Load
	}{
		"a whole table":                {api.Definition{}, nil, later, api.Load{Strategy: "replace"}},
		"a first run":                  {api.Definition{FilterColumn: "id"}, id, first, api.Load{Strategy: "replace", Key: id}},
		"new rows with a key":          {api.Definition{FilterColumn: "id"}, id, later, api.Load{Strategy: "merge", Key: id}},
		"new rows with none":           {api.Definition{FilterColumn: "id"}, nil, later, api.Load{Strategy: "append"}},
		"a full run of an append":      {api.Definition{FilterColumn: "id", RefreshType: "none"}, nil, full, api.Load{Strategy: "replace"}},
		"snapshots that are kept":      {api.Definition{RefreshType: "none"}, nil, first, api.Load{Strategy: "append"}},
		"a range read again":           {api.Definition{FilterColumn: "id"}, id, loading.Run{Trigger: api.ByBackfill}, api.Load{Strategy: "merge", Key: id}},
		"a full run of one day":        {api.Definition{WhereClause: lastDay}, nil, loading.Run{Trigger: api.ByFullLoad, First: true, Period: oneDay}, api.Load{Strategy: "append"}},
		"a first window of all time":   {api.Definition{WhereClause: sinceLast}, nil, loading.Run{First: true, Period: allTime}, api.Load{Strategy: "replace"}},
		"a week by the source's clock": {api.Definition{WhereClause: "WHERE t > now() - interval '7 days'"}, id, first, api.Load{Strategy: "merge", Key: id}},
		"a change log":                 {api.Definition{SyncMode: "cdc", PrimaryKey: id}, nil, later, api.Load{Strategy: "merge", Key: id, Deletes: "physical"}},
		"an agent's own differences":   {api.Definition{EnableCDC: 1, PrimaryKey: id}, nil, first, api.Load{Strategy: "merge", Key: id, Deletes: "physical"}},
		"a sequence":                   {api.Definition{FilterColumn: "ID", RefreshType: "sequence"}, nil, later, api.Load{Strategy: "deleteInsert", Window: "id"}},
		"a key under another name":     {api.Definition{FilterColumn: "n", InclColumns: []string{"id AS number", "n"}}, id, later, api.Load{Strategy: "merge", Key: []string{"number"}}},
		"a key that does not land":     {api.Definition{FilterColumn: "n", InclColumns: []string{"n"}}, id, later, api.Load{Strategy: "append"}},
		"a key that a join repeats":    {api.Definition{FilterColumn: "n", WhereClause: "o JOIN l ON l.o = o.id WHERE 1 = 1", InclColumns: []string{"id", "n"}}, id, later, api.Load{Strategy: "append"}},
		"a redacted key": {api.Definition{FilterColumn: "n", InclColumns: []string{"id", "n"}, Masks: []api.Mask{{Column: "id", Algorithm: "redact"}}},
			id, later, api.Load{Strategy: "append"}},
		"all that is said": {api.Definition{FilterColumn: "n", Load: api.Load{Strategy: "merge", Key: []string{"a"}, PartitionColumns: []string{"b"}}},
			id, later, api.Load{Strategy: "merge", Key: []string{"a"}, PartitionColumns: []string{"b"}}},
	} {
		c.definition.FromClause = "public.orders"
		c.definition.Suffix = "[__SCHEDULEDTIME__]"
		plan := coretest.EditOf(t, "Orders", c.definition, coretest.Noon).Plan
		if diff := cmp.Diff(c.want, loading.Of(plan, c.tableKey, c.run)); diff != "" {
			t.Errorf("%s differs (-want +got):\n%s", name, diff)
		}
	}
}

func TestNoRunReplacesWhatItsSourceNoLongerHas(t *testing.T) {
	for operator, condition := range map[string]map[string]string{"sqs": nil, "local": {"delete": "true"}} {
		source := model.Source{Operator: operator, Connection: api.Connection{File: &api.FileConnection{}}}
		plan := instruction.New(&api.Definition{FilterCondition: condition}, source, coretest.Noon)
		run := loading.Run{Trigger: api.ByFullLoad, First: true, Period: api.Range{From: model.Beginning, To: coretest.Noon}}
		if got := loading.Of(plan, nil, run).Strategy; got != api.LoadAppend {
			t.Errorf("a full run of %s is loaded with %s", operator, got)
		}
	}
}
