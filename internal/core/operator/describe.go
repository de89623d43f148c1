package operator

import (
	"cmp"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
)

// Describe gives an operator's contract as the API serves it.
func (o *Operator) Describe() api.Operator {
	described := api.Operator{
		ID: o.ID, Title: o.Title, Type: o.Type, Summary: o.Summary,
		ConnectionFields: describeFields(o.Connection(), ""), DefinitionFields: describeFields(o.Export, ""),
		Cycles: o.Cycles, Formats: o.Formats, StopAtRowCounts: o.RowUnit,
		ConnectionSchema: o.Connection().Schema(o.Title + " connection"), DefinitionSchema: o.Export.Schema(o.Title + " export"),
	}
	for _, rule := range o.Rules {
		if len(rule.Needs) == 0 {
			continue
		}
		requirement := api.Requirement{When: rule.When}
		for _, path := range rule.Needs {
			requirement.Pointers = append(requirement.Pointers, o.Pointer(path))
		}
		described.Requirements = append(described.Requirements, requirement)
	}
	for i := range o.Presets {
		preset := &o.Presets[i]
		described.Presets = append(described.Presets, api.Preset{ID: preset.ID, Title: preset.Title, Connection: o.Document(preset).JSON(), StillNeeded: o.Needs(preset)})
	}
	return described
}

func describeFields(fields field.List, parent string) []api.Field {
	var described []api.Field
	for _, f := range fields {
		pointer := parent + "/" + f.Name
		described = append(described, api.Field{
			Pointer: pointer, Name: f.Name, Type: string(f.Kind), Use: cmp.Or(string(f.Use), "read"),
			Secret: f.Secret, Default: f.Default, Choices: f.Choices, Help: f.Help,
		})
		if f.Kind == field.Objects {
			pointer += "/0"
		}
		described = append(described, describeFields(f.Fields, pointer)...)
	}
	return described
}
