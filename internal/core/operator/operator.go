// Package operator is the registry: for each kind of source, the fields that
// its agent reads. One entry drives validation, secrets, JSON Schemas, forms
// and the reference page.
package operator

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/sqltext"
)

// Operator is the contract of one kind of source. A path such as
// "APIHeader/method" names a field below Section or Export.
type Operator struct {
	ID      string
	Title   string
	Type    api.ConnectionType
	Summary string

	// Section is the fields under the connection's DB, API, FILE or CUSTOM.
	Section field.List
	Rules   []Rule
	// Destination lists the paths that decide where a secret is sent.
	// Envelopes are bound to them, so a released list cannot change.
	Destination []string
	// Keys lists the paths that the agent's own cloud identity can take the place of.
	Keys []string
	// MayBePublic is set if the source can be read with no key at all.
	MayBePublic bool
	Presets     []Preset

	// Export is the fields of a definition.
	Export      field.List
	ExportRules []Rule
	// Cycles and Formats are those that suit the source; another gets a warning.
	Cycles, Formats []string
	// RowUnit says what stopAtRow counts.
	RowUnit string
	// Queue is set if reading removes the data from the source.
	Queue bool

	Dialect *sqltext.Dialect
	// Port is the usual one, by which a database is recognised.
	Port string
	// apiHosts matches the hosts by which an API is recognised.
	apiHosts *regexp.Regexp
}

// All lists the operators in the order in which they are offered.
var All = slices.Concat(databases, webAPIs, fileSystems, queues)

// Types lists the connection types.
var Types = []api.ConnectionType{api.TypeDB, api.TypeAPI, api.TypeFile, api.TypeCustom}

// TypeField is a connection's Type.
var TypeField = field.Field{Name: "Type", Kind: field.Keyword, Use: field.Required, Choices: []string{"DB", "API", "FILE", "CUSTOM"},
	Help: "The kind of source: DB, API, FILE or CUSTOM. It never changes."}

// ByID finds an operator, or gives nil.
func ByID(id string) *Operator {
	i := slices.IndexFunc(All, func(o *Operator) bool { return o.ID == id })
	if i < 0 {
		return nil
	}
	return All[i]
}

// otherNames are those that other tools use.
var otherNames = map[string]string{"mssql": "sqlserver", "postgres": "postgresql", "mariadb": "mysql"}

// Called finds an operator by a name as it was typed, or gives nil.
func Called(typed string) *Operator {
	typed = strings.ToLower(strings.TrimSpace(typed))
	return ByID(cmp.Or(otherNames[typed], typed))
}

// IDs lists the operators of some connection types.
func IDs(of ...api.ConnectionType) []string {
	var ids []string
	for _, o := range All {
		if slices.Contains(of, o.Type) {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// SelfNaming reports whether a connection's section names the operator, so
// that it has no top-level one.
func (o *Operator) SelfNaming() bool { return o.Type == api.TypeFile || o.Type == api.TypeCustom }

// Connection gives the fields of a whole connection document.
func (o *Operator) Connection() field.List {
	named := field.Field{Name: "operator", Kind: field.Keyword, Choices: IDs(o.Type), Synonyms: otherNames, Sparse: true,
		Help: "The operator that the agent runs. Left out, it is detected from the port or the URL."}
	if o.Type != api.TypeDB {
		named.Synonyms = nil
	}
	if o.SelfNaming() {
		named.Choices, named.Help = []string{o.ID}, "Not needed: StorageType or queue_type names the operator."
	}
	fields := field.List{
		TypeField,
		named,
		timezone,
		{Name: "plainKeys", Kind: field.Names, Sparse: true,
			Help: "Headers and properties to keep readable. Any other that the operator does not know is stored as a secret."},
		notSecret,
		{Name: "maskKey", Kind: field.Verbatim, Secret: true, Sparse: true,
			Help: "The secret key of hash masks: at least 32 random characters. Systems with the same key give hashes that join."},
		maxConcurrentRuns,
		blackouts,
	}
	if len(o.Keys) > 0 {
		fields = append(fields, auth)
	}
	return append(fields, field.Field{Name: string(o.Type), Kind: field.Object, Use: field.Required, Fields: o.Section, Help: "It holds the connection's fields."})
}

// Pointer gives the JSON pointer of a path in a connection.
func (o *Operator) Pointer(path string) string { return "/" + string(o.Type) + "/" + path }

// FieldAt finds the field at a path, or gives nil.
func FieldAt(fields field.List, path string) *field.Field {
	name, rest, nested := strings.Cut(path, "/")
	switch i := fields.Find(name); {
	case i < 0:
		return nil
	case nested:
		return FieldAt(fields[i].Fields, rest)
	default:
		return &fields[i]
	}
}
