package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/coretest"
)

func describeSchema(schema api.Schema) string {
	var columns []string
	for _, column := range schema.Columns {
		columns = append(columns, column.Name+" "+column.Type+"<"+column.Source)
	}
	return fmt.Sprint(schema.Version, ": ", strings.Join(columns, ", "))
}

func TestTheColumnsThatATargetEndsUpWith(t *testing.T) {
	for _, c := range []struct{ policy, tables, want string }{
		{"", "id int, n int | id int, n int", "1: id int<id, n int<n"},
		{"", "id int, n int | id int, m text", "2: id int<id, m text<m"},
		{"extend", "id int, n int | id int, m text", "2: id int<id, n int<, m text<m"},
		{"extend", "id int, n int | id int | id int, n int", "3: id int<id, n int<n"},
		{"extend", "id int, n int | id int | id int, n date", "3: id int<id, n int<, n_2 date<n"},
		{"extend", "id int, n int | id int, n bigint", "2: id int<id, n bigint<n"},
		{"clone", "id int, n int | id int, n smallint", "1: id int<id, n int<n"},
		{"clone", "id int, n int | id int, n bigint", "2: id int<id, n int<, n_2 bigint<n"},
		{"extend clone", "id int, n int | id int, n bigint | id int, n date", "3: id int<id, n bigint<, n_2 date<n"},
		{"clone", "id int, n int | id int, n date | id int, n uuid", "3: id int<id, n int<, n_2 date<, n_3 uuid<n"},
		{"clone", "id int, n int, n_2 text | id int, n date, n_2 text", "2: id int<id, n int<, n_2 text<n_2, n_3 date<n"},
		{"clone", "id int, n int | id int, n date | id int, n date, n_2 text", "3: id int<id, n int<, n_2 date<n, n_2_2 text<n_2"},
		{"clone", "id int | id uuid", "2: id uuid<id"},
	} {
		plan := coretest.Edit(t, nil, coretest.Noon).Plan
		plan.Resolution.TargetPolicy = strings.Fields(c.policy)
		var schema api.Schema
		for columns := range strings.SplitSeq(c.tables, " | ") {
			table := &catalog.Table{Table: tableOf("orders: " + columns)}
			table.PrimaryKey = []string{"id"}
			schema = catalog.NextSchema(schema, plan, table)
			equal(t, "the schemas for the same table again", catalog.NextSchema(schema, plan, table), schema)
		}
		equal(t, c.policy+" over "+c.tables, describeSchema(schema), c.want)
	}
}

func TestASchemaHasTheColumnsAsTheyLand(t *testing.T) {
	definition := api.Definition{FromClause: "public.orders", Suffix: "x", InclColumns: []string{"ID", "phone", "pay", "n AS count", "n * 2 AS twice"},
		Masks: []api.Mask{{Column: "phone", Algorithm: "redact"}, {Column: "pay", Algorithm: "round", Param: "10"}}}
	table := &catalog.Table{Table: tableOf("orders: id int, phone bigint, pay numeric, n int, other text")}
	equal(t, "the schemas", describeSchema(catalog.NextSchema(api.Schema{}, coretest.EditOf(t, "Orders", definition, coretest.Noon).Plan, table)),
		"1: id int<id, phone text<phone, pay numeric<pay, count int<count, twice <twice")
}

func TestWhichChangesOfTypeFlow(t *testing.T) {
	for _, c := range []struct {
		policy, columns string
		held            bool
	}{
		{"extend", "id int, n bigint", false},
		{"extend", "id int, n date", true},
		{"clone", "id int, n date", false},
		{"clone", "id date, n int", true},
		{"add", "id int, n bigint", true},
	} {
		s := newSystem(t, `{"tables":[{"name":"public.t","filterColumn":"id","schemaPolicy":"`+c.policy+`"}]}`, "t: id int, n int")
		s.discover("t: " + c.columns)
		equal(t, c.policy+" holding "+c.columns, len(s.drifts()) > 0, c.held)
	}
}
