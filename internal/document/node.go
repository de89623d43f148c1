// Package document reads JSON as people save it into a tree that keeps
// numbers exact and members in order, and writes and compares such trees.
package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
)

// Node is one JSON value. Reading methods accept a nil Node as an absent one.
type Node struct {
	Kind Kind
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

// Put sets the string at a JSON pointer, and makes the objects that lead to it.
func (n *Node) Put(pointer, text string) {
	for step := range strings.SplitSeq(pointer[1:], "/") {
		key := pointerUnescaper.Replace(step)
		member := n.Get(key)
		if member == nil {
			member = &Node{Kind: Object, Key: key}
			n.Items = append(n.Items, member)
		}
		n = member
	}
	*n = *NewString(n.Key, text)
}

// Remove drops the named members of an object.
func (n *Node) Remove(keys ...string) {
	n.Items = slices.DeleteFunc(n.Items, func(member *Node) bool { return slices.Contains(keys, member.Key) })
}

// Strings calls visit for each string under n, with its JSON pointer.
func (n *Node) Strings(pointer string, visit func(pointer string, node *Node)) {
	if n.Kind == String {
		visit(pointer, n)
	}
	for i, item := range n.Items {
		if n.Kind == Array {
			item.Strings(Index(pointer, i), visit)
		} else {
			item.Strings(Member(pointer, item.Key), visit)
		}
	}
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
