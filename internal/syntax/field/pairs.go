package field

import (
	"strings"
	"unicode"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
)

// pairs reads headers, properties or filter conditions. Keys that the
// operator knows take its spelling; the others are kept as typed.
func (r reader) pairs(f *Field, typed *document.Node, pointer string) *document.Node {
	given := make([]*document.Node, len(f.Fields))
	seen := map[string]bool{}
	stored := &document.Node{Kind: document.Object}
	for _, member := range r.members(f, typed, pointer) {
		key := strings.TrimSpace(member.Key)
		switch i := f.Fields.Find(key); {
		case seen[fold(key)]:
			r.duplicate(pointer, key)
		case i >= 0:
			given[i] = member
		case !f.Open:
			r.unknown(f.Fields, key, pointer)
		case key == "" || strings.ContainsFunc(key, unicode.IsControl):
			r.report.Fail(pointer, api.CodeInvalid, "%s has a key that is empty or holds a line break. Name it properly or remove it.", f.Name)
		default:
			if value := r.openPair(key, member, document.Member(pointer, key)); value != nil {
				stored.Items = append(stored.Items, value)
			}
		}
		seen[fold(key)] = true
	}
	for i := range f.Fields {
		if value := r.member(&f.Fields[i], given[i], pointer); value != nil {
			value.Key = f.Fields[i].Name
			stored.Items = append(stored.Items, value)
		}
	}
	sortByKey(stored.Items)
	return stored
}

// members reads a list of "key=value" strings as an object.
func (r reader) members(f *Field, typed *document.Node, pointer string) []*document.Node {
	if typed.Empty() || typed.Kind == document.Object {
		return typed.Children()
	}
	var members []*document.Node
	for i, item := range typed.AsList() {
		at := document.Index(pointer, i)
		pair, ok := document.SplitPair(item.Text)
		switch {
		case item.Empty() || !r.intact(item, at):
		case strings.HasPrefix(item.Text, "@{"):
			r.report.Fail(pointer, api.CodeTruncated, "PowerShell flattened this object to text. Run ConvertTo-Json with -Depth 10.")
		case !ok:
			r.report.Fail(at, api.CodeType, `%s must be a JSON object, or a list of "key=value" strings.`, f.Name)
		default:
			members = append(members, pair)
		}
	}
	return members
}

// openPair reads the value of a key that the operator does not know. An
// object becomes its JSON text, which is how agents expect to find one.
func (r reader) openPair(key string, typed *document.Node, pointer string) *document.Node {
	switch {
	case !r.intact(typed, pointer) || typed.Empty():
		return nil
	case typed.Kind == document.Array:
		r.report.Fail(pointer, api.CodeType, "A list cannot be sent as one value. Write it as the text that the source expects, such as a,b,c.")
		return nil
	case typed.Kind == document.Object:
		return document.NewString(key, string(r.free(typed, pointer).JSON()))
	default:
		return document.NewString(key, typed.Text)
	}
}
