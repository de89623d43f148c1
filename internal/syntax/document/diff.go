package document

import "slices"

// Difference is a value that differs between two documents. From or To is
// nil where the member is absent.
type Difference struct {
	Pointer  string
	From, To *Node
}

// Diff compares objects member by member, and other values whole.
func Diff(from, to *Node) []Difference { return appendDiff(nil, "", from, to) }

func appendDiff(found []Difference, pointer string, from, to *Node) []Difference {
	if equal(from, to) {
		return found
	}
	if from != nil && from.Kind != Object || to != nil && to.Kind != Object {
		return append(found, Difference{pointer, from, to})
	}
	before, after := from.Children(), to.Children()
	// Stored documents have their members in one order, so most need no search.
	for ; len(before) > 0 && len(after) > 0 && before[0].Key == after[0].Key; before, after = before[1:], after[1:] {
		if !equal(before[0], after[0]) {
			found = appendDiff(found, Member(pointer, after[0].Key), before[0], after[0])
		}
	}
	unmatched := make(map[string]*Node, len(before))
	for _, member := range before {
		unmatched[member.Key] = member
	}
	for _, member := range after {
		if old := unmatched[member.Key]; !equal(old, member) {
			found = appendDiff(found, Member(pointer, member.Key), old, member)
		}
		delete(unmatched, member.Key)
	}
	for _, member := range before {
		if unmatched[member.Key] != nil {
			found = appendDiff(found, Member(pointer, member.Key), member, nil)
		}
	}
	return found
}

func equal(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Text == b.Text &&
		slices.EqualFunc(a.Items, b.Items, func(x, y *Node) bool { return x.Key == y.Key && equal(x, y) })
}
