package catalog

import (
	"slices"

	"example.com/ame/api"
)

// A decision takes effect on an open drift once, when it is new: see Planner.Take. Some also
// stand for as long as the selection has them, so that another server comes to the same exports.

// stands reports whether a decision goes on to matter after it is taken.
func stands(d api.Decision) bool {
	return d.Accept != api.TableAdded && d.Accept != api.ColumnAdded && d.Accept != api.TypeChanged
}

// subjectOf is the same for two decisions of which the later replaces the earlier.
func subjectOf(d api.Decision) string {
	switch {
	case d.Mask != nil:
		return d.Table + "\nmask\n" + d.Mask.Column
	case d.Column != "" && (d.To != "" || d.Accept == api.ColumnRemoved):
		return d.Table + "\nlost\n" + d.Column
	default:
		return d.Table + "\n" + string(d.Accept) + "\n" + d.Column + "\n" + d.To
	}
}

// mostSpentDecisions is how many of those that no longer matter a selection keeps as a record.
const mostSpentDecisions = 200

// WithDecisions gives a selection's decisions with some new ones at their end.
func WithDecisions(earlier, added []api.Decision) (all []api.Decision) {
	seen := map[string]bool{}
	spent := 0
	for _, decision := range slices.Backward(slices.Concat(earlier, added)) {
		if seen[subjectOf(decision)] || !stands(decision) && spent == mostSpentDecisions {
			continue
		}
		seen[subjectOf(decision)] = true
		if !stands(decision) {
			spent++
		}
		all = append(all, decision)
	}
	slices.Reverse(all)
	return all
}

// NewDecisions gives the places of the decisions that s has and an earlier selection lacks.
func (s *Selection) NewDecisions(earlier *Selection) (places []int) {
	had := map[string]bool{}
	for _, decision := range earlier.Decisions {
		had[subjectOf(decision)+"\n"+decision.To] = true
	}
	for i, decision := range s.Decisions {
		if !had[subjectOf(decision)+"\n"+decision.To] {
			places = append(places, i)
		}
	}
	return places
}

// acceptsLossOf reports whether a table that fits a pattern is known to have gone, or to have another name.
func (s *Selection) acceptsLossOf(pattern Pattern) bool {
	return slices.ContainsFunc(s.Decisions, func(d api.Decision) bool {
		return (d.Accept == api.TableRemoved || renamesTable(d)) && pattern.Covers(d.Table)
	})
}

func renamesTable(d api.Decision) bool { return d.To != "" && d.Column == "" }

// followDecisions gives each table the former names, of itself and its columns, that the decisions tell of.
func (p *Planner) followDecisions() {
	formerNames := map[string]string{}
	places := map[string][]int{}
	for i, decision := range p.Selection.Decisions {
		if !renamesTable(decision) {
			places[Folded(decision.Table)] = append(places[Folded(decision.Table)], i)
			continue
		}
		formerNames[Folded(decision.To)] = decision.Table
		// One that was taken before the source changed. If it does not fit, the drift is left for a person.
		if successor := p.find(decision.To); successor != nil && successor.arrived {
			_ = p.Take(decision)
		}
	}
	named := map[string]bool{}
	for _, entry := range p.Selection.Entries {
		named[Folded(entry.Text)] = named[Folded(entry.Text)] || !entry.Wild
	}
	for _, t := range p.Tables {
		t.Former = ""
		t.Renamed = nil
		if len(p.Selection.Decisions) > 0 {
			p.followNames(t, lineOfNames(t.FullName(), formerNames), named, places)
		}
	}
}

// lineOfNames gives a table's present name, and then each that it had before.
func lineOfNames(name string, formerNames map[string]string) []string {
	names := []string{name}
	for name = formerNames[Folded(name)]; name != "" && !hasName(names, name); name = formerNames[Folded(name)] {
		names = append(names, name)
	}
	return names
}

// followNames is for one table. named has the names of the selection's entries, and places the decisions about each table.
func (p *Planner) followNames(t *Table, names []string, named map[string]bool, places map[string][]int) {
	var own []int
	for _, name := range names {
		own = append(own, places[Folded(name)]...)
	}
	if former := names[1:]; len(former) > 0 {
		t.firstName = former[len(former)-1]
		t.Former = t.firstName
		if i := slices.IndexFunc(former, func(name string) bool { return named[Folded(name)] }); i >= 0 {
			t.Former = former[i] // the selection has caught up with that rename
		}
	}
	slices.Sort(own)
	for _, place := range own {
		decision := p.Selection.Decisions[place]
		t.decisions = append(t.decisions, decision)
		// Another environment's source may not have the change yet.
		isToCome := t.Has(decision.Column) && !t.Has(decision.To)
		if decision.Column != "" && (decision.To != "" && !isToCome || decision.Accept == api.ColumnRemoved) {
			t.rename(decision.Column, decision.To)
		}
	}
}
