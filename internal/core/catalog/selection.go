package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/ame/api"
)

// Selection is a checked selection document.
type Selection struct {
	// Refresh is the time between discoveries; zero is never.
	Refresh time.Duration
	Entries []*Entry
	Exclude []Pattern
	// Decisions are those that people have taken on drifts, the oldest first.
	Decisions []api.Decision

	named     map[string][]*Entry
	wildcards []*Entry
	exact     map[string]bool
	// parents has the tables that are some other's parent, by their key.
	parents map[string]*Table
}

// Pattern is a table's full name, or with Wild the start of one.
type Pattern struct {
	Text string
	Wild bool
}

func (p Pattern) String() string {
	if p.Wild {
		return p.Text + "*"
	}
	return p.Text
}

// Covers reports whether a full name fits the pattern, in any letter case.
func (p Pattern) Covers(name string) bool { return p.matches(Folded(name)) }

func (p Pattern) matches(folded string) bool {
	return p.Wild && strings.HasPrefix(folded, Folded(p.Text)) || folded == Folded(p.Text)
}

// Entry is one item of tables or views, with the defaults merged in.
type Entry struct {
	Pattern
	Pointer string
	Kind    string
	// Template has the definition's fields but its masks. Its columns are plain names.
	Template api.Definition
	// Masks are its own, and then those that it inherits, the nearest first.
	Masks []EntryMask
	// Unmasked are the columns for which it inherits no mask.
	Unmasked []string
	// declined are the masks that it would inherit but for Unmasked. They still protect their columns from other exports.
	declined []EntryMask
	// FilterColumns make a table incremental by the first of them that it has.
	FilterColumns []string
	// NeedsFilter is set where a table that has none of them is a mistake.
	NeedsFilter  bool
	SchemaPolicy []string
}

// Substitutions lists those of all entries, each once.
func (s *Selection) Substitutions() (all []api.Substitution) {
	seen := map[api.Substitution]bool{}
	for _, entry := range s.Entries {
		for _, substitution := range entry.Template.Substitutions {
			if !seen[substitution] {
				seen[substitution] = true
				all = append(all, substitution)
			}
		}
	}
	return all
}

// EntryMask is a mask in a selection.
type EntryMask struct {
	api.Mask
	Pointer string
	// Required is set if a table that lacks the column is a mistake.
	Required bool
	// Scope has the tables of which at least one must have the column.
	Scope Pattern
}

// Inherit adds the masks for each column that the entry has none for, and does not list as unmasked.
func (e *Entry) Inherit(masks []EntryMask) {
	for _, m := range masks {
		switch {
		case e.masks(m.Column):
		case e.leavesUnmasked(m.Column):
			e.declined = append(e.declined, m)
		default:
			e.Masks = append(slices.Clip(e.Masks), m)
		}
	}
}

// InheritWildcards gives each entry the masks that the wildcards which it beats have of their own.
func (s *Selection) InheritWildcards() {
	var masking []Entry
	for _, entry := range s.Entries {
		if entry.Wild && len(entry.Masks) > 0 {
			masking = append(masking, *entry)
		}
	}
	slices.SortStableFunc(masking, func(a, b Entry) int { return len(b.Text) - len(a.Text) })
	for _, entry := range s.Entries {
		name := Folded(entry.Text)
		for _, wide := range masking {
			// A named entry takes a table or a view, whichever has the name.
			if (wide.Kind == entry.Kind || !entry.Wild) && wide.matches(name) {
				entry.Inherit(wide.Masks)
			}
		}
	}
}

func (e *Entry) masks(column string) bool {
	return slices.ContainsFunc(e.Masks, func(m EntryMask) bool { return strings.EqualFold(m.Column, column) })
}

func (e *Entry) leavesUnmasked(column string) bool { return hasName(e.Unmasked, column) }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// ownMasks gives those that are written in a named entry itself.
func (e *Entry) ownMasks() []EntryMask {
	return slices.DeleteFunc(slices.Clone(e.Masks), func(m EntryMask) bool { return m.Scope.Wild })
}

// Index prepares the selection for matching these tables.
func (s *Selection) Index(tables []*Table) {
	s.named = map[string][]*Entry{}
	s.wildcards = nil
	s.exact = map[string]bool{}
	for _, entry := range s.Entries {
		if entry.Wild {
			s.wildcards = append(s.wildcards, entry)
		} else {
			s.named[Folded(entry.Text)] = append(s.named[Folded(entry.Text)], entry)
		}
	}
	slices.SortStableFunc(s.wildcards, func(a, b *Entry) int { return len(b.Text) - len(a.Text) })
	s.parents = map[string]*Table{}
	for _, t := range tables {
		if t.Presence == Present || t.Presence == Missing && t.Selected {
			s.exact[t.FullName()] = true
		}
		if t.Parent != (api.TableName{}) {
			s.parents[parentKey(t)] = nil
		}
	}
	for _, t := range tables {
		if _, isParent := s.parents[Key(t.Table)]; isParent && !t.Gone() {
			s.parents[Key(t.Table)] = t
		}
	}
}

func parentKey(t *Table) string { return Key(api.Table{Schema: t.Parent.Schema, Name: t.Parent.Name}) }

// Match gives the entry that selects a table, or nil. A wildcard passes over a
// child whose parent is selected, and so gives its rows, or is excluded.
func (s *Selection) Match(t *Table) *Entry {
	entry := s.matchAlone(t)
	if entry == nil || !entry.Wild || t.Parent == (api.TableName{}) {
		return entry
	}
	seen := map[*Table]bool{t: true}
	for parent := s.parents[parentKey(t)]; parent != nil && !seen[parent]; parent = s.parents[parentKey(parent)] {
		seen[parent] = true
		if s.matchAlone(parent) != nil || s.Excludes(parent.FullName()) {
			return nil
		}
	}
	return entry
}

// matchAlone gives the entry that fits a table's name. A renamed table keeps
// its former entry, and so its masks, until one names it anew.
func (s *Selection) matchAlone(t *Table) *Entry {
	entry := s.match(t.FullName(), t.Kind)
	if t.Former == "" || entry != nil && !entry.Wild || s.Excludes(t.FullName()) {
		return entry
	}
	former := s.match(t.Former, t.Kind)
	if former == nil || entry == nil || former == entry {
		return cmp.Or(former, entry)
	}
	both := *former
	both.Inherit(entry.Masks)
	return &both
}

// EntryFor gives the entry that would select a table of a name, or nil. The selection must have been indexed.
func (s *Selection) EntryFor(name string) *Entry { return s.match(name, api.TableKind) }

// Excludes reports whether exclude covers a name.
func (s *Selection) Excludes(name string) bool {
	folded := Folded(name)
	return slices.ContainsFunc(s.Exclude, func(p Pattern) bool { return p.matches(folded) && (p.Wild || p.Text == name || !s.exact[p.Text]) })
}

func (s *Selection) match(name, kind string) (found *Entry) {
	if s.Excludes(name) {
		return nil
	}
	// Letter case counts only where it tells two tables apart. A named entry
	// also follows a table that becomes a view, which must keep its masks.
	folded := Folded(name)
	for _, entry := range s.named[folded] {
		if entry.Text == name || found == nil && !s.exact[entry.Text] {
			found = entry
		}
	}
	for i := 0; found == nil && i < len(s.wildcards); i++ {
		if entry := s.wildcards[i]; entry.Kind == kind && entry.matches(folded) {
			found = entry
		}
	}
	return found
}
