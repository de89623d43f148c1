package field

import (
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// Read checks a document against l and gives its stored form. A value that is
// refused is reported and reads as unset, so that later rules can still run.
func (l List) Read(typed *document.Node, report *model.Report) *document.Node {
	reader := reader{report}
	if typed.Kind != document.Object {
		report.Fail("", api.CodeType, "The document must be one JSON object, in braces.")
		reader.report = new(model.Report) // every field is missing, which says nothing more
	}
	return reader.object(l, typed, "")
}

type reader struct{ report *model.Report }

func (r reader) object(fields List, typed *document.Node, pointer string) *document.Node {
	given := append(make([]*document.Node, 0, 48), make([]*document.Node, len(fields))...) // on the stack, for most
	if typed != nil && typed.Kind == document.Object {
		for _, member := range typed.Items {
			switch i := fields.Find(member.Key); {
			case member.Key == schemaKey && pointer == "":
			case i < 0:
				r.unknown(fields, member.Key, pointer)
			case given[i] != nil:
				r.duplicate(pointer, fields[i].Name)
			default:
				given[i] = member
			}
		}
	}
	stored := &document.Node{Kind: document.Object, Items: make([]*document.Node, 0, len(fields))}
	for i := range fields {
		value := r.member(&fields[i], given[i], pointer)
		if value == nil && !fields[i].Sparse {
			value = unset(&fields[i])
		}
		if value != nil {
			value.Key = fields[i].Name
			stored.Items = append(stored.Items, value)
		}
	}
	return stored
}

// member reads one field of an object. It gives nil for an unset one.
func (r reader) member(f *Field, typed *document.Node, parent string) *document.Node {
	if typed.Empty() && f.Use != Required && (f.Kind != Pairs || f.Sparse) {
		return nil
	}
	pointer := document.Member(parent, f.Name)
	value := r.value(f, typed, pointer)
	if value.Empty() {
		if f.Use == Required && !r.report.Failed(pointer) {
			r.report.Fail(pointer, api.CodeRequired, "%s is required. %s", f.Name, f.Help)
		}
		return nil
	}
	if f.Use == Ignored && !isDefault(f, value) {
		r.report.Warn(pointer, api.CodeIgnored, "%s is kept, but this operator does not use it. %s", f.Name, f.Help)
	}
	return value
}

func (r reader) value(f *Field, typed *document.Node, pointer string) *document.Node {
	if typed.Empty() && f.Kind != Pairs || f.Kind != Message && !r.intact(typed, pointer) {
		return nil
	}
	switch f.Kind {
	case Unread:
		return new(*typed)
	case Names, Expressions, Objects:
		return r.list(f, typed, pointer)
	case Pairs:
		return r.pairs(f, typed, pointer)
	case Object, Free:
		if typed.Kind != document.Object {
			r.report.Fail(pointer, api.CodeType, "%s must be a JSON object, in braces.%s", f.Name, f.Fields.describe())
			return nil
		}
		if f.Kind == Free {
			return r.free(typed, pointer)
		}
		return r.object(f.Fields, typed, pointer)
	default:
		return r.scalar(f, typed, pointer)
	}
}

func (r reader) list(f *Field, typed *document.Node, pointer string) *document.Node {
	item := *f
	switch f.Kind {
	case Names:
		item.Kind = Text
	case Expressions:
		item.Kind = Verbatim
	default:
		item.Kind = Object
		item.Name = "Each item of " + f.Name
	}
	stored := &document.Node{Kind: document.Array}
	for i, typedItem := range typed.AsList() {
		at := document.Index(pointer, i)
		value := r.value(&item, typedItem, at)
		if value.Empty() && !r.report.Failed(at) {
			if len(typed.Items) <= 1 && f.Kind != Names {
				return nil
			}
			r.report.Fail(at, api.CodeRequired, "%s has an empty item. Fill it in or remove it.", f.Name)
		}
		if value == nil {
			value = unset(&item) // keeps the later items at their own pointers
		}
		stored.Items = append(stored.Items, value)
	}
	return stored
}

// free gives a copy of a value with its members sorted, so that their order
// makes no revision.
func (r reader) free(typed *document.Node, pointer string) *document.Node {
	stored := *typed
	stored.Items = make([]*document.Node, len(typed.Items))
	for i, item := range typed.Items {
		at := document.Member(pointer, item.Key)
		if typed.Kind == document.Array {
			at = document.Index(pointer, i)
		}
		r.intact(item, at)
		stored.Items[i] = r.free(item, at)
	}
	if stored.Kind == document.Object {
		sortByKey(stored.Items)
	}
	return &stored
}

func sortByKey(members []*document.Node) {
	slices.SortFunc(members, func(a, b *document.Node) int { return strings.Compare(a.Key, b.Key) })
}

// intact refuses text that no user meant to send.
func (r reader) intact(typed *document.Node, pointer string) bool {
	switch text := typed.Value(); {
	case strings.ContainsRune(text, 0) || typed != nil && strings.ContainsRune(typed.Key, 0):
		r.report.Fail(pointer, api.CodeInvalid, `The text holds a NUL character (\u0000). Remove it.`)
	case text == "System.Object[]" || strings.HasPrefix(text, "System.Collections.") && !strings.Contains(text, " "):
		r.report.Fail(pointer, api.CodeTruncated, "PowerShell wrote a type's name in place of this value. Run ConvertTo-Json with -Depth 10.")
	default:
		return true
	}
	return false
}

func (r reader) unknown(fields List, key, parent string) {
	var fix string
	if !r.report.Full() {
		fix = fields.suggest(key)
	}
	r.report.Fail(document.Member(parent, key), api.CodeUnknown, "This field is not known. %s", fix)
}

func (r reader) duplicate(parent, name string) {
	r.report.Fail(document.Member(parent, name), api.CodeDuplicate, "This key is given twice, perhaps in different letter case. Keep one.")
}

// unset gives what is stored for a field that has no value.
func unset(f *Field) *document.Node {
	switch f.Kind {
	case Names, Expressions, Objects:
		if f.Default != "" {
			return &document.Node{Kind: document.Array, Items: []*document.Node{document.NewString("", f.Default)}}
		}
		return &document.Node{Kind: document.Array}
	case Pairs, Object, Free, Unread:
		return &document.Node{Kind: document.Object}
	}
	kind := storedKind(f.Kind)
	if kind != document.String && f.Default == "" {
		kind = document.Null
	}
	return &document.Node{Kind: kind, Text: f.Default}
}

func isDefault(f *Field, value *document.Node) bool {
	if len(value.Items) == 1 && value.Kind == document.Array {
		value = value.Items[0]
	}
	return f.Default != "" && value.Text == f.Default
}
