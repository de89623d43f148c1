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

	named     map[string][]*Entry
	wildcards []*Entry
	exact     map[string]bool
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
	// Template has the definition's fields, whose columns are plain names.
	Template api.Definition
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

func (e *Entry) hasMasks() bool { return e != nil && len(e.Template.Masks) > 0 }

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
	for _, t := range tables {
		if t.Presence == Present || t.Presence == Missing && t.Selected {
			s.exact[t.FullName()] = true
		}
	}
}

// Match gives the entry that selects a table, or nil. A renamed table keeps
// its former entry, and so its masks, until one names it anew.
func (s *Selection) Match(t *Table) *Entry {
	entry := s.match(t.FullName(), t.Kind)
	if t.Former == "" || entry != nil && !entry.Wild || s.Excludes(t.FullName()) {
		return entry
	}
	former := s.match(t.Former, t.Kind)
	if former == nil || entry == nil || former == entry {
		return cmp.Or(former, entry)
	}
	both := *former
	both.Template.Masks = slices.Concat(former.Template.Masks, entry.Template.Masks)
	return &both
}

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
