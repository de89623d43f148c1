// Package document reads JSON as people save it into a tree that keeps
// numbers exact and members in order, and writes and compares such trees.
package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/ame/api"
)

// Kind is a JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
	// Raw is a part of a frame that has not been parsed; its Text is its JSON.
	Raw
)

// Node is one JSON value. Reading methods accept a nil Node as an absent one.
type Node struct {
	Kind Kind
	// Line is where the value, or its key, stands in its file.
	Line int32
	// Key is the node's name when its parent is an object.
	Key string
	// Text is a string's value, or the literal of a number or a boolean.
	Text  string
	Items []*Node
}

// NewString makes an object member, or with an empty key an array item.
func NewString(key, text string) *Node { return &Node{Kind: String, Key: key, Text: text} }

// Get finds a member in any letter case, ignoring spaces around its name.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	for _, member := range n.Items {
		if SameKey(member.Key, key) {
			return member
		}
	}
	return nil
}

// SameKey reports whether what a user typed means the field called name.
func SameKey(typed, name string) bool { return strings.EqualFold(strings.TrimSpace(typed), name) }

// Value gives the text of a scalar, or "".
func (n *Node) Value() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Children gives the members or items, if there are any.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Empty reports whether n is absent, null, "", [] or {}.
func (n *Node) Empty() bool { return n == nil || n.Text == "" && len(n.Items) == 0 }

// AsList gives the items of a list. A lone value stands for a list of one.
func (n *Node) AsList() []*Node {
	if n == nil || n.Kind == Array {
		return n.Children()
	}
	return []*Node{n}
}

// Put sets the string at a JSON pointer, and makes the objects that lead to it.
func (n *Node) Put(pointer, text string) {
	for step := range strings.SplitSeq(pointer[1:], "/") {
		key := pointerUnescaper.Replace(step)
		member := n.step(key)
		if member == nil {
			member = &Node{Kind: Object, Key: key}
			n.Kind, n.Items = Object, append(n.Items, member)
		}
		n = member
	}
	n.Kind, n.Text, n.Items = String, text, nil
}

// Set puts a value at a JSON pointer, or for an empty one removes what is there.
func (n *Node) Set(pointer string, value *Node) {
	if !value.Empty() {
		n.Put(pointer, "")
		place, _ := n.Nearest(pointer)
		place.Kind, place.Text, place.Items = value.Kind, value.Text, value.Items
	} else if old, exact := n.Nearest(pointer); exact && !old.Empty() {
		parent, _ := n.Nearest(pointer[:strings.LastIndexByte(pointer, '/')])
		parent.Items = slices.DeleteFunc(parent.Items, func(item *Node) bool { return item == old })
	}
}

// Remove drops the named members of an object.
func (n *Node) Remove(keys ...string) {
	n.Items = slices.DeleteFunc(n.Items, func(member *Node) bool { return slices.Contains(keys, member.Key) })
}

func (n *Node) step(key string) *Node {
	if i, err := strconv.Atoi(key); err == nil && n != nil && n.Kind == Array && i >= 0 && i < len(n.Items) {
		return n.Items[i]
	}
	return n.Get(strings.TrimSpace(key))
}

// Nearest follows a JSON pointer, in any letter case, as far as it leads.
func (n *Node) Nearest(pointer string) (found *Node, exact bool) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		next := n.step(pointerUnescaper.Replace(step))
		if next == nil {
			return n, false
		}
		n = next
	}
	return n, n != nil
}

// Any reports whether n or a value under it matches. Unlike Walk it makes no pointers.
func (n *Node) Any(matches func(*Node) bool) bool {
	return n != nil && (matches(n) || slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Any(matches) }))
}

// Walk calls visit for n and, where visit says so, for what is under it.
func (n *Node) Walk(pointer string, visit func(pointer string, node *Node) (descend bool)) {
	if n == nil || !visit(pointer, n) {
		return
	}
	for i, item := range n.Items {
		if n.Kind == Array {
			item.Walk(Index(pointer, i), visit)
		} else {
			item.Walk(Member(pointer, item.Key), visit)
		}
	}
}

// Strings calls visit for each string under n, with its JSON pointer.
func (n *Node) Strings(pointer string, visit func(pointer string, node *Node)) {
	n.Walk(pointer, func(pointer string, node *Node) bool {
		if node.Kind == String {
			visit(pointer, node)
		}
		return true
	})
}

// SplitPair reads a "key=value" string as a member. It passes over a header
// line, JSON and padded base64, in which the key would be part of a secret.
func SplitPair(text string) (pair *Node, ok bool) {
	key, value, found := strings.Cut(text, "=")
	return NewString(key, value), found && value != "=" && !strings.ContainsAny(key, `:"{`)
}

// BundlePointer points to a document in an api.Bundle.
func BundlePointer(system string, kind api.DocumentKind, alias string) string {
	if kind == api.DefinitionDocument {
		return Member(Member("/systems", system)+"/definitions", alias)
	}
	return Member("/systems", system) + "/" + string(kind)
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// Member extends a JSON pointer with a member's name.
func Member(pointer, key string) string { return pointer + "/" + pointerEscaper.Replace(key) }

// Index extends a JSON pointer with an array index.
func Index(pointer string, i int) string { return pointer + "/" + strconv.Itoa(i) }

// JSON encodes n without white space.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, 32*(len(n.Items)+1))) }

// Decode fills target, a pointer to a wire type, from n.
func (n *Node) Decode(target any) error { return json.Unmarshal(n.JSON(), target) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case Null:
		return append(out, "null"...)
	case String:
		return AppendString(out, n.Text)
	case Array:
		return append(n.appendItems(append(out, '[')), ']')
	case Object:
		return append(n.appendItems(append(out, '{')), '}')
	default:
		return append(out, n.Text...)
	}
}

func (n *Node) appendItems(out []byte) []byte {
	for i, item := range n.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Object {
			out = append(AppendString(out, item.Key), ':')
		}
		out = item.appendJSON(out)
	}
	return out
}

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8, which Parse has refused
	return out
}

// Shorten cuts text to about limit bytes, between two characters.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "")
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
