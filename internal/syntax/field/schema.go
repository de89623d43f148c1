package field

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schemaKey lets a file point an editor to its schema. It is never stored.
const schemaKey = "$schema"

type schema struct {
	Dialect     string             `json:"$schema,omitzero"`
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Type        []string           `json:"type,omitzero"`
	Enum        []string           `json:"enum,omitzero"`
	Pattern     string             `json:"pattern,omitzero"`
	Minimum     *int64             `json:"minimum,omitzero"`
	Maximum     *int64             `json:"maximum,omitzero"`
	MinLength   int                `json:"minLength,omitzero"`
	Default     jsontext.Value     `json:"default,omitzero"`
	Deprecated  bool               `json:"deprecated,omitzero"`
	Items       *schema            `json:"items,omitzero"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitzero"`
	Additional  *bool              `json:"additionalProperties,omitzero"`
}

// Schema gives a JSON Schema of a document in its stored spelling, for editors.
// AME itself takes more spellings, and checks more.
func (l List) Schema(title string) []byte {
	root := objectSchema(l, false)
	root.Dialect, root.Title = "https://json-schema.org/draft/2020-12/schema", title
	root.Properties[schemaKey] = &schema{Type: []string{"string"}}
	encoded, _ := json.Marshal(root, json.Deterministic(true)) // the registry holds nothing that cannot be encoded
	return encoded
}

func objectSchema(fields List, open bool) *schema {
	s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: &open}
	for i := range fields {
		f := &fields[i]
		member := valueSchema(f)
		member.Description, member.Deprecated = f.Help, f.Use == Ignored
		if f.Default != "" {
			member.Default = unset(f).JSON()
		}
		if s.Properties[f.Name] = member; f.Use == Required {
			s.Required, member.MinLength = append(s.Required, f.Name), 1
		}
	}
	return s
}

func valueSchema(f *Field) *schema {
	switch f.Kind {
	case Object, Pairs, Free:
		return objectSchema(f.Fields, f.Open || f.Kind == Free)
	case Objects:
		return &schema{Type: []string{"array"}, Items: objectSchema(f.Fields, false)}
	case Names, Expressions:
		return &schema{Type: []string{"array"}, Items: &schema{Type: []string{"string"}}}
	case Keyword:
		return &schema{Enum: f.Choices}
	case YesNo:
		return &schema{Enum: []string{"yes", "no"}}
	case Integer:
		return &schema{Type: []string{"integer"}, Minimum: &f.Min, Maximum: &f.Max}
	case IntegerText:
		return &schema{Type: []string{"string", "integer"}, Pattern: `^(-?\d+)?$`, Minimum: &f.Min, Maximum: &f.Max}
	case Flag:
		return &schema{Type: []string{"integer"}, Minimum: new(int64(0)), Maximum: new(int64(1))}
	case Bool:
		return &schema{Type: []string{"boolean"}}
	case BoolText:
		return &schema{Type: []string{"string", "boolean"}, Pattern: `^(true|false)$`}
	default:
		return &schema{Type: []string{"string"}}
	}
}
