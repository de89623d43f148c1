// Package field describes the fields of a document as data, and reads what a
// user typed into their one stored spelling.
package field

import "slices"

// Kind says what a field accepts and how it is stored.
type Kind string

// The kinds of field. Any scalar is accepted where its text fits.
const (
	Text        Kind = "text"         // trimmed
	Verbatim    Kind = "verbatim"     // kept byte for byte
	Message     Kind = "message"      // as Verbatim, and anything goes: a failure must be recorded
	Keyword     Kind = "keyword"      // one of Choices
	Integer     Kind = "integer"      // a JSON number
	IntegerText Kind = "integer text" // "5432"
	YesNo       Kind = "yes/no"       // "yes" or "no"
	Flag        Kind = "0/1"          // 0 or 1
	Bool        Kind = "boolean"      // true or false
	BoolText    Kind = "boolean text" // "true" or "false"
	Names       Kind = "names"        // a list of Text
	Expressions Kind = "expressions"  // a list of Verbatim
	Pairs       Kind = "pairs"        // an object of strings; only what is set is stored
	Object      Kind = "object"       // an object of Fields
	Objects     Kind = "objects"      // a list of Object
	Unread      Kind = "unread"       // left as it is, for the caller to read
	Free        Kind = "free"         // any object
)

// Use says what an operator does with a field.
type Use string

// The uses. The zero value is an optional field that is read.
const (
	Read     Use = ""
	Required Use = "required"
	Ignored  Use = "ignored"
)

// Field is one member of a document.
type Field struct {
	Name string
	Kind Kind
	Use  Use
	Help string
	// Default stands in for an unset value. It is stored unless the field is
	// Sparse or one of Pairs, where it only says what the agent will assume.
	Default string
	// Sparse fields are left out of the stored document when they are unset.
	Sparse bool
	Secret bool
	// Mistaken are names that people give it by habit. They are refused, with its own as the fix.
	Mistaken []string

	Choices []string
	// Synonyms maps other spellings, in lower case, to one of Choices.
	Synonyms map[string]string
	Min, Max int64
	// Tidy gives the stored spelling of a text, or else how to fix it.
	// The fix must not quote the text.
	Tidy func(text string) (stored, fix string)

	Fields List
	// Open lets Pairs hold keys that are not among Fields.
	Open bool
}

// List is the fields of an object, in their stored order.
type List []Field

// Find gives the index of the field that a typed key means, or -1.
func (l List) Find(key string) int {
	for i := range l {
		if l[i].Name == key {
			return i
		}
	}
	key = fold(key)
	return slices.IndexFunc(l, func(f Field) bool { return fold(f.Name) == key })
}

// With gives a copy of l in which change has been applied to the named fields.
func (l List) With(change func(*Field), names ...string) List {
	changed := slices.Clone(l)
	for _, name := range names {
		change(&changed[l.Find(name)])
	}
	return changed
}

// Names gives the name of each field.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i := range l {
		names[i] = l[i].Name
	}
	return names
}
