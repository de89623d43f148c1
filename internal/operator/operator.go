// Package operator is the registry: for each kind of source, the fields that
// its agent reads. One entry drives validation, secrets, JSON Schemas, forms
// and the reference page.
package operator

import (
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/field"
	"example.com/ame/internal/sqltext"
)

// Operator is the contract of one kind of source.
type Operator struct {
	ID      string
	Title   string
	Type    api.ConnectionType
	Summary string

	// Section is the fields under the connection's DB, API, FILE or CUSTOM.
	Section field.List
	// Export is the fields of a definition.
	Export field.List
	// Destination names the fields of Section that decide where a secret is
	// sent. Envelopes are bound to them, so a released list cannot change.
	Destination []string

	// Cycles are those that suit the source; another gets a warning.
	Cycles []string
	// RowUnit says what stopAtRow counts.
	RowUnit string

	Dialect *sqltext.Dialect
	// Port is the usual one, by which a database is recognised.
	Port string
}

// All lists the operators in the order in which they are offered.
var All = databases

// Types lists the connection types.
var Types = []api.ConnectionType{api.TypeDB}

// ByID finds an operator, or gives nil.
func ByID(id string) *Operator {
	i := slices.IndexFunc(All, func(o *Operator) bool { return o.ID == id })
	if i < 0 {
		return nil
	}
	return All[i]
}

// IDs lists the operators of one connection type.
func IDs(of api.ConnectionType) []string {
	var ids []string
	for _, o := range All {
		if o.Type == of {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// Connection gives the fields of a whole connection document.
func (o *Operator) Connection() field.List {
	return field.List{
		TypeField,
		{Name: "operator", Kind: field.Keyword, Choices: IDs(o.Type), Sparse: true,
			Help: "The operator that the agent runs. Left out, it is detected."},
		timezone,
		{Name: "plainKeys", Kind: field.Names, Sparse: true,
			Help: "Headers and properties to keep readable. Any other that the operator does not know is stored as a secret."},
		{Name: string(o.Type), Kind: field.Object, Use: field.Required, Fields: o.Section,
			Help: "It holds the connection's fields."},
	}
}

// TypeField is a connection's Type.
var TypeField = field.Field{Name: "Type", Kind: field.Keyword, Use: field.Required, Choices: typeNames(),
	Help: "The kind of source: DB, API, FILE or CUSTOM. It never changes."}

func typeNames() []string {
	names := make([]string, len(Types))
	for i, name := range Types {
		names[i] = string(name)
	}
	return names
}
