// Package coretest builds checked inputs for the tests of the pure packages.
package coretest

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/validate"
)

// Noon is the time at which the tests begin.
var Noon = time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)

// Source is a PostgreSQL system named Shop, in UTC.
var Source = model.Source{
	System:     model.Name{Text: "Shop", Key: "shop"},
	Operator:   "postgresql",
	Connection: api.Connection{Type: api.TypeDB, Timezone: "UTC", MaskKey: api.ReferencePrefix + "env:MASK_KEY", DB: &api.DBConnection{Database: "shop"}},
}

// Fields are those of a definition. An empty value leaves its field out.
type Fields map[string]string

// Edit gives the save of Orders, an hourly export that reads by id, with some fields changed.
func Edit(t testing.TB, changes Fields, now time.Time) export.Edit {
	t.Helper()
	fields := Fields{"fromClause": "public.orders", "filterColumn": "id", "suffix": "[__SCHEDULEDTIME_AS_EPOCH__]", "scheduleCycle": "hourly"}
	maps.Copy(fields, changes)
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return EditOf(t, "Orders", fields, now)
}

// EditOf gives the save of a definition that must be valid.
func EditOf[D any](t testing.TB, alias string, definition D, now time.Time) export.Edit {
	t.Helper()
	encoded, err := json.Marshal(definition)
	if err != nil {
		t.Fatal(err)
	}
	noKeys := func(string) (model.Secret, error) { return model.Secret{}, errors.New("there is no key") }
	var report model.Report
	checked := validate.Definition(Parse(t, string(encoded)), model.Name{Text: alias, Key: model.NameKey(alias)}, Source, noKeys, now, &report)
	resolution := validate.AgainstTable(checked, nil, &report)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	return export.Edit{Actor: "editor", Now: now, Document: string(checked.Document.JSON()), Plan: checked.Export, Resolution: resolution, Seed: checked.Seed}
}

// Parse reads JSON that must be valid.
func Parse(t testing.TB, text string) *document.Node {
	t.Helper()
	typed, err := document.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return typed
}

// Code gives the code of an error's first fault, or "" for no error.
func Code(err error) string {
	if coded, ok := errors.AsType[*model.Error](err); ok {
		return coded.Faults[0].Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// Codes gives the codes of some faults, each once.
func Codes(faults []api.Fault) (codes []string) {
	for _, fault := range faults {
		codes = append(codes, fault.Code)
	}
	return slices.Compact(codes)
}
